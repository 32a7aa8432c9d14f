package golang

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	goTestFunc = regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)[\pL\pN_]*)\(`)
	goPackage  = regexp.MustCompile(`(?m)^package ([\pL\pN_]+)`)
	goModule   = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
	goMissing  = regexp.MustCompile(
		`undefined: (?:\w+\.)?(\w+)|\.(\w+) undefined \(|unknown field '?(\w+)|arguments in call to (?:\S+\.)?(\w+)|` +
			`assignment mismatch: .* but (?:\S+\.)?(\w+) returns`,
	)
	goAbsent = regexp.MustCompile(
		`(?:provides package|providing package|^package|: package) ([^\s;:]+)|no non-test Go files in (\S+)`,
	)
	goSyntax      = regexp.MustCompile(`syntax error|expected .*, found|missing ',' `)
	goEnvironment = regexp.MustCompile(
		`GOPROXY=off|missing go\.sum|go\.mod requires|updates to go\.mod|provides package|C compiler|inconsistent vendoring|` +
			`read-only file system`,
	)
)

const goCanary = `import NAME "testing"

func Test_NAME(t *NAME.T) { t.Errorf("got %d, want %d", 1, 2) }`

// goTests maps a package's folder to the tests that it declares, and each to its file.
type goTests map[string]map[string]string

func findGoTests(j *lang.Job) goTests {
	found := goTests{}
	isTest := func(file string) bool { return strings.HasSuffix(file, "_test.go") }
	files := j.Walk(isTest, "go.mod")
	// The walk passes over folders that are named like data, and Go only over testdata.
	for _, file := range j.Own(j.Hints) {
		folder := path.Base(path.Dir(file))
		if isTest(file) && slices.Contains(lang.DataDirs, folder) && !strings.Contains(file, "testdata/") {
			files = append(files, file)
		}
	}
	for _, file := range files {
		if found[path.Dir(file)] == nil {
			found[path.Dir(file)] = map[string]string{}
		}
		for _, name := range lang.Captures(goTestFunc, "\n"+string(lang.Read(j.Tree, file))) {
			found[path.Dir(file)][name] = file
		}
	}
	return found
}

// selected narrows the tests to those that a request names. A name that a hinted package has means that one.
func (all goTests) selected(request lang.Request) goTests {
	chosen := goTests{}
	hinted := func(dir string) bool {
		return slices.ContainsFunc(request.Hints, func(file string) bool { return path.Dir(file) == dir })
	}
	for dir, tests := range all {
		for name, file := range tests {
			named := slices.ContainsFunc(
				request.Tests,
				func(test string) bool { return strings.HasPrefix(test+"/", name+"/") },
			)
			elsewhere := named && !hinted(dir) &&
				slices.ContainsFunc(request.Hints, func(hint string) bool { return all[path.Dir(hint)][name] != "" })
			if named && !elsewhere || slices.Contains(request.Files, file) {
				if chosen[dir] == nil {
					chosen[dir] = map[string]string{}
				}
				chosen[dir][name] = file
			}
		}
	}
	return chosen
}

func runGo(ctx context.Context, j *lang.Job) error {
	g := goRun{
		Job:    j,
		tests:  findGoTests(j),
		module: modulePath(string(lang.Read(j.Tree, path.Join(j.Suite.Dir, "go.mod")))),
	}
	if j.Whole() {
		packages := j.Suite.Targets
		if len(j.Suite.Scope) > 0 {
			packages = nil
			for _, scope := range j.Suite.Scope {
				packages = append(packages, lang.Quote("./"+path.Clean(scope)))
			}
		} else if len(packages) == 0 {
			packages = []string{everything}
		}
		j.Show(lang.Call{Args: []string{"-count=1"}, Words: packages})
		return g.run(ctx, packages, nil, 0)
	}
	chosen := g.tests.selected(j.Request)
	var packages, names, canaries []string
	for _, dir := range slices.Sorted(maps.Keys(chosen)) {
		packages = append(packages, g.pattern(dir))
		names = slices.AppendSeq(names, maps.Keys(chosen[dir]))
		firstFile := slices.Min(slices.Collect(maps.Values(chosen[dir])))
		clause := goPackage.Find(lang.Read(j.Tree, firstFile))
		if j.Canary && clause != nil {
			name, err := j.Plant(path.Join(dir, lang.RandomName()+"_test.go"), string(clause)+"\n\n"+goCanary)
			if err != nil {
				return err
			}
			canaries = append(canaries, "Test_"+name)
		}
	}
	if packages == nil {
		return nil
	}
	shown, filter := anyOf(names), anyOf(append(names, canaries...))
	if j.Alone && len(j.Files) == 0 {
		shown, filter = exactly(j.Tests...), exactly(slices.Concat(j.Tests, canaries)...)
	}
	j.Show(lang.Call{Args: []string{"-count=1", "-run", shown}, Words: packages})
	err := g.run(ctx, packages, []string{"-run", filter}, 0)
	if err != nil {
		return err
	}
	return g.rerunCutOff(ctx)
}

func anyOf(names []string) string {
	return "^(" + strings.Join(lang.Distinct(slices.Clone(names)), "|") + ")$"
}

type goRun struct {
	*lang.Job
	tests  goTests
	module string
}

// pattern is the shell word for a package.
func (g goRun) pattern(dir string) string {
	return lang.Quote(strings.TrimSuffix("./"+strings.TrimPrefix(g.Local(dir), "./"), "/."))
}

// folder finds a package from its import path.
func (g goRun) folder(importPath string) string {
	importPath, _, _ = strings.Cut(importPath, " ")
	return path.Join(g.Suite.Dir, strings.TrimPrefix(importPath, g.module))
}

// run starts a package again, without the tests that it has seen, if one of them brought the others down.
func (g goRun) run(ctx context.Context, packages, filter []string, restarts int) error {
	// What vet finds is the linter's to report.
	args := slices.Concat(
		[]string{"-json", "-count=1", "-vet=off", "-failfast=false", "-timeout", g.HangAfter().String()},
		filter,
	)
	r, err := g.Start(ctx, lang.Call{Args: args, Words: packages})
	if err != nil {
		return err
	}
	reports, loose := parseGo(r.Output)
	if len(reports) == 0 && r.ExitCode != 0 || r.TimedOut {
		r.Output = loose
		g.Broke(r, "")
	}
	for _, report := range reports {
		dir := g.folder(report.importPath)
		crashed := g.record(report, dir, loose, r.TimedOut)
		if !crashed || r.TimedOut {
			continue
		} else if restarts == lang.MaxRestarts {
			g.Problem(lang.Problem{Kind: lang.Incomplete, Package: dir, Output: "Too many tests ended the process."})
			continue
		}
		var seen []string
		for _, c := range g.Result.Cases {
			if c.Package == dir {
				seen = append(seen, strings.Split(c.Name, "/")[0])
			}
		}
		err := g.run(ctx, []string{g.pattern(dir)}, append(slices.Clone(filter), "-skip", anyOf(seen)), restarts+1)
		if err != nil {
			return err
		}
	}
	return nil
}

// record adds a package's results, and reports whether a test ended its process.
func (g goRun) record(report *goReport, dir, loose string, killed bool) (crashed bool) {
	printed := report.printed()
	hung := strings.Contains(printed, "panic: test timed out")
	panicked := !report.summed && goPanic.MatchString(printed)
	failed := false
	for _, test := range report.tests {
		c := lang.Case{
			Name:    test.name,
			Package: dir,
			File:    g.tests[dir][strings.Split(test.name, "/")[0]],
			Status:  test.status,
			Output:  test.output.String(),
		}
		switch {
		case c.Status == "" && (killed || test.paused):
			continue
		case c.Status == "" && hung:
			c.Status = lang.Failed
			c.Cause = lang.Hang
			crashed = true
		case c.Status == "" && !panicked:
			c.Status = lang.Failed
			c.Cause = lang.Exit
			crashed = true
		case c.Status == "", c.Status == lang.Failed && panicked && report.panicIn(test.name):
			c.Status = lang.Failed
			c.Cause = lang.Panic
			crashed = true
		case c.Status == lang.Failed:
			c.Cause = lang.Assertion
			c.Faults = faults(c.Output)
		case c.Status == lang.Passed:
			c.Output = ""
		}
		failed = failed || c.Status == lang.Failed
		g.Result.Cases = append(g.Result.Cases, c)
	}
	switch {
	case killed || crashed:
	case report.unbuilt:
		g.Problem(g.buildProblem(dir, cmp.Or(report.build, loose)))
	case report.status == lang.Failed && len(report.tests) == 0:
		g.Problem(lang.Problem{Kind: lang.Build, Package: dir, Output: printed})
	case !report.summed && len(report.tests) > 0:
		g.Problem(lang.Problem{Kind: lang.Incomplete, Package: dir, Output: report.output.String()})
	case report.status == lang.Failed && !failed && !g.Whole() && goroutineLeak.MatchString(report.output.String()):
		g.BlameChosen(dir, report.output.String())
	case report.status == lang.Failed && !failed:
		g.Problem(lang.Problem{Kind: lang.Outside, Package: dir, Output: report.output.String()})
	}
	return crashed
}

// goroutineLeak matches what a TestMain says that checks for leaks after the tests, as goleak's does.
var goroutineLeak = regexp.MustCompile(`(?i)goleak|goroutines? leak|(leaked|unexpected) goroutine`)

var goPanic = regexp.MustCompile(`(?m)^(panic: |fatal error: )`)

func (g goRun) buildProblem(dir, output string) lang.Problem {
	p := lang.Problem{Kind: lang.Build, Package: dir, Output: output, Missing: lang.Captures(goMissing, output)}
	for _, absent := range lang.Captures(goAbsent, output) {
		if strings.HasPrefix(absent, g.module+"/") || strings.HasPrefix(absent, g.Root) {
			p.Missing = append(p.Missing, absent)
		}
	}
	switch {
	case goSyntax.MatchString(output):
		p.Kind, p.Missing = lang.Syntax, nil
	case len(p.Missing) > 0:
		p.Kind = lang.MissingName
	case goEnvironment.MatchString(output):
		p.Kind = lang.Environment
	}
	return p
}
