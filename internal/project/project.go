// Package project reads a tree and its settings: how it is installed, built, checked and tested, and the part that
// each file plays. It takes each command from the settings, else from what the project declares, else from the
// ecosystem's default. It runs nothing.
package project

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Project is how one tree is set up and tested.
type Project struct {
	// Parts are installed one by one. Their suites are in Suites.
	Parts []lang.Part
	// Setup runs after the parts' own installs.
	Setup  []lang.Step
	Suites []lang.Suite
	// CI is empty if the settings say what to test.
	CI CI
	// Inputs are the digests of the files that decide what is installed.
	Inputs map[string]string
	// Unreadable says which of the project's files do not parse, and Notes what else was passed over.
	Unreadable, Notes []string
}

// Read finds out about a tree.
func Read(source lang.Source, settings config.Repository) (*Project, error) {
	tree, err := lang.NewTree(source)
	if err != nil {
		return nil, err
	}
	d := &declarations{expander: newExpander(tree), tasks: map[string][]declaration{}}
	jobs, unread := readWorkflows(d.expander)
	d.jobs = append(jobs, readDevContainer(d.expander)...)

	p := &Project{CI: readCI(jobs)}
	for _, toolchain := range known.Toolchains() {
		if toolchain.Find != nil {
			p.add(toolchain.Find(tree, declared{d, toolchain}))
		}
	}
	p.addPlainTasks(d)
	p.addSetupJobs(d)
	p.addTypeChecks(d)
	if len(jobs) == 0 {
		p.CI = ciWithoutWorkflows(p.Suites, d.targets(".", otherTestTargets))
	}
	if !slices.ContainsFunc(p.Suites, func(s lang.Suite) bool { return s.Source != lang.Default }) {
		p.Notes = append(p.Notes, unread...)
	}
	p.apply(settings, d.expander)
	p.Suites = labelled(distinctSuites(p.Suites))
	p.Inputs, p.Unreadable = p.inputs(tree), tree.Unreadable
	return p, nil
}

func (p *Project) add(parts []lang.Part) {
	for _, part := range parts {
		p.Suites = append(p.Suites, part.Suites...)
		p.Notes = append(p.Notes, part.Notes...)
		p.Parts = append(p.Parts, part)
	}
}

// addPlainTasks takes a test target that starts no known runner for one test. Beside other suites it is held in
// reserve.
func (p *Project) addPlainTasks(d *declarations) {
	tasks := d.tasksIn(".")
	if len(tasks) == 0 {
		return
	}
	suite, found := plainSuite(".", tasks[0])
	if found {
		suite.Reserve = len(p.Suites) > 0
		p.Suites = append(p.Suites, suite)
	}
}

// addTypeChecks gives the first suite the targets of make and just that check types, and the type checkers that CI
// runs.
func (p *Project) addTypeChecks(d *declarations) {
	if len(p.Suites) == 0 {
		return
	}
	var found []lang.Step
	for _, target := range d.targets(".", typeCheckTargets) {
		found = slices.Concat(found, steps(target.commands, lang.Builds), steps(target.commands, lang.Checks))
	}
	checkers := known.Gather(func(toolchain *lang.Toolchain) []string { return toolchain.TypeCheckers })
	for _, j := range d.jobs {
		for _, c := range j.commands {
			if c.role == lang.Checks && c.Is(checkers...) {
				found = append(found, c.Step())
			}
		}
	}
	for _, step := range found {
		isKnown := slices.ContainsFunc(p.Suites, func(suite lang.Suite) bool {
			return !suite.Reserve &&
				slices.ContainsFunc(suite.Checks, func(other lang.Step) bool { return other.Line == step.Line })
		})
		if !isKnown {
			p.Suites[0].Checks = append(p.Suites[0].Checks, step)
		}
	}
}

// addSetupJobs takes what Copilot's set-up steps, or else a dev container, do beside the installs that toolchains know.
func (p *Project) addSetupJobs(d *declarations) {
	first := slices.IndexFunc(d.jobs, func(j job) bool { return j.setsUp })
	if first < 0 {
		return
	}
	for _, c := range d.jobs[first].commands {
		if c.role == lang.Builds || c.role == lang.Installs && c.toolchain == nil {
			step := c.Step()
			step.Optional, step.Rebuild = true, step.Line
			p.Setup = append(p.Setup, step)
		}
	}
}

func labelled(suites []lang.Suite) []lang.Suite {
	seen := map[[2]string]int{}
	for i, suite := range suites {
		key := [2]string{suite.Runner, suite.Dir}
		seen[key]++
		if seen[key] > 1 {
			suites[i].Label = fmt.Sprint("command ", seen[key])
		}
	}
	return suites
}

// inputs are the manifests, and the files that a step of the set-up names.
func (p *Project) inputs(tree *lang.Tree) map[string]string {
	digests := map[string]string{}
	add := func(file string) { digests[file] = fmt.Sprintf("%x", sha256.Sum256(tree.Read(file))) }
	files := known.Files()
	patterns := slices.Concat(files.Manifests, files.Lockfiles, files.Settings)
	for _, file := range tree.Own {
		if lang.Match(patterns, file) {
			add(file)
		}
	}
	for _, step := range p.Installs() {
		for _, word := range strings.Fields(step.Line) {
			file := lang.Unquote(word)
			if tree.Has(step.Dir, file) {
				add(step.Dir + "/" + file)
			}
		}
	}
	return digests
}

// Installs lists the steps of the set-up that install something.
func (p *Project) Installs() (steps []lang.Step) {
	for _, part := range p.Parts {
		steps = append(steps, part.Install...)
	}
	return append(steps, p.Setup...)
}
