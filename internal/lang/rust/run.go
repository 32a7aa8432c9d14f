package rust

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

const (
	cargoCanary = `#[test]
fn NAME() { assert_eq!(1, 2); }`
	doctestCanary = "/// ```\n/// assert_eq!(1, 2);\n/// ```\n#[allow(dead_code)]\nfn NAME() {}"

	// seedTarget starts a checkout's build from the dependencies that the set-up built. Cargo goes by file times, so
	// every file of the checkout is made newer than those, and whatever is the project's own is built again.
	seedTarget = `if [ -d "` + builtDependencies + `" ] && [ ! -d "$CARGO_TARGET_DIR" ]; then
cp -a "` + builtDependencies + `" "$CARGO_TARGET_DIR"; find "$HUGINN_ROOT" -type f ! -name .git -exec touch -c {} +; fi`
)

var otherLanguage = regexp.MustCompile(`\.\w+::`)

var (
	cargoTarget = regexp.MustCompile(`^\s+(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[0-9a-f]+\)|(Doc-tests \S+))$`)
	cargoTest   = regexp.MustCompile(
		`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile fail|compile))? +\.\.\. (.*)$`,
	)
	cargoOutput  = regexp.MustCompile(`^---- (.+?)(?: \(line \d+\))? stdout ----$`)
	cargoMissing = regexp.MustCompile(
		"error\\[E0(?:405|412|422|425|432|433|560|599|609)\\]: [^`\n]*`(?:[\\w:]+::)?(\\w+)`|(error\\[E0061\\])",
	)
	cargoBuild  = regexp.MustCompile(`error: could not compile`)
	resultLines = regexp.MustCompile(`^(test |running |failures:|---- |ok$|FAILED$|error|\s+(Running|Doc-tests) )`)
	cargoTyped  = regexp.MustCompile(`error\[E\d+\]`)
)

var failures = lang.FailureRules{
	Comparisons: []string{"left: `?(?P<actual>.+?)`?,?\n\\s*right: `?(?P<expected>.+?)`?(?:'.*)?\n"},
	Noise: `(?m)^note: run with .*$|^Test executable failed.*$|^std(err|out):$|^thread '.*' (\(\d+\) )?` +
		// A test may run Cargo itself.
		`|^ +(Compiling|Checking|Downloaded|Adding) \S+ v\d.*$|^ +(Finished|Locking|Blocking) .*$`,
}

func runCargo(ctx context.Context, j *lang.Job) error {
	filters := slices.DeleteFunc(slices.Clone(j.Tests), func(name string) bool {
		return strings.HasPrefix(name, "-") || strings.Contains(name, " > ") || otherLanguage.MatchString(name)
	})
	if !j.Whole() && len(filters)+len(j.Own(j.Files)) == 0 {
		return nil
	}
	// Cargo cannot select by file, so that runs every test.
	if len(j.Own(j.Files)) > 0 {
		filters = nil
	}
	selection := selected(j.Suite)
	j.Show(lang.Call{Words: slices.Concat(selection, []string{"--"}, j.Suite.Tail, quoted(filters))})
	_, err := j.Shell(ctx, seedTarget, 0)
	if err != nil {
		return err
	}
	err = plantCanaries(j, filters)
	if err != nil {
		return err
	}
	build, built, err := buildTests(ctx, j, selection)
	if !built {
		return err
	}
	// One thread makes the runner name each test before it starts, so that a crash or a hang has an owner.
	args := slices.Concat(
		build,
		[]string{"--", "--test-threads=1", "--color=never"},
		j.Suite.Tail,
		quoted(filters),
		j.Canaries,
	)
	if filters == nil {
		args = append(args, "--exact")
	}
	for range lang.MaxRestarts {
		r, err := j.Start(ctx, lang.Call{Words: args, Limit: j.HangAfter(), Env: []string{"RUST_BACKTRACE=0"}})
		if err != nil {
			return err
		}
		culprits := recordCargo(j, r)
		if culprits == nil {
			return nil
		}
		for _, name := range culprits {
			args = append(args, "--skip", lang.Quote(name))
		}
	}
	j.TooManyRestarts()
	return nil
}

// buildTests builds as few test programs as it can, and gives the words that run them.
func buildTests(ctx context.Context, j *lang.Job, selection []string) (words []string, built bool, err error) {
	choices := [][]string{selection}
	narrow := narrowed(selection, j.Packages)
	if narrow != nil && len(j.Files) == 0 && len(j.Canaries) < 2 {
		choices = [][]string{narrow, selection}
	}
	var r lang.Ran
	for _, choice := range choices {
		words = slices.Concat(choice, []string{"--color=never", "--no-fail-fast"})
		if slices.Contains(choice, "--doc") { // doctests are only built as they run
			return words, true, nil
		}
		r, err = j.Start(ctx, lang.Call{Words: append(slices.Clone(words), "--no-run")})
		if err != nil || r.ExitCode == 0 {
			return words, err == nil, err
		} else if !noSuchTarget.MatchString(r.Output) { // another tree may lack the program
			break
		}
	}
	j.Problem(cargoProblem(r))
	return nil, false, nil
}

func quoted(values []string) (words []string) {
	for _, value := range values {
		words = append(words, lang.Quote(value))
	}
	return words
}

// plantCanaries puts one beside each named test: a test in the file that declares it, or a doctest in the one that it
// documents.
func plantCanaries(j *lang.Job, tests []string) error {
	if !j.Canary {
		return nil
	}
	for _, file := range j.Own(j.Hints) {
		content := string(lang.Read(j.Tree, file))
		for _, test := range tests {
			canary := cargoCanary
			if strings.HasPrefix(test, j.Local(file)+" - ") {
				canary = doctestCanary
			} else if !strings.Contains(content, "fn "+lang.Case{Name: test, Naming: &naming}.Title()+"(") {
				continue
			}
			_, err := j.Plant(file, canary)
			if err != nil {
				return err
			}
			break
		}
	}
	return nil
}

func cargoProblem(r lang.Ran) lang.Problem {
	p := lang.Problem{Kind: lang.Build, Output: r.Output, Missing: lang.Captures(cargoMissing, r.Output)}
	start := strings.Index(r.Output, "\nerror")
	if start >= 0 {
		p.Output = r.Output[start+1:]
	}
	switch {
	case r.TimedOut:
		p.Kind = lang.TimedOut
	case !cargoBuild.MatchString(r.Output):
		p.Kind = lang.Environment
	case len(p.Missing) > 0:
		p.Kind = lang.MissingName
	case !cargoTyped.MatchString(r.Output):
		p.Kind = lang.Syntax
	}
	return p
}

// recordCargo adds the results that are new, and returns the tests that ended their process.
func recordCargo(j *lang.Job, r lang.Ran) (culprits []string) {
	cases, complete := parseCargo(r.Output)
	if !r.TimedOut {
		cases = append(cases, ownHarnesses(r.Output)...)
	}
	earlier := map[[2]string]bool{}
	for _, c := range j.Result.Cases {
		earlier[[2]string{c.Package, c.Name}] = true
	}
	for i, c := range cases {
		c.Package = path.Join(j.Suite.Dir, c.Package)
		if c.Status == "" {
			c.Status, c.Cause = lang.Failed, lang.Exit
			culprits = append(culprits, c.Name)
			if r.TimedOut && i == len(cases)-1 {
				c.Cause = lang.Hang
			}
		}
		if !earlier[[2]string{c.Package, c.Name}] {
			j.Result.Cases = append(j.Result.Cases, c)
		}
	}
	if culprits == nil && r.TimedOut {
		j.Broke(r, "")
	} else if culprits == nil && !complete {
		j.Problem(lang.Problem{Kind: lang.Incomplete, Output: r.Output})
	}
	return culprits
}

// parseCargo leaves the status of a test empty if it began and never ended.
func parseCargo(output string) (cases []lang.Case, complete bool) {
	target, first, unsummed := "", 0, 0
	var writing *lang.Case
	isListing, failed := false, map[string]bool{}
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		started := cargoTarget.FindStringSubmatch(line)
		printed := cargoOutput.FindStringSubmatch(line)
		test := cargoTest.FindStringSubmatch(line)
		switch {
		case started != nil:
			target = strings.TrimSpace(started[2] + " " + started[1] + started[3])
			first = len(cases)
			writing, isListing, failed = nil, false, map[string]bool{}
		case printed != nil:
			writing, isListing = awaitingOutput(cases[first:], printed[1]), false
		case strings.HasPrefix(line, "test result: "):
			unsummed--
			writing, isListing = nil, false
			if unsummed == 0 {
				settle(cases[first:], failed)
			}
		case isListing && strings.HasPrefix(line, "    "):
			failed[strings.TrimSpace(line)] = true
		case line == "failures:":
			writing, isListing = nil, true
		case writing != nil:
			if len(writing.Output) < 4*lang.MaxOutput {
				writing.Output += line + "\n"
			}
			if strings.Contains(line, "assertion") || strings.Contains(line, "did not panic") {
				writing.Cause = lang.Assertion
			}
		case strings.HasPrefix(line, "running "):
			unsummed++
		case test != nil:
			cases = append(cases, lang.Case{Name: test[1], Package: target})
			cargoStatus(&cases[len(cases)-1], test[2])
		case len(cases) > first && cases[len(cases)-1].Status == "":
			cargoStatus(&cases[len(cases)-1], line)
		}
	}
	return cases, unsummed == 0
}

// settle goes by a program's list of failures for the tests whose own output ran into their status.
func settle(cases []lang.Case, failed map[string]bool) {
	for i, c := range cases {
		switch {
		case c.Status != "":
		case failed[c.Name]:
			cases[i].Status, cases[i].Cause = lang.Failed, lang.Panic
		case strings.HasSuffix(strings.TrimSpace(c.Output), "ok"):
			cases[i].Status, cases[i].Output = lang.Passed, ""
		}
	}
}

// ownHarnesses makes one test of each program that has a main of its own, and reports on no test.
func ownHarnesses(output string) (cases []lang.Case) {
	var current *lang.Case
	for line := range strings.Lines(output) {
		started := cargoTarget.FindStringSubmatch(strings.TrimRight(line, "\r\n"))
		switch {
		case started != nil && started[1] != "":
			cases = append(
				cases,
				lang.Case{
					Name:         started[2],
					Package:      started[2] + " " + started[1],
					Status:       lang.Passed,
					WholeProgram: true,
				},
			)
			current = &cases[len(cases)-1]
		case started != nil:
			current = nil
		case current == nil:
		case strings.HasPrefix(line, "running "):
			cases, current = cases[:len(cases)-1], nil
		case strings.HasPrefix(line, "error: test failed"):
			current.Status, current.Cause = lang.Failed, lang.Assertion
			current = nil
		case len(current.Output) < lang.MaxOutput:
			current.Output += line
		}
	}
	return cases
}

// awaitingOutput finds the failed test of a name whose output has not been read yet, or is nil.
func awaitingOutput(cases []lang.Case, name string) *lang.Case {
	for i, c := range cases {
		if c.Name == name && c.Status == lang.Failed && c.Output == "" {
			return &cases[i]
		}
	}
	return nil
}

func cargoStatus(c *lang.Case, said string) {
	switch {
	case said == "ok":
		c.Status, c.Output = lang.Passed, ""
	case said == "FAILED":
		c.Status = lang.Failed
		c.Cause = lang.Panic
		c.Output = ""
	case said == "ignored" || strings.HasPrefix(said, "ignored, "):
		c.Status = lang.Skipped
	case len(c.Output) < lang.MaxOutput:
		c.Output += said + "\n"
	}
}
