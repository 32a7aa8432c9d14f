package sandbox_test

import (
	"os"
	"testing"

	"github.com/huginn-bot/huginn/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Helper()
	os.Exit(m.Run())
}
