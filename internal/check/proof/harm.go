package proof

import (
	"context"
	"regexp"
	"slices"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// findHarm takes to the base whatever the head's run has left in doubt: failures, skips and tests that did not load.
func (t *trial) findHarm(ctx context.Context) error {
	atHead := t.atHead.cases()
	failed := atHead.with(lang.Failed)
	if t.red != nil { // that has been said
		failed = failed.without(failed.named(t.red.Tests...))
	}
	skipped := atHead.with(lang.Skipped)
	atBase, err := t.askBase(ctx, slices.Concat(failed, skipped.without(skipped.titled(t.change.addedTests()))), t.atHead.problems(), lang.Request{})
	if err != nil {
		return err
	}
	if err := t.compareProblems(atBase); err != nil {
		return err
	}
	verdicts, err := t.weighFailures(ctx, t.headVersion(), failed, atBase)
	if err != nil {
		return err
	}
	t.block("newly_failing", "Tests fail that did not fail at the base.", verdicts.broken.ids(), t.atHead.output(verdicts.broken))
	t.note("flaky", "These failed with the change, but reruns at both ends show that they are flaky.", verdicts.flaky.ids(), "")
	t.note("older_failures", "These fail at the base too.", verdicts.older.ids(), "")
	if err := t.checkOldTests(ctx); err != nil {
		return err
	}
	ranBefore := skipped.among(atBase.cases().with(lang.Passed))
	stillPass := ranBefore.among(t.old.cases().with(lang.Passed))
	t.block("newly_skipped", "Tests are skipped that passed at the base.", ranBefore.without(stillPass).ids(), "")
	return t.findVanished(ctx)
}

// askBase runs at the base the tests that are in doubt, and as few others as it can. from is the request that raised the doubt.
func (t *trial) askBase(ctx context.Context, doubted cases, problems []lang.Problem, from lang.Request) (results, error) {
	if len(doubted)+len(problems) == 0 {
		return make(results, len(t.suites)), nil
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
	if request.Whole() || t.knownBaseline() != nil {
		return t.baseline(ctx)
	}
	request.Hang = t.hangInWhole()
	return t.run(ctx, "tests in doubt", t.baseVersion(), request)
}

// compareProblems blocks on what only the change keeps from running. A run that is cut short at both ends shows nothing.
func (t *trial) compareProblems(atBase results) error {
	for i, result := range t.atHead {
		for _, p := range result.Problems {
			where := []string{place(p, result.Command)}
			isSame := func(old lang.Problem) bool {
				return old.File == p.File && old.Package == p.Package && old.Kind == p.Kind
			}
			cutShort := p.Kind == lang.Incomplete || p.Kind == lang.TimedOut
			switch {
			case !slices.ContainsFunc(atBase[i].Problems, isSame):
				t.block("broken", "With the change, some tests cannot be run to their end.", where, p.Output)
			case cutShort && (p.File == "" && p.Package == "" || t.change.has(p.File)):
				reason := "`" + result.Command + "` " + problemWords[p.Kind] + " at the base and with the change, so its results are not complete."
				return brokenEnvironment{reason, p.Output}
			case p.Kind == lang.Environment && t.change.has(p.File):
				return brokenEnvironment{"`" + result.Command + "` could not run " + p.File + "." + because(p.Output), p.Output}
			case p.Kind == lang.Outside:
				t.note("older_failures", "This fails at the base too.", where, p.Output)
			default:
				t.warn("not_run", "Some tests were not run, neither at the base nor with the change.", where, "")
			}
		}
	}
	return nil
}

// choosesTests matches the lines of a manifest that may decide which tests are found.
var choosesTests = regexp.MustCompile(`(?i)test|skip|exclude|ignore|member|module|subdirector|default|workspace`)

// findVanished compares the lists of tests, if a manifest has changed in a way that could shorten the head's.
func (t *trial) findVanished(ctx context.Context) error {
	inDoubt := slices.ContainsFunc(t.change.files, func(f file) bool {
		if f.class != project.Manifest || !f.changesSource || project.IsLockfile(f.path) {
			return false
		}
		return slices.ContainsFunc(shape.Hunks(f.before, f.after), func(hunk shape.Hunk) bool {
			return choosesTests.MatchString(hunk.Old + hunk.New)
		})
	})
	if !inDoubt || len(t.proof.Blocking()) > 0 {
		return nil
	}
	atBase, err := t.baseline(ctx)
	_, broken := asEnvironment(err)
	if broken { // the change may be what mends the set-up
		return nil
	} else if err != nil {
		return err
	}
	edited := t.change.editedTests()
	gone := atBase.cases().with(lang.Passed).goneFrom(t.atHead.cases()).without(t.old.cases())
	gone = gone.without(gone.titled(edited)).where(func(c lang.Case) bool { return !t.change.has(c.File) })
	t.block("vanished", "Tests that passed at the base no longer run.", gone.ids(), "")
	return nil
}

// goneFrom lists the cases that another run lacks. One whose name holds the time or a random word is not gone, so
// there must also be fewer in its file.
func (c cases) goneFrom(others cases) cases {
	group := func(one lang.Case) [2]string { return [2]string{one.Package, one.File} }
	arrived := map[[2]string]int{}
	for _, one := range others.without(c) {
		arrived[group(one)]++
	}
	absent := c.without(others)
	left := map[[2]string]int{}
	for _, one := range absent {
		left[group(one)]++
	}
	return absent.where(func(one lang.Case) bool { return left[group(one)] > arrived[group(one)] })
}
