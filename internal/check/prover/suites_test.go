package prover

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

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

func TestTheRowsThatAMacroMakesBelongToTheirFunction(t *testing.T) {
	written := map[function]bool{{name: "parses"}: true}
	for _, sample := range []struct {
		runner, name string
		want         bool
	}{
		{"cargo", "tests::parses", true},
		{"cargo", "tests::parses::case_1", true},
		{"cargo", "tests::parses::size_1::mode_2", true},
		{"cargo", "tests::parses_more::case_1", false},
		{"pytest", "test_a.py::parses::test_one", false},
	} {
		one := lang.Case{Name: sample.name, Naming: &known.Runner(sample.runner).Naming}
		got := len(cases{one}.titled(written)) > 0
		if got != sample.want {
			t.Errorf("%+v gives %v", sample, got)
		}
	}
}
