package testrun

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestResultsOutlastAFloodOfOutput(t *testing.T) {
	printed := &output{results: regexp.MustCompile(`^(not )?ok `)}
	noise := []byte(strings.Repeat(strings.Repeat("x", 99)+"\n", 10_000))
	for i := range 40 {
		_, _ = printed.Write(noise)
		fmt.Fprintf(printed, "message %d\nok %d\n", i, i)
	}
	_, _ = printed.Write([]byte(strings.Repeat("y", 20<<20)))
	kept := printed.end()
	if strings.Count(kept, "\nok ") != 40 || !strings.Contains(kept, "message 39\nok 39\n") || len(kept) > keptWhole+1<<20 {
		t.Errorf("%d bytes were kept, with %d results", len(kept), strings.Count(kept, "\nok "))
	}
}
