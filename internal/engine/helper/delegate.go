package helper

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/checkout"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// maxAssignments bounds the helpers of one call.
const maxAssignments = 6

// helperStages say what each kind of helper plays, sees and hands in.
var helperStages = map[string]loop.Stage{
	"explore": {
		ID:       "explore",
		Role:     "explore",
		Produces: loop.Leads,
		Goal:     "Then call finish with your answer, and the files that it rests on.",
	},
	"worker": {
		ID:       "worker",
		Role:     "executor",
		Produces: loop.Change,
		Consumes: []loop.Artifact{loop.Repro},
		Goal:     "Change only what this asks for, since others work beside you. Then call finish.",
	},
	"reviewer": {
		ID:       "reviewer",
		Role:     "reviewer",
		Produces: loop.Findings,
		Consumes: []loop.Artifact{loop.Change},
		Goal:     "Then call submit_findings. An empty list is a good result.",
	},
}

type assignment struct {
	Kind string `json:"kind"`
	Task string `json:"task"`
}

// Delegate is the tool with which a role that works in c starts helpers.
func (s *Supervisor) Delegate(c *checkout.Checkout) agent.Tool {
	type arguments struct {
		Helpers []assignment `json:"helpers"`
	}
	kinds, description := []string{
		"explore",
		"reviewer",
	}, "explore (answers a question about the code), reviewer (reads the change so far)"
	if c.Role.Writes() {
		kinds = append(kinds, "worker")
		description = description + ", worker (makes a change, which is applied here)"
	}
	return agent.NewTool(
		role.DelegateTool,
		"Give large, separable jobs to helpers, who work side by side and do not see this conversation. Kinds: "+description+".",
		func(ctx context.Context, a arguments) (agent.Result, error) {
			if len(a.Helpers) == 0 || len(a.Helpers) > maxAssignments {
				return agent.Result{}, agent.Refuse("Name between one and %d helpers.", maxAssignments)
			}
			for _, e := range a.Helpers {
				if !slices.Contains(kinds, e.Kind) || strings.TrimSpace(e.Task) == "" {
					return agent.Result{}, agent.Refuse(
						"Each helper needs a task, and one of these kinds: %s.",
						strings.Join(kinds, ", "),
					)
				}
			}
			// A call that is made again after a crash has the same place in the conversation.
			key := fmt.Sprint("helpers ", len(s.run.Entry.Messages))
			helpers, err := s.supervise(
				ctx,
				key,
				func() (run.Spawned, error) { return s.spawnHelpers(ctx, c, a.Helpers) },
			)
			var reports []string
			for i := 0; err == nil && i < len(helpers); i++ {
				var report string
				report, err = s.report(ctx, c, helpers[i])
				reports = append(reports, fmt.Sprintf("Helper %d (%s): %s", i+1, a.Helpers[i].Kind, report))
			}
			return agent.Result{Text: strings.Join(reports, "\n\n")}, err
		},
	)
}

// spawnHelpers starts them from the checkout as it is. None has a tool that the role which asks lacks.
func (s *Supervisor) spawnHelpers(
	ctx context.Context,
	c *checkout.Checkout,
	assignments []assignment,
) (spawned run.Spawned, err error) {
	for i, e := range assignments {
		stage := helperStages[e.Kind]
		stage.Goal = role.Prose(e.Task) + "\n\nThat is your part of the task. " + stage.Goal
		part, err := role.Load(stage.Role, s.run.Loop.Roles)
		if err != nil {
			return spawned, err
		}
		part.Tools = slices.DeleteFunc(
			slices.Clone(part.Tools),
			func(name string) bool { return !slices.Contains(c.Role.Tools, name) },
		)
		if c.Role.Blind {
			stage.Consumes = nil
		}
		spawned.Children = append(spawned.Children, s.child("helper", i, stage, part.Role))
	}
	tree, err := c.Snapshot(ctx, nil)
	if err != nil {
		return spawned, err
	}
	changes, err := s.repo.Mirror.Changes(ctx, s.run.Work.Head, tree)
	if err == nil {
		err = s.branch.RefuseSecrets(tree, changes)
	}
	if err == nil {
		spawned.Head, err = s.repo.Draft(ctx, tree, s.run.Work.Head)
	}
	if err == nil {
		spawned.Pack, err = s.repo.Mirror.Pack(ctx, s.run.Work.Head, spawned.Head)
	}
	return spawned, err
}

// report is what a helper that has ended brings back.
func (s *Supervisor) report(ctx context.Context, c *checkout.Checkout, helper *run.Run) (string, error) {
	said := func(words string) string { return role.Data(helper.Name, text.Cut(words, 2*role.MaxProse)) }
	end := helper.Conclusion
	if end.State != run.Done {
		return "It did not finish, and changed nothing here.\n" + said(end.Reason+"\n"+end.Words), nil
	}
	switch helper.Loop.Stages[0].Produces {
	case loop.Leads:
		return "Done.\n" + said(role.Found(*helper.Leads)), nil
	case loop.Findings:
		return "Done.\n" + said(role.Review(*helper.Work.Review)), nil
	}
	outcome, err := s.takeOver(ctx, c, helper)
	if agent.Refused(err) {
		outcome = "None of its change was applied: " + err.Error()
		err = nil
	}
	return outcome + "\n" + said(helper.Summary), err
}

// takeOver merges a worker's change into the checkout, whole or not at all.
func (s *Supervisor) takeOver(ctx context.Context, c *checkout.Checkout, helper *run.Run) (string, error) {
	if len(helper.Work.Commits) == 0 {
		return "It changed nothing.", nil
	}
	refused := helper.Work.Commits[0].LeftOut
	if len(refused) > 0 {
		return "", agent.Refuse(
			"it also changes %s, which may not be changed.",
			text.Line(strings.Join(refused, ", "), 500),
		)
	}
	mirror := s.repo.Mirror
	now, err := c.Snapshot(ctx, nil)
	if err != nil {
		return "", err
	}
	ours, err := mirror.Commit(ctx, gitops.Commit{Tree: now, Parent: helper.Cleared, Message: "Draft"})
	if err != nil {
		return "", err
	}
	merged, conflicts, err := mirror.Merge(ctx, ours, helper.Work.Head)
	if err != nil {
		return "", err
	} else if len(conflicts) > 0 {
		return "", agent.Refuse(
			"it conflicts with another helper's in %s.",
			text.Line(strings.Join(conflicts, ", "), 500),
		)
	}
	changes, err := mirror.Changes(ctx, now, merged)
	if err != nil {
		return "", err
	}
	return "Applied to " + text.Line(
		strings.Join(datadir.PathsOf(changes), ", "),
		1000,
	) + ".", c.CopyIn(ctx, merged, datadir.PathsOf(changes))
}
