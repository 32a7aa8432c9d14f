package welcome

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/text"
)

const gitHubNote = "Huginn waits up to half a minute for GitHub's answer."

// registered is where GitHub sends the browser back.
func (w *wizard) registered(r *http.Request) {
	answers, expected := w.sent[r.FormValue("state")]
	code := r.FormValue("code")
	switch {
	case w.settings.GitHub.AppID != 0: // the browser has gone back to this address
	case !expected || code == "":
		w.problems[general] = "That answer from GitHub does not belong to this set-up, so nothing was stored."
	case w.retry != nil: // the code may be used up
		w.retry()
	default:
		w.convert(answers, code)
	}
}

// convert exchanges GitHub's code for the new App's credentials.
func (w *wizard) convert(answers appAnswers, code string) {
	w.begin(task{Title: "Fetching the App's key", Note: gitHubNote}, func(ctx context.Context) func() {
		// The code works once, so GitHub's answer is worth waiting for even after Ctrl-C.
		app, err := api.Host(answers.Host).Convert(context.WithoutCancel(ctx), code)
		if err != nil {
			return func() { w.fail(err.Error(), func() { w.convert(answers, code) }) }
		}
		return func() { w.keep(answers, app) }
	})
}

// fail shows what went wrong, with a button to try again.
func (w *wizard) fail(reason string, retry func()) {
	w.problems = problems{general: "That did not work: " + strings.TrimRight(reason, ":. ") + "."}
	w.retry = retry
}

func (w *wizard) keep(answers appAnswers, app api.Credentials) {
	err := w.store(answers, app)
	if err != nil {
		w.fail(err.Error(), func() { w.keep(answers, app) })
		return
	}
	w.install = api.InstallPage(app.Page)
	w.retry = nil
	w.say("Registered %s. Its key and secrets are stored, for your account alone.", app.Page)
}

func (w *wizard) store(answers appAnswers, app api.Credentials) error {
	key, poll := fmt.Sprintf("app-%d.pem", app.ID), ""
	if answers.Webhook == "" {
		poll = "10s"
	}
	err := config.WritePrivate(filepath.Join(filepath.Dir(w.settings.File), key), []byte(app.Key))
	if err != nil {
		return fmt.Errorf("keep the App's key: %w", err)
	}
	return w.save(
		config.Change{Key: "console_url", Value: answers.Console},
		config.Change{Key: "github.app_id", Value: fmt.Sprint(app.ID)},
		config.Change{Key: "github.private_key_file", Value: key},
		config.Change{Key: "github.webhook_secret", Value: app.WebhookSecret},
		config.Change{Key: "github.client_id", Value: app.ClientID},
		config.Change{Key: "github.client_secret", Value: app.ClientSecret},
		config.Change{Key: "github.api_url", Value: api.Host(answers.Host).APIURL()},
		config.Change{Key: "github.poll", Value: poll},
	)
}

// findApp asks GitHub where an App that was registered earlier is installed.
func (w *wizard) findApp() {
	settings := w.settings.GitHub
	w.begin(task{Title: "Asking GitHub about your App", Note: gitHubNote}, func(ctx context.Context) func() {
		app, err := api.New(settings, text.NewMasker())
		var registration api.Registration
		if err == nil {
			registration, err = app.Registration(ctx)
		}
		if err != nil {
			reason := "the settings name an App, but " + err.Error() +
				". To register a new one, remove the github section from them, and run huginn setup again"
			return func() { w.fail(reason, w.findApp) }
		}
		return func() { w.install = api.InstallPage(registration.Page) }
	})
}
