package tool

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/propertytest"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Helper()
	propertytest.FixSeed()
	m.Run()
}
