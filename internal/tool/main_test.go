package tool

import (
	"flag"
	"testing"

	"github.com/huginn-bot/huginn/internal/sandbox"
)

// TestMain makes property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	sandbox.Helper()
	err := flag.Set("rapid.seed", "1")
	if err != nil {
		panic(err)
	}
	m.Run()
}
