package result

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	maxComponents = 6
	maxQuestions  = 5
	maxCriteria   = 20
	// contraryEvery is the number of rounds in which one question doubts the request itself.
	contraryEvery = 2
)

type assessment struct {
	Components []run.Component `json:"components" jsonschema:"The parts of the work that could be wanted or dropped on their own. Score each from 0 to 1: is its goal clear, its constraints, the criteria by which it is done, and how it fits the code?"`
	Questions  []run.Question  `json:"questions,omitempty" jsonschema:"The most useful first. Each has two to four short suggested answers, the likeliest first. A contrary question doubts something that the request takes for granted."`
}

// assess leaves its call open while the run waits for answers.
func (t *Tools) assess() agent.Tool {
	return agent.NewTool(
		"assess",
		"Score how clear the request is. If it is too vague, your questions are posted, and you wait for the answers.",
		func(ctx context.Context, a assessment) (agent.Result, error) {
			if !t.run.Entry.Parked && t.run.Interview.Over == "" {
				event, err := t.round(a)
				if err != nil {
					return agent.Result{}, err
				} else if event.Over == "" {
					return agent.Result{}, t.run.Pause(ctx, event)
				}
				err = t.run.Add(ctx, event)
				if err != nil {
					return agent.Result{}, err
				}
			}
			if t.run.Interview.Over == "" && (len(t.run.Interview.Rounds)+1)%contraryEvery == 0 {
				return agent.Result{
					Text: "The answers follow. Then call assess again. If you ask more, let one question be contrary.",
				}, nil
			} else if t.run.Interview.Over == "" {
				return agent.Result{Text: "The answers follow. Then call assess again."}, nil
			}
			return agent.Result{Text: "The interview is over. " + t.run.Interview.Over + " Call submit_spec."}, nil
		},
	)
}

// round works the ambiguity out, and decides whether to ask.
func (t *Tools) round(a assessment) (run.Assessed, error) {
	if len(a.Components) == 0 || len(a.Components) > maxComponents {
		return run.Assessed{}, agent.Refuse("Name between one and %d components.", maxComponents)
	}
	for i, c := range a.Components {
		a.Components[i].Name = text.Line(c.Name, maxTitle)
		if min(c.Goal, c.Constraints, c.Criteria, c.Context) < 0 ||
			max(c.Goal, c.Constraints, c.Criteria, c.Context) > 1 {
			return run.Assessed{}, agent.Refuse("Each score is from 0 to 1.")
		}
	}
	round := run.Round{Components: a.Components, Ambiguity: run.Ambiguity(a.Components)}
	limits := t.run.Stage().Interview
	number := len(t.run.Interview.Rounds) + 1
	switch {
	case round.Ambiguity <= limits.Threshold:
		return run.Assessed{Round: round, Over: fmt.Sprintf("Ambiguity is down to %.2f.", round.Ambiguity)}, nil
	case number > limits.MaxRounds:
		return run.Assessed{
			Round: round,
			Over: fmt.Sprintf(
				"Ambiguity is still %.2f after %s.",
				round.Ambiguity,
				text.Plural(limits.MaxRounds, "round"),
			),
		}, nil
	case !t.run.Attended():
		return run.Assessed{Round: round, Over: "Nobody is there to ask."}, nil
	case len(a.Questions) == 0 || len(a.Questions) > maxQuestions:
		return run.Assessed{}, agent.Refuse(
			"Ambiguity is %.2f, which is over %.2f. Call again with one to %d questions.",
			round.Ambiguity,
			limits.Threshold,
			maxQuestions,
		)
	case number%contraryEvery == 0 && !slices.ContainsFunc(a.Questions, func(q run.Question) bool { return q.Contrary }):
		return run.Assessed{}, agent.Refuse(
			"In this round, make one question contrary: ask whether something that has been taken for granted is needed at all, or would be better the other way round.",
		)
	}
	for _, q := range a.Questions {
		question := run.Question{
			Text:        text.Line(q.Text, 600),
			Suggestions: lines(q.Suggestions, 4, 200),
			Contrary:    q.Contrary,
		}
		if question.Text == "" || len(question.Suggestions) == 0 {
			return run.Assessed{}, agent.Refuse("Each question needs its text and suggested answers.")
		}
		round.Questions = append(round.Questions, question)
	}
	return run.Assessed{Round: round}, nil
}

// lines keeps the first so many items that say something, each as one line.
func lines(items []string, most, length int) (kept []string) {
	for _, item := range items {
		item = text.Line(item, length)
		if item != "" && len(kept) < most {
			kept = append(kept, item)
		}
	}
	return kept
}

func (t *Tools) submitSpec() agent.Tool {
	type arguments struct {
		Goal        string   `json:"goal" jsonschema:"What is built and for whom, in two or three sentences."`
		Criteria    []string `json:"criteria" jsonschema:"New behaviour, each in one sentence that a test can check, with an input and its exact result."`
		Constraints []string `json:"constraints,omitempty" jsonschema:"What must stay as it is, and what is left out."`
		Assumptions []string `json:"assumptions,omitempty" jsonschema:"What you decided because nobody did."`
	}
	return closing(
		t.run,
		"submit_spec",
		"Hand in the spec, once the interview is over.",
		func(_ context.Context, a arguments) (run.Result, error) {
			criteria := lines(a.Criteria, maxCriteria+1, 500)
			switch {
			case t.run.Interview.Over == "":
				return nil, agent.Refuse("The interview is not over. Call assess.")
			case strings.TrimSpace(a.Goal) == "" || len(criteria) == 0 || len(criteria) > maxCriteria:
				return nil, agent.Refuse("A spec needs a goal, and between one and %d criteria.", maxCriteria)
			}
			written := run.Written{Documents: map[loop.Artifact]string{
				loop.Spec: role.Spec(
					role.Prose(a.Goal),
					criteria,
					lines(a.Constraints, maxCriteria, 500),
					lines(a.Assumptions, maxCriteria, 500),
				),
				loop.InterviewLog: role.InterviewLog(t.run.Interview),
			}}
			for _, criterion := range criteria {
				written.Criteria = append(written.Criteria, run.Criterion{Text: criterion})
			}
			return written, nil
		},
	)
}

func (t *Tools) submitDocument() agent.Tool {
	const maxDocument = 30_000
	type arguments struct {
		Content string `json:"content" jsonschema:"All of it, in Markdown."`
	}
	name := t.run.Stage().Produces
	return closing(
		t.run,
		"submit_document",
		"End the stage, and hand in "+string(name)+". It is shown to people and to later stages, and is not committed.",
		func(_ context.Context, a arguments) (run.Result, error) {
			content := strings.TrimSpace(text.Terminal(a.Content))
			if content == "" || len(content) > maxDocument {
				return nil, agent.Refuse(
					"The document must not be empty, nor longer than %s bytes.",
					text.Number(maxDocument),
				)
			}
			return run.Written{Documents: map[loop.Artifact]string{name: content}}, nil
		},
	)
}
