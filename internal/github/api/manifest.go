package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn"
	"github.com/huginn-bot/huginn/internal/config"
)

// Manifest describes an App to GitHub.
type Manifest struct {
	Name        string            `yaml:"name" json:"name"`
	Description string            `yaml:"description" json:"description"`
	Public      bool              `yaml:"public" json:"public"`
	Permissions map[string]string `yaml:"default_permissions" json:"default_permissions"`
	Events      []string          `yaml:"default_events" json:"default_events"`

	Homepage string `yaml:"-" json:"url"`
	Redirect string `yaml:"-" json:"redirect_url"`
	// Callbacks are where a browser may be sent once a person has signed in.
	Callbacks []string `yaml:"-" json:"callback_urls,omitempty"`
	Hook      struct {
		URL string `json:"url"`
	} `yaml:"-" json:"hook_attributes"`
}

// Needs is app.yml.
func Needs() (m Manifest, err error) {
	err = config.Decode("app.yml", []byte(huginn.Manifest()), &m)
	return m, err
}

// Grant is what an App asks for, or what an account has allowed it.
type Grant struct {
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
}

// Gap is a permission or an event that the manifest asks for, and a grant does not hold.
type Gap struct {
	// Name says which, as in "the event status".
	Name string
	// Effect is what Huginn does without it. It is empty if Huginn cannot work then.
	Effect string
}

// optional holds the Effect of each permission and event that came after the first release, which Apps may lack.
var optional = map[string]string{
	"merge_queues": "a proof goes on after a merge queue has dropped its commit",
	"merge_group":  "a proof goes on after a merge queue has dropped its commit",
	"statuses":     "CI that reports by commit statuses is not repaired",
	"status":       "CI that reports by commit statuses is not repaired",
}

// Lacking lists what the manifest asks for and a grant does not hold.
func (m Manifest) Lacking(grant Grant) (lacking []Gap) {
	levels := []string{"", "read", "write", "admin"}
	for _, name := range slices.Sorted(maps.Keys(m.Permissions)) {
		if slices.Index(levels, grant.Permissions[name]) < slices.Index(levels, m.Permissions[name]) {
			lacking = append(lacking, Gap{fmt.Sprintf("the permission %s: %s", name, m.Permissions[name]), optional[name]})
		}
	}
	for _, event := range m.Events {
		if !slices.Contains(grant.Events, event) {
			lacking = append(lacking, Gap{"the event " + event, optional[event]})
		}
	}
	return lacking
}

// Host is the address of a GitHub's web pages, without a slash at its end.
type Host string

// DotCom is github.com.
const DotCom Host = "https://github.com"

// APIURL is the host's value for github.api_url.
func (h Host) APIURL() string {
	if h == DotCom {
		return ""
	}
	name, secure := strings.CutPrefix(string(h), "https://")
	if secure && strings.HasSuffix(name, ".ghe.com") {
		return "https://api." + name
	}
	return string(h) + "/api/v3"
}

// NewAppPage is where a browser posts a manifest. Without an organisation, the App is the user's own.
func (h Host) NewAppPage(organisation, state string) string {
	if organisation != "" {
		organisation = "/organizations/" + url.PathEscape(organisation)
	}
	return string(h) + organisation + "/settings/apps/new?state=" + url.QueryEscape(state)
}

// Credentials are a new App's. GitHub shows them once.
type Credentials struct {
	ID                       int64
	Page, Key, WebhookSecret string
	ClientID, ClientSecret   string
}

// Convert exchanges the code with which GitHub sends the browser back.
func (h Host) Convert(ctx context.Context, code string) (Credentials, error) {
	client := github.NewClient(&http.Client{Timeout: requestLimit})
	var err error
	client.BaseURL, err = url.Parse(cmp.Or(h.APIURL(), "https://api.github.com") + "/")
	if err != nil {
		return Credentials{}, err
	}
	app, _, err := client.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
	if err != nil {
		// The error holds the address, and so the code, which is as good as the key.
		return Credentials{}, fmt.Errorf(
			"ask GitHub for the new App's key: %s",
			strings.ReplaceAll(Words(err), code, "…"),
		)
	}
	return Credentials{
		ID: app.GetID(), Page: app.GetHTMLURL(), Key: app.GetPEM(), WebhookSecret: app.GetWebhookSecret(),
		ClientID: app.GetClientID(), ClientSecret: app.GetClientSecret(),
	}, nil
}
