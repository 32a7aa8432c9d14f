// Package scoped is the database as one user may see and change it. The console's routes are given nothing else, so a
// route cannot forget to check.
//
// What is outside the user's scope is store.ErrNotFound, like what does not exist.
package scoped

import (
	"context"
	"log/slog"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/steer"
)

// Service is what all users share.
type Service struct {
	Store *store.Store
	// Intake is nil where no run can be started.
	Intake *intake.Intake
	Caps   config.Caps
	Masker *text.Masker
	Log    *slog.Logger
}

// Data is one user's.
type Data struct {
	service Service
	user    permit.User
	scope   store.Scope
}

// For gives a user theirs.
func (s Service) For(user permit.User) Data { return Data{service: s, user: user, scope: user.Scope()} }

// User is whose it is.
func (d Data) User() permit.User { return d.user }

// Steering is steer.Frontend without the store that it holds.
type Steering interface {
	Decide(ctx context.Context, id string, decision run.Decision) error
	Say(ctx context.Context, id, words string) error
	Stop(ctx context.Context, id string) error
	Retry(ctx context.Context, id string) error
}

// Steering acts in the user's name.
func (d Data) Steering() Steering {
	return steer.Frontend{User: d.user, Store: d.service.Store, Caps: d.service.Caps, Masker: d.service.Masker}
}

// HasIntake reports whether this process can start runs at all.
func (d Data) HasIntake() bool { return d.service.Intake != nil }

// Start makes a run in the user's name. Requests of theirs with the same key give the same run.
func (d Data) Start(ctx context.Context, key string, request intake.Request) (id string, err error) {
	err = d.user.CheckWriteByName(request.Repo)
	if err != nil {
		return "", err
	}
	request.Author = d.user.Login()
	origin := "console"
	if request.Author != "" {
		origin += "@" + request.Author
	}
	return d.service.Intake.Start(ctx, origin+" "+key, request)
}

// HasWorker reports whether any process takes jobs from the queue.
func (d Data) HasWorker(ctx context.Context) (bool, error) {
	return d.service.Store.Queue.HasWorker(ctx)
}
