package python

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	//go:embed pytest_plugin.py
	pytestPlugin []byte
	//go:embed unittest_plugin.py
	unittestPlugin []byte
)

// The class is collected whatever a project's naming rules are.
const pytestCanary = `

def test_NAME():
    assert 1 == 2


class Test_NAME(__import__("unittest").TestCase):
    def test_equal(self):
        self.assertEqual(1, 2)`

// orders is what the plug-ins read.
type orders struct {
	Root      string   `json:"root"`
	Report    string   `json:"report"`
	Wanted    []string `json:"wanted"`
	Canaries  []string `json:"canaries"`
	Seen      []string `json:"seen"`
	HangAfter float64  `json:"hang_after"`
}

// session is one job's runs of a runner with a plug-in.
type session struct {
	*lang.Job
	orders orders
	// module is the name under which Python finds the plug-in.
	module string
	plugin []byte
	call   lang.Call
}

func runPytest(ctx context.Context, j *lang.Job) error {
	s := session{Job: j, module: lang.RandomName(), plugin: pytestPlugin}
	var files, shown []string
	for _, test := range slices.Concat(j.Files, j.Tests) {
		test = strings.TrimPrefix(test, "./")
		if strings.Contains(test, lang.Varies) { // pytest knows the row by another name each time
			test, _, _ = strings.Cut(test, "[")
		}
		file, _, named := strings.Cut(test, "::")
		if j.Exists(file) && lang.Within(j.Suite.Dir, file) && (named || j.Runner.Covers(j.Suite, file)) {
			files = append(files, file)
			s.orders.Wanted = append(s.orders.Wanted, test)
			shown = append(shown, j.Local(test))
		} else if isFunctionName(test) {
			holders := holdersOf(j, test)
			files = append(files, holders...)
			s.orders.Wanted = append(s.orders.Wanted, test)
			shown = append(shown, "-k", test)
		}
	}
	switch {
	case j.Whole():
		s.call.Words = append(scoped(j), j.Suite.Coverage...)
	case files == nil:
		return nil
	}
	j.Show(lang.Call{Args: shown, Words: s.call.Words})
	for _, file := range lang.Distinct(files) {
		s.call.Words = append(s.call.Words, lang.Quote(j.Local(file)))
		if !j.Canary || path.Ext(file) != ".py" {
			continue
		}
		_, err := j.Plant(file, pytestCanary)
		if err != nil {
			return err
		}
	}
	s.call.Args = []string{
		"-p", s.module, "-o", "cache_dir=" + path.Join(j.ScratchDir, s.module),
		"--continue-on-collection-errors", "--maxfail=1000000", "--color=no", "--tb=short", "-q",
	}
	_, err := s.run(ctx)
	return err
}

var isFunctionName = regexp.MustCompile(`^\w+$`).MatchString

// holdersOf lists the job's files that define a function.
func holdersOf(j *lang.Job, function string) []string {
	return slices.DeleteFunc(j.Own(j.Hints), func(file string) bool {
		return !strings.Contains(string(lang.Read(j.Tree, file)), "def "+function+"(")
	})
}

func scoped(j *lang.Job) []string {
	if len(j.Suite.Scope) == 0 {
		return slices.Clone(j.Suite.Targets)
	}
	var words []string
	for _, scope := range j.Suite.Scope {
		words = append(words, lang.Quote(j.Local(path.Join(j.Suite.Dir, scope))))
	}
	return words
}

// runUnittest serves whatever ends in unittest or doctest. The command stays as it is, and the plug-in selects the
// tests.
func runUnittest(ctx context.Context, j *lang.Job) error {
	s := session{Job: j, module: "sitecustomize", plugin: unittestPlugin}
	s.call = lang.Call{Words: scoped(j), Env: []string{"DJANGO_TEST_PROCESSES=1"}}
	s.orders.Wanted = slices.Concat(j.Own(j.Files), j.Tests)
	if !j.Whole() && s.orders.Wanted == nil {
		return nil
	}
	if j.Canary {
		j.Canaries = []string{lang.RandomName()}
	}
	j.Show(s.call)
	// With -m, Python would load a second copy of doctest, which the plug-in has not changed.
	j.Suite.Command = strings.Replace(
		j.Suite.Command,
		" -m doctest",
		` -c 'import doctest; raise SystemExit(doctest._test())'`,
		1,
	)
	silent, err := s.run(ctx)
	// A script of the project's own may just assert.
	script := scriptOf(j.Suite)
	if err == nil && silent != nil && j.Runner.Name == "unittest" && script != "" {
		j.Result.Problems, j.Canaries = nil, nil
		j.ExitCase(*silent, script, path.Join(j.Suite.Dir, script))
	}
	return err
}

func scriptOf(suite lang.Suite) string {
	words := strings.Fields(suite.Command)
	at := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, ".py") })
	if at < 0 || slices.Contains(words, "-m") {
		return ""
	}
	return words[at]
}

// run starts the runner again, without the tests that it has seen, for as long as one ends the process.
// If the plug-in never reported, it returns how the runner ended.
func (s *session) run(ctx context.Context) (silent *lang.Ran, err error) {
	s.orders.Root, s.orders.HangAfter, s.orders.Canaries = s.Root, s.HangAfter().Seconds(), s.Canaries
	// Compiled files in the checkout are not read.
	for _, stale := range s.Walk(func(file string) bool { return path.Ext(file) == ".pyc" && path.Base(path.Dir(file)) == "__pycache__" }) {
		_ = s.Tree.Remove(stale)
	}
	for range lang.MaxRestarts {
		ran, report, err := s.start(ctx)
		if err != nil {
			return nil, err
		}
		crashed := record(s.Job, ran, report, len(s.orders.Seen) == 0)
		if len(report) == 0 {
			return &ran, nil
		} else if !crashed {
			return nil, nil
		}
		s.orders.Seen = nil
		for _, c := range s.Result.Cases {
			s.orders.Seen = append(s.orders.Seen, c.Name)
		}
	}
	s.TooManyRestarts()
	return nil, nil
}

func (s *session) start(ctx context.Context) (ran lang.Ran, report []byte, err error) {
	dir, inside := s.ScratchFile("")
	s.LiveReport = path.Join(dir, "report")
	s.orders.Report = path.Join(inside, "report")
	encoded, err := json.Marshal(s.orders)
	module := path.Join(dir, s.module)
	err = errors.Join(err, s.Scratch.Mkdir(dir, 0o700))
	err = errors.Join(
		err,
		s.Scratch.WriteFile(module+".py", s.plugin, 0o600),
		s.Scratch.WriteFile(module+".json", encoded, 0o600),
	)
	if err != nil {
		return ran, nil, err
	}
	// The checkout comes before any installed copy of the project.
	imports := inside
	source := path.Join(s.Suite.Dir, "src")
	if s.Exists(source) && !s.Exists(path.Join(source, "__init__.py")) {
		imports += ":" + path.Join(s.Root, source)
	}
	call := s.call
	call.Env = append(slices.Clone(call.Env), "PYTHONPATH="+lang.Quote(imports)+`"${PYTHONPATH:+:$PYTHONPATH}"`)
	ran, err = s.Start(ctx, call)
	return ran, lang.Read(s.Scratch, s.LiveReport), err
}
