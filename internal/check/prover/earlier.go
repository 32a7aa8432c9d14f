package prover

import (
	"context"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
)

// Backporter runs one of today's tests at earlier commits. It is a bisect.Tester.
type Backporter struct {
	lab   *lab
	repro proof.Repro
	// includes load the test's files today.
	includes []include
	bug      trackedBug
	today    *environment
	// earlier are the other environments that have been installed, with the one that last gave an answer first.
	earlier []*environment
	// lastUseful gave the latest answer for a commit that had no environment yet. It is likely to suit the next one too.
	lastUseful *environment
	// futileBuilds and futileInstalls hold the failures that the build steps, or a commit's own dependencies, did not
	// cure. The same failure at another commit is not worth the attempt.
	futileBuilds, futileInstalls map[string]bool
	// hasBuilds is set if build steps ran before today's test, and needsBuilds once it did not run without them.
	hasBuilds, needsBuilds bool
	// alone is set if the tests are run without their siblings.
	alone bool
	// rowsStandAlone, once it is known, tells whether the failing rows fail in the same way with the others cut out.
	rowsStandAlone *bool
	// provenForms has, for a commit, the form that gave a certain answer there. Each other one would cost a build.
	provenForms map[string][]form
	dated       datedEnvironments
}

// environment is the dependencies and the test commands of one commit, with which others can be tested too.
type environment struct {
	commit string
	plan   plan
	// unbuilt leaves out the build steps, those of the set-up too.
	unbuilt bool
	// date, if set, is the time whose packages and tools it has.
	date time.Time
}

// Backport makes one, which the caller closes. The repro's commit is its base, or a child of that.
func (p Prover) Backport(ctx context.Context, repro proof.Repro) (*Backporter, error) {
	includes, err := p.findIncludes(ctx, repro)
	if err != nil {
		return nil, err
	}
	l, err := p.labAt(ctx, repro.Commit)
	if err != nil {
		return nil, err
	}
	l.focusOn(repro.Files)
	areFiles := !slices.ContainsFunc(repro.Tests, func(test string) bool { return !slices.Contains(repro.Files, test) })
	return &Backporter{
		lab:            l,
		repro:          repro,
		includes:       includes,
		bug:            trackedBug{tests: repro.Tests, areFiles: areFiles},
		today:          &environment{commit: repro.Commit, plan: l.plan},
		futileBuilds:   map[string]bool{},
		futileInstalls: map[string]bool{},
		provenForms:    map[string][]form{},
	}, nil
}

// Close removes its checkout.
func (b *Backporter) Close() { b.lab.close() }

// FollowAny makes the repro's tests candidates. The search follows those that broke last, since the others may have
// another cause, or never have passed.
func (b *Backporter) FollowAny() { b.bug.anyTest = true }

// Tests names those that decide whether a commit has the bug.
func (b *Backporter) Tests() []string { return b.bug.tests }

// Unexplained names the candidates that still failed where the tests that the search follows passed.
func (b *Backporter) Unexplained() []string { return b.bug.unexplained }

// HasOtherDependencies reports whether a commit's set-up differs from today's.
func (b *Backporter) HasOtherDependencies(commit string) bool {
	return b.lab.Setup != nil && !b.lab.Setup.Alike(commit, b.repro.Base)
}

// Try runs the test at a commit, in one environment after another until it gives an answer. An install costs as much
// as dozens of runs, so unless own is set, the commit's own dependencies are installed last.
func (b *Backporter) Try(ctx context.Context, commit string, own bool) (bisect.Outcome, error) {
	ways := b.waysTo(ctx, commit)
	try := b.tryBuilt
	if !own && b.hasBuilds && !b.needsBuilds && b.bug.kind != "" {
		try = b.tryUnbuiltFirst
	}
	if b.dated.allowed {
		try = b.withDated(try, own)
	}
	if own && b.installed(commit) == nil {
		err := b.addEnvironment(ctx, commit)
		if err != nil {
			return bisect.Outcome{}, err
		}
	}
	seen, err := try(ctx, commit, ways)
	if err != nil {
		return bisect.Outcome{}, err
	}
	wasKnown := b.bug.kind != ""
	b.bug.learn(seen, commit == b.repro.Base)
	if !wasKnown && b.bug.kind != "" && seen.ranNeedlessSiblings {
		err = b.leaveOutSiblings(ctx, try, commit, ways)
	}
	return seen.Outcome, err
}

// leaveOutSiblings has the tests run alone from now on, if they then fail in the same way. Siblings can take far longer
// than the test, but it may rely on them.
func (b *Backporter) leaveOutSiblings(ctx context.Context, try attempt, commit string, ways []way) error {
	b.alone = true
	seen, err := try(ctx, commit, ways)
	b.alone = seen.worth == certain && !seen.Passed
	return err
}

// tryUnbuiltFirst leaves out the build steps, which often cost far more than a test that does not use what they make.
// That may test a stale file, so a commit is only blamed after runs with them.
func (b *Backporter) tryUnbuiltFirst(ctx context.Context, commit string, ways []way) (answer, error) {
	lean := *b.today
	lean.unbuilt = true
	quick, err := b.tryForms(ctx, commit, ways, &lean)
	if err != nil || quick.worth >= sameKind || b.futileBuilds[quick.trouble()] {
		return quick, err
	}
	built, err := b.tryBuilt(ctx, commit, ways)
	if built.worth >= sameKind {
		b.needsBuilds = true
	} else if built.trouble() == quick.trouble() {
		b.futileBuilds[quick.trouble()] = true
	}
	return built, err
}

func (b *Backporter) tryBuilt(ctx context.Context, commit string, ways []way) (answer, error) {
	best, err := b.tryEach(ctx, commit, ways, b.environmentsFor(commit))
	if err != nil || b.installed(commit) != nil {
		return best, err
	}
	if best.worth < sameKind {
		best, err = b.tryInstalling(ctx, commit, ways, best)
	}
	if best.worth >= sameKind {
		b.lastUseful = best.environment
	}
	return best, err
}

// installed gives a commit's own environment, or nil if it has not been used yet.
func (b *Backporter) installed(commit string) *environment {
	if !b.HasOtherDependencies(commit) {
		return b.today
	}
	for _, e := range b.earlier {
		if b.lab.Setup.Alike(commit, e.commit) {
			return e
		}
	}
	return nil
}

// addEnvironment keeps only the commands that fail today, if the commit has those too.
func (b *Backporter) addEnvironment(ctx context.Context, commit string) error {
	made, err := b.lab.makePlan(ctx, &change{from: commit, to: commit})
	if err != nil {
		return err
	}
	made.focusOn(b.repro.Files)
	alike := slices.DeleteFunc(slices.Concat(made.suites, made.reserves), func(suite lang.Suite) bool {
		return !slices.ContainsFunc(b.today.plan.suites, func(today lang.Suite) bool { return today.Step().Same(suite.Step()) })
	})
	if len(alike) > 0 {
		made.suites = alike
	}
	b.earlier = append(b.earlier, &environment{commit: commit, plan: made})
	return nil
}

// environmentsFor lists those that need no further install, the likeliest to work first.
func (b *Backporter) environmentsFor(commit string) (list []*environment) {
	const maxBorrowed = 2
	recent := b.earlier[:min(len(b.earlier), maxBorrowed)]
	for _, e := range slices.Concat([]*environment{b.installed(commit), b.lastUseful, b.today}, recent) {
		if e != nil && !slices.Contains(list, e) {
			list = append(list, e)
		}
	}
	return list
}

// tryInstalling tries a commit's own dependencies, after others have given no answer.
func (b *Backporter) tryInstalling(ctx context.Context, commit string, ways []way, failed answer) (answer, error) {
	if b.futileInstalls[failed.trouble()] {
		return failed, nil
	}
	err := b.addEnvironment(ctx, commit)
	if err != nil {
		return failed, err
	}
	seen, err := b.tryEach(ctx, commit, ways, []*environment{b.installed(commit)})
	if seen.worth >= sameKind || seen.uncoversAnother(failed) {
		return seen, err
	}
	b.futileInstalls[failed.trouble()] = true
	return failed, err
}

// uncoversAnother reports whether an install has cured the earlier failure and met another. Such an install may give
// an answer at the next commit.
func (a answer) uncoversAnother(earlier answer) bool {
	return a.Kind != "" && a.Kind != earlier.Kind
}

func (b *Backporter) tryEach(ctx context.Context, commit string, ways []way, list []*environment) (answer, error) {
	var best answer
	for i, e := range list {
		seen, err := b.tryForms(ctx, commit, ways, e)
		if err != nil {
			return seen, err
		}
		if seen.worth >= sameKind {
			b.preferNextTime(e)
			return seen, nil
		}
		if i == 0 || seen.worth > best.worth {
			best = seen
		}
	}
	return best, nil
}

func (b *Backporter) preferNextTime(e *environment) {
	isIt := func(other *environment) bool { return other == e }
	moveToFront(b.earlier, isIt)
	moveToFront(b.dated.useful, isIt)
}

func moveToFront[T any](list []T, isWanted func(T) bool) {
	at := slices.IndexFunc(list, isWanted)
	if at > 0 {
		wanted := list[at]
		copy(list[1:], list[:at])
		list[0] = wanted
	}
}

// tryForms tries one form of the test after another, until one passes or fails just as the bug does.
func (b *Backporter) tryForms(ctx context.Context, commit string, ways []way, e *environment) (answer, error) {
	var best answer
	tried := map[string]bool{}
	for _, next := range ways {
		runsAlready := best.worth >= sameKind && !best.Unbuilt
		if next.onlyMendsLoading && runsAlready || next.editsTests && best.cannotStart {
			continue
		}
		made, err := next.forms()
		if err != nil {
			return best, err
		}
		for _, f := range made {
			if tried[f.tree] {
				continue
			}
			tried[f.tree] = true
			seen, err := b.tryForm(ctx, commit, f, e)
			if err != nil || seen.worth == certain {
				return seen, err
			}
			if seen.worth >= best.worth {
				best = seen
			}
		}
	}
	return best, nil
}

func (b *Backporter) tryForm(ctx context.Context, commit string, f form, e *environment) (answer, error) {
	tree, err := b.withPinsOf(ctx, e, commit, f.tree)
	if err != nil {
		return answer{}, err
	}
	made, err := b.lab.Mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: commit, Message: "Under test"})
	if err != nil {
		return answer{}, err
	}
	v := version{commit: made, name: commit, dependencies: e.commit, date: e.date, unbuilt: e.unbuilt}
	seen, err := b.run(ctx, v, e, f.whole)
	if err == nil && seen.onlyBuilt {
		seen, err = b.unlessPassedOver(ctx, v, e, seen)
	}
	seen.environment = e
	if seen.worth == certain {
		b.provenForms[commit] = []form{f}
	}
	return seen, err
}

// unlessPassedOver withdraws the pass of files that hold no test, if they pass just as well when they are garbled.
func (b *Backporter) unlessPassedOver(ctx context.Context, v version, e *environment, passed answer) (answer, error) {
	edits := map[string][]byte{}
	for _, file := range b.bug.tests {
		edits[file] = []byte(garbled)
	}
	tree, err := b.lab.Mirror.Edit(ctx, v.commit, edits)
	if err != nil {
		return answer{}, err
	}
	v.commit, err = b.lab.Mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: v.commit, Message: "Under test"})
	if err != nil {
		return answer{}, err
	}
	seen, err := b.run(ctx, v, e, true)
	if seen.Passed {
		return answer{Outcome: bisect.Outcome{Failure: "The test's files are not built.", Unbuilt: true}}, err
	}
	return passed, err
}

// run repeats an intermittent bug's test until it fails.
func (b *Backporter) run(ctx context.Context, v version, e *environment, whole bool) (seen answer, err error) {
	for range max(b.repro.Repeat, 1) {
		request := lang.Request{Tests: b.bug.names(whole), Hints: b.repro.Files, Hang: b.hang(), Alone: b.alone}
		if b.bug.areFiles {
			request = lang.Request{Files: b.bug.tests, Hang: b.hang()}
		}
		ran, err := b.runOnce(ctx, v, e, request)
		broken, isBroken := asEnvironment(err)
		if isBroken {
			return answer{Outcome: bisect.Outcome{Failure: broken.reason}}, nil
		} else if err != nil {
			return seen, err
		}
		seen = b.bug.judge(ran, whole)
		seen.assertions = b.assertionsAt(v.commit, seen.failed)
		seen.OtherAssertion = b.bug.failsOtherAssertions(seen.assertions)
		if b.lab.hang == 0 && len(ran.cases()) > 0 && seen.Kind != string(lang.Hang) {
			b.lab.timeHangs(ran.took())
		}
		if !seen.Passed {
			break
		}
	}
	return seen, nil
}

// hang is the time after which the test has failed. Where the bug is a hang, nothing tells at first how long a pass
// takes, and the full limit at each commit would use up the search's time.
func (b *Backporter) hang() time.Duration {
	const provisional = 15 * time.Second
	if b.lab.hang == 0 && b.bug.kind == string(lang.Hang) {
		return provisional
	}
	return b.lab.hang
}

// runOnce also settles, at today's commit, which of the project's suites are run from then on.
func (b *Backporter) runOnce(ctx context.Context, v version, e *environment, request lang.Request) (results, error) {
	b.lab.plan = e.plan
	if v.name != b.repro.Base || e != b.today {
		return b.lab.run(ctx, "the test", v, request)
	}
	ran, err := b.lab.runReaching(ctx, "the test", v, request)
	var failing []lang.Suite
	var failed cases
	named := ran.cases().named(request.Tests...)
	for i, result := range ran {
		more := cases(result.Cases).among(named).with(lang.Failed)
		if len(more.named(failed.names()...)) < len(more) {
			failing = append(failing, b.lab.suites[i])
			failed = append(failed, more...)
		}
	}
	b.hasBuilds = err == nil && len(b.lab.checkouts[workFolder].built) > 0
	e.plan = b.lab.plan
	if failing != nil {
		e.plan.suites = failing
	}
	return ran, err
}
