package junit

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/langtest"
)

const junitSample = `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite><testcase classname="A" name="caf` + "\xe9" + `"/>
<testcase classname="A" name="bad"><failure message="1 != 2"><![CDATA[<testcase name="forged"/>]]></failure></testcase>
<testcase name="boom"><error/></testcase><testcase name="flaky"><flakyFailure/></testcase><testcase name="off"><skipped/></testcase></testsuite></testsuites>`

func whole(report string) ([]lang.Case, bool) {
	cases, err := Parse([]byte(report))
	return cases, err == nil
}

func TestReports(t *testing.T) {
	langtest.RequireReadings(t, whole, []langtest.Reading{
		{Output: junitSample, Want: "A.café: passed; A.bad: failed assertion; boom: failed panic; flaky: failed assertion; off: skipped", Complete: true},
		{Output: `<testsuite><testcase name="a"/><testcase name="b">`, Want: "a: passed", Complete: false},
		{Output: `<testsuite><testcase name="a" classname="a" status="disabled"/></testsuite>`, Want: "a: skipped", Complete: true},
		{Output: `<testsuite><testcase name="a" status="run" result="skipped"/></testsuite>`, Want: "a: skipped", Complete: true},
	})
}

func FuzzReports(f *testing.F) {
	langtest.Fuzz(f, func(t *testing.T, output string) {
		cases, _ := whole(output)
		langtest.RequireEarned(t, cases, output, "<")
	}, junitSample)
}

func TestAFailuresMessageIsGivenOnce(t *testing.T) {
	for text, want := range map[string]string{"Error: got\n1\nat A.a": "Error: got\n1\nat A.a", "at A.a": "got 1\nat A.a"} {
		cases, _ := whole(`<testcase name="a"><failure message="got 1">` + text + `</failure></testcase>`)
		if len(cases) != 1 || cases[0].Output != want {
			t.Errorf("got %+v, want %q", cases, want)
		}
	}
}
