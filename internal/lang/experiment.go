package lang

import (
	"regexp"
	"strings"
	"unicode"
)

// Trap is a way in which a function can show that it was executed.
type Trap int

// The traps. Throwing is quick, but a test that expects an error passes all the same. Nothing can catch an endless
// loop.
const (
	Throws Trap = iota
	NeverEnds
)

// Pick gives the one of two statements that is this trap.
func (t Trap) Pick(throws, neverEnds string) string {
	if t == Throws {
		return throws
	}
	return neverEnds
}

// CoverageRules add markers to source, which show the statements that a run executes. That works with any runner, and
// needs no tool of the project's.
type CoverageRules struct {
	// Blocks are the kinds of node whose parts are statements.
	Blocks []string
	// Mark puts a marker before a statement. It gives nothing where none may stand.
	Mark func(f Parsed, block, statement *Node, marker Marker) []Splice
}

// Marker is code that makes a file or a folder the first time that it runs. If it cannot run, it must fail the tests.
type Marker struct {
	// Name is an identifier that no other marker has.
	Name string
	// Path is what it makes, as a string literal in double quotes.
	Path string
}

// Fill puts the marker's name and path in the place of NAME and PATH.
func (m Marker) Fill(template string) string {
	return strings.NewReplacer("NAME", m.Name, "PATH", m.Path).Replace(template)
}

// Before inserts the filled template before a statement.
func (m Marker) Before(statement *Node, template string) []Splice {
	return []Splice{InsertAt(statement.Start, m.Fill(template))}
}

// ProbeRules find source that may ask whether it is being tested, and make it unable to tell.
// They only start an experiment. All patterns are regular expressions.
type ProbeRules struct {
	// Ambient matches code that reads its process: the variables, the arguments, the loaded modules or the stack.
	Ambient string
	// Words matches the words by which such code would know a runner. They are renamed in its strings.
	Words string
	// Questions are the expressions that ask directly, each with what it comes to outside a test.
	Questions []Replacement
}

// Replacement is a regular expression, and what takes the place of a match. It may use the groups, as in "$1".
type Replacement struct{ Pattern, With string }

// AssertionRules say how tests assert.
type AssertionRules struct {
	// Signs is a regular expression for code that asserts.
	Signs string
	// Compared gives the two sides of a node that asserts their equality, or nothing. It may be nil.
	Compared func(Parsed, *Node) []Operand
	// Other, if set, is an expression that equals no result. It takes the place of an expected value that is a
	// variable.
	Other string
	// Guards are the kinds of node within which an honest test may have an assertion that does not count.
	Guards []string
	// ReadsSource is a regular expression for code that gets at the text of other code without naming its file.
	ReadsSource string
}

// Operand is one side of a comparison. Where the grammar does not parse the arguments of a macro, it is several nodes.
type Operand []*Node

// equalityCall matches the names of assertions that two values are equal.
var equalityCall = regexp.MustCompile(
	`(?i)(^|\.)(assert|expect|require|check)?_?(deep)?(strict)?_?(eq|equals?|same|is)$`,
)

var truthCall = regexp.MustCompile(`(^|\.)(assertTrue|assert|ok)$`)

// ComparedArguments is Compared for a call such as assertEqual(a, b). It takes no more arguments, since those may be a
// message or a tolerance.
func ComparedArguments(callee string, arguments *Node) []Operand {
	parts := arguments.Parts()
	negated := strings.Contains(strings.ToLower(callee), "not")
	// This one only answers a question, which the test may then negate.
	assertsNothing := callee == "Object.is"
	if len(parts) != 2 || negated || assertsNothing {
		return nil
	}
	// A number in the place of a message was meant to be compared.
	isMistaken := truthCall.MatchString(callee) && parts[1].Is("integer", "float", "number")
	if !isMistaken && !equalityCall.MatchString(callee) {
		return nil
	}
	return []Operand{parts[:1], parts[1:]}
}

// IsConstant reports whether the operand is made of nothing but literals and the names of types.
func (o Operand) IsConstant(f Parsed) bool {
	for _, part := range o {
		for n := range part.Walk() {
			name := f.Text(n)
			if strings.HasSuffix(n.Kind, "identifier") && name != "" && !unicode.IsUpper(rune(name[0])) {
				return false
			}
		}
	}
	return true
}

// FailureRules say how to read what a failed test printed. All patterns are regular expressions.
type FailureRules struct {
	// Comparisons have the groups "expected" and "actual". The first that matches counts.
	Comparisons []string
	// Noise matches a whole stack frame of a library or a runner, or anything else that tells a reader nothing.
	Noise string
}
