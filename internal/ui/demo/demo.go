// Package demo runs the real service on a sample repository, behind the GitHub stand-in.
package demo

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/serve"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

//go:embed sample
var sample embed.FS

// replies were written by a model.
//
//go:embed replies.json
var replies []byte

const (
	title  = "merge loses the end of a long interval"
	report = "A day from 9 to 17 with lunch from 12 to 13: `merge([(9, 17), (12, 13)])` gives `[(9, 13)]`. I expected `[(9, 17)]`."
)

// Run asks for a fix, and prints what comes of it. Of the operator's settings it uses the model and the sandbox.
func Run(
	ctx context.Context,
	operator config.Operator,
	out io.Writer,
	log *slog.Logger,
	masker *text.Masker,
) (err error) {
	dir, err := os.MkdirTemp("", "huginn-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, gitops.RemoveAll(dir)) }()
	err = os.Chmod(dir, 0o711)
	if err != nil { // under root, Postgres is another user
		return err
	}
	hub, err := standin.NewGitHub(dir)
	if err != nil {
		return err
	}
	defer hub.Close()
	env := hub.Env()
	env["HUGINN_DATA_DIR"] = filepath.Join(dir, "data")
	if operator.Model.URL == "" {
		var script standin.Script
		err := json.Unmarshal(replies, &script)
		if err != nil {
			return err
		}
		recorded := standin.NewModel(script.Play)
		defer recorded.Close()
		maps.Copy(env, recorded.Env())
		fmt.Fprintln(out, "HUGINN_MODEL_URL is not set, so recorded, model-written replies stand in for a model.")
	}
	fmt.Fprintln(out, "GitHub is a stand-in. The service, Postgres, git, the sandbox and the tests are real.")
	env["HUGINN_LISTEN"], err = freeAddress(ctx)
	if err != nil {
		return err
	}
	settings, err := config.Load("", func(name string) string { return env[name] })
	if err != nil {
		return err
	}
	settings.Sandbox = operator.Sandbox
	if operator.Model.URL != "" {
		settings.Model = operator.Model
	}

	serving, stop := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		stop(serve.Service{Settings: settings, Role: serve.All, Log: log, Masker: masker}.Run(serving))
	}()
	defer func() { stop(nil); <-stopped }()
	return watch(serving, settings, hub, out)
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func watch(ctx context.Context, settings config.Operator, hub *standin.GitHub, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, settings.Run.MaxTime)
	defer cancel()
	err := until(ctx, func() bool { return ready(ctx, settings.Listen) })
	if err != nil {
		return err
	}
	db, err := store.Open(ctx, settings, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer db.Close()
	hub.DeliverTo("http://" + settings.Listen + "/webhook")
	repo := hub.NewRepo("intervals", "main", files())
	issue := repo.OpenIssue(standin.Stranger, title, report)
	fmt.Fprintf(out, "\nIssue #%d: %s\n%s\n\nA maintainer comments: @huginn fix\n\n", issue, title, report)
	repo.Comment(issue, standin.Maintainer, "@huginn fix")

	var state run.State
	err = until(ctx, func() bool {
		rows, _ := db.Ledger.Runs(ctx, 1)
		if len(rows) > 0 {
			state = rows[0].State
		}
		return state == run.Waiting || state != "" && state.Over()
	})
	shown := fmt.Sprintf("\n── On issue #%d ──%s\n", issue, repo.Shown(issue).Text())
	for _, pull := range repo.Pulls() {
		shown += fmt.Sprintf(
			"\n── Pull request #%d: %s ──\n%s\n\n── Check huginn/proof: %s ──\n\n%s\n",
			pull.Number,
			pull.Title,
			pull.Body,
			repo.Conclusion(pull.Head.SHA, "huginn/proof"),
			repo.Git("diff", "main", pull.Head.SHA),
		)
	}
	if err != nil {
		return err
	}
	fmt.Fprint(out, text.Terminal(shown))
	if state != run.Done {
		return fmt.Errorf("the run is %s, and not done", state)
	}
	return nil
}

func files() standin.Files {
	all := standin.Files{}
	_ = fs.WalkDir(sample, "sample", func(path string, _ fs.DirEntry, _ error) error {
		content, err := sample.ReadFile(path)
		if err == nil {
			all[strings.TrimPrefix(path, "sample/")] = string(content)
		}
		return nil
	})
	return all
}

func ready(ctx context.Context, address string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func until(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(200 * time.Millisecond):
		}
	}
	return nil
}
