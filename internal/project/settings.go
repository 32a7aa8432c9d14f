package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// fromSettings is the source of a command that the repository's settings give.
const fromSettings = "the repository's settings"

// Settings reads .huginn/config.yml where no organisation has a say, as in a clone.
func Settings(read func(path string) ([]byte, error), limits config.Limits) (config.Repository, error) {
	return Layers(read, limits, config.Defaults{}).Load()
}

// Layers are the sources of a repository's settings, with the runners that there are.
func Layers(read func(path string) ([]byte, error), limits config.Limits, defaults config.Defaults) config.Layers {
	return config.Layers{Limits: limits, Defaults: defaults, Read: read, Runners: known.RunnerNames()}
}

// apply replaces what was found by what the settings say.
func (p *Project) apply(settings config.Repository, e *expander) {
	if len(settings.Setup) > 0 {
		p.replaceSetup(settings.Setup, e)
	}
	if len(settings.Tests) > 0 {
		found := p.Suites
		p.Suites = nil
		p.Notes = nil
		p.CI = CI{}
		for _, configured := range settings.Tests {
			p.Suites = append(p.Suites, configuredSuites(configured, found, e)...)
		}
	}
	for i := range p.Suites {
		for suite := &p.Suites[i]; suite != nil; suite = suite.Else {
			if len(settings.Build) > 0 {
				suite.Build = settingsSteps(settings.Build)
			}
			if len(settings.Checks) > 0 {
				suite.Checks = settingsSteps(settings.Checks)
			}
		}
	}
}

func settingsSteps(lines []string) (steps []lang.Step) {
	for _, line := range lines {
		steps = append(steps, lang.Step{Dir: ".", Line: line, Source: fromSettings})
	}
	return steps
}

func (p *Project) replaceSetup(lines []string, e *expander) {
	var rebuilds []string
	for i, part := range p.Parts {
		for _, step := range part.Install {
			if step.Rebuild != "" {
				rebuilds = append(rebuilds, "("+lang.FromRoot(step.Dir, step.Rebuild)+")")
			}
		}
		p.Parts[i].Install = nil
	}
	p.Setup = settingsSteps(lines)
	for i, step := range p.Setup {
		// What an install builds is built again as its toolchain would, and the rest of the line as it is written.
		commands := e.expand(lang.Script{Text: step.Line})
		p.Setup[i].Rebuild = step.Line
		installs := func(c command) bool { return c.role == lang.Installs && c.toolchain != nil }
		if slices.ContainsFunc(commands, installs) {
			again := slices.Clone(rebuilds)
			for _, build := range steps(commands, lang.Builds) {
				again = append(again, "("+lang.FromRoot(build.Dir, build.Line)+")")
			}
			p.Setup[i].Rebuild = strings.Join(slices.Compact(again), " && ")
		}
	}
}

// configuredSuites reads one entry of `tests`. One that only names a runner takes the project's own command for it.
func configuredSuites(configured config.Suite, found []lang.Suite, e *expander) (suites []lang.Suite) {
	dir := path.Clean(configured.Dir)
	script := lang.Script{Dir: dir, Text: configured.Command, Source: fromSettings}
	whole := lang.Suite{
		Runner:  cmp.Or(configured.Runner, generic.Exit),
		Dir:     dir,
		Command: configured.Command,
		Report:  configured.Report,
		Source:  fromSettings,
	}
	switch {
	case configured.Command == "":
		suites = slices.DeleteFunc(
			slices.Clone(found),
			func(s lang.Suite) bool { return s.Runner != configured.Runner || s.Dir != dir || s.Reserve },
		)
		whole.Command = known.Runner(configured.Runner).Program
	case configured.Runner == "" && configured.Report != "":
		whole.Runner = generic.JUnit
	case configured.Runner == "", known.Runner(configured.Runner).Complete != nil:
		suites = everySuite(e.tree, e.expand(script))
	default:
		suites = adoptedAsWritten(e.tree, configured, dir)
	}
	if len(suites) == 0 {
		suites = []lang.Suite{whole}
	}
	for i := range suites {
		suites[i].Scope, suites[i].Else = configured.Scope, nil
		if len(configured.Scope) > 0 {
			suites[i].Packages = nil
		}
	}
	return suites
}

// adoptedAsWritten lets a runner take apart a command that is one plain call of it. It looks into no wrapper or script.
func adoptedAsWritten(tree *lang.Tree, configured config.Suite, dir string) []lang.Suite {
	file, err := syntax.NewParser().Parse(strings.NewReader(configured.Command), "")
	if err != nil || len(file.Stmts) != 1 || len(file.Stmts[0].Redirs) > 0 {
		return nil
	}
	call, isCall := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return nil
	}
	s := scope{dir: dir, source: fromSettings}
	s.assign(call.Assigns)
	var words []string
	for _, word := range call.Args {
		words = append(words, printed(word))
	}
	suite, adopted := adopt(tree, known.Runner(configured.Runner), s.command(words...))
	if adopted {
		return []lang.Suite{suite}
	}
	return nil
}

// everySuite makes a suite of each run of any test runner among a script's commands.
func everySuite(tree *lang.Tree, commands []command) []lang.Suite {
	var places []int
	for i, c := range commands {
		if c.role == lang.Tests {
			places = append(places, i)
		}
	}
	return suitesAt(tree, commands, places)
}
