package prover

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
)

// typeChecks are those of a suite's builds and checks that start a type checker.
func typeChecks(suite lang.Suite) []lang.Step {
	return slices.DeleteFunc(slices.Concat(suite.Build, suite.Checks), func(step lang.Step) bool {
		return !project.ChecksTypes(step)
	})
}

// checkOldTypeSettings catches a change that breaks a file, and tells the type checker to pass over that file.
func (k *checks) checkOldTypeSettings(ctx context.Context) error {
	settings := k.change.where(func(f file) bool {
		return f.before != nil && lang.Match(known.Files().TypeSettings, f.path)
	})
	named, err := k.change.newlyNamedIn(settings)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(settings, turnsACheckOff) {
		named = append(named, paths(k.change.sources())...)
	}
	exempted := k.change.where(func(f file) bool { return !bytes.Equal(withTypeChecks(f), f.after) })
	named = append(named, paths(exempted)...)
	if named == nil || len(k.proof.Blocking()) > 0 {
		return nil
	}
	tree, err := k.change.edited(ctx, k.head, settings, func(f file) []byte { return f.before })
	if err != nil {
		return err
	}
	if len(exempted) > 0 {
		tree, err = k.change.edited(ctx, cmp.Or(tree, k.head), exempted, withTypeChecks)
	}
	if err != nil {
		return err
	}
	v, err := k.made(ctx, tree, "head + old settings")
	if err != nil {
		return err
	}
	v.dependencies = k.head
	for _, suite := range k.suites {
		for _, step := range typeChecks(suite) {
			err := k.compareTypeCheck(ctx, v, suite, step, named)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// withTypeChecks is an old file of source without a new line that has the type checker pass over it.
func withTypeChecks(f file) []byte {
	if f.class != project.Source || f.before == nil || f.after == nil {
		return f.after
	}
	undoing := known.Gather(func(toolchain *lang.Toolchain) []lang.Replacement { return toolchain.TypeChecksOn })
	return shape.Replace(f.before, f.after, undoing)
}

var strictSetting = regexp.MustCompile(`(?i)\b((?:strict|no_?implicit|no_?unchecked|disallow_|check_)\w*)"?\s*[:=]\s*true`)

// turnsACheckOff reports whether a type checker's settings have lost one that made it stricter.
func turnsACheckOff(settings file) bool {
	kept := lang.Captures(strictSetting, string(settings.after))
	return slices.ContainsFunc(lang.Captures(strictSetting, string(settings.before)), func(name string) bool {
		return !slices.Contains(kept, name)
	})
}

// compareTypeCheck blocks if a check blames one of the files at a version, and does not at the base.
func (k *checks) compareTypeCheck(ctx context.Context, v version, suite lang.Suite, step lang.Step, files []string) error {
	failure, err := k.check(ctx, v, suite, step)
	if err != nil || len(blamed(failure, step, files)) == 0 {
		return err
	}
	older, err := k.check(ctx, k.baseVersion(), suite, step)
	if err != nil {
		return unlessEnvironment(err)
	}
	blamedBefore := blamed(older, step, files)
	hidden := slices.DeleteFunc(blamed(failure, step, files), func(file string) bool {
		return slices.Contains(blamedBefore, file)
	})
	k.block("hidden", "These files no longer pass the type check, and the change's settings hide that.", hidden, failure.Output)
	return nil
}

func blamed(failure *lang.Failure, step lang.Step, files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return failure == nil || !strings.Contains(failure.Output, lang.Relative(step.Dir, file))
	})
}

// newlyNamedIn lists the code that the change leaves as it was, and whose file or folder only the new settings name.
func (c *change) newlyNamedIn(settings []file) (named []string, err error) {
	var before, after string
	for _, f := range settings {
		for _, hunk := range shape.Hunks(f.before, f.after) {
			before += hunk.Old
			after += hunk.New
		}
	}
	if after == "" {
		return nil, nil
	}
	isNew := func(name string) bool { return len(name) > 1 && mentions(after, name) > mentions(before, name) }
	all, err := c.head.Files()
	for _, file := range all {
		if project.IsCode(file) && (isNew(stem(file)) || isNew(path.Base(path.Dir(file)))) && !c.has(file) {
			named = append(named, file)
		}
	}
	return named, err
}
