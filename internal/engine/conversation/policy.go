package conversation

import (
	"context"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/tool/policy"
)

// Policy decides which of a model's commands may run.
type Policy struct {
	run      *run.Journal
	models   *Models
	settings config.Sandbox
}

// NewPolicy makes one from the operator's settings.
func NewPolicy(j *run.Journal, models *Models, settings config.Sandbox) Policy {
	return Policy{run: j, models: models, settings: settings}
}

// Permit refuses a command, or holds it for a writer, if the operator's policy says so.
func (p Policy) Permit(ctx context.Context, command string) error {
	class, why := policy.Classify(command, p.settings.Allow)
	approved, decided := p.run.Entry.Decided[run.ApprovalRequest{Command: command}.Subject()]
	mode := p.settings.Policy
	switch {
	case class == policy.Dangerous:
		return agent.Refuse("Refused: %s.", why)
	case class == policy.Safe, mode == "sandbox", approved:
	case decided:
		return agent.Refuse("Refused: a maintainer rejected this command. Find another way.")
	case mode == "allowlist":
		return agent.Refuse(
			"Refused: %s, and only listed commands run here. Use the file tools, or the project's usual build and test commands.",
			why,
		)
	case mode == "ask":
		return p.run.Pause(
			ctx,
			run.ApprovalRequest{
				Command:   command,
				Reason:    "The model wants to run a command that is not on the list: " + why + ".",
				Approvals: 1,
			},
		)
	default:
		return p.judge(ctx, command)
	}
	return nil
}

// judge asks a model about a command. Anything but a plain yes is a no.
func (p Policy) judge(ctx context.Context, command string) error {
	guess := (len(role.Judge) + len(command)) / 4
	err := p.models.allow(ctx, guess)
	if err != nil {
		return err
	}
	reply, err := p.models.For(ctx, "summary", "judge").Reply(ctx, agent.Request{
		Messages: []agent.Message{
			{Role: agent.RoleSystem, Text: role.Judge},
			{Role: agent.RoleUser, Text: p.run.Masker.Mask(command)},
		},
		OnUsage: p.run.CheckBudget,
		OnLoss:  func(lost agent.Usage) error { return p.run.RecordUsage(ctx, lost) },
	})
	if err != nil {
		return err
	}
	if reply.Usage.Total() == 0 {
		reply.Usage.Prompt = guess
	}
	err = p.run.RecordUsage(ctx, reply.Usage)
	if err != nil {
		return err
	}
	if !strings.EqualFold(strings.Trim(reply.Text, " \n\"*."), "allow") {
		return agent.Refuse("Refused by the operator's judge: %s", text.Line(reply.Text, 300))
	}
	return nil
}
