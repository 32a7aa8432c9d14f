package prover

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/usage"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// suppliedModules knows which modules the project's host program supplies, as an editor does to its plug-ins.
// Hundreds of checks may fail for want of one, so it keeps its answers.
type suppliedModules struct {
	change *change
	// needed has each file's modules, and supplied says of a module whether it is one.
	needed   map[string][]string
	supplied map[string]bool
}

func newSuppliedModules(c *change) suppliedModules {
	return suppliedModules{change: c, needed: map[string][]string{}, supplied: map[string]bool{}}
}

// explain reports whether a file only failed to load for want of one.
func (s suppliedModules) explain(ctx context.Context, failed failedCheck) (bool, error) {
	for _, file := range failed.files {
		isLocal, err := s.change.needsLocalFile(ctx, file, failed.failure.Output)
		if err != nil || isLocal {
			return isLocal, err
		}
		for _, module := range s.neededBy(file) {
			if !strings.Contains(failed.failure.Output, "'"+module+"'") {
				continue
			}
			isSupplied, err := s.has(ctx, module)
			if err != nil || isSupplied {
				return isSupplied, err
			}
		}
	}
	return false, nil
}

func (s suppliedModules) neededBy(file string) []string {
	_, isKnown := s.needed[file]
	if !isKnown {
		content, _ := s.change.head.ReadFile(file)
		s.needed[file] = neededModules(file, content, s.change.atHead.Has)
	}
	return s.needed[file]
}

func (s suppliedModules) has(ctx context.Context, module string) (isSupplied bool, err error) {
	_, isKnown := s.supplied[module]
	if !isKnown {
		s.supplied[module], err = s.change.isSupplied(ctx, module)
	}
	return s.supplied[module], err
}

// isSupplied reports whether the base's source already cannot load without a module, and its tests stand in for that.
func (c *change) isSupplied(ctx context.Context, module string) (bool, error) {
	holders, err := c.mirror.Grep(ctx, c.from, []string{module}, true)
	isNeeded, hasStandIn := false, false
	for _, holder := range holders[:min(len(holders), maxDependents)] {
		content, _ := c.base.ReadFile(holder)
		class := project.Classify(holder)
		if class == project.Source {
			isNeeded = isNeeded || slices.Contains(neededModules(holder, content, c.atBase.Has), module)
		} else if class.OfTests() {
			hasStandIn = hasStandIn || slices.Contains(shape.Strings(holder, content), module)
		}
	}
	return isNeeded && hasStandIn, err
}

// needsLocalFile reports whether an output blames a file's import of one that each user has to write.
func (c *change) needsLocalFile(ctx context.Context, file, output string) (bool, error) {
	content, _ := c.head.ReadFile(file)
	if !strings.Contains(output, path.Base(file)) {
		return false, nil
	}
	for _, imported := range shape.Imports(file, content, c.atHead.Has) {
		if imported.Expected != "" && strings.Contains(output, "'"+imported.Module+"'") {
			return c.isWrittenByUsers(ctx, imported.Expected)
		}
	}
	return false, nil
}

// isWrittenByUsers reports whether the base's product already imports a module that the repository lacks, as it may a
// file of settings.
func (c *change) isWrittenByUsers(ctx context.Context, expected string) (bool, error) {
	if expected == "" {
		return false, nil
	}
	isIt := func(imported lang.Import) bool { return imported.Expected == expected }
	return c.baseImports(ctx, path.Base(expected), isIt)
}

// missedByTestsAlone lists the modules that a run lacked, that the changed tests import, and that are neither the
// change's own nor needed by the base's source. Unless a manifest has changed, the head lacks them just as well.
func (c *change) missedByTestsAlone(ctx context.Context, ran results) (modules []string, err error) {
	if !c.editsManifest() {
		return nil, nil
	}
	var missing []string
	for _, failed := range ran.cases().where(func(one lang.Case) bool { return one.Cause == lang.Dependency }) {
		missing = append(missing, failed.Missing...)
	}
	for _, problem := range ran.problems() {
		if problem.Kind == lang.Environment {
			missing = append(missing, problem.Missing...)
		}
	}
	code := c.testCode()
	for _, module := range lang.Distinct(missing) {
		isOwn := slices.ContainsFunc(c.sources(), func(f file) bool {
			return stem(f.path) == module || slices.Contains(strings.Split(path.Dir(f.path), "/"), module)
		})
		if isOwn || mentions(code, module) == 0 {
			continue
		}
		isIt := func(imported lang.Import) bool { return imported.Module == module }
		isNeeded, err := c.baseImports(ctx, module, isIt)
		if err != nil {
			return nil, err
		}
		if !isNeeded {
			modules = append(modules, module)
		}
	}
	return modules, nil
}

// baseImports reports whether the base's source imports a module, and does not provide for its absence. Only the files
// that hold the word are read.
func (c *change) baseImports(ctx context.Context, word string, isIt func(lang.Import) bool) (bool, error) {
	holders, err := c.mirror.Grep(ctx, c.from, []string{word}, true)
	isRequired := func(imported lang.Import) bool { return isIt(imported) && !imported.Optional }
	return slices.ContainsFunc(holders[:min(len(holders), maxDependents)], func(holder string) bool {
		content, _ := c.base.ReadFile(holder)
		return usage.IsProduct(holder) && slices.ContainsFunc(shape.Imports(holder, content, c.atBase.Has), isRequired)
	}), err
}

// neededModules lists those from outside the repository without which a file does not load.
func neededModules(file string, content []byte, exists func(string) bool) (modules []string) {
	for _, imported := range shape.Imports(file, content, exists) {
		if imported.File == "" && !imported.Lazy && !imported.Optional {
			topLevel, _, _ := strings.Cut(imported.Module, ".")
			modules = append(modules, topLevel)
		}
	}
	return slices.DeleteFunc(lang.Distinct(modules), func(module string) bool { return module == "" })
}
