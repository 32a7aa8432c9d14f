package prover

import (
	"context"
	"slices"
	"strings"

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
