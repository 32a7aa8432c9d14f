package memory

import (
	"context"
	_ "embed" // for the prompt
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

//go:embed prompt.txt
var prompt string

// Learner draws a lesson from evidence, at one run's expense.
type Learner struct {
	Library Library
	Model   agent.Model
	// Window is the model's, in tokens.
	Window int
	// Allowance, if set, fails once the day's share of the model is used up.
	Allowance func(context.Context) error
	Masker    *text.Masker
}

const (
	// replyTokens are kept free under the run's ceiling for each answer.
	replyTokens = 1500
	maxBrief    = 48_000
	// The model is shown so many facts from each of three look-ups, and so many skills.
	knownFacts, knownSkills = 15, 3
)

// Learn asks the model, and once more if its answer has faults. If the lesson has no Steps, nothing was spent.
func (l Learner) Learn(ctx context.Context, r *run.Run, e Evidence) (store.Lesson, error) {
	limits := r.Settings.Run
	room := limits.MaxTokens - (r.Spend.Tokens() - r.Granted.Spend.Tokens()) - replyTokens
	if room <= 0 || e.diff == "" && len(e.remarks) == 0 {
		return store.Lesson{}, nil
	}
	m := checker{Evidence: e, masker: l.Masker}
	skills, err := m.lookUp(ctx, l.Library, store.RepoOf(r.Task.Repo).Key)
	if err != nil {
		return store.Lesson{}, err
	}
	var lesson store.Lesson
	submit := agent.NewTool(
		"submit_lesson",
		"Change the notes.",
		func(_ context.Context, a answer) (agent.Result, error) {
			var faults error
			lesson, faults = m.check(a)
			if faults != nil {
				return agent.Result{}, agent.Refuse(
					"%w\nSubmit the whole lesson again, with these mended or left out.",
					faults,
				)
			}
			return agent.Result{Text: "Noted.", Final: true}, nil
		},
	)
	var usage agent.Usage
	var steps int
	pay := func(used agent.Usage) {
		usage.Prompt += used.Prompt
		usage.Cached += used.Cached
		usage.Completion += used.Completion
		usage.Cost += used.Cost
	}
	afford := func(request agent.Usage) error {
		if limits.MaxCost > 0 && r.Spend.Cost-r.Granted.Spend.Cost+usage.Cost+request.Cost >= limits.MaxCost {
			return agent.ErrTokenLimit
		}
		return nil
	}
	_, err = agent.Agent{
		Model:     l.Model,
		Tools:     []agent.Tool{submit},
		MaxSteps:  2,
		MaxTokens: room,
		Filter:    l.Masker.Mask,
		OnUsage:   afford,
		Record: func(_ context.Context, said agent.Message) error {
			if said.Usage.Total() > 0 {
				pay(said.Usage)
				steps++
			}
			return nil
		},
		OnLoss: func(_ context.Context, lost agent.Usage) error {
			pay(lost)
			return nil
		},
		Allow: func(ctx context.Context, _ int) error {
			err := afford(agent.Usage{})
			if err != nil || l.Allowance == nil {
				return err
			}
			return l.Allowance(ctx)
		},
	}.Run(ctx, nil, agent.Message{Role: agent.RoleSystem, Text: prompt}, agent.Message{Role: agent.RoleUser, Text: m.brief(skills, min(l.Window*3/2, maxBrief))})
	lesson.Steps = steps
	lesson.Usage = usage
	if usage.Total() > 0 || errors.Is(err, agent.ErrTokenLimit) || errors.As(err, new(run.Setback)) {
		err = nil // what was paid for is kept, and a budget is not worth another try
	}
	return lesson, err
}

// lookUp finds what is known near the evidence, so that it is revised and not added to.
func (m *checker) lookUp(ctx context.Context, library Library, repo string) ([]store.Skill, error) {
	words := strings.Join(m.consulted, "\n") + "\n" + text.Cut(m.diff, maxQuery)
	for _, said := range m.remarks {
		words += "\n" + text.Cut(said.Text, maxQuery/maxRemarks*2)
	}
	on, onErr := library.FactsOn(ctx, repo, m.changed, knownFacts)
	wishes, wishesErr := library.Wishes(ctx, repo, knownFacts)
	near, nearErr := library.SearchFacts(ctx, repo, words, knownFacts)
	for _, fact := range slices.Concat(on, wishes, near) {
		_, err := m.find(fact.ID)
		if err != nil && (fact.Kind != store.CodeFact || m.merged != nil) {
			m.known = append(m.known, fact)
		}
	}
	var skills []store.Skill
	var err error
	if m.merged != nil {
		skills, err = library.SearchSkills(ctx, repo, words)
	}
	read := func(s store.Skill) int { return min(slices.Index(m.consulted, s.Name), 0) }
	slices.SortStableFunc(skills, func(a, b store.Skill) int { return read(b) - read(a) })
	return first(skills, knownSkills), errors.Join(onErr, wishesErr, nearErr, err)
}

// brief shows the evidence and what is known, in about so many bytes.
func (m *checker) brief(skills []store.Skill, size int) string {
	var brief strings.Builder
	show := func(source string, percent int, lines []string) {
		content := strings.Join(lines, "\n")
		if strings.TrimSpace(content) != "" {
			// Masking comes first, since a cut may split a secret.
			fmt.Fprintf(&brief, "%s\n\n", role.Data(source, text.Cut(m.masker.Mask(content), size*percent/100)))
		}
	}
	show("the files that the merged change touches", 3, m.changed)
	show("the merged change", 30, []string{m.diff})
	for _, path := range first(m.changed, 4) {
		content, _ := m.merged.ReadFile(path)
		if !slices.Contains(content, 0) && len(content) < size {
			show(path+", as merged", 5, []string{string(content)})
		}
	}
	show(
		"the stages and tools of the work",
		7,
		each(m.trail, func(s step) string { return strings.TrimSpace(s.stage + ": " + s.tool + " " + s.path) }),
	)
	show("maintainers' words on the pull request", 15, each(m.remarks, func(r remark) string {
		return strings.TrimSpace(text.Cut(r.code, 600)+"\n"+r.Author+" wrote: "+r.Text) + "\n"
	}))
	show("known facts", 15, each(m.known, func(f store.Fact) string {
		return fmt.Sprintf(
			"%s (%s): %s",
			f.ID,
			map[store.FactKind]string{store.CodeFact: strings.Join(f.Files, ", "), store.PreferenceFact: "a preference", store.ToldFact: "a maintainer's own, not yours to change"}[f.Kind],
			f.Text,
		)
	}))
	show("known skills", 10, each(skills, func(s store.Skill) string {
		return fmt.Sprintf(
			"%s (of the runs that read it, %d were merged and %d failed): %s\n%s\n",
			s.Name,
			s.Merged,
			s.Failed,
			s.Description,
			s.Body,
		)
	}))
	return brief.String()
}

func each[T any](items []T, show func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, show(item))
	}
	return lines
}
