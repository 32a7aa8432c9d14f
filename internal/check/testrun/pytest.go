package testrun

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
)

//go:embed pytest_plugin.py
var pytestPlugin []byte

// The class is collected whatever a project's naming rules are.
const pytestCanary = `

def test_NAME():
    assert 1 == 2


class Test_NAME(__import__("unittest").TestCase):
    def test_equal(self):
        self.assertEqual(1, 2)`

var (
	pythonMissing = regexp.MustCompile(`cannot import name '(\w+)'|(?:module '[\w.]+'|type object '\w+'|'[A-Z]\w*' object) has no attribute '(\w+)'|` +
		`name '(\w+)' is not defined|(\w+)\(\) (?:got an unexpected keyword|takes .* positional)`)
	pythonNoModule = regexp.MustCompile(`No module named '([\w.]+)'`)
	pythonSyntax   = regexp.MustCompile(`(?m)^E\s+(Syntax|Indentation|Tab)Error`)
)

// pytestOrders is what the plug-in reads.
type pytestOrders struct {
	Root      string   `json:"root"`
	Report    string   `json:"report"`
	Wanted    []string `json:"wanted"`
	Canaries  []string `json:"canaries"`
	Seen      []string `json:"seen"`
	HangAfter float64  `json:"hang_after"`
}

// pytestEvent is what the plug-in writes.
type pytestEvent struct {
	Event, Name, Outcome, Output, Message string
	// Own is set if the test's own file raised the exception.
	Asserted, Own, Hung bool
	Status              int
}

func runPytest(ctx context.Context, j *job) error {
	orders := pytestOrders{Root: j.box.Dir.Inside, HangAfter: j.hangAfter().Seconds()}
	var files, targets, shown []string
	for _, test := range slices.Concat(j.Files, j.Tests) {
		test = strings.TrimPrefix(test, "./")
		if file, _, _ := strings.Cut(test, "::"); j.exists(file) && within(j.suite.Dir, file) && (strings.Contains(test, "::") || covers(j.suite, file)) {
			files, orders.Wanted, shown = append(files, file), append(orders.Wanted, test), append(shown, j.local(test))
		}
	}
	if j.whole() {
		for _, scope := range j.suite.Scope {
			targets = append(targets, j.local(path.Join(j.suite.Dir, scope)))
		}
		shown = targets
	} else if files == nil {
		return nil
	}
	for _, file := range distinct(files) {
		if targets = append(targets, j.local(file)); j.Canary && path.Ext(file) == ".py" {
			if _, err := j.plant(file, pytestCanary); err != nil {
				return err
			}
		}
	}
	j.show(shown...)
	orders.Canaries = j.canaries
	for range maxRestarts {
		if crashed, err := startPytest(ctx, j, orders, targets); err != nil || !crashed {
			return err
		}
		orders.Seen = nil
		for _, c := range j.result.Cases {
			orders.Seen = append(orders.Seen, c.Name)
		}
	}
	j.problem(Problem{Kind: Incomplete, Output: "Too many tests ended the process."})
	return nil
}

func startPytest(ctx context.Context, j *job, orders pytestOrders, targets []string) (crashed bool, err error) {
	dir, inside := j.scratchFile("")
	orders.Report = path.Join(inside, "report")
	encoded, err := json.Marshal(orders)
	plugin := path.Join(dir, dir)
	if err := errors.Join(err, j.scratch.Mkdir(dir, 0o700), j.scratch.WriteFile(plugin+".py", pytestPlugin, 0o600), j.scratch.WriteFile(plugin+".json", encoded, 0o600)); err != nil {
		return false, err
	}
	// The checkout comes before any installed copy of the project, and compiled files in it are not read.
	imports := []string{inside}
	if source := path.Join(j.suite.Dir, "src"); j.exists(source) && !j.exists(path.Join(source, "__init__.py")) {
		imports = append(imports, path.Join(j.box.Dir.Inside, source))
	}
	if own := j.box.Getenv("PYTHONPATH"); own != "" {
		imports = append(imports, own)
	}
	for _, stale := range j.walk(func(file string) bool { return path.Ext(file) == ".pyc" && path.Base(path.Dir(file)) == "__pycache__" }) {
		_ = j.tree.Remove(stale)
	}
	args := []string{"-p", dir, "-o", "cache_dir=" + inside, "--continue-on-collection-errors", "--maxfail=1000000", "--color=no", "--tb=short", "-q"}
	r, err := j.start(ctx, call{args: append(args, targets...), env: []string{"PYTHONPATH=" + strings.Join(imports, ":")}})
	if err != nil {
		return false, err
	}
	return recordPytest(j, r, read(j.scratch, path.Join(dir, "report")), len(orders.Seen) == 0), nil
}

func recordPytest(j *job, r ran, report []byte, first bool) (crashed bool) {
	open, finished := map[string]*Case{}, false
	for line := range bytes.Lines(report) {
		var e pytestEvent
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		file, _, _ := strings.Cut(e.Name, "::")
		switch c := open[e.Name]; {
		case e.Event == "finish":
			const interrupted, noTests = 2, 5
			finished = e.Status < interrupted || e.Status == noTests || len(j.result.Problems) > 0
		case e.Event == "uncollected" && first && e.Outcome == "skipped":
			j.result.Cases = append(j.result.Cases, Case{Name: e.Name, File: file, Status: Skipped, Output: e.Output})
		case e.Event == "uncollected" && first:
			j.problem(pythonProblem(j, file, e.Output))
		case e.Event == "start":
			open[e.Name] = &Case{Name: e.Name, File: file}
		case c != nil:
			if e.apply(j, c); e.Event == "teardown" && c.Status != "" {
				j.result.Cases = append(j.result.Cases, *c)
				delete(open, e.Name)
			}
		}
	}
	switch {
	case r.TimedOut:
		j.broke(r, "")
	case len(open) > 0:
		for _, c := range open {
			c.Status, c.Cause, c.Output = Failed, Exit, r.output
			j.result.Cases = append(j.result.Cases, *c)
		}
		return true
	case !finished && strings.Contains(r.output, "while loading conftest"):
		j.problem(pythonProblem(j, "", r.output))
	case !finished && len(j.result.Cases) > 0:
		j.problem(Problem{Kind: Incomplete, Output: r.output})
	case !finished:
		j.broke(r, "")
	}
	return false
}

// apply adds the outcome of one of a test's three parts. A failure is never taken back.
func (e pytestEvent) apply(j *job, c *Case) {
	switch {
	case c.Status == Failed:
	case e.Outcome == "skipped":
		c.Status, c.Output = Skipped, e.Output
	case e.Outcome == "passed" && e.Event == "call" && c.Status == "":
		c.Status = Passed
	case e.Outcome != "passed":
		c.Status, c.Cause, c.Output = Failed, Panic, e.Output
		module := captures(pythonNoModule, e.Message)
		switch {
		case len(module) > 0 && !ownModule(j, module[0]):
			c.Cause = Dependency
		case e.Event != "call":
			c.Cause = Fixture
		case e.Hung:
			c.Cause = Hang
		case e.Asserted:
			c.Cause = Assertion
		case e.Own:
			c.Missing = append(module, captures(pythonMissing, e.Message)...)
		}
	}
}

func pythonProblem(j *job, file, output string) Problem {
	p := Problem{Kind: Build, File: file, Output: output}
	modules := captures(pythonNoModule, output)
	switch p.Missing = append(modules, captures(pythonMissing, output)...); {
	case pythonSyntax.MatchString(output):
		p.Kind, p.Missing = Syntax, nil
	case len(modules) > 0 && !ownModule(j, modules[0]):
		p.Kind = Environment
	case len(p.Missing) > 0:
		p.Kind = MissingName
	}
	return p
}

// ownModule reports whether a module that was not found would be part of one of the project's packages.
func ownModule(j *job, module string) bool {
	top, _, nested := strings.Cut(module, ".")
	return nested && (j.exists(path.Join(j.suite.Dir, top)) || j.exists(path.Join(j.suite.Dir, "src", top)))
}
