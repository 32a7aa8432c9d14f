package prover

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/text"
)

// quickSuite is the time below which a whole run is not worth sparing.
const quickSuite = 8 * time.Second

// lab runs tests at commits, each time in a clean checkout, and keeps the table of what ran.
type lab struct {
	Prover
	plan
	base, head string
	// headName is how the table shows the head, which may be a merge that exists nowhere else.
	headName  string
	checkouts map[string]*checkout
	rows      []proof.Run
	// baseResults holds what each suite gave at the base, also where that is not fit to keep.
	baseResults map[string]lang.Result
	// hang, once it is known how long the tests take, is the time after which one of them has failed as a hang.
	hang time.Duration
	// wholeTime is how long the whole suite took at the head, once it has run.
	wholeTime time.Duration
	// blamesEnding is set if named tests count as failed when they pass and their run then ends badly.
	blamesEnding bool
}

func (p Prover) labAt(ctx context.Context, commit string) (*lab, error) {
	return p.newLab(ctx, &change{from: commit, to: commit})
}

func (p Prover) newLab(ctx context.Context, c *change) (*lab, error) {
	made, err := p.makePlan(ctx, c)
	if err != nil {
		return nil, err
	}
	l := &lab{Prover: p, plan: made, base: c.from, head: c.to, headName: c.to, checkouts: map[string]*checkout{}}
	l.baseResults = map[string]lang.Result{}
	l.Dir = filepath.Join(p.Dir, rand.Text())
	return l, nil
}

func (l *lab) close() {
	for _, c := range l.checkouts {
		_ = c.workspace.Remove()
	}
	_ = os.Remove(l.Dir)
}

func (l *lab) progress(doing string) {
	if l.Progress != nil {
		l.Progress(text.Line(doing, 200))
	}
}

// version is a commit, or a tree made of several, under the name by which the table shows it.
type version struct {
	commit, name string
	// oldCommands is set if it is tested with the base's commands, where the head declares others.
	oldCommands bool
	// untouched is set for the base in a checkout of its own.
	untouched bool
	// folder, if set, names the checkout for it.
	folder string
	// dependencies, if set, is another commit whose set-up it is tested with.
	dependencies string
	// date, if set, is the time whose packages and tools that set-up takes.
	date time.Time
	// unbuilt is set if it is tested without any build step.
	unbuilt bool
}

// workFolder is the checkout that versions share.
const workFolder = "work"

func (l *lab) baseVersion() version { return version{commit: l.base, name: l.base, oldCommands: true} }
func (l *lab) headVersion() version { return version{commit: l.head, name: l.headName} }

func (l *lab) untouchedBase() version {
	v := l.baseVersion()
	v.untouched = true
	v.folder = "base"
	return v
}

// made turns a tree into a version. One that equals the base or the head is that commit.
func (l *lab) made(ctx context.Context, tree, name string) (version, error) {
	for _, known := range []version{{commit: l.base, name: l.base}, l.headVersion()} {
		other, err := l.Mirror.Tree(known.commit)
		if err == nil && other.ID() == tree {
			return known, nil
		}
	}
	commit, err := l.Mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: l.base, Message: "Under test"})
	return version{commit: commit, name: name}, err
}

// timeHangs takes the time that some tests need as the measure of a hang.
func (l *lab) timeHangs(normal time.Duration) {
	const least, margin = 5 * time.Second, 4
	l.hang = least + margin*normal
}

// hangInWhole is the measure of a hang for tests of which only the whole suite's time is known.
func (l *lab) hangInWhole() time.Duration {
	const least, margin = 30 * time.Second, 4
	if l.wholeTime == 0 {
		return 0
	}
	return least + margin*l.wholeTime
}

// run runs a request in every suite that it concerns, and adds it to the table.
func (l *lab) run(ctx context.Context, what string, v version, request lang.Request) (results, error) {
	all, err := l.runSome(ctx, what, v, request, l.concerned(request))
	if err == nil {
		l.tabulate(what, v, all)
	}
	return all, err
}

// runSome builds a version for some of the suites, and runs a request in them.
func (l *lab) runSome(
	ctx context.Context,
	what string,
	v version,
	request lang.Request,
	suites []int,
) (results, error) {
	c, err := l.open(ctx, v)
	if err != nil {
		return nil, err
	}
	for _, i := range suites {
		if v.unbuilt {
			break
		}
		err := c.build(ctx, c.buildsOf(l.suiteAt(v, i)), l.Settings.Proof.SuiteTimeout, l.progress)
		if err != nil {
			return nil, err
		}
	}
	if request.Whole() {
		request.Timeout = cmp.Or(request.Timeout, l.Settings.Proof.SuiteTimeout)
	}
	request.Timeout = cmp.Or(request.Timeout, l.Settings.Proof.TestTimeout)
	request.Progress = l.TestsDone
	all := make(results, len(l.suites))
	for _, i := range suites {
		suite := l.suiteAt(v, i)
		l.progress(fmt.Sprintf("%s at %s: %s", what, proof.Short(v.name), lang.FromRoot(suite.Dir, suite.Command)))
		all[i], err = testrun.Run(ctx, c.box, suite, request)
		if err != nil {
			return nil, err
		}
		addFailedBuilds(&all[i], c.failedBuilds(suite))
		if request.Whole() {
			l.saw(i, all[i])
		}
	}
	return all, nil
}

// addFailedBuilds also tells where a build lacked a name, and so left the tests nothing to run.
func addFailedBuilds(result *lang.Result, failed []lang.Failure) {
	result.FailedBuilds = failed
	for _, failure := range failed {
		problem := known.Explain(failure.Output)
		if problem.Kind == lang.MissingName && len(result.Cases) == 0 {
			result.Problems = []lang.Problem{problem}
		}
	}
}

// tabulate adds a row, or counts a repeat of the last one.
func (l *lab) tabulate(what string, v version, all results) {
	row := proof.Run{
		What:    what,
		Commit:  v.name,
		Command: all.command(),
		Outcome: all.tally(),
		Times:   1,
		Took:    all.took(),
	}
	if row.Command == "" {
		return
	}
	last := len(l.rows) - 1
	if last >= 0 {
		r := &l.rows[last]
		if r.What == row.What && r.Commit == row.Commit && r.Outcome == row.Outcome && r.Command == row.Command {
			r.Times, r.Took = r.Times+1, r.Took+row.Took
			return
		}
	}
	l.rows = append(l.rows, row)
}

// again reports whether to repeat a run: as often as a writer asked, or else as set, while the time lasts.
func (l *lab) again(done, asked int, began time.Time) bool {
	if asked > 0 {
		return done < asked
	}
	return done == 0 || done < l.Settings.Proof.Repeat && time.Since(began) < l.Settings.Proof.TestTimeout
}
