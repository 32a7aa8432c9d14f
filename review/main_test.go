package review

import (
	"flag"
	"testing"
)

// TestMain makes property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	err := flag.Set("rapid.seed", "1")
	if err != nil {
		panic(err)
	}
	m.Run()
}
