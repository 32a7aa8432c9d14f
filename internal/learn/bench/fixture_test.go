package bench_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/learn/bench"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

// answer marks all that the model must never see.
const answer = "# only the future knows\n"

// mend is the sample's fix, made with a shell.
var mend = Shell("sed -i 's/max(value, low)/min(&, high)/' ranges.py")

// fixture is a clone of the sample in which its bug has since been fixed, with that fix as a task.
type fixture struct {
	*World
	t     *testing.T
	clone string
	task  bench.Task
}

// newFixture's history is the sample, the fix, and a commit for each of later.
func newFixture(t *testing.T, env Env, later ...standin.Files) *fixture {
	t.Helper()
	d := &fixture{World: New(t, Sample(nil), nil, env), t: t, clone: t.TempDir()}
	base := d.Tip("trunk")
	fix := d.Push(standin.Maintainer, "trunk", standin.Files{"ranges.py": Fixed() + answer, "test_hidden.py": Test + "    assert clamp(9, 0, 7) == 7\n" + answer})
	for _, files := range later {
		d.Push(standin.Maintainer, "trunk", files)
	}
	d.Git("clone", "--quiet", "--shared", d.Dir, d.clone)
	d.task = bench.Task{
		Repo: "example/ranges", Base: base, Patch: d.Git("diff", base, fix, "--", "ranges.py") + "\n", TestPatch: d.Git("diff", base, fix, "--", "test_hidden.py") + "\n",
		FailToPass: bench.Names{"test_hidden.py::test_upper"}, PassToPass: bench.Names{"test_ranges.py::test_lower", "test_ranges.py::test_width"},
	}
	return d
}

// git runs it in the clone.
func (d *fixture) git(args ...string) {
	d.Git(append([]string{"--git-dir", filepath.Join(d.clone, ".git"), "--work-tree", d.clone}, args...)...)
}

// huginn runs a command that must end with a code, and gives all that it printed.
func (d *fixture) huginn(want int, args ...string) string {
	d.t.Helper()
	printed, progress, code := d.Run(d.clone, nil, args...)
	if code != want {
		d.t.Fatalf("%s ended with %d:\n%s%s", args, code, progress, printed)
	}
	return progress + printed
}

func (d *fixture) holds(got string, wanted ...string) {
	d.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			d.t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

// variant is the task under another id, which is also its problem statement.
func (d *fixture) variant(id string) bench.Task {
	task := d.task
	task.ID, task.Problem = id, "The case "+id+" is wrong."
	return task
}

func write[T any](d *fixture, name string, values ...T) {
	data, err := json.Marshal(values)
	Must(d.t, err)
	Must(d.t, os.WriteFile(filepath.Join(d.clone, name), data, 0o600))
}
