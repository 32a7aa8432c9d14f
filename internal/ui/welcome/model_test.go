package welcome

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
)

func TestAStoredKeyIsOnlyRemovedOnTheOperatorsWord(t *testing.T) {
	const stored = "sk-stored-1234"
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") }))
	defer server.Close()
	for _, variable := range []string{"HUGINN_MODEL_URL", "HUGINN_MODEL", "HUGINN_MODEL_API_KEY"} {
		t.Setenv(variable, "")
	}
	first, second := server.URL+"/first", server.URL+"/second"
	for name, test := range map[string]struct {
		form              url.Values
		problem, url, key string
	}{
		"the same server":        {url.Values{"url": {first}, "untried": {"yes"}}, "", first, stored},
		"another server":         {url.Values{"url": {second}}, "Enter this server's key", first, stored},
		"another, saved untried": {url.Values{"url": {second}, "untried": {"yes"}}, "Enter this server's key", first, stored},
		"another with its key":   {url.Values{"url": {second}, "untried": {"yes"}, "key": {"sk-new"}}, "", second, "sk-new"},
		"another that has none":  {url.Values{"url": {second}, "untried": {"yes"}, "no_key": {"on"}}, "", second, ""},
	} {
		w := &wizard{out: io.Discard, end: func() {}, problems: problems{}, install: "known", settings: config.Operator{File: filepath.Join(t.TempDir(), "huginn.yml")}}
		err := w.save(config.Change{Key: "model.url", Value: first}, config.Change{Key: "model.api_key", Value: stored})
		if err != nil {
			t.Fatal(err)
		}
		w.settings.GitHub.AppID = 1
		test.form.Set("name", "small")
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/model", nil)
		request.PostForm = test.form
		w.chooseModel(request)
		saved, err := config.Load(w.settings.File, os.Getenv)
		asked := strings.Contains(w.problems["key"], test.problem) && w.finished == (test.problem == "")
		if err != nil || !asked || saved.Model.URL != test.url || saved.Model.APIKey != test.key {
			t.Errorf("%s: the page says %q, and %s has the key %q: %v", name, w.problems, saved.Model.URL, saved.Model.APIKey, err)
		}
	}
}
