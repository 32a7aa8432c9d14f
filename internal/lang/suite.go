package lang

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Suite is one set of tests and the way to run it.
type Suite struct {
	Runner string
	// Dir is where the runner starts, relative to the repository's root.
	Dir string
	// Env holds shell assignments. Command is shell text to which the runner adds its arguments.
	Env     []string
	Command string
	// Targets are the shell words that select the whole suite. They give way when only some tests are run.
	Targets []string
	// Tail holds shell words that the runner places itself, such as those after "--".
	Tail []string
	// Coverage holds the shell words with which the command fails below some coverage. Only the whole suite gets them.
	Coverage []string
	// Report is the glob, relative to Dir, of the files that the command writes, for runners that cannot choose it.
	Report string
	// Scope narrows the whole suite to these packages, folders or files.
	Scope []string
	// Source says where the command came from.
	Source string
	// Breadth ranks the commands of a project's CI: the higher, the more tests it runs.
	Breadth int

	// Build runs once for each tree, before the tests. Checks are the rest of the project's test command.
	Build, Checks []Step
	// AsWritten, if set, is the project's own command or script from which the suite was made.
	AsWritten *Step

	// Packages are the members of a workspace that it tests. A change that affects none of them leaves it out.
	Packages []Package
	// Only, if set, are those of them that the change can affect.
	Only []Package
	// Reserve is set for a suite that only runs if the others do not reach a change's tests.
	Reserve bool
	// Else takes its place if none of its tests passes at the base.
	Else *Suite
	// Label tells it from an earlier suite with the same folder and runner, whose tests may have the same names.
	Label string
}

// Line is the shell line that runs the whole suite from its folder.
func (s Suite) Line() string {
	words := slices.Concat([]string{s.Command}, s.Targets)
	if len(s.Tail) > 0 {
		words = slices.Concat(words, []string{"--"}, s.Tail)
	}
	return WithEnv(s.Env, strings.Join(words, " "))
}

// Step runs the whole suite for its exit code alone.
func (s Suite) Step() Step { return Step{Dir: s.Dir, Line: s.Line(), Source: s.Source} }

// FromRoot turns a line for a folder into one for the repository's root.
func FromRoot(dir, line string) string {
	dir = path.Clean(dir)
	if dir == "." {
		return line
	}
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	return "cd " + Quote(dir) + " && " + line
}

// Runner runs tests of one kind, and reads each one's result.
type Runner struct {
	// Name is its value for `runner` in the settings.
	Name string
	// Program is its command where nothing gives another. Without one, a suite needs a command of its own.
	Program string
	// NeedsReport is set if a suite has to name the files that its command writes.
	NeedsReport bool
	// Extensions are those of the files that it tests. None stands for all.
	Extensions []string
	Naming     Naming
	// Isolates is set if each file of tests has a process or a registry of modules to itself.
	Isolates bool
	// RunsAlone is set if it heeds Request.Alone.
	RunsAlone bool
	// ResultLines matches the lines of its output from which results are read. They are kept however much tests print.
	ResultLines *regexp.Regexp
	// Done counts tests while they run. It may be empty.
	Done Counting
	// Adopt makes a suite of a command that starts the runner, with Command, Targets, Tail and Breadth set, and Dir
	// if that is not the command's. It leaves out the options that would hide results, or never end. It may be nil.
	Adopt Adopt
	// Complete gives an adopted suite what the commands before it in its script say, such as the options with which
	// the project is configured. It may be nil.
	Complete func(tree *Tree, suite Suite, earlier []Command) Suite
	// Ignores matches the assignments that an adopted command does without. It may be nil.
	Ignores *regexp.Regexp
	// Precompile gives a shell line that fills the build cache for a suite, and runs no test. It may be nil.
	Precompile func(suite Suite) string
	// Matching narrows a suite to the tests that have one of the words in their names. It may be nil.
	Matching func(suite Suite, words []string) Suite
	// Run fills in the job's result. An error is Huginn's own trouble: whatever the repository does ends in a result.
	Run Run
}

// Counting says how a runner shows that it has got one step further.
type Counting struct {
	// Line matches the start of a line of its output or of its live report.
	Line *regexp.Regexp
	// Unit is what such a line ends, such as "test".
	Unit string
}

// Counts makes a Counting.
func Counts(unit, line string) Counting { return Counting{regexp.MustCompile(line), unit} }

// Adopt is the type of Runner.Adopt.
type Adopt func(tree *Tree, c Command) (Suite, bool)

// Run is the type of Runner.Run.
type Run func(ctx context.Context, j *Job) error

// Naming is how a runner names tests.
type Naming struct {
	// Example shows a name to a model.
	Example string
	// Below are what may follow a name in the names of the tests within it.
	Below []string
	// Qualifiers end a test's file, module or group.
	Qualifiers []string
	// Rows start what tells one row or sub-test of a test function from the next.
	Rows []string
	// RowModules is set if a macro may turn a test function into a module, with a test for each row.
	RowModules bool
	// Also reports whether a name selects a case in some further way. It may be nil.
	Also func(c Case, name string) bool
	// StandsIn is set if a case is a whole command, within which any test may have run.
	StandsIn bool
}

// Under reports whether a name is that of the parent, or of a test within it.
func (n *Naming) Under(name, parent string) bool {
	rest, found := strings.CutPrefix(name, parent)
	if !found || rest == "" {
		return found
	}
	return slices.ContainsFunc(n.Below, func(separator string) bool { return strings.HasPrefix(rest, separator) })
}

// Varies stands in a test's name for what may differ from run to run.
const Varies = "…"

var varying = regexp.MustCompile(
	`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32}\b|\bat 0x[0-9a-f]+|\b1[5-9]\d{8}(\d{3}){0,3}(\.\d+)?\b|\d\d:\d\d:\d\d(\.\d+)?`,
)

// Steady takes the time, an address or a random id out of a test's name.
func Steady(name string) string { return varying.ReplaceAllString(name, Varies) }

// Matches reports whether a name selects the case: as itself, or as a sub-test or parameter set of it.
func (c Case) Matches(name string) bool {
	if c.Naming.StandsIn {
		return true
	}
	name = strings.TrimPrefix(name, "./")
	if strings.Contains(c.Name, Varies) {
		name = Steady(name)
	}
	return c.Name == name || c.Naming.Under(c.Name, name) || c.Naming.Also != nil && c.Naming.Also(c, name)
}

// Family is the name of the test function that the case is a row or a sub-test of, or else its own name.
func (c Case) Family() string {
	family := c.Name
	for _, separator := range c.Naming.Rows {
		family, _, _ = strings.Cut(family, separator)
	}
	return family
}

// Title is the case's family without its file, module or group: what stays when a test is moved.
func (c Case) Title() string {
	title := c.Family()
	for _, qualifier := range c.Naming.Qualifiers {
		at := strings.LastIndex(title, qualifier)
		if at >= 0 {
			title = title[at+len(qualifier):]
		}
	}
	return title
}

// Titles are the names that the case's function may have in the source.
func (c Case) Titles() []string {
	if !c.Naming.RowModules {
		return []string{c.Title()}
	}
	return append(strings.Split(c.Name, c.Naming.Below[0]), c.Title())
}
