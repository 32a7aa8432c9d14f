package cmake

import (
	"regexp"

	"github.com/huginn-bot/huginn/internal/lang"
)

var probes = lang.ProbeRules{
	Ambient: `getenv|environ\b|program_invocation|__progname|/proc/self|dlsym|backtrace`,
	Words:   `(?i:[cg]?tests?)|CI`,
	Questions: []lang.Replacement{
		{Pattern: `(#\s*(?:if|elif)[^\n]*\b)((?:BUILD_|UNIT_?)?TEST(?:S|ING)?|GTEST_\w+)\b`, With: "${1}NOT_$2"},
	},
}

var assertions = lang.AssertionRules{
	Signs:       `(?i)assert|expect|check|require|verify|fail|\breturn\b|\bexit\b|abort`,
	Compared:    compared,
	Guards:      []string{"try_statement", "if_statement", "lambda_expression"},
	ReadsSource: `__FILE__|\.(c|cc|cpp)"`,
}

var failures = lang.FailureRules{
	Comparisons: []string{
		`these values:\n.*\n\s+Which is: (?P<actual>.+)\n\s+(?:.*\n\s+Which is: )?(?P<expected>.+)`,
		`these values:\n\s+(?P<expected>.+)\n.*\n\s+Which is: (?P<actual>.+)`,
		`Expected (?P<expected>.+) Was (?P<actual>.+)`,
		`(?:with expansion:\s+|values: \w+\( )(?P<actual>.+) == (?P<expected>.+?)(?: \))?\n`,
		`Expected *: (?P<expected>.+)\n\s*Actual *: (?P<actual>.+)`,
	},
	Noise: `(?m)^\[[ A-Z=-]{10}\].*$|^Running main\(\).*$|^Note: Google Test.*$`,
}

// resultLines are those from which a build's errors are read. The tests' results are in a file.
var resultLines = regexp.MustCompile(`^FAILED: |\berror\b|undefined reference|\*\*\*`)

func compared(f lang.Parsed, n *lang.Node) []lang.Operand {
	if n.Kind != "call_expression" {
		return nil
	}
	return lang.ComparedArguments(f.Text(n.Child("function")), n.Child("arguments"))
}

// trap leaves the old body a block of its own, since C89 allows no statement before a declaration.
func trap(_ lang.Parsed, r lang.Routine, trap lang.Trap) []lang.Splice {
	if r.Body.Kind != "compound_statement" {
		return nil
	}
	statement := trap.Pick("__builtin_trap();", `for (;;) { __asm__ __volatile__(""); }`)
	return []lang.Splice{lang.InsertAt(r.Body.Start, "{ if (1) { "+statement+" } "), lang.InsertAt(r.Body.End, " }")}
}
