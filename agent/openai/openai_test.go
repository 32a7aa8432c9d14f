package openai_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/agent/openai"
	"github.com/huginn-bot/huginn/internal/standin"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWrongSettingsAreRefusedAndNotRepeated(t *testing.T) {
	for _, wrong := range []struct{ url, name, want string }{
		{"", "m", "http or https"},
		{"localhost:11434/v1", "m", "http or https"},
		{"http://me:hunter2%@host/v1", "m", "http or https"},
		{"http://me:hunter2@host/v1/chat/completions/", "m", "leave /chat/completions off"},
		{"http://host/v1", " ", "needs a name"},
	} {
		_, err := openai.New(
			wrong.url,
			wrong.name,
			"",
		)
		if err == nil || !strings.Contains(err.Error(), wrong.want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", wrong, err)
		}
	}
}

func TestAServersRefusals(t *testing.T) {
	ask := func(status int, message string) error {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, fmt.Sprintf(`{"error": {"message": %q}}`, message), status)
		}))
		defer server.Close()
		model, err := openai.New(server.URL, "m", standin.ModelKey)
		must(t, err)
		_, err = model.Reply(
			t.Context(),
			agent.Request{Messages: []agent.Message{{Role: agent.RoleUser, Text: "Hello."}}},
		)
		return err
	}
	err, want := ask(
		http.StatusUnauthorized,
		"unknown key "+standin.ModelKey,
	), "The model's server refused the key (401 unknown key [secret])."
	if fmt.Sprint(
		err,
	) != want {
		t.Errorf("got %v, want %s", err, want)
	}
	err = ask(http.StatusBadRequest, "context_length_exceeded")
	if !errors.Is(err, agent.ErrOverflow) {
		t.Errorf("got %v, want an overflow", err)
	}
}

// TestTheExampleRunsInAModuleOfItsOwn follows docs/sdk.md, with the modules that building Huginn has downloaded.
func TestTheExampleRunsInAModuleOfItsOwn(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	must(t, err)
	dir := t.TempDir()
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(checkout, name))
		must(t, err)
		return string(content)
	}
	example := read("examples/agent/main.go")
	_, code, _ := strings.Cut(example, "\n")
	if !strings.Contains(read("docs/sdk.md"), code) {
		t.Error("docs/sdk.md does not show examples/agent/main.go as it is")
	}
	for name, content := range map[string]string{"main.go": example, "go.sum": read("go.sum"), "notes.txt": "seven b"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	run := func(args ...string) string {
		command := exec.CommandContext(t.Context(), args[0], args[1:]...)
		command.Dir, command.Env = dir, append(
			os.Environ(),
			"GOFLAGS=-mod=mod",
			"GOWORK=off",
			"API_KEY="+standin.ModelKey,
		)
		var errs strings.Builder
		command.Stderr = &errs
		out, err := command.Output()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, &errs)
		}
		return string(out)
	}
	run("go", "mod", "init", "example.com/mine")
	run(
		"go",
		"mod",
		"edit",
		"-require=github.com/huginn-bot/huginn@v0.0.0",
		"-replace=github.com/huginn-bot/huginn="+checkout,
	)
	build, _ := debug.ReadBuildInfo() // the same flags spare compiling everything again
	run(
		"go",
		"build",
		"-ldflags=-s -w",
		fmt.Sprint("-race=", slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})),
		"-o",
		"mine",
		".",
	)
	for name := range strings.Lines(run("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}} {{if .CgoFiles}}with cgo{{end}}{{end}}", ".")) {
		for _, heavy := range []string{"with cgo", "jackc", "riverqueue", "go-github", "go-git", "nats-io", "internal/store", "internal/engine"} {
			if strings.Contains(name, heavy) {
				t.Errorf("an agent's build takes in %s", name)
			}
		}
	}

	server := standin.NewModel(func(turn standin.Turn) standin.Reply {
		results := turn.Said("tool")
		paths := []string{"nots.txt", "notes.txt"}
		if len(results) < len(paths) {
			return standin.Reply{Tool: "file_size", Arguments: fmt.Appendf(nil, `{"path": %q}`, paths[len(results)])}
		}
		return standin.Reply{Text: strings.Join(results, "; ")}
	})
	defer server.Close()
	got := run(filepath.Join(dir, "mine"), server.Env()["HUGINN_MODEL_URL"], "scripted", "How big are my notes?")
	want := "stat nots.txt: no such file or directory; 7 bytes\n"
	if got != want {
		t.Errorf("it printed %q, want %q", got, want)
	}
}
