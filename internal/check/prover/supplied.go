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

// lacksSuppliedModule reports whether a file only failed to load for want of a module that the project's host program
// supplies, as an editor does to its plug-ins.
func (k *checks) lacksSuppliedModule(ctx context.Context, failed failedCheck) (bool, error) {
	for _, file := range failed.files {
		content, _ := k.change.head.ReadFile(file)
		for _, module := range neededModules(file, content, k.change.atHead.Has) {
			if !strings.Contains(failed.failure.Output, "'"+module+"'") {
				continue
			}
			isSupplied, err := k.change.isSupplied(ctx, module)
			if err != nil || isSupplied {
				return isSupplied, err
			}
		}
	}
	return false, nil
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

// missedByTestsAlone lists the modules that a run lacked, that the changed tests import, and that are neither the
// change's own nor needed by the base's source.
func (c *change) missedByTestsAlone(ctx context.Context, ran results) (modules []string, err error) {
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
		isNeeded, err := c.baseImports(ctx, module)
		if err != nil {
			return nil, err
		}
		if !isNeeded {
			modules = append(modules, module)
		}
	}
	return modules, nil
}

// baseImports reports whether the base's source imports a module, and does not provide for its absence.
func (c *change) baseImports(ctx context.Context, module string) (bool, error) {
	holders, err := c.mirror.Grep(ctx, c.from, []string{module}, true)
	isIt := func(imported lang.Import) bool { return imported.Module == module && !imported.Optional }
	return slices.ContainsFunc(holders[:min(len(holders), maxDependents)], func(holder string) bool {
		content, _ := c.base.ReadFile(holder)
		return usage.IsProduct(holder) && slices.ContainsFunc(shape.Imports(holder, content, c.atBase.Has), isIt)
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
