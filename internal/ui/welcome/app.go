package welcome

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/text"
)

// nowhere is the webhook's address when polling. GitHub only lists what it tried to deliver, and .invalid never
// resolves.
const nowhere = "https://huginn.invalid/webhook"

// appAnswers are those of the first page. Without a Webhook, Huginn polls.
type appAnswers struct{ Name, Host, Organisation, Webhook string }

// departure is the form that takes the browser to GitHub.
type departure struct {
	Address, JSON string
	Manifest      api.Manifest
}

func suggestedName() string { return "huginn-" + strings.ToLower(rand.Text()[:5]) }

var account = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,38}$`)

// tidy takes addresses as people paste them, and says what is wrong.
func (a *appAnswers) tidy() string {
	const longestName = 34
	host, err := webAddress(cmp.Or(a.Host, string(api.DotCom)))
	if err != nil {
		return "GitHub's address must look like https://github.com."
	}
	a.Host = host.Scheme + "://" + strings.TrimPrefix(strings.ToLower(host.Host), "www.")
	a.Organisation = strings.TrimPrefix(a.Organisation, "@")
	switch {
	case a.Name == "" || utf8.RuneCountInString(a.Name) > longestName:
		return fmt.Sprintf("The name must have 1 to %d characters.", longestName)
	case a.Organisation != "" && !account.MatchString(a.Organisation):
		return "Give the organisation's name as it is in its address on GitHub."
	case a.Webhook == "":
		return ""
	}
	hook, err := webAddress(a.Webhook)
	if err != nil {
		return "The public address must look like https://huginn.example.com."
	}
	ip, _ := netip.ParseAddr(hook.Hostname())
	if api.Host(a.Host) == api.DotCom &&
		(hook.Hostname() == "localhost" || ip.IsValid() && (!ip.IsGlobalUnicast() || ip.IsPrivate())) {
		return "GitHub cannot reach that address. Leave it empty, and Huginn will ask GitHub for its events."
	}
	hook.Path = strings.TrimSuffix(strings.TrimRight(hook.Path, "/"), "/webhook") + "/webhook"
	a.Webhook = hook.String()
	return ""
}

func webAddress(written string) (*url.URL, error) {
	if !strings.Contains(written, "://") {
		written = "https://" + written
	}
	address, err := url.Parse(written)
	if err != nil || address.Hostname() == "" || address.User != nil ||
		address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("not a web address")
	}
	return address, nil
}

func field(r *http.Request, name string) string { return strings.TrimSpace(r.PostFormValue(name)) }

// confirm shows what the App will be allowed, and the button that leaves for GitHub.
func (w *wizard) confirm(r *http.Request) page {
	answers := appAnswers{field(r, "name"), field(r, "host"), field(r, "organisation"), field(r, "webhook")}
	problem := answers.tidy()
	if problem != "" {
		return page{Step: "app", App: answers, Problem: problem}
	}
	manifest, err := api.Needs()
	if err != nil {
		return page{Step: "app", App: answers, Problem: err.Error()}
	}
	manifest.Name, manifest.Homepage = answers.Name, answers.Host+"/"+answers.Organisation
	manifest.Redirect, manifest.Hook.URL = w.url.Home()+"registered", cmp.Or(answers.Webhook, nowhere)
	encoded, _ := json.Marshal(manifest) // strings cannot fail
	state := rand.Text()
	w.sent[state] = answers
	return page{
		Step:      "confirm",
		App:       answers,
		Departure: departure{api.Host(answers.Host).NewAppPage(answers.Organisation, state), string(encoded), manifest},
	}
}

// registered is where GitHub sends the browser back.
func (w *wizard) registered(r *http.Request) page {
	answers, expected := w.sent[r.FormValue("state")]
	problem := ""
	code := r.FormValue("code")
	switch {
	case w.settings.GitHub.AppID != 0: // the page was loaded again
	case !expected || code == "":
		problem = "That answer from GitHub does not belong to this set-up, so nothing was stored."
	default:
		if err := w.keep(context.WithoutCancel(r.Context()), answers, code); err != nil {
			problem = err.Error() + ". Load this page again to retry."
		}
	}
	p := w.start(r)
	p.Problem = cmp.Or(problem, p.Problem)
	return p
}

func (w *wizard) keep(ctx context.Context, answers appAnswers, code string) error {
	host := api.Host(answers.Host)
	var err error
	if w.made.ID == 0 { // the code works once
		w.made, err = host.Convert(ctx, code)
		if err != nil {
			return err
		}
	}
	app := w.made
	key, poll := fmt.Sprintf("app-%d.pem", app.ID), ""
	if answers.Webhook == "" {
		poll = "10s"
	}
	if err := config.WritePrivate(filepath.Join(filepath.Dir(w.settings.File), key), []byte(app.Key)); err != nil {
		return fmt.Errorf("keep the App's key: %w", err)
	}
	err = w.save(
		config.Change{
			Key:   "github.app_id",
			Value: fmt.Sprint(app.ID),
		},
		config.Change{Key: "github.private_key_file", Value: key},
		config.Change{
			Key:   "github.webhook_secret",
			Value: app.WebhookSecret,
		},
		config.Change{Key: "github.api_url", Value: host.APIURL()},
		config.Change{Key: "github.poll", Value: poll},
	)
	if err == nil {
		w.install = api.InstallPage(app.Page)
		w.say("Registered %s. Its key and secret are stored, for your account alone.", app.Page)
	}
	return err
}

// findApp asks GitHub where an App that was registered earlier is installed.
func (w *wizard) findApp(ctx context.Context) error {
	if w.install != "" {
		return nil
	}
	app, err := api.New(w.settings.GitHub, text.NewMasker())
	if err != nil {
		return err
	}
	registration, err := app.Registration(ctx)
	if err == nil {
		w.install = api.InstallPage(registration.Page)
	}
	return err
}
