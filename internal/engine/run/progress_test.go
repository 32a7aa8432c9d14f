package run

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/review"
)

// writers is a cast whose one role can do anything.
type writers struct{}

func (writers) Roles() []string                { return []string{"executor"} }
func (writers) Role(string) (loop.Role, error) { return loop.Role{Tools: []string{"write_file"}}, nil }

// play is a run whose stages do nothing but leave their events.
type play struct {
	*Journal
	t *testing.T
	// phases is the length of the next plan.
	phases int
}

func begin(t *testing.T, stages string) *play {
	t.Helper()
	l, err := loop.Parse("own.yml", []byte("name: own\nmax_iterations: 3\nstages:"+strings.ReplaceAll(stages, "\t", "")), writers{})
	must(t, err)
	p := &play{&Journal{Run: &Run{}, Storage: &memory{}}, t, 2}
	p.add(Started{}, Prepared{Loop: l, Base: "base", Head: "base"})
	return p
}

func (p *play) add(events ...Event) {
	p.t.Helper()
	for _, event := range events {
		must(p.t, p.Add(p.t.Context(), event))
	}
}

func (p *play) step(stage string) { p.add(Heard{Input{Step: &Step{Stage: stage}}}) }

func (p *play) approve() {
	p.add(Heard{Input{Decision: &Decision{Wait: p.Wait.Seq, Approved: true}}})
}

// goes requires the run to take a way, and then to rest. It lists the entries, with an item after # and any ending but
// passed after a colon.
func (p *play) goes(way string) {
	p.t.Helper()
	var went []string
	for steps := strings.Fields(way); !p.Resting(); {
		next, _ := p.Loop.Next(p.Progress())
		switch {
		case p.Entry != nil:
		case p.Step != "":
			p.add(p.Entering(p.Step))
		case next != "":
			p.add(p.Entering(next))
		default:
			ending := Succeeded()
			setback, failed := errors.AsType[Setback](p.CheckComplete())
			if failed {
				ending = p.Conclude(setback)
			}
			p.add(ending)
			continue
		}
		name, ending := p.Entry.Stage, ""
		if p.Entry.Item > 0 {
			name += fmt.Sprint("#", p.Entry.Item)
		}
		if len(went) < len(steps) {
			_, ending, _ = strings.Cut(steps[len(went)], ":")
		}
		went = append(went, strings.TrimSuffix(name+":"+ending, ":"))
		p.work(loop.Ending(ending))
	}
	got := strings.Join(went, " ")
	if got != way {
		p.t.Fatalf("the run went %s, want %s", got, way)
	}
}

func (p *play) work(ending loop.Ending) {
	stage := p.Stage()
	switch {
	case p.Entry.Result != nil, ending == loop.Halted:
	case stage.Produces == loop.Plan:
		p.add(Planned{Plan{Phases: make([]Phase, p.phases)}})
	case stage.Produces == loop.Change:
		p.add(Finished{}, Committed{Commit: Commit{ID: fmt.Sprint("commit", p.Seq)}})
	case stage.Produces == loop.Project:
		p.add(Scaffolded{}, Committed{Commit: Commit{ID: "scaffold"}})
	}
	if stage.Gate.Check.Name == loop.CheckProof {
		p.add(Proved{proof.Proof{Base: p.Work.Base, Head: p.Work.Head, Verdict: proof.Proven}})
	}
	switch {
	case ending != "":
		p.add(Left{Ending: ending})
	case p.Entry.Revise:
		p.add(Left{Ending: loop.Revised})
	case stage.Gate.Human() && !p.Entry.Decided[ApprovalRequest{Stage: stage.ID}.Subject()]:
		p.add(ApprovalRequest{Stage: stage.ID, Approvals: 1})
	default:
		p.add(Left{Ending: loop.Passed})
	}
}

func TestAStepsCommitFacesEveryLaterGate(t *testing.T) {
	p := begin(t, `
		- {id: write, goal: x}
		- {id: polish, goal: x}
		- {id: lint, gate: {check: {command: make}}}
		- {id: sign, gate: {mode: ai+human, on_fail: write}}
		- {id: prove, gate: {check: proof}}`)
	p.goes("write polish lint sign")
	p.step("write")
	p.goes("write lint sign")
	p.approve()
	p.goes("sign prove")
	p.step("write")
	p.goes("write lint sign")
}

func TestAStepThatProvesItsOwnCommitRunsOnce(t *testing.T) {
	p := begin(t, `
		- {id: write, goal: x, gate: {check: proof}}
		- {id: notes, goal: x, produces: notes.md}`)
	p.goes("write notes")
	p.step("write")
	p.goes("write")
}

func TestAStepComesBackToTheGateThatWaits(t *testing.T) {
	p := begin(t, `
		- {id: notes, goal: x, produces: notes.md, optional: true}
		- {id: write, goal: x}
		- {id: prove, gate: {check: proof, on_fail: repair}, then: end}
		- {id: repair, goal: x, gate: {mode: ai+human}, then: prove}`)
	p.goes("notes write prove:failed repair")
	p.step("write")
	p.goes("write repair")
	p.step("notes")
	p.goes("notes:halted repair")
	p.approve()
	p.goes("repair prove")
}

func TestANewPlanTakesThePlaceOfThePhaseThatWaits(t *testing.T) {
	p := begin(t, `
		- {id: plan, goal: x, produces: plan}
		- {id: write, goal: x, each: phase, gate: {mode: ai+human}}`)
	p.goes("plan write#1")
	p.approve()
	p.goes("write#1 write#2")
	p.phases = 1
	p.step("plan")
	p.goes("plan write#1")
}

func TestAGateSendsARunBackToTheLastPhase(t *testing.T) {
	p := begin(t, `
		- {id: plan, goal: x, produces: plan}
		- {id: write, goal: x, each: phase}
		- {id: prove, gate: {check: proof, on_fail: write}}
		- {id: sign, gate: {mode: ai+human, on_fail: write}}`)
	p.goes("plan write#1 write#2 prove:failed write#2 prove sign")
	p.add(Heard{Input{Words: &Post{Writer: true, Text: "Shorter."}}})
	p.goes("sign write#2 prove sign")
}

func TestWordsAfterARetryReviseWhatWasRejected(t *testing.T) {
	for words, way := range map[string]string{"": "write", "Shorter.": "write write"} {
		p := begin(t, "\n- {id: write, goal: x, gate: {mode: ai+human}}")
		p.goes("write")
		p.add(Heard{Input{Decision: &Decision{Wait: p.Wait.Seq}}})
		p.add(p.Conclude(*p.Halt), Heard{Input{Retry: &Post{Writer: true, Text: words}}})
		p.goes(way)
	}
}

func TestAnApprovedCommandApprovesNoGateOrPushOfItsName(t *testing.T) {
	p := begin(t, "\n- {id: make, goal: x, gate: {mode: ai+human}}")
	p.add(p.Entering("make"), ApprovalRequest{Command: "make", Approvals: 1})
	p.approve()
	if p.Entry.Decided[ApprovalRequest{Stage: "make"}.Subject()] || p.Entry.Decided[ApprovalRequest{Tree: "make"}.Subject()] || !p.Entry.Decided[ApprovalRequest{Command: "make"}.Subject()] {
		t.Errorf("decided: %v", p.Entry.Decided)
	}
}

func TestAScaffoldHidesNoEarlierCommitFromTheProof(t *testing.T) {
	p := begin(t, `
		- {id: write, goal: x}
		- {id: start, goal: x, produces: project}`)
	p.goes("write start")
	if p.Work.Scaffold != "" {
		t.Errorf("the proof begins at %s", p.Work.Scaffold)
	}
}

func TestAnEntryKeepsItsChargeWhenAFindingIsDismissed(t *testing.T) {
	p := begin(t, `
		- {id: review, goal: x, produces: findings}
		- {id: weigh, goal: x, each: charge, produces: ruling}`)
	p.add(p.Entering("review"), Reviewed{Review: Review{Findings: []review.Finding{{ID: "a", Severity: review.P1}}}}, Left{Ending: loop.Passed})
	p.add(p.Entering("weigh"), Heard{Input{Dismiss: "a"}}, Ruled{Refuted: true})
	got := p.Finding()
	if got.ID != "a" || got.Status != review.Dismissed {
		t.Errorf("the finding is %+v", got)
	}
}

func TestARevisedSpecKeepsOnlyWhatWasShownOfIt(t *testing.T) {
	p := begin(t, "\n- {id: write, goal: x}")
	p.add(p.Entering("write"), Reproduced{Criteria: []Criterion{{"Kept.", []string{"TestKept"}}, {"Old.", []string{"TestOld"}}}}, Stubbed{})
	p.add(Written{Criteria: []Criterion{{Text: "New."}, {Text: "Kept."}}})
	got := fmt.Sprint(p.Work.Criteria, p.Work.CaughtStub)
	if got != "[{New. []} {Kept. [TestKept]}] false" {
		t.Errorf("got %s", got)
	}
}
