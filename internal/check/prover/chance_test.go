package prover

import "testing"

func TestFailuresAtOneEndMustBeBeyondChance(t *testing.T) {
	for _, c := range []struct {
		changed, base, runs int
		want                bool
	}{
		{1, 0, 1, false}, {3, 0, 4, false}, {4, 0, 4, true}, {4, 0, 8, false}, {5, 0, 8, true}, {2, 0, 16, false},
		{6, 0, 16, true}, {4, 1, 4, false}, {8, 3, 8, true}, {8, 4, 8, false}, {16, 10, 16, true}, {16, 15, 16, false},
	} {
		if beyondChance(c.changed, c.base, c.runs) != c.want {
			t.Errorf("%d failures against %d in %d runs: want %v", c.changed, c.base, c.runs, c.want)
		}
	}
}
