package testrun

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/sandbox"
)

const (
	nodeCanary       = `;require("node:test").test("NAME", () => { require("node:assert").strictEqual(1, 2); });`
	nodeModuleCanary = `;import { test as NAME } from "node:test"; import NAME_ from "node:assert"; NAME("NAME", () => { NAME_.strictEqual(1, 2); });`
)

var (
	tapPoint  = regexp.MustCompile(`^(not )?ok\b ?\d* ?(?:- )?((?:[^#\\]|\\.|\\$)*)(?:#\s*(\w*).*)?$`)
	tapPlan   = regexp.MustCompile(`^1\.\.(\d+)`)
	tapEscape = strings.NewReplacer(`\#`, "#", `\\`, `\`)
	jsImport  = regexp.MustCompile(`(?m)^import\b`)
)

// runTAP runs each file by itself, since a stream does not say which file a test is from.
func runTAP(ctx context.Context, j *job) error {
	files := jsFiles(j)
	if j.whole() {
		files = j.walk(func(file string) bool {
			inScope := slices.ContainsFunc(j.suite.Scope, func(scope string) bool { return within(path.Join(j.suite.Dir, scope), file) })
			return covers(j.suite, file) && Classify(file) == TestCode && (inScope || len(j.suite.Scope) == 0)
		}, "package.json")
	}
	var shown []string
	for _, file := range files {
		if shown = append(shown, j.local(file)); j.Canary && j.suite.Runner == Node {
			canary := nodeCanary
			if jsImport.Match(read(j.tree, file)) {
				canary = nodeModuleCanary
			}
			if _, err := j.plant(file, canary); err != nil {
				return err
			}
		}
		r, err := j.start(ctx, call{args: []string{j.local(file)}, limit: j.hangAfter()})
		if err != nil {
			return err
		}
		if recordTAP(j, r, file); r.TimedOut {
			break
		}
	}
	if j.show(shown...); len(shown) > 1 {
		j.show()
		j.result.Command += " FILE, for each test file"
	}
	return nil
}

func recordTAP(j *job, r ran, file string) {
	cases, complete := parseTAP(r.output)
	failed := false
	for _, c := range cases {
		c.File, c.Name, failed = file, file+nest+c.Name, failed || c.Status == Failed
		j.result.Cases = append(j.result.Cases, c)
	}
	switch {
	case r.TimedOut:
		jsHang(j, r, []string{file})
	case r.ExitCode == sandbox.NotFound:
		j.broke(r, file)
	case len(cases) == 0 && r.ExitCode != 0:
		j.problem(jsProblem(file, r.output))
	case len(cases) > 0 && (!complete || r.ExitCode != 0 && !failed):
		j.problem(Problem{Kind: Incomplete, File: file, Output: r.output})
	}
}

// tapLevel holds the points of one depth since their parent began.
type tapLevel struct {
	cases []Case
	// announced is set once "# Subtest" has said that the next point is a test, and not one of its assertions.
	announced bool
	// failure is the output of the assertions that failed.
	failure string
}

// parseTAP reads one stream. Top-level points and sub-tests are cases; nested assertions count towards their test.
func parseTAP(output string) (cases []Case, complete bool) {
	const maxDepth = 32
	var levels [maxDepth + 1]tapLevel
	points, planned := 0, -1
	lines := strings.Split(strings.ReplaceAll(output, "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], " ")
		indent := len(lines[i]) - len(line)
		depth := min(indent/4, maxDepth-1)
		level, inner := &levels[depth], &levels[depth+1]
		if plan := tapPlan.FindStringSubmatch(line); plan != nil && indent == 0 {
			planned, _ = strconv.Atoi(plan[1])
		}
		level.announced = level.announced || strings.HasPrefix(line, "# Subtest")
		point := tapPoint.FindStringSubmatch(line)
		if point == nil {
			continue
		}
		block := tapBlock(lines[i+1:], indent)
		i += len(block)
		c := Case{Name: tapEscape.Replace(strings.TrimSpace(point[2])), Status: Passed}
		if directive := strings.ToUpper(point[3]); strings.HasPrefix(directive, "SKIP") || directive == "TODO" {
			c.Status = Skipped
		} else if point[1] != "" || inner.failure != "" {
			c.Output = cmp.Or(inner.failure, line+"\n"+strings.Join(block, "\n")+"\n")
			if jsFailure(&c); len(level.failure) < maxOutput {
				level.failure += c.Output
			}
		}
		if depth == 0 {
			points++
		}
		if depth == 0 || level.announced {
			level.cases = append(level.cases, c)
			for _, child := range inner.cases {
				child.Name = c.Name + nest + child.Name
				level.cases = append(level.cases, child)
			}
		}
		level.announced, *inner = false, tapLevel{}
	}
	return levels[0].cases, points == planned
}

// tapBlock is the YAML block at the start of lines, if there is one.
func tapBlock(lines []string, indent int) []string {
	margin := strings.Repeat(" ", indent+2)
	if len(lines) == 0 || lines[0] != margin+"---" {
		return nil
	}
	if end := slices.Index(lines, margin+"..."); end >= 0 {
		return lines[:end+1]
	}
	return lines
}
