package run_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/review"
)

func TestTheHeadlineIsOnlyGreenForAChangeThatIsReady(t *testing.T) {
	proven := &proof.Proof{Verdict: proof.Proven}
	blocked := &run.Review{Findings: []review.Finding{{Severity: review.P1}}}
	for name, test := range map[string]struct {
		work     run.Work
		word     string
		standing run.Standing
	}{
		"proven and reviewed":        {run.Work{Proof: proven, Reviewed: true}, "Proven", run.Success},
		"not reviewed":               {run.Work{Proof: proven}, "Not ready", run.Failure},
		"a blocking finding":         {run.Work{Proof: proven, Reviewed: true, Review: blocked}, "Not ready", run.Failure},
		"a proof of an older commit": {run.Work{Proof: proven, Reviewed: true, Head: "newer"}, "Unproven", run.Failure},
		"changed expectations":       {run.Work{Proof: &proof.Proof{Verdict: proof.BehaviourChanged}, Reviewed: true}, "Behaviour changed", run.Neutral},
	} {
		got := (&run.Run{Work: test.work}).Headline()
		if got.Word != test.word || got.Standing != test.standing {
			t.Errorf("%s: got %+v, want %s and %s", name, got, test.word, test.standing)
		}
	}
}
