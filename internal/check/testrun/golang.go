package testrun

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	goTestFunc = regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)[\pL\pN_]*)\(`)
	goPackage  = regexp.MustCompile(`(?m)^package ([\pL\pN_]+)`)
	goModule   = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
	goMissing  = regexp.MustCompile(`undefined: (?:\w+\.)?(\w+)|\.(\w+) undefined \(|unknown field '?(\w+)|arguments in call to (?:\S+\.)?(\w+)|` +
		`assignment mismatch: .* but (?:\S+\.)?(\w+) returns`)
	goAbsent      = regexp.MustCompile(`(?:provides package|providing package|^package|: package) ([^\s;:]+)|no non-test Go files in (\S+)`)
	goSyntax      = regexp.MustCompile(`syntax error|expected .*, found|missing ',' `)
	goEnvironment = regexp.MustCompile(`GOPROXY=off|missing go\.sum|go\.mod requires|updates to go\.mod|provides package|C compiler|inconsistent vendoring`)
)

const goCanary = `import NAME "testing"

func Test_NAME(t *NAME.T) { t.Errorf("got %d, want %d", 1, 2) }`

// goTests maps a package's folder to the tests that it declares, and each to its file.
type goTests map[string]map[string]string

func findGoTests(j *job) goTests {
	found := goTests{}
	for _, file := range j.walk(func(file string) bool { return strings.HasSuffix(file, "_test.go") }, "go.mod") {
		if found[path.Dir(file)] == nil {
			found[path.Dir(file)] = map[string]string{}
		}
		for _, name := range captures(goTestFunc, "\n"+string(read(j.tree, file))) {
			found[path.Dir(file)][name] = file
		}
	}
	return found
}

// selected narrows the tests to those that a request names. A name that a hinted package has means that one.
func (all goTests) selected(request Request) goTests {
	chosen := goTests{}
	hinted := func(dir string) bool {
		return slices.ContainsFunc(request.Hints, func(file string) bool { return path.Dir(file) == dir })
	}
	for dir, tests := range all {
		for name, file := range tests {
			named := slices.ContainsFunc(request.Tests, func(test string) bool { return strings.HasPrefix(test+"/", name+"/") })
			elsewhere := named && !hinted(dir) && slices.ContainsFunc(request.Hints, func(hint string) bool { return all[path.Dir(hint)][name] != "" })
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

func runGo(ctx context.Context, j *job) error {
	g := goRun{job: j, tests: findGoTests(j), module: strings.Join(captures(goModule, string(read(j.tree, path.Join(j.suite.Dir, "go.mod")))), "")}
	if j.whole() {
		var packages []string
		for _, scope := range j.suite.Scope {
			packages = append(packages, "./"+path.Clean(scope))
		}
		if packages == nil {
			packages = []string{"./..."}
		}
		j.show(append([]string{"-count=1"}, packages...)...)
		return g.run(ctx, packages, nil, 0)
	}
	chosen := g.tests.selected(j.Request)
	var packages, names, canaries []string
	for _, dir := range slices.Sorted(maps.Keys(chosen)) {
		packages, names = append(packages, g.pattern(dir)), slices.AppendSeq(names, maps.Keys(chosen[dir]))
		if clause := goPackage.Find(read(j.tree, slices.Min(slices.Collect(maps.Values(chosen[dir]))))); j.Canary && clause != nil {
			name, err := j.plant(path.Join(dir, randomName()+"_test.go"), string(clause)+"\n\n"+goCanary)
			if err != nil {
				return err
			}
			canaries = append(canaries, "Test_"+name)
		}
	}
	if packages == nil {
		return nil
	}
	j.show(append([]string{"-count=1", "-run", anyOf(names)}, packages...)...)
	return g.run(ctx, packages, []string{"-run", anyOf(append(names, canaries...))}, 0)
}

func anyOf(names []string) string {
	return "^(" + strings.Join(distinct(slices.Clone(names)), "|") + ")$"
}

type goRun struct {
	*job
	tests  goTests
	module string
}

func (g goRun) pattern(dir string) string {
	return strings.TrimSuffix("./"+strings.TrimPrefix(g.local(dir), "./"), "/.")
}

// folder finds a package from its import path.
func (g goRun) folder(importPath string) string {
	importPath, _, _ = strings.Cut(importPath, " ")
	return path.Join(g.suite.Dir, strings.TrimPrefix(importPath, g.module))
}

// run starts a package again, without the tests that it has seen, if one of them brought the others down.
func (g goRun) run(ctx context.Context, packages, filter []string, restarts int) error {
	// What vet finds is the linter's to report.
	args := slices.Concat([]string{"-json", "-count=1", "-vet=off", "-failfast=false", "-timeout", g.hangAfter().String()}, filter, packages)
	r, err := g.start(ctx, call{args: args})
	if err != nil {
		return err
	}
	reports, loose := parseGo(r.output)
	if len(reports) == 0 && r.ExitCode != 0 || r.TimedOut {
		g.broke(ran{r.Result, loose}, "")
	}
	for _, report := range reports {
		dir := g.folder(report.importPath)
		crashed := g.record(report, dir, loose, r.TimedOut)
		if !crashed || r.TimedOut {
			continue
		} else if restarts == maxRestarts {
			g.problem(Problem{Kind: Incomplete, Package: dir, Output: "Too many tests ended the process."})
			continue
		}
		var seen []string
		for _, c := range g.result.Cases {
			if c.Package == dir {
				seen = append(seen, strings.Split(c.Name, "/")[0])
			}
		}
		if err := g.run(ctx, []string{g.pattern(dir)}, append(slices.Clone(filter), "-skip", anyOf(seen)), restarts+1); err != nil {
			return err
		}
	}
	return nil
}

// record adds a package's results, and reports whether a test ended its process.
func (g goRun) record(report *goReport, dir, loose string, killed bool) (crashed bool) {
	everything := report.output.String()
	for _, test := range report.tests {
		everything += test.output.String()
	}
	hung := strings.Contains(everything, "panic: test timed out")
	panicked := !report.summed && goPanic.MatchString(everything)
	failed := false
	for _, test := range report.tests {
		c := Case{Name: test.name, Package: dir, File: g.tests[dir][strings.Split(test.name, "/")[0]], Status: test.status, Output: test.output.String()}
		switch {
		case c.Status == "" && (killed || test.paused):
			continue
		case c.Status == "" && hung:
			c.Status, c.Cause, crashed = Failed, Hang, true
		case c.Status == "" && !panicked:
			c.Status, c.Cause, crashed = Failed, Exit, true
		case c.Status == "", c.Status == Failed && panicked && report.panicIn(test.name):
			c.Status, c.Cause, crashed = Failed, Panic, true
		case c.Status == Failed:
			c.Cause = Assertion
		case c.Status == Passed:
			c.Output = ""
		}
		failed = failed || c.Status == Failed
		g.result.Cases = append(g.result.Cases, c)
	}
	switch {
	case killed || crashed:
	case report.unbuilt:
		g.problem(g.buildProblem(dir, cmp.Or(report.build, loose)))
	case report.status == Failed && len(report.tests) == 0:
		g.problem(Problem{Kind: Build, Package: dir, Output: everything})
	case report.status == Failed && !failed, !report.summed && len(report.tests) > 0:
		g.problem(Problem{Kind: Incomplete, Package: dir, Output: report.output.String()})
	}
	return crashed
}

var goPanic = regexp.MustCompile(`(?m)^(panic: |fatal error: )`)

func (g goRun) buildProblem(dir, output string) Problem {
	p := Problem{Kind: Build, Package: dir, Output: output, Missing: captures(goMissing, output)}
	for _, absent := range captures(goAbsent, output) {
		if strings.HasPrefix(absent, g.module+"/") || strings.HasPrefix(absent, g.box.Dir.Inside) {
			p.Missing = append(p.Missing, absent)
		}
	}
	switch {
	case goSyntax.MatchString(output):
		p.Kind, p.Missing = Syntax, nil
	case len(p.Missing) > 0:
		p.Kind = MissingName
	case goEnvironment.MatchString(output):
		p.Kind = Environment
	}
	return p
}

// goReport is what `go test -json` said of one package.
type goReport struct {
	importPath string
	status     Status
	// summed is set if the test binary got as far as its last line.
	summed  bool
	unbuilt bool
	build   string
	output  strings.Builder
	tests   []*goTest
	byName  map[string]*goTest
}

type goTest struct {
	name   string
	status Status
	paused bool
	output strings.Builder
}

// panicIn reports whether the panic was printed within the test's family.
func (r *goReport) panicIn(name string) bool {
	family := strings.Split(name, "/")[0] + "/"
	return slices.ContainsFunc(r.tests, func(t *goTest) bool {
		return strings.HasPrefix(t.name+"/", family) && goPanic.MatchString(t.output.String())
	}) || goPanic.MatchString(r.output.String())
}

// parseGo also returns the lines that are no events.
func parseGo(output string) (reports []*goReport, loose string) {
	var other strings.Builder
	byPath, builds := map[string]*goReport{}, map[string]string{}
	for line := range strings.Lines(output) {
		var e struct{ Action, Package, Test, Output, ImportPath, FailedBuild string }
		if json.Unmarshal([]byte(line), &e) != nil || e.Package == "" {
			builds[e.ImportPath] += e.Output
			if e.Action == "" {
				other.WriteString(line)
			}
			continue
		}
		report := byPath[e.Package]
		if report == nil {
			report = &goReport{importPath: e.Package, byName: map[string]*goTest{}}
			byPath[e.Package], reports = report, append(reports, report)
		}
		status := map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}[e.Action]
		if e.Test == "" {
			report.output.WriteString(e.Output)
			report.status, report.build = cmp.Or(status, report.status), cmp.Or(report.build, builds[cmp.Or(e.FailedBuild, "-")])
			report.summed = report.summed || e.Output == "PASS\n" || e.Output == "FAIL\n"
			report.unbuilt = report.unbuilt || strings.HasSuffix(e.Output, " [build failed]\n") || strings.HasSuffix(e.Output, " [setup failed]\n")
			continue
		}
		test := report.byName[e.Test]
		if test == nil {
			test = &goTest{name: e.Test}
			report.byName[e.Test], report.tests = test, append(report.tests, test)
		}
		if !goFraming.MatchString(e.Output) {
			test.output.WriteString(e.Output)
		}
		if e.Action == "pause" || e.Action == "cont" {
			test.paused = e.Action == "pause"
		}
		// Code can print a result of its own, so a later one never improves on an earlier.
		if test.status == "" || status == Failed || status == Skipped && test.status == Passed {
			test.status = status
		}
	}
	return reports, other.String()
}

var goFraming = regexp.MustCompile(`^\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|FAIL|SKIP):) `)
