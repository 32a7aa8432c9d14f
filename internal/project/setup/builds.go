package setup

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// builder is a step of a set-up, and the files that it added to the work tree beside installed packages.
type builder struct {
	step  lang.Step
	added []string
}

func isDependencies(product string) bool {
	return slices.Contains(known.Files().Dependencies, path.Base(product))
}

// observe looks at what a step has just added to the work tree.
func (s *session) observe(ctx context.Context, step lang.Step) error {
	untracked, err := s.workspace.Untracked(ctx)
	added := slices.DeleteFunc(untracked, func(file string) bool {
		earlier := slices.ContainsFunc(s.builders, func(b builder) bool { return slices.Contains(b.added, file) })
		return earlier || isDependencies(file) || project.IsLockfile(file) || lang.Match(known.Files().Installed, file)
	})
	if len(added) > 0 {
		s.builders = append(s.builders, builder{step, added})
	}
	return err
}

// findBuilds tries each builder again in a clean checkout, with no network. What it can make there comes from the
// project's source, so it is made for each tree and never copied. What it cannot make was downloaded.
func (s *session) findBuilds(ctx context.Context) error {
	if len(s.builders) == 0 {
		return nil
	}
	clean, err := s.Mirror.Checkout(ctx, filepath.Join(s.deps.dir, "checkout"), s.commit)
	if err != nil {
		return err
	}
	s.workspace = clean
	for _, b := range s.builders {
		s.deps.Products = slices.DeleteFunc(
			s.deps.Products,
			func(product string) bool { return slices.Contains(b.added, product) },
		)
	}
	for _, b := range s.builders {
		s.box, err = s.open(s.workspace, *s.deps, false)
		if err != nil {
			return err
		}
		err := s.tryBuilder(ctx, b)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) tryBuilder(ctx context.Context, b builder) error {
	rebuilds := false
	if b.step.Rebuild != "" {
		var err error
		_, rebuilds, err = s.shell(ctx, b.step.Dir, b.step.Rebuild, nil)
		if err != nil {
			return err
		}
	}
	made, err := s.workspace.Untracked(ctx)
	copied := slices.DeleteFunc(
		slices.Clone(b.added),
		func(file string) bool { return rebuilds && slices.Contains(made, file) },
	)
	if len(copied) < len(b.added) {
		s.deps.Builds = append(s.deps.Builds, lang.Step{Dir: b.step.Dir, Line: b.step.Rebuild, Source: b.step.Source})
		s.deps.Built = append(s.deps.Built, b.added...)
	} else {
		s.note("Every checkout gets the set-up's own copy of %s, since `%s` cannot make that without a network.",
			text.Line(strings.Join(copied, ", "), 200), text.Line(b.step.Line, 200))
	}
	s.deps.Products = append(s.deps.Products, copied...)
	return err
}
