package cmake

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// compile builds as much as it can, and gives a problem for whatever fails. If some test programs are chosen,
// it may leave out the others. Afterwards, every program that exists is built from this tree.
func (b *build) compile(ctx context.Context, chosen []*target) ([]lang.Problem, error) {
	line, leftOut := b.compileLine(chosen)
	for _, t := range leftOut {
		b.remove(t.file)
	}
	wasBuilt := slices.ContainsFunc(b.targets, b.isBuilt)
	ran, err := b.shell(ctx, line)
	if err != nil || ran.ExitCode == 0 {
		return nil, err
	}
	if b.usesNinja() && ninjaTrouble.MatchString(ran.Output) {
		ran, err := b.configureForMake(ctx)
		if err != nil || ran.ExitCode != 0 {
			return []lang.Problem{configureProblem(ran)}, err
		}
		return b.compile(ctx, nil)
	}
	if wasBuilt && !ran.TimedOut {
		// A failed build leaves the old programs in place. Only those that can be linked again are up to date.
		for _, t := range slices.DeleteFunc(slices.Clone(b.targets), func(t *target) bool { return !b.isBuilt(t) }) {
			b.remove(t.file)
		}
		ran, err = b.shell(ctx, line)
		if err != nil || ran.ExitCode == 0 {
			return nil, err
		}
	}
	if ran.TimedOut {
		return []lang.Problem{{Kind: lang.TimedOut, Output: ran.Output}}, nil
	}
	return b.problems(ran.Output, leftOut), nil
}

func (b *build) isBuilt(t *target) bool { return t.file != "" && b.has(t.file) }

// compileLine is the command that builds the default targets and the test programs, but for those left out.
func (b *build) compileLine(chosen []*target) (line string, leftOut []*target) {
	goals, keepGoing := []string{"all"}, "-k -Otarget"
	if b.usesNinja() {
		keepGoing = "-k 0"
	}
	if b.usesNinja() && len(chosen) > 0 {
		leftOut = b.needless(chosen)
		goals = slices.DeleteFunc(defaultGoals(string(b.read("build.ninja"))), func(goal string) bool {
			return slices.ContainsFunc(leftOut, func(t *target) bool { return t.file == goal || t.name == goal })
		})
	}
	// Test programs are often excluded from the default targets.
	for _, t := range b.testPrograms() {
		if !slices.Contains(leftOut, t) {
			goals = append(goals, t.name)
		}
	}
	return join("cmake --build", lang.Quote(b.inside), `--parallel "$(getconf _NPROCESSORS_ONLN)"`,
		"--target", lang.Quote(goals...), "--", keepGoing), leftOut
}

// needless lists the other test programs and the examples. A test may need anything else without saying so.
func (b *build) needless(chosen []*target) (needless []*target) {
	var needed []*target
	for _, t := range chosen {
		needed = append(needed, t.withUsed()...)
	}
	tests := b.testPrograms()
	for _, t := range b.targets {
		isTest := slices.Contains(tests, t) && len(t.testFiles()) > 0
		isExample := len(t.sources) > 0 && lang.Aside(path.Dir(t.sources[0]))
		if t.program && (isTest || isExample) && !slices.Contains(needed, t) {
			needless = append(needless, t)
		}
	}
	return needless
}

var folderGoal = regexp.MustCompile(`(?m)^build ((?:\S+/)?all): phony(.*)$`)

// defaultGoals lists what Ninja builds for "all". The file API does not say which targets those are.
func defaultGoals(buildFile string) (goals []string) {
	inputs := map[string]string{}
	for _, match := range folderGoal.FindAllStringSubmatch(buildFile, -1) {
		inputs[match[1]] = match[2]
	}
	for queue := []string{"all"}; len(queue) > 0; queue = queue[1:] {
		goal := queue[0]
		listed, isFolder := inputs[goal]
		delete(inputs, goal)
		// A dollar sign escapes an odd name. Ninja can read those itself.
		if isFolder && !strings.ContainsAny(listed, "$|") {
			queue = append(queue, strings.Fields(listed)...)
		} else {
			goals = append(goals, goal)
		}
	}
	return goals
}

// problems explains a failed build, for each test program that is missing and each other target that failed.
func (b *build) problems(output string, leftOut []*target) (problems []lang.Problem) {
	failures := splitFailures(output)
	tests := b.testPrograms()
	var explained []*target
	for _, t := range tests {
		if b.isBuilt(t) || slices.Contains(leftOut, t) {
			continue
		}
		var errors strings.Builder
		for _, used := range t.withUsed() {
			errors.WriteString(failures[used.name])
			explained = append(explained, used)
		}
		p := explain(cmp.Or(errors.String(), failures[""], output))
		p.Package, p.File = b.packageOf(t), t.mainTestFile()
		for _, r := range b.registered {
			if r.program == t {
				p.Tests = append(p.Tests, r.name)
			}
		}
		problems = append(problems, p)
	}
	for _, t := range b.targets {
		if failures[t.name] != "" && !slices.Contains(explained, t) {
			p := explain(failures[t.name])
			p.Package = b.packageOf(t)
			problems = append(problems, p)
		}
	}
	if len(problems) == 0 {
		// It names no test's package, since every test program was built.
		p := explain(cmp.Or(failures[""], output))
		p.Package = path.Join(b.job.Suite.Dir, "all")
		problems = append(problems, p)
	}
	return problems
}

func (b *build) packageOf(t *target) string { return path.Join(b.job.Suite.Dir, t.name) }

var (
	progressLine = regexp.MustCompile(`^\[ *\d+(/\d+|%)\] |^ninja: `)
	makeFailure  = regexp.MustCompile(`^g?make(\[\d+\])?: \*\*\* `)
	targetFolder = regexp.MustCompile(`CMakeFiles/([^/\s]+)\.dir/`)
)

// splitFailures gives the errors in a build's output by the name of their target, which is empty if it is not known.
func splitFailures(output string) map[string]string {
	failures := map[string]string{}
	var step []string
	endStep := func() {
		// Ninja names the failed step first, and then repeats its command.
		if len(step) > 1 && strings.HasPrefix(step[0], "FAILED: ") {
			failures[targetIn(step[0]+step[1])] += cmp.Or(strings.Join(step[2:], ""), step[0])
		}
		step = nil
	}
	for line := range strings.Lines(output) {
		switch {
		case progressLine.MatchString(line):
			endStep()
		case makeFailure.MatchString(line):
			failures[targetIn(line)] += strings.Join(step, "")
			step = nil
		case strings.HasPrefix(line, "FAILED: "):
			endStep()
			step = []string{line}
		default:
			step = append(step, line)
		}
	}
	endStep()
	return failures
}

func targetIn(text string) string {
	match := targetFolder.FindStringSubmatch(text)
	if match != nil {
		return match[1]
	}
	return ""
}
