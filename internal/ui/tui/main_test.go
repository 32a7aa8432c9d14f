package tui

import (
	"errors"
	"flag"
	"testing"
)

// TestMain makes property tests repeatable and short. Pass -rapid.seed=0 and -rapid.checks=1000 to try new cases.
func TestMain(m *testing.M) {
	err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "20"))
	if err != nil {
		panic(err)
	}
	m.Run()
}
