// Package console is the web console: a JSON API over journals and inboxes, and the pages that call it.
package console

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/console/web"
)

// Console shows one database.
type Console struct {
	Settings config.Operator
	Store    *store.Store
	// Intake is nil where no run can be started.
	Intake *intake.Intake
	Log    *slog.Logger
	Masker *text.Masker
}

const apiRoot = "/api/v1"

// routes are the whole API. The OpenAPI document and the pages' types are written from them.
func routes(auth *authenticator) []route {
	return []route{
		public("GET /sign-in", "Find out how one can sign in.", auth.ways),
		public("POST /sign-in/github", "Begin to sign in with GitHub.", auth.beginSignIn),
		public("POST /sign-in/github/code", "Exchange GitHub's code for a session's token.", auth.finishSignIn),
		public("POST /sign-out", "End a session.", auth.signOut),

		reads("GET /me", "Find out whose token it is.", caller.me),
		reads("GET /runs", "List runs, newest first.", caller.listRuns),
		reads("GET /filters", "List the repositories and the loops that have runs.", caller.filters),
		reads("GET /runs/{id}", "Read a run: its stages, timeline, proof, and what it waits for.", caller.showRun),
		reads("GET /runs/{id}/transcript", "Read what was said in a run.", caller.transcript),
		reads("GET /runs/{id}/search", "Find the lines of a transcript that hold a phrase.", caller.search),
		reads("GET /runs/{id}/changes", "Read a change, file by file.", caller.changes),
		reads("GET /runs/{id}/patch", "Download a change, or one file's part of it, as a patch.", caller.patch),
		reads("GET /runs/{id}/file", "Download a file as a change leaves it.", caller.file),
		reads("GET /memory", "Read or search a repository's facts and skills.", caller.knowledge),
		reads("GET /scorecard", "Add up the runs that have ended.", caller.scorecard),
		reads("POST /markdown", "Read texts as Markdown.", caller.markdown),
		reads("GET /events", "Follow runs. The event `ready` comes first, with empty data, and again if your rights "+
			"change. Each `run` has the Row of a run that has changed.", caller.events),

		writes("POST /runs", "Start a run on an issue or a pull request.", caller.start),
		writes("POST /runs/{id}/decision", "Accept or reject what a run holds back.", caller.decide),
		writes("POST /runs/{id}/words",
			"Answer a run, or tell it something. At a gate, this has the stage revised.", caller.say),
		writes("POST /runs/{id}/stop", "End a run.", caller.stop),
		writes("POST /runs/{id}/retry", "Take up a run that ended badly.", caller.retry),
		writes("DELETE /memory/{repo}/{name}",
			"Forget the fact with this id, or the skill with this name.", caller.forget),
	}
}

// handler answers the API and the pages. Its event streams end with ctx.
func (c *Console) handler(ctx context.Context, auth *authenticator) http.Handler {
	calls := http.NewServeMux()
	for _, route := range routes(auth) {
		calls.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			c.answer(ctx, w, r, auth, route)
		})
	}
	calls.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, problem(http.StatusNotFound, "There is no such route. /openapi.json lists them."))
	})
	all := http.NewServeMux()
	all.Handle(apiRoot+"/", http.StripPrefix(apiRoot, calls))
	all.HandleFunc("POST /ticket", func(w http.ResponseWriter, r *http.Request) { c.redeem(w, r, auth.token) })
	all.HandleFunc("GET /"+api.CallbackPath, callback)
	all.Handle("/", http.FileServerFS(web.Files))
	return c.guarded(all)
}
