package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// Interview is what has been asked and answered about a request.
type Interview struct {
	Rounds []Round
	// Over is why no more questions are asked, once none are.
	Over string
}

// Round is one scoring of the request, with the questions that came of it.
type Round struct {
	Components []Component `json:"components"`
	Ambiguity  float64     `json:"ambiguity"`
	Questions  []Question  `json:"questions,omitempty"`
	Answers    []Post      `json:"-"`
}

// Component is a part of the work. Each score says how clear something about it is, from 0 to 1.
type Component struct {
	Name        string  `json:"name"`
	Goal        float64 `json:"goal"`
	Constraints float64 `json:"constraints"`
	Criteria    float64 `json:"criteria"`
	Context     float64 `json:"context"`
}

// Ambiguity is that of the least clear component, since one vague part is enough to build the wrong thing.
func Ambiguity(components []Component) (worst float64) {
	for _, c := range components {
		worst = max(worst, 1-(.35*c.Goal+.25*c.Constraints+.25*c.Criteria+.15*c.Context))
	}
	return float64(int(worst*100+.5)) / 100
}

// Question is one with the answers that seem likely. A contrary one doubts what the request takes for granted.
type Question struct {
	Text        string   `json:"text"`
	Suggestions []string `json:"suggestions"`
	Contrary    bool     `json:"contrary,omitempty"`
}

// Line is the question with its suggestions, lettered.
func (q Question) Line() string {
	line := q.Text
	for i, suggestion := range q.Suggestions {
		line += fmt.Sprintf(" (%c) %s", 'a'+i, suggestion)
	}
	return line
}

// SaysGo reports whether a writer's whole answer is the word that ends an interview.
func SaysGo(answer string) bool {
	return slices.Contains([]string{"go", "go ahead", "go on"}, strings.ToLower(strings.Trim(answer, " \t\r\n.!`")))
}

// Assessed is a round. With questions it parks the run, and without any it ends the interview.
type Assessed struct {
	Round Round `json:"round"`
	// Over is why it has no questions.
	Over string `json:"over,omitempty"`
}

func (e Assessed) apply(r *Run) {
	r.Interview.Rounds = append(r.Interview.Rounds, e.Round)
	r.Interview.Over = e.Over
	var asked []string
	for i, question := range e.Round.Questions {
		asked = append(asked, fmt.Sprintf("%d. %s", i+1, question.Line()))
	}
	if asked != nil {
		r.Talk = append(r.Talk, Remark{Questions: asked})
		r.park(Wait{Questions: asked, Round: &e.Round})
	}
}

// Criterion is something that the finished work must do, and the tests that show it.
type Criterion struct {
	Text  string   `json:"text"`
	Tests []string `json:"tests,omitempty"`
}

// Written is the documents with which a stage ends. Criteria come with a spec.
type Written struct {
	Documents map[loop.Artifact]string `json:"documents"`
	Criteria  []Criterion              `json:"criteria,omitempty"`
}

func (e Written) apply(r *Run) {
	documents := map[loop.Artifact]string{}
	maps.Copy(documents, r.Work.Documents)
	maps.Copy(documents, e.Documents)
	r.Entry.Result = e
	r.Work.Documents = documents
	if e.Criteria == nil {
		return
	}
	criteria := slices.Clone(e.Criteria)
	for i := range criteria { // a revised spec keeps the tests of what it leaves as it was
		old := slices.IndexFunc(r.Work.Criteria, func(c Criterion) bool { return c.Text == criteria[i].Text })
		if old >= 0 {
			criteria[i].Tests = r.Work.Criteria[old].Tests
		} else {
			r.Work.CaughtStub = false
		}
	}
	r.Work.Criteria = criteria
}

// Stubbed is how the tests fared against a wrong implementation.
type Stubbed struct {
	Diff string `json:"diff"`
	// Missed are the criteria, or else the tests, that did not catch it.
	Missed []string `json:"missed,omitempty"`
}

func (e Stubbed) apply(r *Run) {
	r.Entry.Result = e
	r.Work.CaughtStub = len(e.Missed) == 0 && r.Work.Red != nil
}

// Regression is a test that was seen to fail because of a finding.
type Regression struct {
	Finding string   `json:"finding"`
	Files   []string `json:"files"`
	Tests   []string `json:"tests"`
}

// Regressed adds one.
type Regressed struct {
	Regression Regression `json:"regression"`
}

func (e Regressed) apply(r *Run) {
	r.Entry.Result = e
	r.Work.Regressions = append(slices.Clip(r.Work.Regressions), e.Regression)
}

func (Written) result()   {}
func (Stubbed) result()   {}
func (Regressed) result() {}
