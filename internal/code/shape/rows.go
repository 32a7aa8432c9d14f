package shape

import (
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
)

// WithoutOtherRows returns a file of tests without the siblings of the named sub-tests, and without the local variables
// that only those used. It returns nil if it finds no sibling.
func WithoutOtherRows(path string, src []byte, tests []string) []byte {
	whole := parse(path, src)
	if whole.rules.OtherRows == nil {
		return nil
	}
	cuts := whole.rules.OtherRows(whole.Parsed, tests)
	if len(cuts) == 0 {
		return nil
	}
	for len(cuts) > 0 {
		src = apply(src, cuts...)
		cuts = parse(path, src).unusedVariables()
	}
	return src
}

// unusedVariables cuts out each function's statements that declare only names which it does not mention again.
func (f file) unusedVariables() (cuts []lang.Splice) {
	for _, function := range f.tests() {
		mentions := map[string]int{}
		for _, word := range wordPattern.FindAllString(f.Text(function.body), -1) {
			mentions[word]++
		}
		isUsed := func(name string) bool { return name == "_" || mentions[name] > 1 }
		for _, statement := range statementsOf(function.body) {
			declared := wordPattern.FindAllString(f.Text(ask(f, f.rules.Additions.Effect, statement).Declares), -1)
			if len(declared) > 0 && !slices.ContainsFunc(declared, isUsed) {
				cuts = append(cuts, lang.ReplaceNode(statement, ""))
			}
		}
	}
	return cuts
}
