package jvm

import (
	"regexp"

	"github.com/huginn-bot/huginn/internal/lang"
)

var probes = lang.ProbeRules{
	Ambient: `getPropert|getenv|forName|loadClass|[sS]tackTrace|StackWalker|currentThread|getResource|ManagementFactory|ProcessHandle`,
	Words:   `(?i:junit|testng|surefire|kotest|gradle|tests?)|[A-Z]\w+Tests?|CI`,
}

var assertions = lang.AssertionRules{
	Signs:       `(?i)assert|expect|verify|should|check|\bfail\b`,
	Compared:    compared,
	Guards:      []string{"try_statement", "if_statement", "lambda_expression"},
	ReadsSource: `\.(java|kt|class)"`,
}

const catchAll = `catch\s*\([^)]*\b(Exception|Throwable|RuntimeException)\b[^)]*\)\s*\{\s*(//.*\s*)*(\}|return\b|continue\b)`

var failures = lang.FailureRules{
	Comparisons: []string{
		`expected: ?<(?P<expected>.*)> but was: ?<(?P<actual>.*)>`,
		`expected ?\[(?P<expected>.*)\] but found \[(?P<actual>.*)\]`,
		`(?i)expected *: (?P<expected>.+)\n\s*but:? was *:? (?P<actual>.+)`,
	},
	Noise: `(?m)^\s*at (java|jdk|sun|junit|kotlin|worker|org\.(junit|opentest4j|testng|hamcrest|assertj|gradle|apache\.maven))[./].*$|` +
		`^\s*\.\.\. \d+ more$`,
}

// resultLines are those from which a build's errors are read. The tests' results are in files.
var resultLines = regexp.MustCompile(`^\[ERROR\]|^(e: |FAILURE|BUILD|> Task)|: error: `)

func compared(f lang.Parsed, n *lang.Node) []lang.Operand {
	if n.Kind != "method_invocation" {
		return nil
	}
	return lang.ComparedArguments(f.Text(n.Child("name")), n.Child("arguments"))
}

func javaTrap(_ lang.Parsed, r lang.Routine, trap lang.Trap) []lang.Splice {
	statement := "if (true) " + trap.Pick("throw new UnknownError();", "for (;;) {}")
	other := r.Body.ChildOfKind("explicit_constructor_invocation") // it has to come first
	if other != nil {
		return []lang.Splice{lang.InsertAt(other.End, " "+statement)}
	}
	return r.Prepend(statement)
}

func kotlinTrap(f lang.Parsed, r lang.Routine, trap lang.Trap) []lang.Splice {
	statement := "if (System.nanoTime() != 0L) " + trap.Pick("throw UnknownError();", "Thread.sleep(Long.MAX_VALUE);")
	if r.Body.Start >= r.Body.End || f.Src[r.Body.Start] == '{' {
		return r.Prepend(statement)
	}
	// The body is "=" and an expression.
	return []lang.Splice{lang.InsertAt(r.Body.Start+1, " run { "+statement), lang.InsertAt(r.Body.End, " }")}
}
