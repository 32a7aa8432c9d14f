package prover

import (
	"bytes"
	"context"
	"path"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// checkUnrun is for new files of tests that the project's command leaves out. Where it runs every older one in their
// folder, that is an oversight, and they have to pass. Elsewhere they may be meant for a service or a browser.
func (h *harm) checkUnrun(ctx context.Context) error {
	older, err := h.change.base.Files()
	if err != nil {
		return err
	}
	ranFiles := h.atHead.cases().files()
	var overlooked []string
	for _, f := range h.change.tests() {
		isNew := f.before == nil && f.after != nil && f.class == project.TestCode && project.IsNamedLikeTest(f.path)
		if !isNew || slices.Contains(ranFiles, f.path) || h.hasOwnCommand(f.path) {
			continue
		}
		beside := slices.DeleteFunc(slices.Clone(older), func(other string) bool {
			return path.Dir(other) != path.Dir(f.path) || !project.IsNamedLikeTest(other)
		})
		isLeftOut := func(other string) bool { return !slices.Contains(ranFiles, other) }
		if len(beside) > 0 && !slices.ContainsFunc(beside, isLeftOut) {
			overlooked = append(overlooked, f.path)
		}
	}
	if len(overlooked) == 0 {
		return nil
	}
	request := lang.Request{Files: overlooked, Hang: h.hangInWhole()}
	ran, err := h.run(ctx, "tests that the command leaves out", h.headVersion(), request)
	if err != nil {
		return err
	}
	added := ran.cases().where(func(c lang.Case) bool { return slices.Contains(overlooked, c.File) })
	failed := added.with(lang.Failed).where(func(c lang.Case) bool { return c.Cause != lang.Dependency })
	const summary = "New tests fail, and the test command leaves them out."
	h.block(proof.FailingKind, summary, failed.ids(), ran.output(failed))
	h.warn("not_run", "The test command leaves out these new tests.", added.without(failed).ids(), "")
	return nil
}

// hasOwnCommand reports whether the change gives a file of tests a script of its own, and so leaves it out on purpose.
func (h *harm) hasOwnCommand(test string) bool {
	return slices.ContainsFunc(h.change.files, func(f file) bool {
		return f.class == project.Manifest && !f.changesTests && bytes.Contains(f.after, []byte(test))
	})
}
