package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/text"
)

// Decision is a yes or a no to what a run holds back.
type Decision struct {
	// Wait is the seq of the run's wait, so that a decision counts for nothing but what was seen.
	Wait     int   `json:"wait"`
	Approved *bool `json:"approved"`
	// Path narrows it to one file, where the wait is for writes.
	Path string `json:"path,omitempty"`
	// Words are passed on to the model.
	Words string `json:"words,omitempty"`
}

func (c caller) decide(ctx context.Context, in struct {
	ID   string `path:"id"`
	Body Decision
}) (Done, error) {
	d := in.Body
	if d.Approved == nil {
		return Done{}, problem(http.StatusBadRequest, "Set approved to true or false.")
	}
	decision := run.Decision{Wait: d.Wait, Approved: *d.Approved, Path: d.Path, Words: d.Words}
	return Done{}, c.data.Steering().Decide(ctx, in.ID, decision)
}

// Words are taken as a writer's.
type Words struct {
	Text string `json:"text"`
}

func (c caller) say(ctx context.Context, in struct {
	ID   string `path:"id"`
	Body Words
}) (Done, error) {
	return Done{}, c.data.Steering().Say(ctx, in.ID, in.Body.Text)
}

func (c caller) stop(ctx context.Context, in runPath) (Done, error) {
	return Done{}, c.data.Steering().Stop(ctx, in.ID)
}

func (c caller) retry(ctx context.Context, in runPath) (Done, error) {
	return Done{}, c.data.Steering().Retry(ctx, in.ID)
}

// Request asks for a run, as a writer's command on the thread would.
type Request struct {
	// Repo is owner/name, and Number one of its issues or pull requests.
	Repo   string `json:"repo"`
	Number int    `json:"number"`
	Loop   string `json:"loop"`
	Words  string `json:"words,omitempty"`
	// Key makes the request safe to repeat: all of yours with the same key give the same run.
	Key string `json:"key,omitempty"`
}

// Started names a run.
type Started struct {
	ID string `json:"id"`
}

func (c caller) start(ctx context.Context, in struct{ Body Request }) (Started, error) {
	request := in.Body
	if !c.data.HasIntake() {
		return Started{}, problem(http.StatusServiceUnavailable,
			"Only the console of a `huginn serve` that has the App's key can start a run.")
	}
	if len(request.Key) > 200 || request.Key != text.Clean(request.Key) {
		return Started{}, problem(http.StatusBadRequest, "The key is text of at most 200 bytes.")
	}
	id, err := c.data.Start(ctx, cmp.Or(request.Key, run.NewID()), intake.Request{
		Repo:   strings.TrimSpace(request.Repo),
		Number: request.Number,
		Loop:   request.Loop,
		Words:  request.Words,
	})
	refusal, ok := errors.AsType[permit.Refusal](err)
	if ok && refusal.Busy {
		err = problem(http.StatusConflict, "%s", refusal.Reason)
	} else if ok {
		err = problem(http.StatusUnprocessableEntity, "%s", refusal.Reason)
	}
	return Started{id}, err
}
