// Package console is the web console: a JSON API over journals and inboxes, and the pages that call it.
package console

import (
	"context"
	"embed"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

//go:embed web/*.html web/*.css web/*.js web/*.svg web/openapi.json
var web embed.FS

// Console shows one database.
type Console struct {
	Settings config.Operator
	Store    *store.Store
	// Intake is nil where no run can be started.
	Intake *intake.Intake
	Log    *slog.Logger
	Masker *text.Masker

	stories storyCache
}

const apiRoot = "/api/v1"

// routes are the whole API. The OpenAPI document and the pages' types are written from them.
func (c *Console) routes() []route {
	return []route{
		call("GET /runs", "List runs, newest first.", c.listRuns),
		call("POST /runs", "Start a run on an issue or a pull request.", c.start),
		call("GET /runs/{id}", "Read a run: its stages, timeline, proof, and what it waits for.", c.showRun),
		call("GET /runs/{id}/transcript", "Read what was said in a run.", c.transcript),
		call("GET /runs/{id}/changes", "Read a change, file by file.", c.changes),
		call("GET /runs/{id}/patch", "Download a change, or one file's part of it, as a patch.", c.patch),
		call("GET /runs/{id}/file", "Download a file as a change leaves it.", c.file),
		call("POST /runs/{id}/decision", "Accept or reject what a run holds back.", c.decide),
		call(
			"POST /runs/{id}/words",
			"Answer a run, or tell it something. At a gate, this has the stage revised.",
			c.say,
		),
		call("POST /runs/{id}/stop", "End a run.", c.stop),
		call("POST /runs/{id}/retry", "Take up a run that ended badly.", c.retry),
		call("GET /memory", "Read a repository's facts and skills.", c.knowledge),
		call("DELETE /memory/{repo}/{name}", "Forget the fact with this id, or the skill with this name.", c.forget),
		call("GET /scorecard", "Add up the runs that have ended.", c.scorecard),
		call(
			"GET /events",
			"Follow all runs. The event `ready` comes first, with empty data. Then each `run` has the Row of a run that has changed.",
			c.events,
		),
	}
}

// handler answers the API and the pages. Its event streams end with ctx.
func (c *Console) handler(ctx context.Context, token string) http.Handler {
	api := http.NewServeMux()
	for _, route := range c.routes() {
		api.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { c.answer(ctx, w, r, route) })
	}
	api.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, problem(http.StatusNotFound, "There is no such route. /openapi.json lists them."))
	})
	pages, _ := fs.Sub(web, "web") // the name is valid
	all := http.NewServeMux()
	all.Handle(apiRoot+"/", withToken(token, http.StripPrefix(apiRoot, api)))
	all.HandleFunc("POST /ticket", func(w http.ResponseWriter, r *http.Request) { c.redeem(w, r, token) })
	all.Handle("/", http.FileServerFS(pages))
	return c.guarded(all)
}
