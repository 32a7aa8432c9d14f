package lang

import "regexp"

// Structure is what the proof needs to know of a language's syntax trees, to compare two versions of a file and to
// make one wrong on purpose. Any function in it may be nil.
type Structure struct {
	// Adjust mends a tree where the grammar names no fields, or splits what belongs together.
	Adjust func(Parsed)

	Tokens       TokenRules
	Declarations DeclarationRules
	Mutations    MutationRules
	Additions    AdditionRules

	// Stub makes a function return a wrong answer without failing. It gives nothing if it cannot.
	Stub func(Parsed, Routine, Flavour) []Splice
	// MendImports lets a file compile that has been given function bodies from another version.
	MendImports func(mixed, other Parsed) []Splice
	// OtherRows, if set, cuts out the siblings of some sub-tests, whose names it is given in full.
	OtherRows func(f Parsed, tests []string) []Splice

	// Trap puts a trap at the start of a function, in a way that leaves the rest of it valid.
	Trap func(Parsed, Routine, Trap) []Splice

	Coverage CoverageRules

	// Unreachable puts the body of another version at the start of a function, where it never runs.
	Unreachable func(f Parsed, r Routine, body string) []Splice

	Probes     ProbeRules
	Assertions AssertionRules
	Modules    ModuleRules
	// CatchAll is a regular expression for a handler that takes every error, and passes none on.
	CatchAll string

	// InlineTests finds the tests that share a source file, and for each scope the offset at which a test would be
	// added.
	InlineTests func(Parsed) (tests []InlineTest, ends map[string]int)
	// InlineTestOwner is the customary name of the module that holds such tests.
	InlineTestOwner string
}

// TokenRules say which differences between two files carry no meaning.
type TokenRules struct {
	// LineComment starts a comment that runs to the end of the line.
	LineComment string
	// CommentedFiles name files that are not source, but have the same comments.
	CommentedFiles []string
	// MarkerFiles name files whose presence matters even when they are empty.
	MarkerFiles []string
	// IsDirective reports whether a comment is read by the compiler.
	IsDirective func(Parsed, *Node) bool
	// IsInert reports whether a node that is no comment does nothing, as a docstring does.
	IsInert func(*Node) bool
	// EitherQuote is set if 'a' and "a" are the same.
	EitherQuote bool
	// SemicolonsMatter is set if a semicolon is never optional.
	SemicolonsMatter bool
	// HiddenTokens is set if the grammar has no node for some tokens.
	HiddenTokens bool
	// MarkedEnds are further kinds of node whose end has a meaning that no token shows.
	MarkedEnds []string
}

// DeclarationRules find the functions and values that are not local to a function.
type DeclarationRules struct {
	// Functions are the kinds of node that have a function's body in the field "body".
	Functions []string
	// Describe completes what the fields "name" and "body" say of a function.
	Describe func(Parsed, *Routine)
	// Owners are the kinds of node that hold declarations. They are named by their fields "name", "trait" and "type".
	Owners []string
	// Constructors name the methods that other code calls by the name of their class.
	Constructors []string
	// Bindings has the kinds of node that give a name to a value.
	Bindings map[string]Binding
	// TitledTest reads a test that has a title in place of a function's name. The body is nil for any other node.
	TitledTest func(Parsed, *Node) (title string, body *Node)
}

// Binding names the fields of a node that hold a name and its value.
type Binding struct{ Name, Value string }

// Routine is a function or a method.
type Routine struct {
	// Owner is the type or module that holds it.
	Owner, Name string
	// Overload tells functions of one name apart, in a language that has such.
	Overload   string
	Node, Body *Node
}

// MutationRules find the tokens that a small mistake can replace.
type MutationRules struct {
	// Operations are the kinds of node that have an operator among their children.
	Operations []string
	// WrongOperators gives a replacement for each operator that is the language's own.
	WrongOperators map[string]string
	// Numbers are the kinds of node that are decimal literals.
	Numbers []string
}

// AdditionRules tell whether what is new in a test file leaves its old tests alone.
type AdditionRules struct {
	// IsImport reports whether a statement is an import, or else belongs to a file's heading.
	IsImport func(Parsed, *Node) bool
	// Attributes are the kinds of node that stand beside the statement to which they belong.
	Attributes []string
	// Group gives the body of a statement that holds tests, or nil.
	Group func(Parsed, *Node) *Node
	// Defines gives the name of the function, type, constant or test that a statement defines. It is empty for any
	// other statement, and for one that runs without being asked for.
	Defines func(Parsed, *Node) string
	// Shadows gives the name that a new statement would take over in the file's old code, if it can do that.
	Shadows func(Parsed, *Node) string
	// Effect says what one node does to variables.
	Effect func(Parsed, *Node) Effect
	// LoadsPlugins reports whether an import in a file of shared fixtures may change how tests run. It is nil if the
	// language has no such files.
	LoadsPlugins func(Parsed, *Node) bool
}

// Effect is what one node does to variables.
type Effect struct {
	// Declares holds the names of new local variables, and Assigns is what is assigned to.
	Declares, Assigns *Node
	// Patches is set if it changes an object in another way than by assignment.
	Patches bool
}

var setUpName = regexp.MustCompile(`(?i)^(init|_|set_?up.*|tear_?down.*)$`)

// UnlessSetUp gives a name back, unless it is one that test frameworks commonly call by themselves.
func UnlessSetUp(name string) string {
	if setUpName.MatchString(name) {
		return ""
	}
	return name
}

// InlineTest is a part of a source file that exists only in tests, with its attributes and the comments above it.
type InlineTest struct {
	// Scope names the modules and blocks round it. That of the file itself is empty.
	Scope string
	// Place is set for a function. It is the Scope that its documentation would have, were it part of the source.
	Place      string
	Start, End int
	// Examples is set for documentation that holds tests, and is their text. Its Scope then names what it documents.
	Examples string
}

// Flavour picks between stubs that give opposite answers, since either may be right by chance.
type Flavour int

// The flavours: zero, false and empty; or true and something.
const (
	NothingFlavour Flavour = iota
	SomethingFlavour
)

// Pick gives the one of two values that is of this flavour.
func (f Flavour) Pick(nothing, something string) string {
	if f == NothingFlavour {
		return nothing
	}
	return something
}

// Prepend puts a statement first in a body that is in braces. Stubs in compiled languages keep the old body below
// them in this way, or its imports and parameters would be unused.
func (r Routine) Prepend(statement string) []Splice {
	return []Splice{InsertAt(min(r.Body.Start+1, r.Body.End), " "+statement)}
}
