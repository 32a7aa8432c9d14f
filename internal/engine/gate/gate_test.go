package gate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/review"
)

func TestEveryCheckThatALoopCanNameExists(t *testing.T) {
	listed := slices.Sorted(maps.Keys(named(Deps{})))
	want := slices.Sorted(slices.Values(loop.Checks))
	if !slices.Equal(listed, want) {
		t.Errorf("the list in named has %v, and loop.Checks has %v", listed, want)
	}
}

func TestAnUnknownCheckEndsTheRun(t *testing.T) {
	_, err := find(loop.Check{Name: "of_a_newer_release"}, Deps{})
	setback, _ := errors.AsType[run.Setback](err)
	if setback.Cause != run.BadSettings {
		t.Errorf("got %v", err)
	}
}

func TestObjectionsComeFromTheRecord(t *testing.T) {
	proved := func(verdict proof.Verdict) func(*run.Run) {
		return func(r *run.Run) { r.Work.Proof = &proof.Proof{Verdict: verdict} }
	}
	found := func(severity review.Severity) func(*run.Run) {
		return func(r *run.Run) {
			r.Work.Review = &run.Review{Findings: []review.Finding{{Severity: severity, Status: review.New}}}
		}
	}
	for _, test := range []struct {
		name, check string
		record      func(*run.Run)
		// want is empty if the work passes.
		want run.Cause
	}{
		{"proven", loop.CheckProof, proved(proof.Proven), ""},
		{"unproven", loop.CheckProof, proved(proof.Unproven), run.Unproven},
		{"no test could run", loop.CheckNoHarm, proved(proof.Environment), run.Environment},
		{"a proof of another commit", loop.CheckProof, func(r *run.Run) {
			r.Work.Proof = &proof.Proof{Verdict: proof.Proven, Head: "earlier"}
		}, run.Unproven},
		{"a minor finding", loop.CheckFindings, found(review.P2), ""},
		{"a serious finding", loop.CheckFindings, found(review.P1), run.Blocked},
		{"nothing reviewed", loop.CheckFindings, func(r *run.Run) { r.Work.Review = &run.Review{NothingRead: true} }, run.Objected},
		{"a stub that was caught", loop.CheckStub, func(r *run.Run) { r.Entry.Result = run.Stubbed{} }, ""},
		{"a stub that passed", loop.CheckStub, func(r *run.Run) { r.Entry.Result = run.Stubbed{Missed: []string{"a"}} }, run.Objected},
		{"a clean merge", loop.CheckMerge, func(r *run.Run) { r.Merge = &run.Merging{} }, ""},
		{"conflicts", loop.CheckMerge, func(r *run.Run) { r.Merge = &run.Merging{Conflicts: []string{"a"}} }, run.Overtaken},
		{"a checkpoint reached", loop.CheckCheckpoint, func(r *run.Run) { r.Judgement = &run.Judged{Holds: true} }, ""},
		{"a checkpoint missed", loop.CheckCheckpoint, func(r *run.Run) { r.Judgement = &run.Judged{} }, run.Objected},
	} {
		r := &run.Run{}
		r.Entry = &run.Entry{}
		test.record(r)
		var got run.Cause
		objection := named(Deps{})[test.check].Objection(r)
		if objection != nil {
			got = objection.Cause
		}
		if got != test.want {
			t.Errorf("%s: the objection's cause is %q, want %q", test.name, got, test.want)
		}
	}
}

// silentJudge ends without a verdict.
type silentJudge struct{ cause run.Cause }

func (j silentJudge) Judge(context.Context) (*run.Run, error) {
	judge := &run.Run{}
	judge.Conclusion = new(judge.Conclude(run.Setback{Cause: j.cause}))
	return judge, nil
}

func TestAJudgeWithoutAVerdict(t *testing.T) {
	found, err := statementCheck{children: silentJudge{run.GaveUp}}.Examine(t.Context(), &run.Run{})
	judged, ok := found.(run.Judged)
	if err != nil || !ok || judged.Holds {
		t.Errorf("giving up must be a no, and is %+v, %v", found, err)
	}
	found, err = statementCheck{children: silentJudge{run.Budget}}.Examine(t.Context(), &run.Run{})
	setback, _ := errors.AsType[run.Setback](err)
	if found != nil || setback.Cause != run.Budget {
		t.Errorf("a spent budget must end the run, and gives %+v, %v", found, err)
	}
}
