package prover

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
)

func TestAProblemOnlyStopsTheTestsThatItsSuiteWasAskedFor(t *testing.T) {
	passing := func(file string) lang.Case { return lang.Case{ID: file, Name: file, File: file, Status: lang.Passed} }
	atHead := results{{Cases: []lang.Case{passing("a.js"), passing("b.js")}}, {Cases: []lang.Case{passing("c.py")}}}
	ran := results{{Problems: []lang.Problem{{Kind: lang.MissingName}}}, {}}
	for want, request := range map[string]lang.Request{
		"a.js b.js": {},
		"b.js":      {Files: []string{"b.js", "c.py"}},
		"":          {Files: []string{"other.js"}},
	} {
		stopped := sighting{request: request, ran: ran}.stopped(atHead, func(lang.Problem) bool { return false })
		got := strings.Join(stopped.ids(), " ")
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
