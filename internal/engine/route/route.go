// Package route has the cheap model decide what a sentence with no verb asks for. For a request from a chat
// service, that model also sums the thread up.
//
// That is a run of its own, so its cost is counted and capped like any other's. It reads only its task and needs no
// checkout. It shows nothing and does nothing: whoever started it acts on run.Run.Route, or on its
// Answer, once it has ended.
package route

import (
	"context"
	"errors"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/conversation"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/model"
)

const (
	// maxSteps lets the model correct one malformed call.
	maxSteps = 2
	// maxBrief keeps the request cheap, however large the model's window is.
	maxBrief = 16_000
	// cheapModel is the operator's name for that kind of model.
	cheapModel = "summary"
)

// Advance does the one thing that the journal calls for next. A run.Setback among its errors ends the run.
func Advance(ctx context.Context, j *run.Journal, client *model.Client, limits config.Limits, allowance func(context.Context) error) error {
	switch {
	case len(j.Loop.Stages) == 0:
		stage := loop.Stage{ID: loop.Route, Title: "Reading the request"}
		if j.Task.SumsUp {
			stage = loop.Stage{ID: summaryStage, Title: "Summing the thread up"}
		}
		return j.Add(ctx, run.Prepared{
			Loop:     loop.Loop{Name: loop.Route, Version: 1, Stages: []loop.Stage{stage}},
			Settings: config.DefaultRepository(limits),
			Model:    client.NameFor(cheapModel),
		})
	case j.Entry == nil && len(j.Visits) == 0:
		return j.Add(ctx, j.Entering(j.Loop.Stages[0].ID))
	case j.Entry == nil:
		return j.Add(ctx, run.Succeeded())
	case j.Entry.Result == nil && j.Task.SumsUp:
		return sumUp(ctx, j, conversation.NewModels(j, client, allowance))
	case j.Entry.Result == nil:
		return converse(ctx, j, conversation.NewModels(j, client, allowance))
	}
	return j.Add(ctx, run.Left{Ending: loop.Passed})
}

func converse(ctx context.Context, j *run.Journal, models *conversation.Models) error {
	speaker := models.For(ctx, cheapModel, loop.Route)
	a := models.Agent(ctx, speaker, []agent.Tool{submitRoute(j)}, nil)
	a.MaxSteps = maxSteps
	size := min(conversation.BriefSize(speaker.Profile.Window), maxBrief)
	opening := []agent.Message{
		{Role: agent.RoleSystem, Text: strings.TrimSpace(role.Router)},
		{Role: agent.RoleUser, Text: role.RouteBrief(j.Run, size)},
	}
	said, err := a.Run(ctx, j.Entry.Messages, opening[min(len(j.Entry.Messages), len(opening)):]...)
	setback, ended := conversation.Setback(j.Run, err)
	switch {
	case j.Entry.Result != nil:
		return nil
	case errors.Is(err, agent.ErrStepLimit):
		return j.Add(ctx, run.Routed{Action: run.ActionAsk})
	case ended:
		return setback
	case err != nil:
		return err
	}
	return j.Add(ctx, routed(said[len(said)-1].Text)) // a small model may give just the word
}

func submitRoute(j *run.Journal) agent.Tool {
	type arguments struct {
		Action string `json:"action" jsonschema:"fix, change, implement, review, verify, reproduce, update, ask or none."`
	}
	const description = "Hand in what the message asks for."
	return agent.NewTool("submit_route", description, func(ctx context.Context, a arguments) (agent.Result, error) {
		return agent.Result{Text: "Accepted.", Final: true}, j.Add(ctx, routed(a.Action))
	})
}

func routed(word string) run.Routed {
	return run.Routed{Action: run.Action(strings.ToLower(strings.Trim(word, " \n`\"*.")))}
}
