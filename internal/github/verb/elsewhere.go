package verb

import (
	"context"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/intent"
)

// Heard is what a writer's message in a chat service comes to. It is read as their comment would be.
type Heard struct {
	intent.Reading
	// Grants is set for a verb that only counts as an exact command.
	Grants bool
	// Input, if set, is what the run that listens is to be told. The message is then nothing else.
	Input *run.Input
	// ForDecision is set if the run first needs an approval or a rejection.
	ForDecision bool
}

// ReadElsewhere reads a message in which Huginn is called @huginn. It is given the run that is listening, or nil.
func ReadElsewhere(message run.Post, r *run.Run) Heard {
	c := comment{Reading: read(message.Text, "huginn", "huginn", false), body: message.Text, topLevel: true}
	if c.Kind == intent.Command {
		c.verb = lookUp(c.Verb)
	}
	heard := Heard{Reading: c.Reading, Grants: lookUp(c.Verb).grants}
	message.Aside = !c.addressed()
	switch c.meaning(r) {
	case isForRun:
		heard.Input = &run.Input{Words: &message}
	case endsInterview:
		heard.Input = &run.Input{Go: &message}
	case tooLateForWork, goAtApproval:
		heard.ForDecision = true
	}
	return heard
}

// Do carries out a verb for a writer who is not on GitHub. The name is a command's, or a run.Action.
func Do(ctx context.Context, t *trigger.Trigger, name string, words run.Post) error {
	return lookUp(name).do(ctx, t, words)
}
