package javascript

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// canaries gives, for each test module, a failing test in a file of CommonJS and in one that imports.
var canaries = map[string][2]string{
	"node:test": {
		`;require("node:test").test("NAME", () => { require("node:assert").strictEqual(1, 2); });`,
		`;import { test as NAME } from "node:test"; import NAME_ from "node:assert"; NAME("NAME", () => { NAME_.strictEqual(1, 2); });`,
	},
	"ava": {
		`;require("ava")("NAME", (t) => { t.is(1, 2); });`,
		`;import NAME from "ava"; NAME("NAME", (t) => { t.is(1, 2); });`,
	},
	"tape": {
		`;require("tape")("NAME", (t) => { t.equal(1, 2); t.end(); });`,
		`;import NAME from "tape"; NAME("NAME", (t) => { t.equal(1, 2); t.end(); });`,
	},
	"tap": {
		`;require("tap").test("NAME", (t) => { t.equal(1, 2); t.end(); });`,
		`;import NAME from "tap"; NAME.test("NAME", (t) => { t.equal(1, 2); t.end(); });`,
	},
	"vitest": {vitestCanary, vitestCanary},
}

var (
	usesImports = regexp.MustCompile(`(?m)^import\b`)
	// endsItself matches a file of tap's that allows no test after its own.
	endsItself = regexp.MustCompile(`(?m)^\w+\.(plan|end)\(`)
)

// canaryFor is empty for a file that imports no known test module.
func canaryFor(content []byte) string {
	framework := frameworkOf(content)
	if framework == "tap" && endsItself.Match(content) {
		return ""
	}
	if usesImports.Match(content) && !isCommonJS(content) {
		return canaries[framework][1]
	}
	return canaries[framework][0]
}

// isCommonJS is for a file whose lines may start with import all the same, within a test's input.
func isCommonJS(content []byte) bool {
	return strings.HasPrefix(string(importedFramework.Find(content)), "require") &&
		!strings.Contains(string(content), "createRequire")
}

func withCanary(_ string, content []byte, word string) []byte {
	canary := canaryFor(content)
	if canary == "" {
		canary = `;if (typeof it === "function") it("NAME", () => { throw new Error("1 is not 2"); });`
	}
	return []byte(string(content) + "\n" + strings.ReplaceAll(canary, "NAME", word) + "\n")
}

// runTAP runs each file by itself, since a stream does not say which file a test is from.
func runTAP(ctx context.Context, j *lang.Job) error {
	selected, err := selectFiles(ctx, j)
	if err != nil || selected.empty() {
		return err
	}
	j.Show(lang.Call{Words: selected.words(j)})
	if selected.whole {
		selected.files, err = everyTestFile(ctx, j)
		if err != nil {
			return err
		}
	}
	if len(selected.files) > 1 && j.Runner.Name != "ava" {
		j.Result.Command += " (one file at a time)"
	}
	// AVA can be set to run what a build has made of the file, which the planted test is not part of.
	j.CanaryMayBeAbsent = j.Runner.Name == "ava" && len(j.Suite.Build) > 0
	for _, file := range selected.files {
		content := lang.Read(j.Tree, file)
		canary := canaryFor(content)
		if j.Canary && canary != "" {
			_, err := j.Plant(file, canary)
			if err != nil {
				return err
			}
		}
		ran, err := startFile(ctx, j, file)
		if err != nil {
			return err
		}
		recordTAP(j, ran, file, frameworkOf(content) != "")
		if ran.TimedOut && j.Result.Took >= j.Timeout {
			j.Broke(ran, "")
			break
		}
	}
	if titlePattern(j) != "" {
		dropUnselected(j)
	}
	return nil
}

// startFile has Node.js pass over the tests that were not asked for. Its pattern also applies to the tests within a
// test, so the whole file runs if there are any.
func startFile(ctx context.Context, j *lang.Job, file string) (lang.Ran, error) {
	call := lang.Call{Args: []string{j.Local(file)}, Limit: j.HangAfter()}
	pattern := titlePattern(j)
	content := lang.Read(j.Tree, file)
	mayNest := nestsTests.Match(content) || bareImport.Match(content)
	if j.Runner.Name != "node" || pattern == "" || mayNest {
		return j.Start(ctx, call)
	}
	call.Args = slices.Insert(call.Args, 0, "--test-name-pattern="+pattern)
	return j.Start(ctx, call)
}

var (
	nestsTests   = regexp.MustCompile(`\b(describe|suite)\b|\b(t|ctx|context)\.test\(`)
	prefixedTest = regexp.MustCompile(`^test-.*\.[cm]?js$`)
	avaHelper    = regexp.MustCompile(`(^|/)(_[^_/][^/]*|helpers?|fixtures?)(/|$)`)
)

// everyTestFile finds the suite's files as its runner would.
func everyTestFile(ctx context.Context, j *lang.Job) (found []string, err error) {
	if len(j.Suite.Targets) > 0 {
		found, err = targetFiles(ctx, j)
	} else {
		found = j.Walk(func(file string) bool {
			isTest := files.HasTest(file) || prefixedTest.MatchString(path.Base(file))
			// Node.js only takes TypeScript where something tells it how, or from version 22 on.
			typed := strings.Contains(path.Ext(file), "t")
			return isTest && isRunnable(file) && (!typed || frameworkOf(lang.Read(j.Tree, file)) != "") &&
				!inOtherPackage(j, file)
		})
	}
	return slices.DeleteFunc(found, func(file string) bool {
		inScope := slices.ContainsFunc(
			j.Suite.Scope,
			func(scope string) bool { return lang.Within(path.Join(j.Suite.Dir, scope), file) },
		)
		return len(j.Suite.Scope) > 0 && !inScope || j.Runner.Name == "ava" && avaHelper.MatchString(j.Local(file))
	}), err
}

// inOtherPackage passes over a package.json without a name, which only sets the type of the modules below it.
func inOtherPackage(j *lang.Job, file string) bool {
	for dir := path.Dir(file); dir != j.Suite.Dir && dir != "."; dir = path.Dir(dir) {
		if strings.Contains(string(lang.Read(j.Tree, path.Join(dir, "package.json"))), `"name"`) {
			return true
		}
	}
	return false
}

// avaLoadFailure is how AVA reports, as if it were a test, that a file did not get as far as its own.
var avaLoadFailure = regexp.MustCompile(
	`^(Uncaught exception in |Unhandled rejection in |No tests found in |\S+ exited )`,
)

func avaRanNothing(cases []lang.Case, output string) bool {
	isTest := func(c lang.Case) bool { return c.Name != "" && !avaLoadFailure.MatchString(c.Name) }
	return strings.Contains(output, "\n1..0\n") || !slices.ContainsFunc(cases, isTest)
}

func recordTAP(j *lang.Job, ran lang.Ran, file string, usesFramework bool) {
	cases, complete := parseTAP(ran.Output)
	if j.Runner.Name == "ava" && avaRanNothing(cases, ran.Output) {
		cases, usesFramework = nil, true
	}
	failed := false
	for _, c := range cases {
		// tap's own program reports a file as a test that holds the others.
		inner := strings.TrimPrefix(c.Name, j.Local(file)+nest)
		if inner == j.Local(file) && len(cases) > 1 {
			continue
		}
		c.File, c.Name = file, file+nest+inner
		failed = failed || c.Status == lang.Failed
		j.Result.Add(c)
	}
	switch {
	case len(cases) == 0 && !usesFramework && j.Runner.Name == "node": // as `node --test` takes a plain script
		j.ExitCase(ran, file, file)
	case ran.TimedOut:
		blameHang(j, ran, []string{file})
	case ran.ExitCode == lang.NotFound:
		j.Broke(ran, file)
	case len(cases) == 0 && ran.ExitCode != 0:
		j.Problem(loadProblem(file, ran.Output))
	case len(cases) > 0 && !complete:
		j.Problem(lang.Problem{Kind: lang.Incomplete, File: file, Output: ran.Output})
	case len(cases) > 0 && ran.ExitCode != 0 && !failed:
		j.Problem(lang.Problem{Kind: lang.Outside, File: file, Output: ran.Output})
	}
}
