//go:build slow

package serve_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

func TestAnInterruptedSetupGoesOnAndPolls(t *testing.T) {
	t.Parallel()
	w, settings := newcomer(t)
	Must(t, os.Mkdir(settings, 0o700))
	Must(
		t,
		os.WriteFile(
			filepath.Join(settings, "huginn.yml"),
			[]byte("model: {url: 'http://127.0.0.1:1/v1', peers: 'http://127.0.0.1:2/v1'}"),
			0o600,
		),
	)
	home, end := startSetup(t, w)
	b := browsertest.New(t)
	b.Open(home)
	b.Fill("host", w.Hub.URL)
	b.Follow("button")
	b.Follow("button")
	b.Follow("#create")
	b.Sees("h1", "Choose a model")
	_, err := end(true)
	if err == nil {
		t.Error("an unfinished set-up succeeded")
	}

	home, end = startSetup(t, w)
	b.Open(home)
	b.Sees("h1", "Choose a model")
	b.Fill("url", w.Model.Env()["HUGINN_MODEL_URL"], "name", "scripted", "key", standin.ModelKey)
	b.Follow("button")
	b.Press("#install")
	_, err = end(false)
	Must(t, err)
	written, err := os.ReadFile(filepath.Join(settings, "huginn.yml"))
	Must(t, err)
	lacks(t, string(written), "peers")

	w.Serve(nil)
	w.Ask("@huginn fix")
	w.Wait("the poll", func() bool { return w.Count(`SELECT count(*) FROM runs`) > 0 })
	w.Proven(1)
	holds(t, w.Log(), "fetched a delivery")
}
