package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

// The journals in testdata are what released versions stored. Never edit one: for a new kind of event, add another.
func stored(t *testing.T, pattern string) (records []Record) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join("testdata", pattern))
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		for line := range bytes.Lines(data) {
			var record Record
			must(t, json.Unmarshal(line, &record))
			records = append(records, record)
		}
	}
	return records
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// within reports whether all of one JSON value is in another, which may have gained fields.
func within(old, now any) bool {
	switch old := old.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(old)), func(key string) bool { return !within(old[key], now[key]) })
	case []any:
		now, _ := now.([]any)
		return slices.EqualFunc(old, now, within)
	}
	return old == now
}

func TestNothingThatWasStoredIsLost(t *testing.T) {
	unseen := maps.Clone(kinds)
	for _, record := range stored(t, "*.jsonl") {
		delete(unseen, record.Kind)
		event, err := record.Event()
		must(t, err)
		again, err := Encode(record.Seq, event)
		must(t, err)
		var old, now any
		must(t, errors.Join(json.Unmarshal(record.Data, &old), json.Unmarshal(again.Data, &now)))
		if again.Kind != record.Kind || !within(old, now) {
			t.Errorf("%s %s\nis read as %s %s", record.Kind, record.Data, again.Kind, again.Data)
		}
	}
	for kind := range unseen {
		t.Errorf("no journal in testdata has a %s: add one that does", kind)
	}
}

func TestTheFirstJournalFoldsAsItDid(t *testing.T) {
	var r Run
	var states []State
	for _, record := range stored(t, "journal-1.jsonl") {
		must(t, r.Apply(record))
		states = append(states, r.State())
	}
	var statuses []review.Status
	for _, finding := range r.Work.Review.Findings {
		statuses = append(statuses, finding.Status)
	}
	next, complete := r.Loop.Next(r.Progress())
	for name, test := range map[string][2]any{
		"states":   {slices.Compact(states), []State{Queued, Running, Done}},
		"counts":   {[]int{r.Seq, r.Heard, r.Pull, r.Work.Issue, len(r.Visits), r.Granted.Visits, len(r.Work.Commits)}, []int{64, 5, 8, 7, 14, 2, 3}},
		"commits":  {[]string{r.Work.Branch, r.Work.Base, r.Work.Head, r.Cleared, r.Work.Red.Commit}, []string{"huginn/issue-7", "base2", "merged", "theirs", "red"}},
		"words":    {[]string{r.Summary, r.Answer, r.Retest, r.Work.NoTest, next}, []string{"Uses floor.", "It rounds down now.", "", "", ""}},
		"talk":     {r.Talk, []Remark{{Questions: []string{"Up or down?"}}, {Post: Post{Author: "ada", Writer: true, Text: "Round down."}}}},
		"plan":     {r.Work.Plan.Phases, []Phase{{"Round", "Use floor.", true, "Uses floor."}}},
		"findings": {statuses, []review.Status{review.Fixed, review.Refuted, review.Dismissed}},
		"spend":    {r.Spend, Spend{Steps: 1, ToolCalls: 1, ToolFailures: 1, Prompt: 110, Completion: 22, Cost: 0.5}},
		"worked":   {r.Worked, 57 * time.Second},
		"ready":    {[]bool{r.Work.Ready(), complete, r.Entry == nil, len(r.Work.Doubts) == 1, r.Cases != nil}, []bool{true, true, true, true, true}},
	} {
		if !reflect.DeepEqual(test[0], test[1]) {
			t.Errorf("%s: got %+v, want %+v", name, test[0], test[1])
		}
	}
}

func TestAnEventFromANewerVersionIsRefused(t *testing.T) {
	err := new(Run).Apply(Record{Seq: 1, Kind: "started.v999"})
	if err == nil || !strings.Contains(err.Error(), "newer Huginn") {
		t.Errorf("got %v", err)
	}
}

type memory struct {
	Storage
	records []Record
	err     error
}

func (m *memory) Append(_ context.Context, record Record, _ *Run) error {
	m.records = append(m.records, record)
	return m.err
}

func TestAJournalHidesSecretsAndStopsAtAFailedWrite(t *testing.T) {
	const secret = `made&up<"secret">`
	storage := &memory{}
	journal := Journal{Run: &Run{}, Storage: storage, Masker: text.NewMasker(secret)}
	must(t, journal.Add(t.Context(), Started{Task{Title: "It prints " + secret}}))
	if journal.Task.Title != "It prints [secret]" || bytes.Contains(storage.records[0].Data, []byte("made")) {
		t.Errorf("stored %s", storage.records[0].Data)
	}
	for _, storage.err = range []error{errors.New("lease lost"), nil} {
		err := journal.Add(t.Context(), TakenUp{})
		if !errors.Is(err, ErrJournal) || len(storage.records) != 2 {
			t.Errorf("got %v after %d writes", err, len(storage.records))
		}
	}
}

func TestAJournalWithChildrenAndAnInterviewFoldsAsItDid(t *testing.T) {
	var r Run
	for _, record := range stored(t, "journal-2.jsonl") {
		must(t, r.Apply(record))
	}
	for name, test := range map[string][2]any{
		"end":       {[]any{r.State(), r.Conclusion.Cause, r.Children, len(r.Visits), r.Spend.Prompt}, []any{Partial, Expired, 1, 7, 40}},
		"interview": {[]any{len(r.Interview.Rounds), r.Interview.Over, len(r.Interview.Rounds[0].Answers)}, []any{1, "ada said go.", 2}},
		"documents": {r.Work.Documents, map[loop.Artifact]string{loop.Spec: "Add wrap."}},
		"criteria":  {r.Work.Criteria, []Criterion{{"It wraps.", []string{"TestWrap"}}}},
		"tests":     {[]any{r.Work.Red.Commit, r.Work.CaughtStub, r.Work.Regressions}, []any{"red", false, []Regression{{"Low", []string{"low_test.go"}, []string{"TestLow"}}}}},
		"choice":    {[]any{r.Work.Choice.Winner, r.Work.Scaffold, r.Leads.Files, r.Judgement.Holds}, []any{1, "start", []Lead{{"wrap.go", "It is there."}}, true}},
	} {
		if !reflect.DeepEqual(test[0], test[1]) {
			t.Errorf("%s: got %+v, want %+v", name, test[0], test[1])
		}
	}
}
