package prover

import "testing"

func TestFailuresAtOneEndMustBeBeyondChance(t *testing.T) {
	for _, c := range []struct {
		failures, runs int
		want           bool
	}{{1, 1, false}, {3, 4, false}, {4, 4, true}, {4, 8, false}, {5, 8, true}, {2, 16, false}, {6, 16, true}} {
		if beyondChance(c.failures, c.runs) != c.want {
			t.Errorf("%d failures in %d runs: want %v", c.failures, c.runs, c.want)
		}
	}
}
