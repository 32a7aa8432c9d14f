package rust

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var probes = lang.ProbeRules{
	Ambient: `env::|thread::current|Backtrace|Location::caller`,
	Words:   `(?i:tests?|nextest)|deps|CI`,
	Questions: []lang.Replacement{
		{Pattern: `(\bcfg(?:!|_attr)?\s*\((?:[^;{\]"]*[(, ])?)test\b`, With: "${1}any()"},
		// A released build leaves these out.
		{Pattern: `\bdebug_assert(_eq|_ne)?!`, With: "let _ = stringify!"},
	},
}

var assertions = lang.AssertionRules{
	Signs:       `(?i)assert|panic|unwrap|expect|check|verify|unreachable|\?;`,
	Compared:    compared,
	Guards:      []string{"closure_expression"},
	ReadsSource: `include_(str|bytes)!|\.rs"|file!\(`,
}

// compared divides the tokens of assert_eq! at its commas.
func compared(f lang.Parsed, n *lang.Node) []lang.Operand {
	arguments := n.ChildOfKind("token_tree")
	if n.Kind != "macro_invocation" || f.Text(n.Child("macro")) != "assert_eq" || arguments == nil ||
		len(arguments.Children) < 2 || isMeantToPanic(f, n) {
		return nil
	}
	operands := []lang.Operand{nil}
	for _, token := range arguments.Children[1 : len(arguments.Children)-1] {
		if f.Text(token) == "," {
			operands = append(operands, nil)
			continue
		}
		operands[len(operands)-1] = append(operands[len(operands)-1], token)
	}
	if len(operands) < 2 {
		return nil
	}
	return operands[:2]
}

// isMeantToPanic reports whether a node lies in a test that is not expected to get that far.
func isMeantToPanic(f lang.Parsed, n *lang.Node) bool {
	before := string(f.Src[:n.Start])
	at := strings.LastIndex(before, "#[should_panic")
	return at >= 0 && strings.Count(before[at:], "fn ") == 1
}

func trap(f lang.Parsed, r lang.Routine, trap lang.Trap) []lang.Splice {
	if strings.Contains(f.Text(r.Body), "#![") { // an inner attribute has to come first
		return nil
	}
	return r.Prepend("if true { " + trap.Pick("panic!()", "loop {}") + " }")
}
