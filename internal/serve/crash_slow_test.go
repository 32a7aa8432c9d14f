//go:build slow

package serve_test

import (
	"fmt"
	"testing"
)

func TestCrashesAtEveryPoint(t *testing.T) {
	t.Parallel()
	crashThrough(t, 0, 1)
}

// With fewer crashes, a worker gets further between two of them.
func TestCrashesWithOtherSeeds(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { crashThrough(t, seed+2, 0.25) })
	}
}
