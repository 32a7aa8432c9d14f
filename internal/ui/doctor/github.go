package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/text"
)

const unreachable = "Check this machine's network, and HUGINN_GITHUB_API_URL if you use Enterprise Server."

func (d *Doctor) github(ctx context.Context) {
	if d.Settings.GitHub.AppID == 0 {
		d.found("app", Failed, "no App is set up", "Run `huginn setup`.")
		return
	}
	err := d.Settings.CheckGitHub()
	var app *api.App
	if err == nil {
		app, err = api.New(d.Settings.GitHub, d.Masker)
	}
	if err != nil {
		d.failed("app", err)
		return
	}
	registration, err := app.Registration(ctx)
	status := api.Status(err)
	switch {
	case status == http.StatusUnauthorized || status == http.StatusNotFound:
		d.found(
			"app",
			Failed,
			api.Words(err),
			"Check that the App ID and the key belong together, and that this machine's clock is right. The App's settings page can make a new key.",
		)
	case err != nil:
		d.found("app", Failed, err.Error(), unreachable)
	default:
		d.app = app
		d.found("app", OK, fmt.Sprintf("%s (%d)", registration.Slug, app.ID), "")
		d.permissions(ctx, registration)
		d.deliveries(ctx)
	}
}

func (d *Doctor) permissions(ctx context.Context, registration api.Registration) {
	needs, err := api.Needs()
	if err != nil {
		d.failed("permissions", err)
		return
	}
	unasked := needs.Lacking(registration.Grant)
	if d.reportGaps("the App lacks ", unasked, `Add that under "Permissions & events" in the App's settings on GitHub.`) == Failed {
		return
	}
	installations, err := d.app.Installations(ctx)
	if err != nil {
		d.found("permissions", Failed, err.Error(), unreachable)
		return
	} else if len(installations) == 0 {
		d.found(
			"permissions",
			Failed,
			"the App is not installed anywhere",
			"Install it: "+api.InstallPage(registration.Page),
		)
	}
	var served []string
	for _, installation := range installations {
		login := installation.Account.Login
		isServed, err := d.app.Serves(ctx, login)
		// Nobody can accept what the App does not ask for yet.
		lacking := slices.DeleteFunc(needs.Lacking(installation.Grant), func(gap api.Gap) bool { return slices.Contains(unasked, gap) })
		switch {
		case err != nil:
			d.found("permissions", Failed, err.Error(), unreachable)
		case !isServed:
			d.found(
				"permissions",
				Warning,
				login+" has installed the App, and is ignored",
				"To serve it, add it to github.accounts.",
			)
		case installation.Suspended != nil:
			d.found(
				"permissions",
				Failed,
				login+" has suspended the App",
				"An owner can undo that at "+installation.Page,
			)
		case len(lacking) > 0:
			d.reportGaps(login+" has not accepted ", lacking, "An owner can accept that at "+installation.Page)
		default:
			served = append(served, login)
		}
	}
	if served != nil {
		d.found("permissions", OK, "all that is needed, on "+strings.Join(served, ", "), "")
	}
}

// reportGaps gives a warning if Huginn works in spite of them, and otherwise a failure. It returns which.
func (d *Doctor) reportGaps(opening string, gaps []api.Gap, remedy string) Status {
	if len(gaps) == 0 {
		return OK
	}
	var names, effects []string
	for _, gap := range gaps {
		names = append(names, gap.Name)
		if !slices.Contains(effects, gap.Effect) {
			effects = append(effects, gap.Effect)
		}
	}
	detail := opening + strings.Join(names, ", ")
	if slices.Contains(effects, "") {
		d.found("permissions", Failed, detail, remedy)
		return Failed
	}
	d.found("permissions", Warning, detail+"; Huginn works, but "+strings.Join(effects, ", and "), remedy)
	return Warning
}

func (d *Doctor) serving(ctx context.Context) bool {
	connection, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, "tcp", d.Settings.Listen)
	return err == nil && connection.Close() == nil
}

func (d *Doctor) deliveries(ctx context.Context) {
	polling := d.Settings.GitHub.Poll > 0
	err := d.Settings.CheckWebhook()
	if err != nil && !polling {
		d.failed("deliveries", err)
		return
	}
	attempts, err := d.app.Attempts(ctx)
	switch {
	case api.Status(err) == http.StatusNotFound:
		d.found(
			"deliveries",
			Failed,
			"the App has no webhook",
			`Tick "Active" under "Webhook" in the App's settings on GitHub. Polling needs that too.`,
		)
		return
	case err != nil:
		d.found("deliveries", Failed, err.Error(), unreachable)
		return
	case len(attempts) == 0:
		d.found(
			"deliveries",
			Warning,
			"GitHub has sent nothing lately",
			"Comment `@"+d.Settings.GitHub.Handle+" help` on an issue, and run this again. GitHub can take a few minutes to list it.",
		)
		return
	}
	last, failures := attempts[0], 0
	for _, attempt := range attempts {
		if attempt.Status/100 != 2 {
			failures++
		}
	}
	age := time.Since(last.At).Round(time.Second).String() + " ago"
	switch {
	case polling && !d.serving(ctx):
		d.found(
			"deliveries",
			Warning,
			"the last event was "+age+", and no Huginn answers at "+d.Settings.Listen+" to poll for it",
			"Start `huginn serve`, unless it runs on another machine.",
		)
	case polling:
		d.found(
			"deliveries",
			OK,
			fmt.Sprintf("polled every %v; the last event was %s", d.Settings.GitHub.Poll, age),
			"",
		)
	case last.Status/100 == 2:
		d.found(
			"deliveries",
			OK,
			fmt.Sprintf("the last arrived %s; %d of the latest %d failed", age, failures, len(attempts)),
			"",
		)
	default:
		d.found(
			"deliveries",
			Failed,
			fmt.Sprintf("the last failed %s: %d %s", age, last.Status, text.Line(last.Words, 200)),
			cmp.Or(map[int]string{
				http.StatusUnauthorized:       "The webhook secret on GitHub is not HUGINN_GITHUB_WEBHOOK_SECRET. Make them the same.",
				http.StatusNotFound:           "The App's webhook URL must end in /webhook, and lead to a process whose role is web or all.",
				http.StatusServiceUnavailable: "Huginn could not store it. See that it runs, and that its database does.",
			}[last.Status], "Start `huginn serve`, and see that the App's webhook URL leads to it. With no public address, set HUGINN_GITHUB_POLL=10s."),
		)
	}
}
