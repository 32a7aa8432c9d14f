package testrun

import (
	"bytes"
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

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	// maxReport bounds what is read from a runner.
	maxReport = 256 << 20
	// maxRestarts is how often a runner is started again after a test has brought it down.
	maxRestarts = 10
)

// job is one call of Run. The repository's code can plant links, so its files are only reached through roots.
type job struct {
	Request
	box           *sandbox.Box
	suite         config.Suite
	tree, scratch *os.Root
	deadline      time.Time

	result   Result
	canaries []string
	undo     []func()
}

func (j *job) hangAfter() time.Duration { return j.Timeout / 2 }

func (j *job) cleanUp() {
	for _, undo := range slices.Backward(j.undo) {
		undo()
	}
}

// call is one start of the suite's command.
type call struct {
	args, env []string
	// limit, if set, ends it before the job's deadline.
	limit time.Duration
}

// ran is how a call ended. Its output is both streams.
type ran struct {
	sandbox.Result
	output string
}

func (j *job) start(ctx context.Context, c call) (ran, error) {
	limit := max(time.Until(j.deadline), time.Millisecond)
	if c.limit > 0 {
		limit = min(limit, c.limit)
	}
	var output bytes.Buffer
	result, err := j.box.Run(ctx, sandbox.Command{
		Args: sandbox.Shell(j.suite.Command, c.args...), Dir: j.suite.Dir, Env: c.env,
		Stdout: &output, Stderr: &output, Timeout: limit, Services: true,
	})
	j.result.Took += result.Took
	return ran{result, output.String()}, err
}

// show records the command by which a person runs the same tests.
func (j *job) show(args ...string) {
	j.result.Command = strings.TrimSpace(j.suite.Command + " " + text.Shell(args...))
	if j.suite.Dir != "." {
		j.result.Command = "cd " + text.Shell(j.suite.Dir) + " && " + j.result.Command
	}
}

func (j *job) problem(p Problem) { j.result.Problems = append(j.result.Problems, p) }

// broke records a call that ended without a whole report.
func (j *job) broke(r ran, file string) {
	kind := Environment
	if r.TimedOut {
		kind = TimedOut
	}
	j.problem(Problem{Kind: kind, File: file, Output: r.output})
}

// local turns a path from the repository's root into an argument for the runner, which is never taken for a flag.
func (j *job) local(file string) string {
	if j.suite.Dir != "." {
		file = strings.TrimPrefix(strings.TrimPrefix(file, j.suite.Dir), "/")
	}
	if file == "" || strings.HasPrefix(file, "-") || strings.HasPrefix(file, "@") {
		return "./" + file
	}
	return file
}

// own keeps those of the files that exist and that this suite runs.
func (j *job) own(files []string) []string {
	return distinct(slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		info, err := j.tree.Stat(file)
		return err != nil || !info.Mode().IsRegular() || !covers(j.suite, file)
	}))
}

// walk lists the suite's files that keep accepts. Folders that hold one of the markers are another suite's.
func (j *job) walk(keep func(file string) bool, markers ...string) []string {
	var files []string
	_ = fs.WalkDir(j.tree.FS(), j.suite.Dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == j.suite.Dir:
		case entry.IsDir() && (foreignDir(entry.Name()) || slices.ContainsFunc(markers, func(m string) bool { return j.exists(path.Join(file, m)) })):
			return fs.SkipDir
		case entry.Type().IsRegular() && keep(file):
			files = append(files, file)
		}
		return nil
	})
	return files
}

func (j *job) exists(file string) bool {
	_, err := j.tree.Stat(file)
	return err == nil
}

// scratchFile names a file for a runner to write, by its name in the scratch folder and its path in the box.
func (j *job) scratchFile(suffix string) (name, inside string) {
	name = randomName() + suffix
	j.undo = append(j.undo, func() { _ = j.scratch.RemoveAll(name) })
	return name, path.Join(j.box.Scratch.Inside, name)
}

// read gives a regular file's content, or nothing.
func read(root *os.Root, name string) []byte {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxReport))
	return data
}

func randomName() string { return "q" + strings.ToLower(rand.Text()[:11]) }

// captures lists what the groups of a pattern matched, wherever it does.
func captures(pattern *regexp.Regexp, s string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(s, -1) {
		found = append(found, strings.Join(match[1:], ""))
	}
	return found
}
