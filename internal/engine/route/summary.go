package route

import (
	"context"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/conversation"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

const summaryStage = "summary"

// sumUp records the model's plain reply as the run's answer. The model has no tools.
func sumUp(ctx context.Context, j *run.Journal, models *conversation.Models) error {
	speaker := models.For(ctx, cheapModel, summaryStage)
	a := models.Agent(ctx, speaker, nil, nil)
	a.MaxSteps = maxSteps
	opening := []agent.Message{
		{Role: agent.RoleSystem, Text: strings.TrimSpace(role.Summariser)},
		{Role: agent.RoleUser, Text: role.SummaryBrief(j.Run, conversation.BriefSize(speaker.Profile.Window))},
	}
	said, err := a.Run(ctx, j.Entry.Messages, opening[min(len(j.Entry.Messages), len(opening)):]...)
	setback, ended := conversation.Setback(j.Run, err)
	switch {
	case ended:
		return setback
	case err != nil:
		return err
	}
	return j.Add(ctx, run.Answered{Text: said[len(said)-1].Text})
}
