package welcome

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/github/api"
)

// nowhere is the webhook's address when polling. GitHub only lists what it tried to deliver, and .invalid never
// resolves.
const nowhere = "https://huginn.invalid/webhook"

// appAnswers are those of the first page. Without a Webhook, Huginn polls. Without a Console, nobody can sign in to it.
type appAnswers struct{ Name, Host, Organisation, Webhook, Console string }

func (a appAnswers) fields() []field {
	return []field{
		{Name: "name", Label: "Name", Value: a.Name, Required: true, Hint: "No other App on GitHub may have it."},
		{
			Name: "organisation", Label: "Organisation", Value: a.Organisation,
			Hint: "The one that owns your repositories. Leave it empty for your own account.",
		},
		{
			Name: "webhook", Label: "Public address", Value: a.Webhook, Placeholder: "huginn.example.com",
			Hint: "Where GitHub can reach Huginn. Leave it empty on a laptop or behind a firewall: " +
				"Huginn then asks GitHub for events.",
		},
		{
			Name: "console", Label: "Console address", Value: a.Console, Placeholder: "console.example.com",
			Hint: "Where your team will reach the console, and sign in with GitHub. Leave it empty if only you use it.",
		},
		{Name: "host", Label: "GitHub", Value: a.Host, Required: true, Hint: "Change it for Enterprise Server."},
	}
}

// departure is the form that takes the browser to GitHub.
type departure struct {
	Address, JSON string
	Manifest      api.Manifest
}

func suggestedName() string { return "huginn-" + strings.ToLower(rand.Text()[:5]) }

var account = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,38}$`)

// tidy takes addresses as people paste them, and says what is wrong.
func (a *appAnswers) tidy() problems {
	const longestName = 34
	wrong := problems{}
	if a.Name == "" || utf8.RuneCountInString(a.Name) > longestName {
		wrong["name"] = fmt.Sprintf("“Name” must have 1 to %d characters.", longestName)
	}
	a.Organisation = strings.TrimPrefix(a.Organisation, "@")
	if a.Organisation != "" && !account.MatchString(a.Organisation) {
		wrong["organisation"] = "“Organisation” must be written as in its address on GitHub, such as acme."
	}
	a.tidyHost(wrong)
	if a.Webhook != "" {
		a.tidyWebhook(wrong)
	}
	if a.Console != "" {
		a.tidyConsole(wrong)
	}
	return wrong
}

func (a *appAnswers) tidyHost(wrong problems) {
	host, err := webAddress(cmp.Or(a.Host, string(api.DotCom)), isLoopback)
	if err != nil || host.User != nil {
		wrong["host"] = "“GitHub” must look like github.com."
		return
	}
	a.Host = host.Scheme + "://" + strings.TrimPrefix(strings.ToLower(host.Host), "www.")
}

func (a *appAnswers) tidyWebhook(wrong problems) {
	hook, err := webAddress(a.Webhook, isLoopback)
	switch {
	case err != nil || hook.User != nil:
		wrong["webhook"] = "“Public address” must look like huginn.example.com."
	case api.Host(a.Host) == api.DotCom && isPrivate(hook.Hostname()):
		wrong["webhook"] = "GitHub cannot reach that address. " +
			"Leave “Public address” empty, and Huginn will ask GitHub for its events."
	default:
		hook.Path = strings.TrimSuffix(strings.TrimRight(hook.Path, "/"), "/webhook") + "/webhook"
		a.Webhook = hook.String()
	}
}

func (a *appAnswers) tidyConsole(wrong problems) {
	home, err := webAddress(a.Console, isLoopback)
	if err != nil || !config.IsSite(home.String()) {
		wrong["console"] = "“Console address” must look like console.example.com."
		return
	}
	a.Console = strings.TrimRight(home.String(), "/")
}

// confirm leads to the page that shows what the App will be allowed, with the button that leaves for GitHub.
func (w *wizard) confirm(r *http.Request) {
	w.departure = nil
	w.app = appAnswers{
		Name:         posted(r, "name"),
		Host:         posted(r, "host"),
		Organisation: posted(r, "organisation"),
		Webhook:      posted(r, "webhook"),
		Console:      posted(r, "console"),
	}
	w.problems = w.app.tidy()
	manifest, err := api.Needs()
	if err != nil {
		w.problems[general] = err.Error()
	}
	if len(w.problems) > 0 {
		return
	}
	manifest.Name = w.app.Name
	manifest.Homepage = w.app.Host + "/" + w.app.Organisation
	manifest.Redirect = w.url.Home() + "registered"
	manifest.Hook.URL = cmp.Or(w.app.Webhook, nowhere)
	if w.app.Console != "" {
		manifest.Callbacks = []string{w.app.Console + "/" + api.CallbackPath}
	}
	encoded, _ := json.Marshal(manifest) // strings cannot fail
	state := rand.Text()
	w.sent[state] = w.app
	w.departure = &departure{api.Host(w.app.Host).NewAppPage(w.app.Organisation, state), string(encoded), manifest}
}

// back returns to the first page, with its answers.
func (w *wizard) back(*http.Request) {
	if w.settings.GitHub.AppID == 0 {
		w.departure = nil
		w.retry = nil
	}
}
