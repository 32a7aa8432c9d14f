package prover

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/project"
)

// maxSuites bounds how many suites one proof runs. Those nearest to the change come first.
const maxSuites = 40

// plan is which of a project's suites a change is tested with.
type plan struct {
	suites []lang.Suite
	// redeclared has the head's form of those suites whose commands the change has altered.
	redeclared map[int]lang.Suite
	// reserves only run if the others do not reach the change's tests.
	reserves []lang.Suite
	// unaffected are the suites of packages that the change cannot reach, and excess those past maxSuites.
	unaffected, excess []lang.Suite
	// ci holds the head's CI jobs, and dropped those of the base whose tests the change takes out of CI.
	ci      project.CI
	dropped [][]project.JobStep
	// unreadable says which of the project's files do not parse, and notes what else was passed over.
	unreadable, notes []string
	// ranFiles holds, for each suite, the test files that it was seen to run as a whole, and ranTests their tests.
	ranFiles, ranTests map[int]map[string]bool
}

// focusOn has the suites build only the packages that hold some files of tests.
func (p *plan) focusOn(files []string) {
	for _, list := range [][]lang.Suite{p.suites, p.reserves} {
		for i, suite := range list {
			list[i] = project.Focus(suite, files)
		}
	}
}

// makePlan takes the base's way of testing first, so that a change cannot talk its way out of it.
func (p Prover) makePlan(ctx context.Context, c *change) (plan, error) {
	made := plan{
		ranFiles:   map[int]map[string]bool{},
		ranTests:   map[int]map[string]bool{},
		redeclared: map[int]lang.Suite{},
	}
	var projects []*project.Project
	var earlier []lang.Suite
	for _, commit := range slices.Compact([]string{c.from, c.to}) {
		tree, err := p.Mirror.Tree(commit)
		if err != nil {
			return plan{}, err
		}
		read, err := project.Read(tree, p.Settings)
		if err != nil {
			return plan{}, err
		}
		changed, err := c.reach(ctx, read)
		if err != nil {
			return plan{}, err
		}
		made.add(read, earlier, changed)
		earlier = read.Suites
		made.ci = read.CI
		projects = append(projects, read)
	}
	made.dropped = slices.DeleteFunc(projects[0].CI.Dropped(made.ci), c.deletesWhatItNeeds)
	made.limit(paths(c.files))
	for i, suite := range made.suites {
		used, notes := p.settled(c.from, suite)
		made.suites[i] = used
		made.notes = append(made.notes, notes...)
		if notes == nil && len(projects) > 1 {
			made.findRedeclared(i, projects[1].Suites)
		}
	}
	return made, nil
}

// deletesWhatItNeeds reports whether a job may have gone together with its tests, or with a file that it names.
func (c *change) deletesWhatItNeeds(job []project.JobStep) bool {
	return slices.ContainsFunc(c.files, func(f file) bool {
		isNeeded := slices.ContainsFunc(job, func(step project.JobStep) bool {
			isInside := step.Dir != "." && lang.Within(step.Dir, f.path) && f.class == project.Manifest
			return isInside || strings.Contains(step.Line, path.Base(f.path))
		})
		return f.after == nil && (isNeeded || f.class.OfTests())
	})
}

func (p *plan) findRedeclared(i int, later []lang.Suite) {
	old := p.suites[i]
	at := slices.IndexFunc(later, func(s lang.Suite) bool {
		return s.Runner == old.Runner && s.Dir == old.Dir && s.Label == old.Label && !s.Reserve
	})
	if at < 0 {
		return
	}
	now := later[at]
	if now.Line() != old.Line() || !slices.EqualFunc(now.Build, old.Build, lang.Step.Same) {
		now.Only = old.Only
		p.redeclared[i] = now
	}
}

// reach gives the changed files, and those of other packages that reach into their folders by a relative path.
func (c *change) reach(ctx context.Context, read *project.Project) (map[string]project.Class, error) {
	changed := c.classes()
	var members, touched []string
	for _, part := range read.Parts {
		for _, member := range part.Packages {
			members = append(members, member.Dir)
		}
	}
	if len(members) < 2 || len(c.sources()) == 0 {
		return changed, nil
	}
	memberOf := func(file string) string {
		above := lang.FoldersAbove(file)
		return above[max(0, slices.IndexFunc(above, func(dir string) bool { return dir == "." || slices.Contains(members, dir) }))]
	}
	for _, f := range c.sources() {
		touched = append(touched, memberOf(f.path))
	}
	climbing, err := c.mirror.Grep(ctx, c.to, []string{"../", `".."`, "'..'"}, false)
	for _, file := range climbing {
		if !project.IsCode(file) || slices.Contains(touched, memberOf(file)) {
			continue
		}
		content, _ := c.head.ReadFile(file)
		if slices.ContainsFunc(touched, func(dir string) bool { return climbsInto(dir, path.Dir(file), content) }) {
			changed[file] = project.Source
		}
	}
	return changed, err
}

var relativePath = regexp.MustCompile(`["'](\.\.[\w./@-]*(?:["'], *["'][\w./@-]+)*)`)
var betweenParts = regexp.MustCompile(`["'], *["']`)

// climbsInto reports whether code in a folder has a relative path, whole or in parts, that leads into a package.
func climbsInto(target, from string, code []byte) bool {
	return slices.ContainsFunc(lang.Captures(relativePath, string(code)), func(written string) bool {
		relative := betweenParts.ReplaceAllString(written, "/")
		if target == "." {
			return !lang.Within(strings.Split(from, "/")[0], path.Join(from, relative))
		}
		return lang.Within(target, path.Join(from, relative)) ||
			strings.Contains(relative+"/", "../"+path.Base(target)+"/")
	})
}

// leavesOutWord matches part of an expression that selects tests, whose words are no files.
var leavesOutWord = regexp.MustCompile(`\bnot \w+`)

// newlyLoads reports whether the change gives a file to a test runner as an option, as it would to have it loaded
// first.
func (p *plan) newlyLoads(file string) bool {
	options := func(suite lang.Suite) string {
		return leavesOutWord.ReplaceAllString(lang.WithEnv(suite.Env, suite.Command), "")
	}
	for i, now := range p.redeclared {
		name := regexp.MustCompile(`[ ='"/]` + regexp.QuoteMeta(stem(file)) + `\b`)
		if name.MatchString(options(now)) && !name.MatchString(options(p.suites[i])) {
			return true
		}
	}
	return false
}

var setupName = regexp.MustCompile(`(?i)^(register|preload|bootstrap|setup)\w*\.`)

// preloads reports whether a file at the root is named like set-up, and a test runner is given it as an option.
func (p *plan) preloads(file string) bool {
	return setupName.MatchString(file) && slices.ContainsFunc(p.suites, func(suite lang.Suite) bool {
		return suite.Runner != generic.Exit && strings.Contains(suite.Command, "./"+file)
	})
}

// suiteAt is a suite in the form that goes with a version's tests.
func (p *plan) suiteAt(v version, i int) lang.Suite {
	now, differs := p.redeclared[i]
	if differs && !v.oldCommands {
		return now
	}
	return p.suites[i]
}

// add takes those of a project's suites that an earlier commit has nothing like.
func (p *plan) add(read *project.Project, earlier []lang.Suite, changed map[string]project.Class) {
	p.unreadable = lang.Distinct(append(p.unreadable, read.Unreadable...))
	p.notes = lang.Distinct(append(p.notes, read.Notes...))
	affected := read.Affected(changed)
	for _, suite := range read.Suites {
		isSameSuite := func(old lang.Suite) bool { return old.Runner == suite.Runner && old.Dir == suite.Dir }
		if slices.ContainsFunc(earlier, isSameSuite) {
			continue
		}
		narrowed, isAffected := suite, true
		if len(changed) > 0 {
			narrowed, isAffected = project.Narrow(suite, affected)
		}
		switch {
		case !isAffected && !suite.Reserve:
			p.unaffected = append(p.unaffected, suite)
		case isAffected && suite.Reserve:
			p.reserves = append(p.reserves, narrowed)
		case isAffected:
			p.suites = append(p.suites, narrowed)
		}
	}
}

func (p *plan) limit(changed []string) {
	if len(p.suites) <= maxSuites {
		return
	}
	var near, far []lang.Suite
	for _, suite := range p.suites {
		if slices.ContainsFunc(changed, func(file string) bool { return lang.Within(suite.Dir, file) }) {
			near = append(near, suite)
		} else {
			far = append(far, suite)
		}
	}
	all := slices.Concat(near, far)
	p.suites, p.excess = all[:maxSuites:maxSuites], all[maxSuites:]
}

// saw records the files of a suite's whole run.
func (p *plan) saw(suite int, result lang.Result) {
	if p.ranFiles[suite] == nil {
		p.ranFiles[suite] = map[string]bool{}
		p.ranTests[suite] = map[string]bool{}
	}
	for _, c := range result.Cases {
		p.ranFiles[suite][c.File] = true
		p.ranTests[suite][c.Name] = true
		p.ranTests[suite][c.Family()] = true
	}
}

// concerned lists the suites that a request points at, or all if it points at none.
func (p *plan) concerned(request lang.Request) (indexes []int) {
	hints := request.Hints
	holders, allKnown := p.holdersOf(request.Tests)
	if allKnown {
		indexes, hints = holders, nil
	}
	for _, file := range slices.Concat(hints, request.Files) {
		indexes = append(indexes, p.runnersOf(file)...)
	}
	if indexes == nil {
		return p.where(func(int) bool { return true })
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// holdersOf lists the suites that were seen to run one of the tests, and reports whether each was seen in some suite.
func (p *plan) holdersOf(tests []string) (indexes []int, allKnown bool) {
	for _, test := range tests {
		holders := p.where(func(i int) bool { return p.ranTests[i][test] })
		if holders == nil {
			return nil, false
		}
		indexes = append(indexes, holders...)
	}
	return indexes, indexes != nil
}

// runnersOf lists the suites that were seen to run a file, or else one beside it, or else that cover it.
func (p *plan) runnersOf(file string) []int {
	innermost := project.SuiteOf(p.suites, file)
	if innermost < 0 {
		return nil
	}
	seen := p.where(func(i int) bool { return p.ranFiles[i][file] })
	if seen != nil {
		return seen
	}
	best, most := -1, 0
	for _, i := range p.where(func(i int) bool { return project.Covers(p.suites[i], file) }) {
		beside := 0
		for other := range p.ranFiles[i] {
			if other != "" && path.Dir(other) == path.Dir(file) {
				beside++
			}
		}
		if beside > most {
			best, most = i, beside
		}
	}
	if best >= 0 {
		return []int{best}
	}
	return p.where(func(i int) bool {
		return p.suites[i].Dir == p.suites[innermost].Dir && project.Covers(p.suites[i], file) && !p.isRepeat(i)
	})
}

// isRepeat reports whether an earlier suite runs just the same, as the fallbacks of several members may.
func (p *plan) isRepeat(i int) bool {
	return slices.ContainsFunc(p.suites[:i], func(earlier lang.Suite) bool {
		return earlier.Step().Same(p.suites[i].Step())
	})
}

func (p *plan) where(keep func(suite int) bool) (indexes []int) {
	for i := range p.suites {
		if keep(i) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// takeReserve moves to the suites the next reserve that covers one of the files. The ecosystem's default is the last.
func (p *plan) takeReserve(files []string) bool {
	covers := func(suite lang.Suite) bool {
		return slices.ContainsFunc(files, func(file string) bool { return project.Covers(suite, file) })
	}
	at := slices.IndexFunc(p.reserves, covers)
	if at >= 0 {
		p.suites = append(p.suites, p.reserves[at])
		p.reserves = slices.Delete(p.reserves, at, at+1)
		return true
	}
	for i, suite := range p.suites {
		if suite.Else != nil && covers(*suite.Else) {
			other := *suite.Else
			other.Label = cmp.Or(other.Label, "another command")
			p.suites[i].Else = nil
			p.suites = append(p.suites, other)
			return true
		}
	}
	return false
}

// preferNamedTests swaps each suite that only has an exit code with its fallback, if that can run single tests.
func (p *plan) preferNamedTests() {
	p.suites = slices.Clone(p.suites)
	for i, suite := range p.suites {
		if suite.Runner != generic.Exit || suite.Else == nil || suite.Else.Runner == generic.Exit {
			continue
		}
		named := *suite.Else
		suite.Else = named.Else
		named.Else = &suite
		p.suites[i] = named
		delete(p.redeclared, i)
	}
}

// remarks say which suites ran, where that is not simply all of them.
func (p *plan) remarks() []proof.Remark {
	var packages []string
	for _, suite := range p.suites {
		members := suite.Only
		if members == nil && len(p.unaffected) > 0 {
			members = suite.Packages
		}
		for _, member := range members {
			packages = append(packages, member.Dir)
		}
	}
	return []proof.Remark{
		{
			Kind:    "unreadable",
			Summary: "Some of the project's files cannot be read, so what they say is left out.",
			Items:   p.unreadable,
		},
		{
			Kind:    "affected",
			Summary: "The tests of these packages were run, since the change can affect them.",
			Items:   lang.Distinct(packages),
		},
		{
			Kind:    "unaffected",
			Summary: "These suites were not run, since the change cannot affect their packages.",
			Items:   named(p.unaffected),
		},
		{
			Kind:    "suites_left",
			Summary: fmt.Sprintf("These suites were not run, since a proof runs %d at most.", maxSuites),
			Items:   named(p.excess),
		},
		{
			Kind:    "suites_left",
			Summary: "These further suites were found and not run. List them under `tests` to have them run.",
			Items:   named(p.reserves),
		},
		{Kind: "project", Summary: "Not all that the project declares could be used.", Items: p.notes},
	}
}

func named(suites []lang.Suite) (names []string) {
	for _, suite := range suites {
		names = append(names, describe(suite.Step()))
	}
	return names
}

// Suites lists those that a proof at a commit would run, as far as earlier runs have shown.
func (p Prover) Suites(ctx context.Context, commit string) ([]lang.Suite, error) {
	made, err := p.makePlan(ctx, &change{from: commit, to: commit})
	return slices.Concat(made.suites, made.excess), err
}
