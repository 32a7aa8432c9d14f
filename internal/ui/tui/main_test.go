package tui

import (
	"flag"
	"testing"

	"github.com/huginn-bot/huginn/internal/propertytest"
)

// TestMain makes property tests repeatable and short. Pass -rapid.seed=0 and -rapid.checks=1000 to try new cases.
func TestMain(m *testing.M) {
	propertytest.FixSeed()
	err := flag.Set("rapid.checks", "20")
	if err != nil {
		panic(err)
	}
	m.Run()
}
