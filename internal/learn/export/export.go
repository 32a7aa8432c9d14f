// Package export writes the conversations of runs as JSON Lines, in the chat format of OpenAI's fine-tuning files.
package export

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/text"
)

// Source holds runs and their journals.
type Source interface {
	Scored(ctx context.Context, filter score.Filter, add func(score.Run)) error
	Records(ctx context.Context, id string) ([]run.Record, error)
}

// Outcome says which work is wanted.
type Outcome string

// The outcomes.
const (
	// Done is that of runs that ended done, unless their pull request was closed or reverted.
	Done   Outcome = "done"
	Merged Outcome = "merged"
	// Any includes failed runs, stages that halted, and candidates that lost.
	Any Outcome = "any"
)

// ParseOutcome reads one.
func ParseOutcome(word string) (Outcome, error) {
	known := []Outcome{Done, Merged, Any}
	if !slices.Contains(known, Outcome(word)) {
		return "", fmt.Errorf("--outcome: %s", text.Unknown("outcome", Outcome(word), known))
	}
	return Outcome(word), nil
}

func (o Outcome) wants(r score.Run) bool {
	return o == Any || r.State == run.Done && !r.Closed && !r.Reverted && (o == Done || r.Merged)
}

// Export is one request for conversations.
type Export struct {
	Filter  score.Filter
	Outcome Outcome
	// Labels adds metadata to each line, which some trainers refuse.
	Labels bool
	Masker *text.Masker
}

// Written counts what an export holds, and the runs that it lacks since their journals are Gone or Unreadable.
type Written struct{ Runs, Examples, Gone, Unreadable int }

func (w Written) String() string {
	said := fmt.Sprintf("Wrote %s from %s.", text.Plural(w.Examples, "conversation"), text.Plural(w.Runs, "run"))
	if w.Gone > 0 {
		said += fmt.Sprintf(" Left out: %s whose journal is older than keep.journal_days.", text.Plural(w.Gone, "run"))
	}
	if w.Unreadable > 0 {
		said += fmt.Sprintf(
			" Left out: %s whose journal this version of Huginn cannot read.",
			text.Plural(w.Unreadable, "run"),
		)
	}
	return said
}

// Write goes through the runs oldest first, and holds one journal at a time.
func (e Export) Write(ctx context.Context, from Source, to io.Writer) (written Written, err error) {
	var runs []score.Run
	err = from.Scored(ctx, e.Filter, func(r score.Run) {
		r.Tally = (score.Tally{Cause: r.Cause})
		if e.Outcome.wants(r) && r.Tokens > 0 {
			runs = append(runs, r)
		}
	})
	slices.SortFunc(runs, func(a, b score.Run) int { return cmp.Or(a.Ended.Compare(b.Ended), cmp.Compare(a.ID, b.ID)) })
	out := bufio.NewWriter(to)
	for i := 0; err == nil && i < len(runs); i++ {
		var records []run.Record
		records, err = from.Records(ctx, runs[i].ID)
		if err == nil {
			err = e.write(out, runs[i], records, &written)
		}
		if err != nil {
			err = fmt.Errorf("export run %s: %w", runs[i].ID, err)
		}
	}
	return written, cmp.Or(err, out.Flush())
}

func (e Export) write(out io.Writer, r score.Run, records []run.Record, written *Written) error {
	if len(records) == 0 {
		written.Gone++
		return nil
	}
	all, readable := conversations(records)
	if !readable {
		written.Unreadable++
		return nil
	}
	strangers, before := text.NewMasker(credentials(all)...), written.Examples
	mask := masking{e.Masker, strangers}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, c := range all {
		if !c.good && e.Outcome != Any {
			continue
		}
		for _, example := range c.examples(mask) {
			if e.Labels {
				example.Metadata = &labels{
					r.ID,
					r.Repo,
					r.Loop,
					r.Model,
					c.stage,
					c.child,
					c.good,
					r.State,
					r.Cause,
					r.Merged,
					r.Reverted,
				}
			}
			err := encoder.Encode(example)
			if err != nil {
				return err
			}
			written.Examples++
		}
	}
	if written.Examples > before {
		written.Runs++
	}
	return nil
}

// labels say where an example comes from.
type labels struct {
	Run   string `json:"run"`
	Repo  string `json:"repo"`
	Loop  string `json:"loop"`
	Model string `json:"model"`
	Stage string `json:"stage"`
	Child string `json:"child,omitempty"`
	// Finished is set if the stage ended with its result, and was not part of a candidate that lost.
	Finished  bool        `json:"finished"`
	State     run.State   `json:"state"`
	Diagnosis score.Cause `json:"diagnosis,omitempty"`
	Merged    bool        `json:"merged"`
	Reverted  bool        `json:"reverted"`
}
