package lang

import (
	"context"
	"regexp"
	"time"
)

// Toolchain is how projects of one kind are installed, built and tested.
type Toolchain struct {
	Name    string
	Files   Files
	Machine Machine
	Runners []Runner
	// TypeCheckers names the programs that run tests of types, which no runner reports on.
	TypeCheckers []string
	// Compilers lists the commands that make nothing which a test needs, and fail if some code does not build.
	Compilers []string
	// Failures reads the output of its failed tests.
	Failures FailureRules

	// AssertionsOn undoes what, in source or in a manifest, turns the tests' assertions off.
	AssertionsOn []Replacement
	// TypeChecksOn undoes what, in source, keeps a type checker from a whole file.
	TypeChecksOn []Replacement

	// Expand says what a command stands for, if it only starts others: a task runner, or a wrapper. It may be nil.
	Expand func(tree *Tree, c Command) (scripts []Script, expands bool)
	// Role tells what one of the toolchain's commands is for, and is Unknown for any other. It may be nil.
	// Commands that a runner adopts are not asked about.
	Role func(c Command) Role
	// Find lists the parts of a tree that use the toolchain. It may be nil.
	Find func(tree *Tree, declared Declared) []Part
	// Focused is for a toolchain that would build every package of a suite, whichever tests are asked for. It fits the
	// installs to those in the suite's Only. It may be nil.
	Focused func(installs []Step, suite Suite) []Step
	// Manager tells how the dependencies of one of its manifests are changed. It may be nil.
	Manager func(tree *Tree, manifest string) Manager
	// LockCheck is for a command that refuses a lockfile which is behind its manifest. It gives a line that checks as
	// much with no network, and is empty for any other command. It may be nil.
	LockCheck func(c Command) string
	// Explain sorts the output of a build or a script that failed. Its Kind is Build if it knows no better. It may be
	// nil.
	Explain func(output string) Problem
	// Compile gives the steps that compile some files, in the configurations that tests may leave out. It may be nil.
	Compile func(tree *Tree, files []string) []Step
	// ReleaseChecks gives the steps that try the project as its users get it: packed, migrated, or built for them. They
	// are slow or seldom needed, so it only gives those that the edits call for. It may be nil.
	ReleaseChecks func(tree *Tree, edits []Edit) []Step
	// WithCanary returns a test file with a failing test added, whose name holds the given word. It is for
	// runners that know no language, and returns nil for a file that it cannot extend. It may be nil.
	WithCanary func(file string, content []byte, word string) []byte
	// WithTests is for manifests that are scripts in which each test is listed. It returns one version of such a file
	// with the tests of another, or the very same bytes if they list the same. Nil is an absent file. It may be nil.
	WithTests func(file string, own, other []byte) []byte
}

// Edit is what a change does to one file of source, or to a manifest.
type Edit struct {
	File string
	// Lines holds those that it adds or removes.
	Lines string
}

// Files are patterns for a toolchain's files. One without a slash matches a name in any folder.
type Files struct {
	// Manifests mark a project's folder. With Lockfiles and Settings, they decide what is installed.
	Manifests, Lockfiles, Settings []string
	// Checksums are lockfiles that only list hashes, so that lines can be added to them.
	Checksums []string
	// Pins are the files from which each build, and not only an install, takes the versions of the dependencies.
	Pins []string
	// TypeSettings decide what its type checkers look at.
	TypeSettings []string
	// Code holds the extensions of source and tests.
	Code []string
	// Tests are tests wherever they lie, and TestSetup decides how tests are found, run or reported.
	Tests, TestSetup []string
	// Entries are regular expressions for the places where a manifest offers a file to users. FILE stands for its path.
	Entries []string
	// SourceRoots are folders, such as "src/main", below which folders are packages whose names mean nothing.
	SourceRoots []string
	// Generated files are neither written nor reviewed by people.
	Generated []string
	// Dependencies are the names of folders in the work tree that hold other people's packages.
	Dependencies []string
	// Installed are what an install leaves in the work tree that need not be built again for each tree.
	Installed []string
	// SetupKeys gives, for each name of a JSON or TOML manifest, the dotted keys that decide how tests run.
	// For an INI file it gives the sections, and for an XML file a pattern for each element.
	SetupKeys map[string][]string
	// SharedSetup are files of code that hold the build's settings, and under the key "test" those of the tests.
	SharedSetup []string
}

// Machine is what a toolchain needs of the machine and of the sandbox.
type Machine struct {
	// Programs need more of their installation in sight than the folder on PATH. If one of them changes, the
	// dependencies are installed again.
	Programs []string
	// Settings are patterns below /etc that the programs read, and Variables are passed on if they are set.
	Settings, Variables []string
	// Folders finds further folders to show. It may be nil.
	Folders func(ctx context.Context, getenv func(string) string) []Folder

	// Env holds NAME=value pairs for every command, and Online those that override them in a set-up.
	// In a value, $XDG_CACHE_HOME is the repository's build cache, and $TMPDIR a folder that lasts as long as the
	// checkout.
	Env, Online []string
	// Dated, if set, gives a NAME=value pair that keeps a set-up to what had been published at a time.
	Dated func(when time.Time) string
	// Offline holds what its package manager says when it cannot download.
	Offline []string
	// Path holds folders with a project's own programs, as shell words that may use $PWD and $HUGINN_ROOT.
	Path []string
	// Immutable matches files in the build cache that never change once they are written. Its first folder is the
	// toolchain's own.
	Immutable string
	// Library, if set, gives a shell line that compiles the parts of the toolchain's own library that a tree imports,
	// or nothing. It runs out of sight of any repository, so all of them can share the Immutable files that it makes.
	Library func(tree *Tree, suites []Suite) string
	// Downloads are the folders in $HUGINN_DEPS that hold only fetched packages, each under its name and version.
	Downloads []string
	// Builds are patterns for the folders in $TMPDIR that hold incremental builds. Only they last from tree to tree.
	Builds []string
	// Registries tells where the machine's own package manager gets its packages. It may be nil.
	Registries func(ctx context.Context, r Registries)
	// PrivateGit, if set, gives the variables with which a set-up fetches repositories through git itself. Each path is
	// a pattern of host/owner/name, and getenv gives what the set-up is told already.
	PrivateGit func(paths []string, getenv func(name string) string) []string

	// Probe is a shell line that prints a version if the toolchain works, and Debian the packages that provide it.
	Probe, Debian string
}

// Folder is a folder of the machine's. Variable, if set, gives commands its path, or else Value.
type Folder struct{ Path, Variable, Value string }

// Registries collects where a set-up may get packages.
type Registries interface {
	// Add allows a registry, and gives the address under which the sandbox reaches it. The proxy adds the
	// login, which is the value of an Authorization header, or else the one in the address.
	Add(address, login string) string
	// AddAliased is Add for a client that takes no proxy to a loopback address.
	AddAliased(address string) string
	// Set gives variables of the set-up a value, unless that is empty.
	Set(value string, names ...string)
}

// Part is a folder that one toolchain installs as a whole: a project, or a workspace with its packages.
type Part struct {
	Dir   string
	Needs []Need
	// Prepare makes a place for the dependencies. A repository's own `setup` replaces only Install.
	Prepare, Install []Step
	// Env holds NAME=value pairs, and Path folders that come first on PATH, once the set-up has run. In both,
	// $HUGINN_ROOT is the work tree, and $HUGINN_DEPS the folder that only a set-up can write.
	Env, Path []string
	Suites    []Suite
	// Packages are the members of a workspace.
	Packages []Package
	// Notes are whole sentences about what could not be read or will not be run.
	Notes []string
}

// Package is a member of a workspace.
type Package struct {
	Name, Dir string
	// Uses holds the folders of the members that it depends on.
	Uses []string
}

// Step is a shell line that installs, builds or checks.
type Step struct {
	Dir, Line string
	// Source says where the line came from, as in "Makefile, target test".
	Source string

	// Else holds lines of which the next is tried if an install fails. If all fail, so does the set-up, unless the step
	// is Optional.
	Else     []string `json:",omitempty"`
	Optional bool     `json:",omitempty"`
	// Partly, if set, installs what it can after all those have failed. PartlyIf, if set, is a pattern that the first
	// one's output must match for that.
	Partly   string `json:",omitempty"`
	PartlyIf string `json:",omitempty"`
	// WarmsUp is set if an install only builds ahead of time what the tests would build anyway.
	WarmsUp bool `json:",omitempty"`
	// Rebuild makes again, with no network, whatever an install was seen to build in the work tree.
	Rebuild string `json:",omitempty"`
	// Input, if set, is what a check reads on its standard input.
	Input string `json:",omitempty"`
	// Faults, if set, is a pattern that a check's output must match for its failure to count.
	Faults string `json:",omitempty"`
	// Regressions matches further failures, which only count if the check passes at the base.
	Regressions string `json:",omitempty"`
}

// RegressionCheck is a step whose failure only counts if its output matches a pattern, and it passes at the base.
func RegressionCheck(dir, line, pattern string) Step {
	const matchesNothing = `[^\s\S]`
	return Step{Dir: dir, Line: line, Source: Default, Faults: matchesNothing, Regressions: pattern}
}

// Same reports whether two steps run the same line in the same place.
func (s Step) Same(other Step) bool { return s.Dir == other.Dir && s.Line == other.Line }

// IsFault reports whether the output of a failed check shows a fault, whatever the base does.
func (s Step) IsFault(output string) bool { return regexp.MustCompile(s.Faults).MatchString(output) }

// MayBeRegression reports whether it shows one if the check passes at the base.
func (s Step) MayBeRegression(output string) bool {
	return s.IsFault(output) || s.Regressions != "" && regexp.MustCompile(s.Regressions).MatchString(output)
}

// Default is the source of a command that the project does not declare.
const Default = "the ecosystem's default"

// Need is a version of a tool that a project asks for.
type Need struct {
	Tool Tool
	// Accepts is a range of versions, as in ">=3.9, <4" or "22.x". Empty accepts any.
	Accepts string
	// Prefer, if set, is the version to install if the machine's is not accepted.
	Prefer string
	Source string
}

// Tool is a program that can be installed from conda-forge for one project.
type Tool struct {
	// Package is its name there, and Ask a shell line whose output holds its version before any other number.
	Package, Ask string
	// Series counts the numbers of a version that name a line of releases: 1 for Node.js 22, 2 for Python 3.12.
	Series int
	// Step is the distance between the lines that are worth installing, if that is not 1.
	Step int
	// With are further packages that belong in the same folder.
	With []string `json:",omitempty"`
	// Alone leaves out the packages that it depends on.
	Alone bool
	// Beside, if set, is a folder in $HUGINN_DEPS/tools for a further version, which is not put on PATH.
	Beside string
	// Env holds NAME=value pairs for an installed one, where $PREFIX is its folder.
	Env []string
	// Schedule is set for a tool whose lines of releases come at regular times.
	Schedule Schedule `json:"-"`
}
