package javascript

import (
	"encoding/json"
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/langtest"
)

const tapSample = `TAP version 13
# Subtest: group
    # Subtest: adds \#1
    not ok 1 - adds \#1
      ---
      error: |-
        ok 2 - only a message
      code: 'ERR_ASSERTION'
      ...
    # Subtest: later
    ok 2 - later # SKIP slow
    1..2
not ok 1 - group
not ok 2 - known # TODO
ok 3 plain
1..3
`

func TestTAP(t *testing.T) {
	langtest.RequireReadings(t, parseTAP, []langtest.Reading{
		{Output: tapSample, Want: "group: failed assertion; group > adds #1: failed assertion; group > later: skipped; known: skipped; plain: passed", Complete: true},
		{Output: "1..2\r\nok 1 - a\r\nBail out!\r\n", Want: "a: passed", Complete: false},
		{Output: "ok 1 - a\nokay\n", Want: "a: passed", Complete: false},
		{Output: "ok 1 - ends in \\\n1..1\n", Want: `ends in \: passed`, Complete: true},
	})
}

func FuzzTAP(f *testing.F) {
	langtest.Fuzz(f, func(t *testing.T, output string) {
		cases, _ := parseTAP(output)
		langtest.RequireEarned(t, cases, output, "ok")
	}, tapSample)
}

func TestAListForATitleLosesNoResult(t *testing.T) {
	const written = `{"testResults": [{"name": "/w/a.test.js", "status": "failed", "assertionResults": [
		{"status": "passed", "title": [1,2], "ancestorTitles": [3]},
		{"status": "failed", "title": "adds", "failureMessages": ["expect(received).toBe(expected)"]},
		{"status": "todo", "title": "later"}]}]}`
	var report jestReport
	err := json.Unmarshal([]byte(written), &report)
	if err != nil {
		t.Fatal(err)
	}
	j := &lang.Job{Root: "/w"}
	recordJest(j, report, lang.Ran{ExitCode: 1})
	const want = "a.test.js > 3 > [1,2]: passed; a.test.js > adds: failed assertion; a.test.js > later: skipped"
	got := langtest.Outcomes(j.Result.Cases)
	if got != want || j.Result.Problems != nil {
		t.Errorf("got %q and %+v", got, j.Result.Problems)
	}
}

const mochaSample = `{"event":"start","titles":["cart","adds"],"file":"/w/a.js"}
{"event":"pass","titles":["cart","adds"],"file":"/w/a.js"}
{"event":"skip","titles":["cart","later"],"file":"/w/a.js"}
{"event":"start","titles":["exits"],"file":"/w/a.js"}
`

func TestAMochaRunThatEndsEarlyIsIncomplete(t *testing.T) {
	j := &lang.Job{Root: "/w"}
	recordMocha(j, []byte(mochaSample), lang.Ran{})
	const want = "a.js > cart > adds: passed; a.js > cart > later: skipped; a.js > exits: failed exit"
	got := langtest.Outcomes(j.Result.Cases)
	if got != want || len(j.Result.Problems) != 1 || j.Result.Problems[0].Kind != lang.Incomplete {
		t.Errorf("got %q and %+v", got, j.Result.Problems)
	}
}

func FuzzMocha(f *testing.F) {
	langtest.Fuzz(f, func(t *testing.T, report string) {
		j := &lang.Job{Root: "/w"}
		recordMocha(j, []byte(report), lang.Ran{})
		langtest.RequireEarned(t, j.Result.Cases, report, "{")
	}, mochaSample)
}

func TestWhyAFileDidNotLoad(t *testing.T) {
	for output, want := range map[string]lang.Kind{
		`Error: Failed to resolve import "./cart" from "a.test.js".`: lang.MissingName,
		`Error: Failed to load url left-pad (resolved id: left-pad)`: lang.Environment,
		`Error: Cannot find module '../cart'`:                        lang.MissingName,
		`Error: Failed to parse source for import analysis`:          lang.Syntax,
		`Error: no settings`: lang.Build,
	} {
		got := loadProblem("a.test.js", output).Kind
		if got != want {
			t.Errorf("%s: got %s", output, got)
		}
	}
}

func TestOnlyAPlantedTestThatFailedLosesItsTypeCheck(t *testing.T) {
	j := &lang.Job{Canaries: []string{"one", "two"}}
	j.Result.Add(lang.Case{Name: "one", Status: lang.Passed}, lang.Case{Name: "one", Status: lang.Failed}, lang.Case{Name: "two", Status: lang.Passed})
	dropTypeCheckedCanaries(j)
	got := langtest.Outcomes(j.Result.Cases)
	if got != "one: failed; two: passed" {
		t.Errorf("got %s", got)
	}
}
