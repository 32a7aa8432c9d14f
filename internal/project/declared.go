package project

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// maxCommandsPerScript bounds how many runs of a test runner in one script are kept. The others are held in reserve.
const maxCommandsPerScript = 6

// declaration is the commands of one script, target or job, in their order.
type declaration struct {
	source   string
	commands []command
	// whole runs all of it as the project does. It is empty for a job.
	whole lang.Step
}

// declarations is all that a project says about itself outside its manifests.
type declarations struct {
	*expander
	jobs  []job
	tasks map[string][]declaration
}

var (
	testTargets      = []string{"test", "tests", "check", "test-unit", "unit-test", "unittest", "unit"}
	otherTestTargets = []string{"check", "doctest", "doctests", "test-doc", "test-docs", "test-integration", "integration"}
	typeCheckTargets = []string{"typecheck", "type-check", "check-types", "typing", "mypy"}
)

// targets gives those of make and just in a folder that have one of the names.
func (d *declarations) targets(dir string, names []string) (found []declaration) {
	for _, program := range []string{"make", "just"} {
		for _, target := range names {
			scripts, has := d.task(lang.Command{Dir: dir, Words: []string{program, target}})
			if has && len(scripts) > 0 {
				line := program + " " + target
				commands := d.expand(lang.Script{Dir: dir, Text: line, Source: scripts[0].Source})
				found = append(
					found,
					declaration{
						scripts[0].Source,
						commands,
						lang.Step{Dir: dir, Line: line, Source: scripts[0].Source},
					},
				)
			}
		}
	}
	return found
}

// tasksIn gives the targets of make and just, in a folder and then at the root, whose names say that they test.
func (d *declarations) tasksIn(dir string) []declaration {
	found, read := d.tasks[dir]
	if read {
		return found
	}
	found = d.targets(dir, testTargets)
	if dir != "." {
		found = append(found, d.tasksIn(".")...)
	}
	d.tasks[dir] = found
	return found
}

// declared is lang.Declared for one toolchain.
type declared struct {
	*declarations
	toolchain *lang.Toolchain
}

// owns reports whether a command is the toolchain's, and for the project in a folder.
func (d declared) owns(dir string, c command) bool {
	at := c.Dir
	if c.role == lang.Tests {
		at = c.suite.Dir
	}
	return c.toolchain == d.toolchain && lang.Within(dir, at) &&
		lang.Within(d.tree.Nearest(at, d.toolchain.Files.Manifests...), dir)
}

// tests lists the places of the commands that run a project's tests.
func (d declared) tests(dir string, in declaration) (places []int) {
	for i, c := range in.commands {
		if c.role == lang.Tests && d.owns(dir, c) {
			places = append(places, i)
		}
	}
	return places
}

func (d declared) expandAll(scripts []lang.Script) (all []declaration) {
	for _, script := range scripts {
		all = append(
			all,
			declaration{
				script.Source,
				d.expand(script),
				lang.Step{Dir: script.Dir, Line: script.Text, Source: script.Source},
			},
		)
	}
	return all
}

// firstWithTests looks among a toolchain's own scripts, and then among the tasks. It is empty if none has any.
func (d declared) firstWithTests(dir string, own []declaration) declaration {
	for _, one := range slices.Concat(own, d.tasksIn(dir)) {
		if d.tests(dir, one) != nil {
			return one
		}
	}
	return declaration{}
}

var sideJob = regexp.MustCompile(
	`(?i)e2e|integration|cov|miri|loom|msrv|minim|min.version|types|nightly|bench|fuzz|wasm|cross|san\b|sanitiz|valgrind|browser|` +
		`docs?\b|lint|example|codeql|smoke|experimental|downstream|no.?std|compat|legacy|\bold\b|bun\b|deno|setup-steps|devcontainer|` +
		`job (pre|post)?(release|upload)|job .*(deploy|publish)`,
)

var plainTestJob = regexp.MustCompile(`(?i)job (unit[-_]?)?tests?$`)

// testJob finds the job that runs the most of a project's tests, and the place of the command that does.
func (d declared) testJob(dir string) (best declaration, place int) {
	bestScore := 0
	for _, j := range d.jobs {
		for _, i := range d.tests(dir, j.declaration) {
			score := j.score(i)
			if best.commands == nil || score > bestScore {
				best, place, bestScore = j.declaration, i, score
			}
		}
	}
	return best, place
}

// score rates the test command at a place. Of two that run as much, the one that needs less before it is the better.
func (j job) score(place int) int {
	score := 20*j.commands[place].suite.Breadth - 200*len(sideJob.FindAllString(j.source, -1))
	if plainTestJob.MatchString(j.source) {
		score += 10
	}
	before := j.commands[:place]
	return score - min(len(steps(before, lang.Builds))+len(steps(before, lang.Installs)), 9)
}

// isSpecial reports whether a job's test command is for some purpose other than running the ordinary tests.
func (in declaration) isSpecial(place int, ordinary *lang.Suite) bool {
	const muchLess = 3
	name := in.name()
	less := ordinary.Breadth - in.commands[place].suite.Breadth
	return less >= muchLess || less > 0 && in.testsInParts(ordinary.Runner) ||
		sideJob.MatchString(name) && !strings.Contains(name, "test")
}

// testsInParts reports whether a job gives a runner many packages, one command at a time.
func (in declaration) testsInParts(runner string) bool {
	const many = 4
	parts := map[string]bool{}
	for _, c := range in.commands {
		if c.role == lang.Tests && c.suite.Runner == runner {
			parts[strings.Join(c.suite.Targets, " ")] = true
		}
	}
	return len(parts) >= many
}

func (d declared) Suites(dir string, scripts []lang.Script, fallback *lang.Suite) []lang.Suite {
	own := d.expandAll(scripts)
	ci, place := d.testJob(dir)
	var suites []lang.Suite
	script := d.firstWithTests(dir, own)
	if script.commands != nil {
		suites = d.scriptSuites(dir, script)
		script.standFor(suites)
	} else if ci.commands != nil && (fallback == nil || !ci.isSpecial(place, fallback)) {
		suites = []lang.Suite{completed(d.tree, ci.commands[place].suite, ci.commands[:place])}
		suites[0].Checks = steps(ci.commands, lang.Checks)
	}
	if fallback != nil {
		fallback = new(*fallback)
		fallback.Source, fallback.Dir = lang.Default, dir
		suites = withFallback(suites, fallback)
	}
	plain, found := firstPlainScript(dir, scripts, own)
	if found {
		if len(suites) > 0 {
			plain.Else = &suites[0]
		}
		suites = []lang.Suite{plain}
	}
	for i := range suites {
		asInCI(&suites[i], ci.commands[:min(place+1, len(ci.commands))])
	}
	for _, other := range append(own, ci) {
		for _, suite := range d.scriptSuites(dir, other) {
			suite.Reserve = true
			suites = append(suites, suite)
		}
	}
	return distinctSuites(suites)
}

// standFor makes a script the own command of its suites, unless it needs the network.
func (in declaration) standFor(suites []lang.Suite) {
	if has(in.commands, lang.Releases) || has(in.commands, lang.Installs) {
		return
	}
	for i := range suites {
		suites[i].AsWritten = &in.whole
	}
}

func (d declared) scriptSuites(dir string, script declaration) []lang.Suite {
	return suitesAt(d.tree, script.commands, d.tests(dir, script))
}

// suitesAt makes a suite of the test command at each place. What comes before one builds for it, and the rest are
// checks.
func suitesAt(tree *lang.Tree, commands []command, places []int) (suites []lang.Suite) {
	broadest := slices.Clone(places)
	slices.SortStableFunc(broadest, func(a, b int) int { return commands[b].suite.Breadth - commands[a].suite.Breadth })
	for _, place := range places {
		suite := commands[place].suite
		suite.Build = builds(commands[:place])
		suite.Reserve = slices.Index(broadest, place) >= maxCommandsPerScript
		if place == broadest[0] {
			last := places[len(places)-1]
			ownRunners := slices.DeleteFunc(slices.Clone(commands[:last]), func(c command) bool { return !c.ownRunner })
			others := slices.Concat(ownRunners, commands[last:])
			suite.Checks = slices.Concat(steps(commands, lang.Checks), steps(others, lang.Builds))
		}
		suites = append(suites, completed(tree, suite, commands[:place]))
	}
	return suites
}

// completed lets a suite's runner read the commands that come before it.
func completed(tree *lang.Tree, suite lang.Suite, before []command) lang.Suite {
	complete := known.Runner(suite.Runner).Complete
	if complete == nil {
		return suite
	}
	var earlier []lang.Command
	for _, c := range before {
		earlier = append(earlier, c.Command)
	}
	return complete(tree, suite, earlier)
}

func withFallback(suites []lang.Suite, fallback *lang.Suite) []lang.Suite {
	if len(suites) == 0 {
		return []lang.Suite{*fallback}
	}
	if len(fallback.Build) == 0 {
		fallback.Build = suites[0].Build
	}
	suites[0].Else = fallback
	if SameSuite(suites[0], *fallback) {
		suites[0].Else = fallback.Else
	}
	return suites
}

// firstPlainScript makes one test of the first script, if that is named test, does some work and starts no known
// runner.
func firstPlainScript(dir string, scripts []lang.Script, expanded []declaration) (lang.Suite, bool) {
	if len(scripts) == 0 || scripts[0].Name != "test" {
		return lang.Suite{}, false
	}
	return plainSuite(dir, expanded[0])
}

// plainSuite is a suite with nothing but an exit code. It runs the script's commands, so a change cannot replace them.
func plainSuite(dir string, script declaration) (lang.Suite, bool) {
	work := steps(script.commands, lang.Builds)
	if has(script.commands, lang.Tests) || work == nil || endsUnusable(script.commands) {
		return lang.Suite{}, false
	}
	var lines []string
	for _, step := range work {
		switch {
		case step.Dir != dir:
			lines = append(lines, `(cd "$HUGINN_ROOT" && `+lang.FromRoot(step.Dir, step.Line)+")")
		case len(work) > 1 && strings.ContainsAny(step.Line, ";|\n"):
			lines = append(lines, "("+step.Line+")")
		default:
			lines = append(lines, step.Line)
		}
	}
	suite := lang.Suite{
		Runner:  generic.Exit,
		Dir:     dir,
		Command: strings.Join(lines, " && "),
		Source:  work[len(work)-1].Source,
	}
	suite.Checks = steps(script.commands, lang.Checks)
	return suite, true
}

// endsUnusable reports whether a script's last work cannot be run, so that the rest only prepares for it.
func endsUnusable(commands []command) bool {
	for _, c := range slices.Backward(commands) {
		if c.role == lang.Builds || c.role == lang.Unusable {
			return c.role == lang.Unusable
		}
	}
	return false
}

// siteFolders hold a project's own web site, which its tests do not need.
var siteFolders = []string{"docs", "site", "website", "www"}

// asInCI gives a suite what CI builds before its test command, which is the last of these, and its variables if it is
// the same.
func asInCI(suite *lang.Suite, ci []command) {
	if len(ci) == 0 {
		return
	}
	onlyInCI := slices.DeleteFunc(builds(ci), func(step lang.Step) bool {
		buildsSite := slices.Contains(siteFolders, step.Dir) && !lang.Within(step.Dir, suite.Dir)
		return buildsSite || slices.ContainsFunc(
			suite.Build,
			func(own lang.Step) bool { return own.Dir == step.Dir && strings.HasSuffix(step.Line, own.Line) },
		)
	})
	suite.Build = slices.Concat(onlyInCI, suite.Build)
	if suite.Else != nil {
		suite.Else = new(*suite.Else)
		asInCI(suite.Else, ci)
	}
	test := ci[len(ci)-1].suite
	isSame := test.Command == suite.Command && test.Dir == suite.Dir && test.Source == suite.Source
	if isSame && isSubset(suite.Env, test.Env) && !isSubset(test.Env, suite.Env) {
		// The variables may ask for what only CI has, so the command is kept without them too.
		suite.Else = new(*suite)
		suite.Env = test.Env
	}
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}

// builds gives the steps that a later test command may need.
func builds(commands []command) []lang.Step {
	return steps(slices.DeleteFunc(slices.Clone(commands), func(c command) bool { return c.ownRunner }), lang.Builds)
}

func steps(commands []command, role lang.Role) (found []lang.Step) {
	for _, c := range commands {
		if c.role == role {
			found = append(found, c.Step())
		}
	}
	return found
}

// SameSuite reports whether two suites run the same command in the same place.
func SameSuite(a, b lang.Suite) bool {
	return a.Runner == b.Runner && a.Dir == b.Dir && a.Line() == b.Line()
}

// SameButForVariables reports whether two suites would be the same with the same variables.
func SameButForVariables(a, b lang.Suite) bool {
	a.Env = b.Env
	return SameSuite(a, b)
}

// distinctSuites keeps the first of each. One in reserve must differ from the others in more than its variables.
func distinctSuites(suites []lang.Suite) (kept []lang.Suite) {
	for _, suite := range suites {
		repeats := slices.ContainsFunc(kept, func(earlier lang.Suite) bool {
			if suite.Reserve {
				return SameButForVariables(earlier, suite)
			}
			return SameSuite(earlier, suite)
		})
		if !repeats {
			kept = append(kept, suite)
		}
	}
	return kept
}

func (d declared) Installs(dir string, scripts []lang.Script) (installs []lang.Command) {
	ci, _ := d.testJob(dir)
	places := []declaration{d.firstWithTests(dir, d.expandAll(scripts)), ci}
	for _, j := range d.jobs {
		// A job that runs the tests of a workspace's members installs at its root.
		testsBelow := ci.commands == nil && strings.Contains(strings.ToLower(j.source), "test") &&
			!sideJob.MatchString(j.source)
		if j.setsUp || testsBelow {
			places = append(places, j.declaration)
		}
	}
	seen := map[string]bool{}
	for _, place := range places {
		for _, c := range place.commands {
			line := c.Dir + " " + strings.Join(c.Words, " ")
			if c.role == lang.Installs && d.owns(dir, c) && !seen[line] {
				seen[line] = true
				installs = append(installs, c.Command)
			}
		}
	}
	return installs
}

func (d declared) Steps(script lang.Script, role lang.Role) []lang.Step {
	return steps(d.expand(script), role)
}

func (d declared) Inputs(name string) []string {
	var ofTests, ofAll []string
	for _, j := range d.jobs {
		ofAll = append(ofAll, j.inputs[name]...)
		if has(j.commands, lang.Tests) {
			ofTests = append(ofTests, j.inputs[name]...)
		}
	}
	if ofTests != nil {
		return lang.Distinct(ofTests)
	}
	return lang.Distinct(ofAll)
}
