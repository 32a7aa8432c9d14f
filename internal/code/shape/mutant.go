package shape

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Mutant is a file with one small mistake put in.
type Mutant struct {
	Line int
	// From and To are the tokens that were swapped.
	From, To string

	at lang.Splice
}

// Apply returns the file that the mutant was found in, with the mistake.
func (m Mutant) Apply(src []byte) []byte { return apply(src, m.at) }

var (
	wrongOperators = map[string]string{
		"+": "-", "-": "+", "*": "+", "/": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "+=", "/=": "*=",
		"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", "<=": ">", ">": "<=", ">=": "<",
		"&&": "||", "||": "&&",
	}
	wrongConstants = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True"}
)

// Mutants gives one mutant for each line that the change wrote and that has an operator, a number or a truth value.
func Mutants(path string, before, after []byte) []Mutant {
	f, hunks := parse(path, after), Hunks(before, after)
	return f.mutants(f.Root, func(line int) bool {
		return slices.ContainsFunc(hunks, func(hunk Hunk) bool { return hunk.Line <= line && line <= hunk.LastLine() })
	})
}

func (f file) mutants(within *lang.Node, wanted func(line int) bool) []Mutant {
	var mutants []Mutant
	taken := map[int]bool{}
	for parent := range within.Walk() {
		for _, n := range parent.Children {
			text := f.mutation(n, parent)
			if text != "" && !taken[n.Line] && wanted(n.Line) {
				taken[n.Line] = true
				mutants = append(mutants, Mutant{n.Line, f.Text(n), text, lang.ReplaceNode(n, text)})
			}
		}
	}
	slices.SortFunc(mutants, func(a, b Mutant) int { return a.Line - b.Line })
	return mutants
}

// mutation is a wrong token to stand in for a node, or empty.
func (f file) mutation(n, parent *lang.Node) string {
	switch {
	case !n.Named:
		rules := f.rules.Mutations
		if parent.Is(rules.Operations...) {
			return cmp.Or(rules.WrongOperators[n.Kind], wrongOperators[n.Kind])
		}
	case n.Is("true", "false", "boolean_literal"):
		return wrongConstants[f.Text(n)]
	case n.Is(f.rules.Mutations.Numbers...):
		return nextNumber(f.Text(n))
	}
	return ""
}

// nextNumber adds one to a decimal literal. It is empty for any other.
func nextNumber(literal string) string {
	whole, _, _ := strings.Cut(literal, ".")
	number, err := strconv.Atoi(whole)
	if err != nil {
		return ""
	}
	return strconv.Itoa(number+1) + literal[len(whole):]
}
