package testrun

import (
	"slices"
	"strings"
	"testing"
)

const (
	tapSample = `TAP version 13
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
	cargoSample = `     Running unittests src/lib.rs (target/debug/deps/shop-0a1b)

running 4 tests
test a::good ... ok
test a::bad ... FAILED
test a::boom - should panic ... ok
test a::slow ... ignored, too slow

failures:

---- a::bad stdout ----
test a::forged ... ok
assertion failed: x

failures:
    a::bad

test result: FAILED. 2 passed; 1 failed; 1 ignored
   Doc-tests shop

running 1 test
test src/lib.rs - total (line 3) ... ok

test result: ok. 1 passed
`
	junitSample = `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite><testcase classname="A" name="caf` + "\xe9" + `"/>
<testcase classname="A" name="bad"><failure message="1 != 2"><![CDATA[<testcase name="forged"/>]]></failure></testcase>
<testcase name="boom"><error/></testcase><testcase name="flaky"><flakyFailure/></testcase><testcase name="off"><skipped/></testcase></testsuite></testsuites>`
	goSample = `go: a warning
{"Action":"run","Package":"m/a","Test":"TestBad"}
{"Action":"output","Package":"m/a","Test":"TestBad","Output":"=== RUN   TestBad\n"}
{"Action":"output","Package":"m/a","Test":"TestBad","Output":"got 1\n"}
{"Action":"fail","Package":"m/a","Test":"TestBad"}
{"Action":"pass","Package":"m/a","Test":"TestBad"}
{"Action":"skip","Package":"m/a","Test":"TestOff"}
{"Action":"pass","Package":"m/a","Test":"TestOff"}
{"Action":"pass","Package":"m/a","Test":"TestGood/row"}
{"Action":"output","Package":"m/a","Output":"FAIL\n"}
{"Action":"fail","Package":"m/a"}
{"Action":"build-output","ImportPath":"m/b [m/b.test]","Output":"b_test.go:3: undefined: Total\n"}
{"Action":"output","Package":"m/b","Output":"FAIL\tm/b [build failed]\n"}
{"Action":"fail","Package":"m/b","FailedBuild":"m/b [m/b.test]"}
`
)

func outcomes(cases []Case) string {
	var all []string
	for _, c := range cases {
		all = append(all, strings.TrimSpace(c.Name+": "+string(c.Status)+" "+string(c.Cause)))
	}
	return strings.Join(all, "; ")
}

func wholeJUnit(report string) ([]Case, bool) {
	cases, err := parseJUnit([]byte(report))
	return cases, err == nil
}

func TestParsers(t *testing.T) {
	for _, test := range []struct {
		parse        func(string) ([]Case, bool)
		output, want string
		complete     bool
	}{
		{parseTAP, tapSample, "group: failed assertion; group > adds #1: failed assertion; group > later: skipped; known: skipped; plain: passed", true},
		{parseTAP, "1..2\r\nok 1 - a\r\nBail out!\r\n", "a: passed", false},
		{parseTAP, "ok 1 - a\nokay\n", "a: passed", false},
		{parseTAP, "ok 1 - ends in \\\n1..1\n", `ends in \: passed`, true},
		{parseCargo, cargoSample, "a::good: passed; a::bad: failed assertion; a::boom: passed; a::slow: skipped; src/lib.rs - total: passed", true},
		{parseCargo, "running 2 tests\ntest loud ... printed\nok\ntest crash ... ", "loud: passed; crash:", false},
		{wholeJUnit, junitSample, "A.café: passed; A.bad: failed assertion; boom: failed panic; flaky: failed assertion; off: skipped", true},
		{wholeJUnit, `<testsuite><testcase name="a"/><testcase name="b">`, "a: passed", false},
	} {
		if cases, complete := test.parse(test.output); outcomes(cases) != test.want || complete != test.complete {
			t.Errorf("%.40q: got %q, complete is %v", test.output, outcomes(cases), complete)
		}
	}
}

func TestGoEvents(t *testing.T) {
	reports, loose := parseGo(goSample)
	if len(reports) != 2 || loose != "go: a warning\n" {
		t.Fatalf("got %d packages and %q", len(reports), loose)
	}
	var statuses []Status
	for _, test := range reports[0].tests {
		statuses = append(statuses, test.status)
	}
	if !slices.Equal(statuses, []Status{Failed, Skipped, Passed}) || !reports[0].summed || reports[0].tests[0].output.String() != "got 1\n" {
		t.Errorf("got %v in %+v", statuses, reports[0])
	}
	if !reports[1].unbuilt || !strings.Contains(reports[1].build, "undefined: Total") {
		t.Errorf("got %+v", reports[1])
	}
}

func TestANameSelectsItsOwnTestsOnly(t *testing.T) {
	for _, test := range []struct {
		c       Case
		yes, no string
	}{
		{Case{Runner: Go, Name: "TestTotal/two_items"}, "TestTotal/two items", "TestTot"},
		{Case{Runner: Pytest, Name: "t.py::test_total[1]"}, "./t.py::test_total", "t.py::test_tot"},
		{Case{Runner: Cargo, Name: "a::subtotal"}, "subtotal", "total"},
		{Case{Runner: JUnit, Name: "a.B.total(int)"}, "a.B.total", "a.B.tot"},
		{Case{Runner: Vitest, File: "a.js", Name: "a.js > cart > adds up"}, "cart adds up", "adds"},
	} {
		if !test.c.Matches(test.yes) || test.c.Matches(test.no) {
			t.Errorf("%+v", test)
		}
	}
}

// Whatever a runner prints, no test passes unless it says so, and every failure has a cause.
func FuzzParsers(f *testing.F) {
	for _, sample := range []string{tapSample, cargoSample, junitSample, goSample} {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, output string) {
		for word, parse := range map[string]func(string) ([]Case, bool){"ok": parseTAP, " ... ": parseCargo, "<": wholeJUnit} {
			cases, _ := parse(output)
			for _, c := range cases {
				if (c.Status == Failed) != (c.Cause != "") || c.Status == Passed && !strings.Contains(output, word) {
					t.Errorf("got %+v", c)
				}
			}
		}
		reports, _ := parseGo(output + "\n" + `{"Action":"fail","Package":"p","Test":"T"}` + "\n" + output)
		if at := slices.IndexFunc(reports, func(r *goReport) bool { return r.importPath == "p" }); at < 0 || reports[at].byName["T"].status != Failed {
			t.Error("a failure was lost")
		}
	})
}
