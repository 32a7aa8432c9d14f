package intake

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/webhook"
)

const (
	proofName  = "huginn/proof"
	reviewName = "huginn/review"
)

var autoVerify = standin.Files{".huginn/config.yml": "verify: auto\n"}

// pass ends the newest run, a review or a proof, with success.
func (f *fixture) pass(count int) *run.Run {
	f.t.Helper()
	r := f.newest(count)
	base, head := f.Tip(r.Task.Base), r.Task.Pull.Head
	stages := loop.Loop{Name: r.Task.Loop, Stages: []loop.Stage{{ID: "work"}}}
	var result run.Event = run.Proved{Proof: proof.Proof{Verdict: proof.Proven, Base: base, Head: head}}
	if r.Task.Loop == "review" {
		result = run.Scoped{Review: run.Review{Commit: head}}
	}
	r = f.play(
		r.ID,
		run.Prepared{Loop: stages, Base: base, Head: head},
		run.Entered{Stage: "work"},
		result,
		run.Succeeded(),
	)
	f.handle()
	return r
}

// greenPull opens a writer's pull request, whose automatic proof and review pass. That makes two runs.
func (f *fixture) greenPull() (number int, head string) {
	f.t.Helper()
	number = f.OpenPull(colleague, standin.Proposal{Branch: "a", Files: change})
	f.handle()
	f.pass(1)
	f.pass(2)
	return number, f.Tip("a")
}

// conclusions are those of the proof and the review on a commit.
func (f *fixture) conclusions(commit string) string {
	return f.Conclusion(commit, proofName) + "/" + f.Conclusion(commit, reviewName)
}

func (f *fixture) lastSummary(commit, name string) string {
	checks := f.Checks(commit, name)
	if len(checks) == 0 {
		return ""
	}
	return checks[len(checks)-1].Output.Summary
}

func (f *fixture) protect(protection standin.Protection) {
	f.hub.With(func() { f.Protection = protection })
}

// handleLater is handle once the deliveries so far are too old to be put off for a later push.
func (f *fixture) handleLater() {
	time.Sleep(pushDelay)
	f.handle()
}

func TestANewBaseIsProvenAndReviewedAgain(t *testing.T) {
	f := newFixture(t, autoVerify)
	f.Git("branch", "release", "trunk")
	number, head := f.greenPull()
	f.Announce(number, colleague, "edited") // its title
	f.handle()
	same(t, "the checks", f.conclusions(head), "success/success")
	for i, base := range []string{"release", "trunk"} {
		f.Retarget(number, colleague, base)
		f.handle()
		same(t, "the checks while the first runs", f.conclusions(head), "/")
		verify, review := f.pass(3+2*i).Task, f.pass(4+2*i).Task
		same(t, "the runs", verify.Loop+" "+verify.Base+" "+review.Loop+" "+review.Base, "verify "+base+" review "+base)
		same(t, "the checks", f.conclusions(head), "success/success")
	}
}

func TestAStrangersNewBaseWithdrawsTheCheckAndStartsNothing(t *testing.T) {
	f := newFixture(t, nil)
	f.Git("branch", "release", "trunk")
	number := f.OpenPull(stranger, standin.Proposal{Branch: "a", Files: change, Fork: true})
	f.say(number, maintainer, "@huginn review")
	head := f.pass(1).Work.Head
	f.Retarget(number, stranger, "release")
	f.handle()
	f.newest(1)
	same(t, "the checks", f.conclusions(head), "/action_required")
}

func TestARequiredCheckSaysWhyItWaits(t *testing.T) {
	both := []string{proofName, reviewName}
	for name, test := range map[string]struct {
		by         string
		protection standin.Protection
		want, why  string
	}{
		"a stranger, by ruleset": {stranger, standin.Protection{Required: both}, "action_required/action_required", "no write access"},
		"a bot, by classic rule": {"other[bot]", standin.Protection{Classic: standin.ClassicRule{Required: both[:1]}}, "action_required/", "A bot"},
		"a writer, by a setting": {colleague, standin.Protection{Required: both}, "action_required/", "verify: auto"},
		"another check":          {stranger, standin.Protection{Required: []string{"ci"}}, "/", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			f.protect(test.protection)
			f.OpenPull(test.by, standin.Proposal{Branch: "a", Files: change})
			f.handle()
			same(t, "the checks", f.conclusions(f.Tip("a")), test.want)
			contains(t, f.lastSummary(f.Tip("a"), proofName), test.why)
		})
	}
}

func TestHuginnsOwnPullRequestAnswersARequiredReview(t *testing.T) {
	f := newFixture(t, nil)
	f.protect(standin.Protection{Required: []string{reviewName}})
	_, id := f.startFix()
	base := f.Tip("trunk")
	f.Git("branch", fixBranch, base)
	head := f.Push(standin.Bot, fixBranch, change)
	f.play(id, run.Committed{Commit: run.Commit{ID: head}},
		run.Proved{Proof: proof.Proof{Verdict: proof.Proven, Base: base, Head: head}},
		run.Reviewed{Review: run.Review{Commit: head}}, run.Succeeded())
	same(t, "the checks", f.conclusions(head), "success/success")
	theirs := f.Push(colleague, fixBranch, standin.Files{"NOTES.md": "More.\n"})
	f.handle()
	same(t, "the checks after a person's commit", f.conclusions(theirs), "/action_required")
}

func TestTheRerunButton(t *testing.T) {
	f := newFixture(t, nil)
	f.protect(standin.Protection{Required: []string{proofName, reviewName}})
	head := f.Shown(f.OpenPull(stranger, standin.Proposal{Branch: "a", Files: change, Fork: true})).Head.SHA
	f.handle()
	f.Rerun(stranger, head, reviewName)
	f.handle()
	f.newest(0)

	f.Rerun(maintainer, head, reviewName)
	f.Rerun(maintainer, head, reviewName)
	f.handle()
	task := f.pass(1).Task
	same(t, "the run", fmt.Sprint(task.Loop, " ", task.Request.Author, " ", task.Automatic), "review maintainer false")
	f.newest(1)

	f.Rerun(maintainer, head, "")
	f.handle()
	same(t, "the runs of all checks", f.pass(2).Task.Loop+" "+f.pass(3).Task.Loop, "verify review")
	same(t, "the checks", f.conclusions(head), "success/success")
}

func TestAMergeQueuesCommitIsProvenAndGetsTheReview(t *testing.T) {
	for name, subscribed := range map[string]bool{"by merge_group": true, "by its push alone": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, autoVerify)
			number, head := f.greenPull()
			ahead := f.ForcePush(maintainer, "ahead", "trunk", standin.Files{"NOTES.md": "Ahead in the queue.\n"})
			queued := f.Enqueue(number, standin.QueueBot, ahead, subscribed)
			f.handle()
			same(t, "the checks before the proof", f.conclusions(queued), "/success")
			contains(t, f.lastSummary(queued, reviewName), head[:7], "not run again")
			same(t, "what is proven", *f.pass(3).Task.Pull, run.Pull{Head: queued, QueuedOn: ahead})
			same(t, "the checks", f.conclusions(queued), "success/success")
			same(t, "reviews on it", len(f.Checks(queued, reviewName)), 1)
		})
	}
}

func TestWhatAMergeQueueGetsWithoutAProof(t *testing.T) {
	f := newFixture(t, autoVerify)
	number, _ := f.greenPull()
	forged := f.Enqueue(number, colleague, f.Tip("trunk"), false)
	f.handle()
	same(t, "the checks on a person's push", f.conclusions(forged), "/")

	f.Enqueue(number, standin.QueueBot, f.Push(maintainer, "trunk", standin.Files{"A": "a"}), true)
	f.handle()
	f.Dequeue()
	f.handle()
	dropped := f.newest(3).ID
	f.add(dropped)
	same(t, "the dropped commit's proof is stopped", f.load(dropped).Halt != nil, true)
	f.play(dropped, run.Concluded{State: run.Cancelled})

	f.say(number, maintainer, "@huginn waive it needs hardware")
	queued := f.Enqueue(number, standin.QueueBot, f.Push(maintainer, "trunk", standin.Files{"B": "b"}), true)
	f.handle()
	f.newest(3)
	same(t, "the checks after a waiver", f.conclusions(queued), "neutral/success")
}

func TestAConflictUpdatesHuginnsPullRequestOnce(t *testing.T) {
	f := newFixture(t, nil)
	_, fix := f.provenFix()
	f.Push(maintainer, "trunk", standin.Files{"NOTES.md": "No conflict.\n"})
	f.handleLater()
	f.newest(1)
	f.Push(maintainer, "trunk", change)
	f.handleLater()
	task := f.newest(2).Task
	same(
		t,
		"the run",
		fmt.Sprint(task.Loop, " ", task.Automatic, " ", task.Continues.Head),
		"update true "+fix.Work.Head,
	)
	f.play(f.newest(2).ID, gaveUp)
	contains(t, f.Shown(fix.Pull).Text(), gaveUp.Reason)
	f.Announce(fix.Pull, maintainer, "ready_for_review")
	f.handle()
	f.newest(2)
}

func TestAConflictFromDuringTheRunIsThePushersDoing(t *testing.T) {
	for name, delivered := range map[string]bool{"the push is delivered": true, "only Huginn's own events are": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			_, id := f.startFix()
			base := f.Tip("trunk")
			f.Push(maintainer, "trunk", change)
			if !delivered {
				f.delivered = nil
			}
			same(t, "put off", f.handle(), delivered)
			fix := f.finishFix(id, base)
			f.Announce(fix.Pull, standin.Bot, "opened")
			f.Announce(fix.Pull, standin.Bot, "synchronize")
			f.handleLater()
			if delivered {
				same(t, "the loop", f.newest(2).Task.Loop, "update")
			} else {
				f.newest(1)
			}
		})
	}
}

func TestOnlyWorkThatNothingElseHoldsBackIsUpdated(t *testing.T) {
	conflict := &proof.Proof{Verdict: proof.Unproven, Remarks: []proof.Remark{{Kind: proof.ConflictKind}}}
	stages := []loop.Stage{
		{ID: "work", Produces: loop.Change},
		{ID: "prove", Gate: loop.Gate{Check: loop.Check{Name: loop.CheckProof}}},
	}
	for name, test := range map[string]struct {
		proof *proof.Proof
		last  loop.Gate
		want  bool
	}{
		"a conflict ended the run":   {conflict, loop.Gate{}, true},
		"a writer's gate was next":   {conflict, loop.Gate{Mode: "ai+human"}, false},
		"a command's gate was next":  {conflict, loop.Gate{Check: loop.Check{Command: "make"}}, false},
		"unproven for other reasons": {&proof.Proof{Verdict: proof.Unproven}, loop.Gate{}, false},
	} {
		r := &run.Run{Work: run.Work{Proof: test.proof, Unfinished: true}}
		r.Loop.Stages = append(stages[:2:2], loop.Stage{ID: "last", Gate: test.last})
		same(t, name, worthUpdating(r), test.want)
	}
}

func TestWhichFailuresOfCIAreRepaired(t *testing.T) {
	for name, test := range map[string]struct {
		// atBase and atHead are conclusions, or with status set, states.
		atBase, atHead string
		status         bool
		told           string
	}{
		"a failure":                {"success", "failure", false, "the log"},
		"a time limit":             {"success", "timed_out", false, "took too long"},
		"a commit status":          {"success", "failure", true, "the log"},
		"a cancelled job":          {"success", "cancelled", false, ""},
		"a title lint":             {"", "failure", false, ""},
		"a CLA":                    {"", "failure", true, ""},
		"skipped on the base":      {"skipped", "failure", false, ""},
		"still running on it":      {"pending", "failure", true, ""},
		"a status that was broken": {"error", "failure", true, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			report := f.EndJob
			if test.status {
				report = f.SetStatus
			}
			if test.atBase != "" {
				report(f.Tip("trunk"), "ci", test.atBase, "")
			}
			_, fix := f.provenFix()
			report(fix.Work.Head, "ci", test.atHead, "the log")
			f.handle()
			if test.told == "" {
				f.newest(1)
				return
			}
			contains(t, f.newest(2).Task.FailedCheck.Log, test.told)
		})
	}
}

func TestPollingFetchesCommandsFirstAndNothingThatIsIgnored(t *testing.T) {
	f := newFixture(t, nil)
	f.hub.DeliverTo("")
	issue := f.openIssue()
	for range backlogStep + 1 {
		f.SetStatus("abc", "ci", "success", "")
	}
	f.Comment(issue, maintainer, "@huginn help")
	f.EditComment(maintainer, "@huginn status")
	listed, err := f.intake.App.Deliveries(t.Context(), time.Time{}, false)
	must(t, err)
	command := listed[len(listed)-2].ID

	var fetched []string
	f.hub.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		_, id, isFetch := strings.Cut(r.URL.Path, "/deliveries/")
		if isFetch {
			fetched = append(fetched, id)
		}
		if isFetch && len(fetched) == 2 {
			f.Comment(issue, maintainer, "@huginn stop")
		}
		serve.ServeHTTP(w, r)
	})
	must(t, f.intake.Recover(t.Context(), time.Time{}))
	listed, err = f.intake.App.Deliveries(t.Context(), time.Time{}, false)
	must(t, err)
	late := listed[len(listed)-1]
	same(t, "the last delivery", late.Event, webhook.IssueComment)
	same(t, "fetches", len(fetched), backlogStep+3)
	same(t, "the first", fetched[0], fmt.Sprint(command))
	same(t, "the one before the backlog's end", fetched[backlogStep+1], fmt.Sprint(late.ID))
}

func TestARunIsShownAfterItsRepositoryAndItsBaseAreRenamed(t *testing.T) {
	f := newFixture(t, nil)
	_, id := f.startFix()
	f.Git("branch", fixBranch, "trunk")
	head := f.Push(standin.Bot, fixBranch, change)
	f.RenameBranch("trunk", "main")
	f.Rename("intervals")
	r := f.play(id, run.Committed{Commit: run.Commit{ID: head}}, run.Succeeded())
	same(t, "the state", r.State(), run.Done)
	same(t, "the base", f.Shown(r.Pull).Base.Ref, "main")
}

func TestWhatBranchRulesMeanForARun(t *testing.T) {
	for name, test := range map[string]struct {
		rules           []string
		protection      standin.Protection
		signed, refused bool
	}{
		"none":                    {},
		"no bypass":               {rules: []string{"creation"}, protection: standin.Protection{Bypass: "never"}, refused: true},
		"a bypass for merges":     {rules: []string{"update"}, protection: standin.Protection{Bypass: "pull_requests_only"}, refused: true},
		"a bypass":                {rules: []string{"creation", "pull_request"}, protection: standin.Protection{Bypass: "always"}},
		"signatures, by ruleset":  {rules: []string{"required_signatures"}, signed: true},
		"signatures, classically": {protection: standin.Protection{Classic: standin.ClassicRule{Signed: true}}, signed: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			f.hub.With(func() { f.Rules = test.rules })
			f.protect(test.protection)
			repo, err := f.intake.App.Repo(t.Context(), run.Repo{ID: f.ID, Installation: 1, Name: "example/ranges"})
			must(t, err)
			signed, err := repo.Host(config.Operator{}).Rules(t.Context(), fixBranch, "trunk")
			same(t, "signed", signed, test.signed)
			same(t, "refused", strings.Contains(fmt.Sprint(err), "A ruleset"), test.refused)
			same(t, "an error", err != nil, test.refused)
		})
	}
}

func TestWhichBranchTakesThePlaceOfOneThatIsGone(t *testing.T) {
	f := newFixture(t, nil)
	f.Git("branch", "develop", "trunk")
	f.Git("branch", "release/1", "trunk")
	number := f.OpenPull(colleague, standin.Proposal{Branch: "feature", Files: change})
	f.Retarget(number, colleague, "develop")
	f.Close(number, maintainer, true)
	f.Git("branch", "-D", "feature")
	f.RenameBranch("release/1", "release/one")
	f.RenameBranch("trunk", "main")
	repo, err := f.intake.App.Repo(
		t.Context(),
		run.Repo{ID: f.ID, Installation: 1, Name: "example/ranges", DefaultBranch: "trunk"},
	)
	must(t, err)
	for gone, want := range map[string]string{"release/1": "release/one", "feature": "develop", "deleted": "main"} {
		got, err := repo.Successor(t.Context(), gone)
		must(t, err)
		same(t, gone, got, want)
	}
}
