package testrun

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
)

const cargoCanary = `#[test]
fn NAME() { assert_eq!(1, 2); }`

var (
	cargoTarget  = regexp.MustCompile(`^\s+(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[0-9a-f]+\)|(Doc-tests \S+))$`)
	cargoTest    = regexp.MustCompile(`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)$`)
	cargoOutput  = regexp.MustCompile(`^---- (.+?)(?: \(line \d+\))? stdout ----$`)
	cargoMissing = regexp.MustCompile("error\\[E0(?:405|412|422|425|432|433|560|599|609)\\]: [^`\n]*`(?:[\\w:]+::)?(\\w+)`|(error\\[E0061\\])")
	cargoBuild   = regexp.MustCompile(`error: could not compile`)
	cargoTyped   = regexp.MustCompile(`error\[E\d+\]`)
)

func runCargo(ctx context.Context, j *job) error {
	filters := slices.DeleteFunc(slices.Clone(j.Tests), func(name string) bool {
		return strings.HasPrefix(name, "-") || strings.Contains(name, nest) || strings.Contains(name, ".py::")
	})
	if !j.whole() && len(filters)+len(j.own(j.Files)) == 0 {
		return nil
	}
	// Cargo cannot select by file, so that runs every test.
	if len(j.own(j.Files)) > 0 {
		filters = nil
	}
	build := []string{"--workspace"}
	if len(j.suite.Scope) > 0 {
		build = nil
		for _, crate := range j.suite.Scope {
			build = append(build, "--package="+crate)
		}
	}
	j.show(slices.Concat(build, []string{"--"}, filters)...)
	for _, file := range j.own(j.Hints) {
		if j.Canary && filters != nil && slices.ContainsFunc(filters, func(name string) bool { return declaresRust(j, file, name) }) {
			if _, err := j.plant(file, cargoCanary); err != nil {
				return err
			}
		}
	}
	build = append(build, "--color=never", "--no-fail-fast")
	if r, err := j.start(ctx, call{args: append(slices.Clone(build), "--no-run")}); err != nil || r.ExitCode != 0 {
		j.problem(cargoProblem(r))
		return err
	}
	// One thread makes the runner name each test before it starts, so that a crash or a hang has an owner.
	args := slices.Concat(build, []string{"--", "--test-threads=1", "--color=never"}, filters, j.canaries)
	if filters == nil {
		args = append(args, "--exact")
	}
	for range maxRestarts {
		r, err := j.start(ctx, call{args: args, limit: j.hangAfter(), env: []string{"RUST_BACKTRACE=0"}})
		if err != nil {
			return err
		}
		culprits := recordCargo(j, r)
		if culprits == nil {
			return nil
		}
		for _, name := range culprits {
			args = append(args, "--skip", name)
		}
	}
	j.problem(Problem{Kind: Incomplete, Output: "Too many tests ended the process."})
	return nil
}

func declaresRust(j *job, file, test string) bool {
	return strings.Contains(string(read(j.tree, file)), "fn "+Case{Name: test, Runner: Cargo}.Title()+"(")
}

func cargoProblem(r ran) Problem {
	p := Problem{Kind: Build, Output: r.output, Missing: captures(cargoMissing, r.output)}
	if start := strings.Index(r.output, "\nerror"); start >= 0 {
		p.Output = r.output[start+1:]
	}
	switch {
	case r.TimedOut:
		p.Kind = TimedOut
	case !cargoBuild.MatchString(r.output):
		p.Kind = Environment
	case len(p.Missing) > 0:
		p.Kind = MissingName
	case !cargoTyped.MatchString(r.output):
		p.Kind = Syntax
	}
	return p
}

// recordCargo adds the results that are new, and returns the tests that ended their process.
func recordCargo(j *job, r ran) (culprits []string) {
	cases, complete := parseCargo(r.output)
	earlier := map[[2]string]bool{}
	for _, c := range j.result.Cases {
		earlier[[2]string{c.Package, c.Name}] = true
	}
	for i, c := range cases {
		if c.Package = path.Join(j.suite.Dir, c.Package); c.Status == "" {
			c.Status, c.Cause, culprits = Failed, Exit, append(culprits, c.Name)
			if r.TimedOut && i == len(cases)-1 {
				c.Cause = Hang
			}
		}
		if !earlier[[2]string{c.Package, c.Name}] {
			j.result.Cases = append(j.result.Cases, c)
		}
	}
	if culprits == nil && r.TimedOut {
		j.broke(r, "")
	} else if culprits == nil && !complete {
		j.problem(Problem{Kind: Incomplete, Output: r.output})
	}
	return culprits
}

// parseCargo leaves the status of a test empty if it began and never ended.
func parseCargo(output string) (cases []Case, complete bool) {
	target, first, unsummed := "", 0, 0
	var writing *Case
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if match := cargoTarget.FindStringSubmatch(line); match != nil {
			target, first, writing = strings.TrimSpace(match[2]+" "+match[1]+match[3]), len(cases), nil
		} else if match := cargoOutput.FindStringSubmatch(line); match != nil {
			writing = nil
			if i := slices.IndexFunc(cases[first:], func(c Case) bool { return c.Name == match[1] && c.Status == Failed && c.Output == "" }); i >= 0 {
				writing = &cases[first+i]
			}
		} else if strings.HasPrefix(line, "test result: ") || line == "failures:" {
			unsummed, writing = unsummed-strings.Count(line, "test result: "), nil
		} else if writing != nil {
			if writing.Output += line + "\n"; strings.Contains(line, "assertion") || strings.Contains(line, "did not panic") {
				writing.Cause = Assertion
			}
		} else if strings.HasPrefix(line, "running ") {
			unsummed++
		} else if match := cargoTest.FindStringSubmatch(line); match != nil {
			cases = append(cases, Case{Name: match[1], Package: target})
			cargoStatus(&cases[len(cases)-1], match[2])
		} else if len(cases) > first && cases[len(cases)-1].Status == "" {
			cargoStatus(&cases[len(cases)-1], line)
		}
	}
	return cases, unsummed == 0
}

func cargoStatus(c *Case, said string) {
	switch {
	case said == "ok":
		c.Status, c.Output = Passed, ""
	case said == "FAILED":
		c.Status, c.Cause, c.Output = Failed, Panic, ""
	case said == "ignored" || strings.HasPrefix(said, "ignored, "):
		c.Status = Skipped
	case len(c.Output) < maxOutput:
		c.Output += said + "\n"
	}
}
