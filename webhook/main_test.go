package webhook

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/propertytest"
)

func TestMain(m *testing.M) {
	propertytest.FixSeed()
	m.Run()
}
