package doctor

import (
	"slices"
	"strings"
	"testing"
)

func TestEachMissingPartOfALanguageIsSaid(t *testing.T) {
	gaps := languageGaps()
	for _, want := range []string{
		"for Ruby Huginn has no stubs, no linter, no formatter, no language server, no debugger",
		"for JavaScript, TypeScript, TSX, Rust Huginn has no debugger",
	} {
		if !slices.Contains(gaps, want) {
			t.Errorf("%q is not among:\n%s", want, strings.Join(gaps, "\n"))
		}
	}
}
