package golang

import (
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/langtest"
)

const goSample = `go: a warning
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

func TestGoEvents(t *testing.T) {
	reports, loose := parseGo(goSample)
	if len(reports) != 2 || loose != "go: a warning\n" {
		t.Fatalf("got %d packages and %q", len(reports), loose)
	}
	var statuses []lang.Status
	for _, test := range reports[0].tests {
		statuses = append(statuses, test.status)
	}
	if !slices.Equal(statuses, []lang.Status{lang.Failed, lang.Skipped, lang.Passed}) || !reports[0].summed || reports[0].tests[0].output.String() != "got 1\n" {
		t.Errorf("got %v in %+v", statuses, reports[0])
	}
	if !reports[1].unbuilt || !strings.Contains(reports[1].build, "undefined: Total") {
		t.Errorf("got %+v", reports[1])
	}
}

func FuzzNothingHidesAFailure(f *testing.F) {
	langtest.Fuzz(f, func(t *testing.T, output string) {
		reports, _ := parseGo(output + "\n" + `{"Action":"fail","Package":"p","Test":"T"}` + "\n" + output)
		at := slices.IndexFunc(reports, func(r *goReport) bool { return r.importPath == "p" })
		if at < 0 || reports[at].byName["T"].status != lang.Failed {
			t.Error("a failure was lost")
		}
	}, goSample)
}
