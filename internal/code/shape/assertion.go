package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// matches is false for a pattern that the language lacks.
func matches(pattern, text string) bool {
	return pattern != "" && regexp.MustCompile(pattern).MatchString(text)
}

// WithoutAssertions lists those of the named tests of a file that show no sign of an assertion.
func WithoutAssertions(path string, src []byte, names map[string]bool) (found []string) {
	f := parse(path, src)
	if f.rules.Assertions.Signs == "" {
		return nil
	}
	signs := regexp.MustCompile(f.rules.Assertions.Signs)
	for _, one := range f.tests() {
		if names[one.name] && !signs.MatchString(f.withoutMessages(one.body)) {
			found = append(found, one.name)
		}
	}
	return found
}

// withoutMessages is a node's text without its strings of one line, in which a word such as "expected" asserts nothing.
func (f file) withoutMessages(n *lang.Node) string {
	var splices []lang.Splice
	for part := range n.Walk() {
		if part.IsString() && part.Line == part.EndLine {
			splices = append(splices, lang.Splice{Start: part.Start - n.Start, End: part.End - n.Start})
		}
	}
	return string(apply(f.Src[n.Start:n.End], splices...))
}

// Asserts reports whether code shows a sign of an assertion.
func Asserts(path, code string) bool { return matches(rulesOf(path).Assertions.Signs, code) }

// MayReadSource reports whether a test's code could get at the text of other code.
func MayReadSource(path, code string) bool {
	return matches(rulesOf(path).Assertions.ReadsSource, code)
}

// CatchesAll reports whether a hunk adds a handler that takes every error and passes none on.
func CatchesAll(path string, hunk Hunk) bool {
	pattern := rulesOf(path).CatchAll
	return matches(pattern, hunk.New) && !matches(pattern, hunk.Old)
}

// OtherExpectations returns after with another value for each one that a new line of the named tests expects. It also
// lists the tests that have one, and whose new lines assert nothing else. A plain script is named by its path.
func OtherExpectations(path string, before, after []byte, names map[string]bool) (altered []byte, tests []string) {
	f, hunks := parse(path, after), Hunks(before, after)
	if names[path] {
		splices, comparisons := f.scriptExpectations(hunks)
		if len(splices) > 0 && !f.assertsBeside(f.Root, comparisons, hunks) {
			tests = []string{path}
		}
		return apply(after, splices...), tests
	}
	var all []lang.Splice
	for _, one := range f.tests() {
		if !names[one.name] {
			continue
		}
		splices, comparisons := f.otherExpectations(one.body, hunks)
		all = append(all, splices...)
		if len(splices) > 0 && !f.assertsBeside(one.body, comparisons, hunks) {
			tests = append(tests, one.name)
		}
	}
	return apply(after, all...), lang.Distinct(tests)
}

// scriptExpectations also looks in the script's own functions, since its work is often done in one.
func (f file) scriptExpectations(hunks []Hunk) (splices []lang.Splice, comparisons []*lang.Node) {
	splices, comparisons = f.otherExpectations(f.Root, hunks)
	for _, function := range f.tests() {
		if function.node.Is(f.rules.Assertions.Guards...) {
			within, compared := f.otherExpectations(function.body, hunks)
			splices = append(splices, within...)
			comparisons = append(comparisons, compared...)
		}
	}
	return splices, comparisons
}

func (f file) otherExpectations(n *lang.Node, hunks []Hunk) (splices []lang.Splice, comparisons []*lang.Node) {
	if !touches(hunks, n) || n.Is(f.rules.Assertions.Guards...) {
		return nil, nil
	}
	splices = f.otherExpectation(n)
	if splices != nil {
		return splices, []*lang.Node{n}
	}
	// An assertion may expect the one in its callback to fail.
	if matches(f.rules.Assertions.Signs, f.Text(n.Child("function"))) {
		return nil, nil
	}
	// A call that is negated only answers a question.
	if n.ChildOfKind("!", "not") != nil && len(n.Parts()) == 1 {
		return nil, nil
	}
	// A test that accepts either of two values may hold the first in a condition.
	condition := n.Child("condition")
	if condition != nil && strings.Contains(f.Text(condition), "!=") && f.wrongLiteral(condition) != nil {
		return nil, nil
	}
	for _, child := range n.Children {
		within, compared := f.otherExpectations(child, hunks)
		splices = append(splices, within...)
		comparisons = append(comparisons, compared...)
	}
	return splices, comparisons
}

// assertsBeside reports whether a block has, at any depth, a new statement that asserts and that holds none of the
// comparisons.
func (f file) assertsBeside(block *lang.Node, comparisons []*lang.Node, hunks []Hunk) bool {
	return slices.ContainsFunc(statementsOf(block), func(statement *lang.Node) bool {
		isAltered := slices.ContainsFunc(
			comparisons,
			func(n *lang.Node) bool { return n.Start < statement.End && statement.Start < n.End },
		)
		if isAltered {
			return f.assertsWithin(statement, comparisons, hunks)
		}
		return touches(hunks, statement) && matches(f.rules.Assertions.Signs, f.Text(statement))
	})
}

// statementsOf looks through the list in which some grammars wrap a block's statements.
func statementsOf(block *lang.Node) []*lang.Node {
	statements := block.Parts()
	if len(statements) == 1 && strings.HasSuffix(statements[0].Kind, "list") {
		return statements[0].Parts()
	}
	return statements
}

// assertsWithin is assertsBeside for the branches of a statement. Its conditions and headings assert nothing.
func (f file) assertsWithin(n *lang.Node, comparisons []*lang.Node, hunks []Hunk) bool {
	if slices.Contains(comparisons, n) {
		return false
	}
	return slices.ContainsFunc(n.Parts(), func(part *lang.Node) bool {
		if strings.HasSuffix(part.Kind, "block") {
			return f.assertsBeside(part, comparisons, hunks)
		}
		return f.assertsWithin(part, comparisons, hunks)
	})
}

// otherExpectation changes the expected side of an assertion of equality: its one constant, or else a variable that
// comes second.
func (f file) otherExpectation(n *lang.Node) []lang.Splice {
	sides := ask(f, f.rules.Assertions.Compared, n)
	if len(sides) != 2 || len(sides[1]) == 0 || sides[0].IsConstant(f.Parsed) && sides[1].IsConstant(f.Parsed) {
		return nil
	}
	for _, side := range sides {
		for _, part := range side {
			wrong := f.wrongLiteral(part)
			if wrong != nil && side.IsConstant(f.Parsed) {
				return wrong
			}
		}
	}
	other := f.rules.Assertions.Other
	if other != "" && sides[1][0].Is("identifier") && !sides[0].IsConstant(f.Parsed) {
		return []lang.Splice{lang.ReplaceNode(sides[1][0], other)}
	}
	return nil
}

// commonLiteral matches those that code and tests share by chance.
var commonLiteral = regexp.MustCompile(`^(-?[01](\.0)?|.?|\\.)$`)

// literal gives a string without its quotes, or a number with its sign. It is empty for any other node.
func (f file) literal(n *lang.Node) string {
	text := f.Text(n)
	isNegative := strings.HasPrefix(n.Kind, "unary") && len(n.Children) == 2 &&
		n.Children[1].Is(f.rules.Mutations.Numbers...)
	switch {
	case isNegative, n.Is(f.rules.Mutations.Numbers...):
		if text != "0" && text != "1" && text != "-1" {
			return text
		}
	case n.IsString():
		text = strings.Trim(text, "\"'`")
		if !commonLiteral.MatchString(text) {
			return text
		}
	}
	return ""
}

// NewLiterals lists the telling strings and numbers in the lines that a change wrote.
func NewLiterals(path string, before, after []byte) map[string]bool {
	f, hunks := parse(path, after), Hunks(before, after)
	found := map[string]bool{}
	for n := range f.Root.Walk() {
		literal := f.literal(n)
		if literal != "" && touches(hunks, n) {
			found[literal] = true
			found["-"+literal] = true // the arguments of a macro are bare tokens
		}
	}
	return found
}

// Comparison is a place where source asks whether something equals a literal.
type Comparison struct {
	Line    int
	Literal string
}

// NewComparisons lists those with a literal that the file did not hold before.
func NewComparisons(path string, before, after []byte) (found []Comparison) {
	f, hunks := parse(path, after), Hunks(before, after)
	had := NewLiterals(path, nil, before)
	for n := range f.Root.Walk() {
		if n.ChildOfKind("==", "===") == nil || !touches(hunks, n) {
			continue
		}
		for _, side := range n.Parts() {
			literal := f.literal(side)
			if literal != "" && !had[literal] {
				found = append(found, Comparison{n.Line, literal})
			}
		}
	}
	return found
}
