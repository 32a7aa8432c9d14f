package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

func newRoot() *cobra.Command { return (&app{masker: text.NewMasker()}).root() }

func TestWhichCommandsWorkWithWrongSettings(t *testing.T) {
	for line, want := range map[string]bool{
		"": true, "serve": true, "fix": true, "runs show": true, "doctor": true,
		"version": false, "schema": false, "init": false, "setup": false, "loops list": false,
	} {
		command, _, err := newRoot().Find(strings.Fields(line))
		if err != nil {
			t.Fatalf("huginn %s: %v", line, err)
		}
		if needsSettings(command) != want {
			t.Errorf("huginn %s needs the settings: want %t", line, want)
		}
	}
}

func TestWrongArgumentsAreExplained(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HUGINN_DATA_DIR", t.TempDir())
	for line, want := range map[string]string{
		"verify --base=":                    "--base needs a revision",
		"verify --base main --accept maybe": `there is no verdict "maybe"`,
		"verify --base main --repeat 999":   "--repeat",
		"review --base main --format xml":   `there is no format "xml"`,
		"fix":                               "requires at least 1 arg",
		"fix --candidates 99 it":            "--candidates takes a number up to",
		"runs show":                         "accepts 1 arg",
	} {
		root := newRoot()
		root.SetOut(io.Discard)
		root.SetArgs(append(strings.Fields(line), "--config", os.DevNull))
		err := root.ExecuteContext(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("huginn %s: got %v, want %q", line, err, want)
		}
	}
}

func TestTheIDAfterResumeIsNoSubcommand(t *testing.T) {
	for line, want := range map[string]string{
		"--resume k3x":                 "--resume=k3x",
		"--config c --resume k3x":      "--config c --resume=k3x",
		"--resume":                     "--resume",
		"--resume --permissions=auto":  "--resume --permissions=auto",
		"fix the flag --resume breaks": "fix the flag --resume breaks",
	} {
		got := strings.Join(joinResume(strings.Fields(line)), " ")
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestAReportBecomesATitleAndARequest(t *testing.T) {
	for _, test := range []struct {
		args         []string
		title, words string
	}{
		{[]string{"parse", "panics"}, "parse panics", "parse panics"},
		{[]string{" It panics.\nOn an empty file.\n"}, "It panics.", "It panics.\nOn an empty file."},
		{[]string{" \n"}, "", ""},
	} {
		var task run.Task
		err := request(&task, test.args)
		if task.Title != test.title || task.Request.Text != test.words || (err != nil) != (test.words == "") {
			t.Errorf("%q: got %q, %q and %v", test.args, task.Title, task.Request.Text, err)
		}
	}
}

func TestTheLogHoldsNoSecretAndKeepsToItsLevel(t *testing.T) {
	const secret = `hunter2"hunter2`
	for _, format := range []string{"text", "json"} {
		var written strings.Builder
		log := newLog(config.Log{Format: format, Level: "warn"}, masked{&written, text.NewMasker(secret)})
		log.Info("too quiet")
		log.Warn("refused", "password", secret)
		got := written.String()
		if strings.Contains(got, "hunter2") || strings.Contains(got, "too quiet") || !strings.Contains(got, "[secret]") {
			t.Errorf("the %s log is %q", format, got)
		}
		if json.Valid([]byte(got)) != (format == "json") {
			t.Errorf("the log is not %s: %q", format, got)
		}
	}
}

func TestAFailedBackupKeepsTheOlderOne(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "backup")
	for _, step := range []struct {
		content, want string
		failure       error
	}{
		{"first", "first", nil},
		{"half of a second", "first", errors.New("the disk is full")},
		{"third", "third", nil},
	} {
		err := create(path, func(file *os.File) error {
			_, err := file.WriteString(step.content)
			return errors.Join(err, step.failure)
		})
		kept, _ := os.ReadFile(path)
		files, _ := os.ReadDir(dir)
		if !errors.Is(err, step.failure) || string(kept) != step.want || len(files) != 1 {
			t.Errorf("writing %q gave %v, and left %q among %d files", step.content, err, kept, len(files))
		}
	}
}
