package lang

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// maxReport bounds what is read from a runner.
	maxReport = 256 << 20
	// MaxRestarts is how often a runner is started again after a test has brought it down.
	MaxRestarts = 10
	// NotFound is the shell's exit code for a program that is not there.
	NotFound = 127
)

// Request says what to run. With neither Tests nor Files it is the whole suite.
// Paths are relative to the repository's root. Names and files that are not this suite's select nothing.
type Request struct {
	// Tests are named as their runner names them. A name also selects its sub-tests and parameters.
	Tests []string
	// Files are test files to run whole.
	Files []string
	// Hints are files in which Tests are looked for first.
	Hints []string
	// Packages, if set, are all those in which Tests were seen to run. A runner may spare itself the others.
	Packages []string
	// Alone leaves out the siblings of Tests, where a runner would run their whole class or the test that holds them.
	Alone bool
	// Canary adds randomly named tests that must fail beside the selected ones, for this run only.
	Canary bool
	// Timeout is required, and bounds the whole run.
	Timeout time.Duration
	// Hang, if set, is the time after which a test has failed as a hang. It is never more than half of Timeout.
	Hang time.Duration
	// Progress, if set, is told now and then how many tests are done, as in "41 tests".
	Progress func(done string)
}

// Whole reports whether the request is for the whole suite.
func (r Request) Whole() bool { return len(r.Tests)+len(r.Files) == 0 }

// Job is one run of a suite. The repository's code can plant links, so its files are only reached through roots.
type Job struct {
	Request
	Suite  Suite
	Runner *Runner
	// Tree is the checkout, and Scratch a folder that lasts as long as that does, from one tree to the next.
	Tree, Scratch *os.Root
	// Root and ScratchDir are their paths for a command.
	Root, ScratchDir string
	// LiveReport, if set, is a file in Scratch to which the runner adds a line for each event while it runs.
	LiveReport string
	// Shell runs a line in the suite's folder, for no longer than the limit, if there is one, and the job's time.
	Shell func(ctx context.Context, line string, limit time.Duration) (Ran, error)
	// Explain and WithCanary are those of whichever toolchain knows the output or the file.
	Explain    func(output string) Problem
	WithCanary func(file string, content []byte, word string) []byte

	Result Result
	// Failed is the first start of the command that did not end with 0.
	Failed *Ran
	// Canaries are the random words in the names of the planted tests.
	Canaries []string
	// CanaryMayBeAbsent is set by a runner that cannot know whether its command looks at the planted test.
	CanaryMayBeAbsent bool

	// planted has the file of each canary that Plant has written.
	planted map[string]string
	undo    []func()
}

// Call is one start of the suite's command.
type Call struct {
	// Args are values, and Words shell text that follows them. Env holds shell assignments that follow the suite's.
	Args, Words, Env []string
	// Limit, if set, ends it before the job's time is over.
	Limit time.Duration
}

// Ran is how a call ended. Its output is both streams.
type Ran struct {
	// ExitCode is -1 for a command that was killed.
	ExitCode int
	TimedOut bool
	Output   string
}

// HangAfter is how long one test may take.
func (j *Job) HangAfter() time.Duration { return min(cmp.Or(j.Hang, j.Timeout), j.Timeout/2) }

// Start runs the suite's command.
func (j *Job) Start(ctx context.Context, c Call) (Ran, error) {
	ran, err := j.Shell(ctx, Exports(slices.Concat(j.Suite.Env, c.Env))+j.line(c), c.Limit)
	if ran.ExitCode != 0 && j.Failed == nil {
		j.Failed = &ran
	}
	return ran, err
}

func (j *Job) line(c Call) string {
	parts := slices.Concat([]string{strings.TrimSpace(j.Suite.Command), Quote(c.Args...)}, c.Words)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// Show records the call by which a person runs the same tests.
func (j *Job) Show(c Call) {
	j.Result.Command = FromRoot(j.Suite.Dir, WithEnv(j.Suite.Env, j.line(c)))
}

// Problem records what kept tests from giving a result.
func (j *Job) Problem(p Problem) { j.Result.Problems = append(j.Result.Problems, p) }

// Broke records a call that ended without a whole report.
func (j *Job) Broke(r Ran, file string) {
	kind := Environment
	if r.TimedOut {
		kind = TimedOut
	}
	j.Problem(Problem{Kind: kind, File: file, Output: r.Output})
}

// BlameChosen fails the tests that passed in a package, for what they left behind. It is for a run of chosen tests,
// where no other can be at fault.
func (j *Job) BlameChosen(pkg, output string) {
	for i := range j.Result.Cases {
		c := &j.Result.Cases[i]
		if c.Package == pkg && c.Status == Passed {
			c.Status = Failed
			c.Cause = Assertion
			c.Output += output
		}
	}
}

// TooManyRestarts records that the runner will not be started again.
func (j *Job) TooManyRestarts() {
	j.Problem(Problem{Kind: Incomplete, Output: "Too many tests ended the process."})
}

// ExitCase makes one test of a command that has nothing but an exit code.
func (j *Job) ExitCase(r Ran, name, file string) {
	c := Case{Name: name, File: file, Status: Failed, Cause: Assertion, Output: r.Output}
	explained := j.Explain(r.Output)
	switch {
	case r.ExitCode == NotFound:
		j.Broke(r, file)
		return
	case r.ExitCode == 0:
		c = Case{Name: name, File: file, Status: Passed}
	case r.TimedOut:
		c.Cause = Hang
	case explained.Kind == Environment:
		c.Cause = Dependency
	case explained.Kind == Syntax:
		explained.File = file
		j.Problem(explained)
		return
	case explained.Kind == MissingName:
		c.Cause, c.Missing = Panic, explained.Missing
	}
	j.Result.Add(c)
	j.Result.ExitCodeOnly = true
}

// Local turns a path from the repository's root into an argument for the runner, which is never taken for a flag.
func (j *Job) Local(file string) string {
	file = Relative(j.Suite.Dir, file)
	if strings.HasPrefix(file, "-") || strings.HasPrefix(file, "@") {
		return "./" + file
	}
	return file
}

// Covers reports whether a file is in the folder of a suite, and in its runner's language.
func (r *Runner) Covers(suite Suite, file string) bool {
	return Within(suite.Dir, file) && (r.Extensions == nil || slices.Contains(r.Extensions, path.Ext(file)))
}

// Own keeps those of the files that exist and that this suite covers.
func (j *Job) Own(files []string) []string {
	return Distinct(slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		info, err := j.Tree.Stat(file)
		return err != nil || !info.Mode().IsRegular() || !j.Runner.Covers(j.Suite, file)
	}))
}

// Walk lists the suite's files that keep accepts. Folders that hold one of the markers are another suite's.
func (j *Job) Walk(keep func(file string) bool, markers ...string) (files []string) {
	marked := func(dir string) bool {
		return slices.ContainsFunc(markers, func(marker string) bool { return j.Exists(path.Join(dir, marker)) })
	}
	_ = fs.WalkDir(j.Tree.FS(), j.Suite.Dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == j.Suite.Dir:
		case entry.IsDir() && (Foreign(entry.Name()) || marked(file)):
			return fs.SkipDir
		case entry.Type().IsRegular() && keep(file):
			files = append(files, file)
		}
		return nil
	})
	return files
}

// Exists reports whether the checkout has a path.
func (j *Job) Exists(file string) bool {
	_, err := j.Tree.Stat(file)
	return err == nil
}

// ScratchFile names a file for this job alone, by its name in the scratch folder and its path for a command.
func (j *Job) ScratchFile(suffix string) (name, inside string) {
	name = RandomName() + suffix
	j.undo = append(j.undo, func() { _ = j.Scratch.RemoveAll(name) })
	return name, path.Join(j.ScratchDir, name)
}

// Plant adds tests that must fail to the end of a file, or as a new file, until the job ends.
// NAME in the source becomes a random word, which is returned.
func (j *Job) Plant(file, source string) (string, error) {
	name := RandomName()
	added := "\n" + strings.ReplaceAll(source, "NAME", name) + "\n"
	j.Canaries = append(j.Canaries, name)
	if j.planted == nil {
		j.planted = map[string]string{}
	}
	j.planted[name] = file
	return name, j.Overwrite(file, append(Read(j.Tree, file), added...))
}

// LostCanary reports whether the run has written a planted test's file anew, as a build does that generates its tests.
func (j *Job) LostCanary(word string) bool {
	file, isPlanted := j.planted[word]
	return isPlanted && !strings.Contains(string(Read(j.Tree, file)), word)
}

// Overwrite gives a file of the checkout another content until the job ends.
func (j *Job) Overwrite(file string, content []byte) error {
	info, statErr := j.Tree.Stat(file)
	before := Read(j.Tree, file)
	j.undo = append(j.undo, func() {
		_ = j.Tree.RemoveAll(file) // whatever a test has put in its place may be a pipe
		if statErr == nil {
			_ = j.Tree.WriteFile(file, before, info.Mode().Perm())
		}
	})
	return j.Tree.WriteFile(file, content, 0o644)
}

// CleanUp removes what the job has planted and written.
func (j *Job) CleanUp() {
	for _, undo := range slices.Backward(j.undo) {
		undo()
	}
}

// Read gives a regular file's content, or nothing.
func Read(root *os.Root, name string) []byte {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxReport))
	return data
}

// RandomName is a word that is a valid name in every language.
func RandomName() string { return "q" + strings.ToLower(rand.Text()[:11]) }

// Captures lists what the groups of a pattern matched, wherever it does.
func Captures(pattern *regexp.Regexp, s string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(s, -1) {
		found = append(found, strings.Join(match[1:], ""))
	}
	return found
}

// Distinct sorts names and drops the repeats, in place.
func Distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
