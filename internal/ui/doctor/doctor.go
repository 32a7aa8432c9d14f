// Package doctor checks whatever Huginn depends on, and gives the remedy for what is wrong.
package doctor

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/text"
)

// Status is how a check came out.
type Status string

// The statuses. Huginn works in spite of a warning.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Finding is the outcome of one check. Its JSON is what `huginn doctor` prints.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Print writes the finding for people.
func (f Finding) Print(out io.Writer) {
	lines := strings.TrimSpace(f.Detail)
	if f.Remedy != "" {
		lines += "\n→ " + f.Remedy
	}
	fmt.Fprintf(
		out,
		"%-8s %-12s %s\n",
		f.Status,
		f.Check,
		strings.ReplaceAll(text.Terminal(lines), "\n", "\n"+strings.Repeat(" ", 22)),
	)
}

// Doctor examines one installation.
type Doctor struct {
	Settings config.Operator
	Masker   *text.Masker
	// Repo, if set, is OWNER/NAME on GitHub or the folder of a clone, whose set-up and tests are tried.
	Repo string
	// Report is given each finding as it is made.
	Report func(Finding)

	// These are set by the checks that find them to work.
	data *datadir.Dir
	app  *api.App
}

// Examine makes every check that the earlier ones allow.
func (d Doctor) Examine(ctx context.Context) error {
	checks := []func(context.Context){
		d.database, d.git, d.sandbox, d.github, d.models, d.servers, d.chatServices, d.repository,
	}
	for _, check := range checks {
		check(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (d *Doctor) found(check string, status Status, detail, remedy string) {
	d.Report(Finding{check, status, d.Masker.Mask(detail), remedy})
}

// failed reports an error. Huginn's own end in their remedy, after a semicolon.
func (d *Doctor) failed(check string, err error) {
	for problem := range strings.Lines(err.Error()) {
		detail, remedy := strings.TrimSpace(problem), ""
		i := strings.LastIndex(detail, "; ")
		if i >= 0 {
			detail, remedy = detail[:i], d.Masker.Mask(detail[i+2:])
		}
		d.found(check, Failed, detail, remedy)
	}
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }
