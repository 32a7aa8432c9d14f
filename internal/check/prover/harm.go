package prover

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
)

// harm looks for old tests that the change breaks, hides or keeps from running.
type harm struct {
	*trial
	// old is the base's tests on the head's source, where the change has touched them.
	old results
}

// findHarm takes to the base whatever the head's run has left in doubt: failures, skips and tests that did not load.
func (h *harm) findHarm(ctx context.Context) error {
	atHead := h.atHead.cases()
	failed := atHead.with(lang.Failed)
	if h.red != nil { // that has been said
		failed = failed.without(atHead.named(h.red.Tests...))
	}
	skipped := atHead.with(lang.Skipped)
	atBase, err := h.askBase(
		ctx,
		slices.Concat(failed, skipped.without(skipped.titled(h.change.addedTests()))),
		h.atHead.problems(),
		lang.Request{},
	)
	if err != nil {
		return err
	}
	err = h.compareProblems(atBase)
	if err != nil {
		return err
	}
	moved, err := h.failedBeforeMoving(ctx, failed.without(atBase.cases()))
	if err != nil {
		return err
	}
	verdicts, err := h.weighFailures(ctx, h.headVersion(), failed.without(moved), atBase)
	if err != nil {
		return err
	}
	verdicts.older = append(verdicts.older, moved...)
	h.block(
		proof.FailingKind,
		"Tests fail that did not fail at the base.",
		verdicts.broken.ids(),
		h.atHead.output(verdicts.broken),
	)
	h.note(
		"flaky",
		"These failed with the change, but reruns at both ends show that they are flaky.",
		verdicts.flaky.ids(),
		"",
	)
	h.note("older_failures", "These fail at the base too.", verdicts.older.without(verdicts.altered).ids(), "")
	h.warn(
		"fails_differently",
		"These fail at the base too, but in another way.",
		verdicts.altered.ids(),
		h.atHead.output(verdicts.altered),
	)
	err = h.checkOldTests(ctx)
	if err != nil {
		return err
	}
	h.weighSkips(skipped.among(atBase.cases().with(lang.Passed)))
	err = h.checkWithAssertionsOn(ctx)
	if err != nil {
		return err
	}
	err = h.checkUnrun(ctx)
	if err != nil {
		return err
	}
	return h.findVanished(ctx, atBase)
}

// failedBeforeMoving keeps those of some failed tests that the change has moved unaltered, and that failed in their old
// place too.
func (h *harm) failedBeforeMoving(ctx context.Context, failed cases) (cases, error) {
	if len(failed) == 0 {
		return nil, nil
	}
	origins := h.change.movedTests()
	var files []string
	for _, c := range failed {
		origin, isMoved := origins[function{c.File, c.Title()}]
		if isMoved {
			files = append(files, origin)
		}
	}
	if files == nil {
		return nil, nil
	}
	request := lang.Request{Files: lang.Distinct(files), Hang: h.hangInWhole()}
	ran, err := h.run(ctx, "moved tests", h.baseVersion(), request)
	before := ran.cases().with(lang.Failed)
	return failed.where(func(now lang.Case) bool {
		return slices.ContainsFunc(before, func(old lang.Case) bool {
			isOrigin := old.File == origins[function{now.File, now.Title()}]
			return isOrigin && ownName(old) == ownName(now) && old.Cause == now.Cause
		})
	}), err
}

// ownName is a test's title with its row.
func ownName(c lang.Case) string { return c.Title() + strings.TrimPrefix(c.Name, c.Family()) }

// weighSkips is for tests that passed at the base and are now skipped. An old test may itself skip a row that the new
// source no longer offers, as long as it passes another.
func (h *harm) weighSkips(skipped cases) {
	old := h.old.cases()
	skipped = skipped.without(old.with(lang.Passed))
	passing := map[function]bool{}
	for _, c := range h.atHead.cases().with(lang.Passed) {
		if c.Name != c.Family() {
			passing[function{c.File, c.Title()}] = true
		}
	}
	byDesign := skipped.titled(passing).without(old.with(lang.Failed))
	h.warn("skipped_rows", "With the new source, old tests skip these of their cases.", byDesign.ids(), "")
	h.block("newly_skipped", "Tests are skipped that passed at the base.", skipped.without(byDesign).ids(), "")
}

// checkWithAssertionsOn is for a change that may have turned off the assertions of the tests that it breaks.
func (h *harm) checkWithAssertionsOn(ctx context.Context) error {
	tree, err := h.change.edited(ctx, h.head, h.change.files, func(f file) []byte {
		content := f.after
		for _, toolchain := range known.Toolchains() {
			if content != nil && toolchain.AssertionsOn != nil && f.class != project.Prose {
				content = shape.Replace(f.before, content, toolchain.AssertionsOn)
			}
		}
		return content
	})
	if err != nil || tree == "" {
		return err
	}
	v, err := h.made(ctx, tree, "head + assertions turned on")
	if err != nil {
		return err
	}
	ran, err := h.run(ctx, wholeSuite, v, lang.Request{Hang: h.hangInWhole()})
	if err != nil {
		return err
	}
	failed := ran.cases().with(lang.Failed).among(h.atHead.cases().with(lang.Passed))
	h.block("hidden", "Tests only pass because the change turns assertions off.", failed.ids(), ran.output(failed))
	return nil
}

// askBase runs at the base the tests that are in doubt, and as few others as it can. from is the request that raised
// the doubt.
func (h *harm) askBase(
	ctx context.Context,
	doubted cases,
	problems []lang.Problem,
	from lang.Request,
) (results, error) {
	if len(doubted)+len(problems) == 0 {
		return make(results, len(h.suites)), nil
	}
	request := doubted.request()
	isWider := len(doubted) > 0 && request.Whole()
	for _, p := range problems {
		isWider = isWider || p.File == "" || p.Package != ""
		request.Files = append(request.Files, p.File)
	}
	if isWider {
		request = from
	}
	if request.Whole() || h.knownBaseline() != nil {
		return h.baseline(ctx)
	}
	request.Hang = h.hangInWhole()
	return h.run(ctx, "tests in doubt", h.baseVersion(), request)
}

// compareProblems blocks on what only the change keeps from running. A run that is cut short at both ends shows
// nothing.
func (h *harm) compareProblems(atBase results) error {
	var notRun []string
	var firstOutput string
	for i, result := range h.atHead {
		for _, p := range result.Problems {
			where := []string{place(p, result.Command)}
			isSame := func(old lang.Problem) bool {
				return old.File == p.File && old.Package == p.Package && old.Kind == p.Kind
			}
			cutShort := p.Kind == lang.Incomplete || p.Kind == lang.TimedOut
			switch {
			case !slices.ContainsFunc(atBase[i].Problems, isSame):
				h.block(proof.BrokenKind, "With the change, some tests cannot be run to their end.", where, p.Output)
			case cutShort && (p.File == "" && p.Package == "" || h.change.has(p.File)):
				reason := "`" + result.Command + "` " + problemWords[p.Kind] + " at the base and with the change, so its results are not complete."
				return brokenEnvironment{reason, p.Output}
			case p.Kind == lang.Environment && h.change.has(p.File), h.stopsWrittenTests(p):
				return brokenEnvironment{
					"`" + result.Command + "` could not run " + cmp.Or(p.File, p.Package) + "." + because(p.Output),
					p.Output,
				}
			case p.Kind == lang.Outside:
				h.note("older_failures", "This fails at the base too.", where, p.Output)
			default:
				notRun = append(notRun, where...)
				firstOutput = cmp.Or(firstOutput, p.Output)
			}
		}
	}
	h.warn("not_run", "Some tests were not run, neither at the base nor with the change.", notRun, firstOutput)
	return nil
}

// stopsWrittenTests reports whether a package's problem may be why no test is red: it holds written tests, and none of
// those has run.
func (h *harm) stopsWrittenTests(p lang.Problem) bool {
	if !h.wantsRed() || h.red != nil || p.Package == "" || p.Kind == lang.Outside {
		return false
	}
	written := h.change.writtenTests()
	isInside := slices.ContainsFunc(h.change.tests(), func(f file) bool { return lang.Within(p.Package, f.path) })
	return isInside && len(written) > 0 && len(h.atHead.cases().titled(written)) == 0
}
