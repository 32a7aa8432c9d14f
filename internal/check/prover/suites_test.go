package prover

import "testing"

func TestRelativePathsThatLeadIntoAPackage(t *testing.T) {
	for _, sample := range []struct {
		target, from, code string
		want               bool
	}{
		{"packages/core", "packages/billing", `require("../core/rates.json")`, true},
		{"packages/core", "packages/billing", `join(__dirname, '..', 'core', 'rates.json')`, true},
		{"packages/core", "packages/billing/test", `require("../index.js")`, false},
		{".", "e2e", `cmd.Dir = ".."`, true},
		{".", "e2e/cli", `os.Open("../testdata/one")`, false},
	} {
		got := climbsInto(sample.target, sample.from, []byte(sample.code))
		if got != sample.want {
			t.Errorf("%+v gives %v", sample, got)
		}
	}
}
