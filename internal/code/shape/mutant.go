package shape

import (
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
)

// Mutant is a file with one small mistake put in.
type Mutant struct {
	Line int
	// From and To are the tokens that were swapped.
	From, To string

	at splice
}

// Apply returns the file that the mutant was found in, with the mistake.
func (m Mutant) Apply(src []byte) []byte { return apply(src, m.at) }

var (
	operatorKinds = []string{
		"binary_expression", "binary_operator", "comparison_operator", "boolean_operator",
		"assignment_statement", "augmented_assignment", "augmented_assignment_expression", "compound_assignment_expr",
	}
	wrongOperators = map[string]string{
		"+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "+=", "/=": "*=",
		"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", "<=": ">", ">": "<=", ">=": "<",
		"&&": "||", "||": "&&", "and": "or", "or": "and", "in": "not in", "is": "is not",
	}
	wrongConstants = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True"}
)

// Mutants gives one mutant for each line that the change wrote and that has an operator, a number or a truth value.
func Mutants(path string, before, after []byte) []Mutant {
	f, hunks := parse(path, after), Hunks(before, after)
	return f.mutants(f.root, func(line int) bool {
		return slices.ContainsFunc(hunks, func(hunk Hunk) bool { return hunk.Line <= line && line <= hunk.LastLine() })
	})
}

// NewMutants is Mutants for the lines of new declarations alone. See Stub for moved.
func NewMutants(path string, before, after []byte, moved map[string]bool) []Mutant {
	f := parse(path, after)
	now, then := counterparts(parse(path, before), f)
	var mutants []Mutant
	for i, d := range now {
		if then[i] == nil && !moved[f.meaning(d.body)] {
			mutants = append(mutants, f.mutants(d.body, func(int) bool { return true })...)
		}
	}
	return mutants
}

func (f file) mutants(within *syntax.Node, wanted func(line int) bool) []Mutant {
	var mutants []Mutant
	taken := map[int]bool{}
	for parent := range within.Walk() {
		for _, n := range parent.Children {
			if text := f.mutation(n, parent); text != "" && !taken[n.Line] && wanted(n.Line) {
				taken[n.Line] = true
				mutants = append(mutants, Mutant{n.Line, f.text(n), text, replace(n, text)})
			}
		}
	}
	slices.SortFunc(mutants, func(a, b Mutant) int { return a.Line - b.Line })
	return mutants
}

// mutation is a wrong token to stand in for a node, or empty.
func (f file) mutation(n, parent *syntax.Node) string {
	switch {
	case !n.Named:
		if parent != nil && slices.Contains(operatorKinds, parent.Kind) && (n.Kind != "in" || f.language == syntax.Python) {
			return wrongOperators[n.Kind]
		}
	case n.Kind == "true" || n.Kind == "false" || n.Kind == "boolean_literal":
		return wrongConstants[f.text(n)]
	case strings.HasPrefix(n.Kind, "int") || strings.HasPrefix(n.Kind, "float") || n.Kind == "number":
		whole, fraction, hasFraction := strings.Cut(f.text(n), ".")
		if number, err := strconv.Atoi(whole); err == nil && hasFraction {
			return strconv.Itoa(number+1) + "." + fraction
		} else if err == nil {
			return strconv.Itoa(number + 1)
		}
	}
	return ""
}
