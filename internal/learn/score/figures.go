package score

import (
	"fmt"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Rate is so many out of so many.
type Rate struct {
	Count int `json:"count"`
	Of    int `json:"of"`
}

func (r Rate) plus(more Rate) Rate { return Rate{r.Count + more.Count, r.Of + more.Of} }

// Share is between 0 and 1, and 0 out of none.
func (r Rate) Share() float64 { return float64(r.Count) / float64(max(r.Of, 1)) }

// Often reports whether the rate reaches both a count and a share.
func (r Rate) Often(count int, share float64) bool { return r.Count >= count && r.Share() >= share }

func (r Rate) String() string {
	if r.Of == 0 {
		return "-"
	}
	return fmt.Sprintf("%s of %s (%.0f%%)", text.Number(r.Count), text.Number(r.Of), 100*r.Share())
}

// Stage counts the entries into a stage.
type Stage struct {
	Entries int `json:"entries"`
	// Failed counts its gate's refusals. LoopBacks counts the times that it sent a run back: those refusals after which
	// the run went on, disputed tests, and writers' wishes for changes.
	Failed    int `json:"failed,omitempty"`
	LoopBacks int `json:"loop_backs,omitempty"`
	// Halted counts the entries whose role gave up or ran into a limit, and OutOfSteps those where that was the steps.
	Halted     int     `json:"halted,omitempty"`
	OutOfSteps int     `json:"out_of_steps,omitempty"`
	Tokens     int     `json:"tokens,omitempty"`
	Cost       float64 `json:"cost,omitempty"`
}

func (s Stage) plus(t Stage) Stage {
	return Stage{
		s.Entries + t.Entries,
		s.Failed + t.Failed,
		s.LoopBacks + t.LoopBacks,
		s.Halted + t.Halted,
		s.OutOfSteps + t.OutOfSteps,
		s.Tokens + t.Tokens,
		s.Cost + t.Cost,
	}
}

// Review is what critics found, and what they and their second opinions cost.
type Review struct {
	Reviews  int     `json:"reviews"`
	Findings int     `json:"findings,omitempty"`
	Blocking int     `json:"blocking,omitempty"`
	Refuted  int     `json:"refuted,omitempty"`
	Tokens   int     `json:"tokens,omitempty"`
	Cost     float64 `json:"cost,omitempty"`
}

func (r *Review) add(s Review) {
	*r = Review{
		r.Reviews + s.Reviews,
		r.Findings + s.Findings,
		r.Blocking + s.Blocking,
		r.Refuted + s.Refuted,
		r.Tokens + s.Tokens,
		r.Cost + s.Cost,
	}
}

// Summary is the headline figures of some runs.
type Summary struct {
	Runs int `json:"runs"`
	// Proven is out of the attempts at a new, proven change that nobody cancelled.
	Proven Rate `json:"proven"`
	// Merged is out of the pull requests that were merged or closed, and Reverted out of the merged ones.
	Merged   Rate `json:"merged"`
	Open     int  `json:"open"`
	Reverted Rate `json:"reverted"`
	Tokens   int  `json:"tokens"`
	// Cost is in dollars, and zero where no prices are set.
	Cost float64 `json:"cost"`
	// These divide what all runs on GitHub that change code have spent, failed ones too. They are zero until something
	// is merged.
	CostPerMerged   float64 `json:"cost_per_merged"`
	TokensPerMerged int     `json:"tokens_per_merged"`

	changeCost   float64
	changeTokens int
}

func summarise(r Run) Summary {
	attempt := r.Attempt && r.State != run.Cancelled &&
		(r.State != run.Done || r.Verdict == proof.Proven || r.Verdict == proof.BehaviourChanged)
	s := Summary{
		Runs:   1,
		Proven: Rate{one(attempt && r.State == run.Done), one(attempt)},
		Tokens: r.Tokens,
		Cost:   r.Cost,
	}
	if r.Opened { // so a pull request counts once
		s.Merged = Rate{one(r.Merged), one(r.Merged || r.Closed)}
		s.Open = one(!r.Merged && !r.Closed)
		s.Reverted = Rate{one(r.Merged && r.Reverted), one(r.Merged)}
	}
	if r.Changes && r.Number > 0 {
		s.changeCost = r.Cost
		s.changeTokens = r.Tokens
	}
	return s
}

func (s *Summary) add(t Summary) {
	s.Runs += t.Runs
	s.Open += t.Open
	s.Tokens += t.Tokens
	s.Cost += t.Cost
	s.Proven, s.Merged, s.Reverted = s.Proven.plus(t.Proven), s.Merged.plus(t.Merged), s.Reverted.plus(t.Reverted)
	s.changeCost += t.changeCost
	s.changeTokens += t.changeTokens
	if s.Merged.Count > 0 {
		s.CostPerMerged = s.changeCost / float64(s.Merged.Count)
		s.TokensPerMerged = s.changeTokens / s.Merged.Count
	}
}

// Figures are all that is counted of some runs.
type Figures struct {
	Summary
	States map[run.State]int `json:"states"`
	// Endings counts what ended the runs, and Causes what went wrong in those that failed or stayed partial.
	Endings map[run.Cause]int `json:"endings"`
	Causes  map[Cause]int     `json:"causes"`
	Stages  map[string]Stage  `json:"stages"`
	// Tools holds the calls that were refused, of all.
	Tools  map[string]Rate `json:"tools"`
	Review Review          `json:"review"`
	// Tries says what another try is worth. Cancelled runs are left out of it.
	Tries map[Try]Rate `json:"-"`
}

// Try stands for the runs that entered a stage just so many times, or without a stage, that gates refused so many
// times. Its Rate is how many of them ended done.
type Try struct {
	Stage string
	Times int
}

func newFigures() *Figures {
	return &Figures{
		States:  map[run.State]int{},
		Endings: map[run.Cause]int{},
		Causes:  map[Cause]int{},
		Stages:  map[string]Stage{},
		Tools:   map[string]Rate{},
		Tries:   map[Try]Rate{},
	}
}

func (f *Figures) count(r Run) {
	f.add(summarise(r))
	f.States[r.State]++
	f.Endings[r.Ending]++
	if r.Cause != "" {
		f.Causes[r.Cause]++
	}
	merge(f.Stages, r.Stages, Stage.plus)
	merge(f.Tools, r.Tools, Rate.plus)
	f.Review.add(r.Review)
	if r.State == run.Cancelled || len(r.Stages) == 0 {
		return
	}
	outcome, refusals := Rate{one(r.State == run.Done), 1}, 0
	for id, stage := range r.Stages {
		f.Tries[Try{id, stage.Entries}] = f.Tries[Try{id, stage.Entries}].plus(outcome)
		refusals += stage.Failed
	}
	f.Tries[Try{Times: refusals}] = f.Tries[Try{Times: refusals}].plus(outcome)
}

func (f *Figures) include(g *Figures) {
	sum := func(a, b int) int { return a + b }
	f.add(g.Summary)
	f.Review.add(g.Review)
	merge(f.States, g.States, sum)
	merge(f.Endings, g.Endings, sum)
	merge(f.Causes, g.Causes, sum)
	merge(f.Stages, g.Stages, Stage.plus)
	merge(f.Tools, g.Tools, Rate.plus)
	merge(f.Tries, g.Tries, Rate.plus)
}

func merge[K comparable, V any](into, from map[K]V, plus func(V, V) V) {
	for key, value := range from {
		into[key] = plus(into[key], value)
	}
}

// Tried is how many ended done, of the runs that entered a stage so many times or more. See Try for an empty stage.
func (f Figures) Tried(stage string, times int) (done Rate) {
	for try, rate := range f.Tries {
		if try.Stage == stage && try.Times >= times {
			done = done.plus(rate)
		}
	}
	return done
}

// Failures is the number of runs that failed or stayed partial.
func (f Figures) Failures() (failures int) {
	for _, count := range f.Causes {
		failures += count
	}
	return failures
}
