package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAmendKeepsWhatItDoesNotChange(t *testing.T) {
	for name, before := range map[string]string{
		"clean":         "# mine\n\nworkers: 3\nmodel:\n  name: old # note\n  api_key: gone\n",
		"from Windows":  "\ufeff# mine\r\nworkers: 3\r\nmodel:\r\n",
		"on one line":   "# mine\n{workers: 3, model: {name: old}}",
		"only comments": "---\n# mine",
	} {
		file := filepath.Join(t.TempDir(), "huginn.yml")
		err := os.WriteFile(file, []byte(before), 0o644)
		if err != nil {
			t.Fatal(err)
		}
		err = Amend(file, Change{"model.name", "new"}, Change{"model.api_key", ""}, Change{"github.app_id", "17"})
		if err != nil {
			t.Fatal(name, err)
		}
		o, err := Load(file, variables{"HOME": "/home"}.get)
		after, _ := os.ReadFile(file)
		info, _ := os.Stat(file)
		if err != nil || o.Model.Name != "new" || o.Model.APIKey != "" || o.GitHub.AppID != 17 || (o.Workers == 3) != strings.Contains(before, "workers") ||
			strings.Count(string(after), "# mine") != 1 || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, mode %v:\n%s", name, err, info.Mode(), after)
		}
	}
}

func TestAnAmendedValueReadsBack(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "huginn.yml")
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.StringMatching(`[ -~é]{1,12}`), rapid.SampledFrom([]string{"null", "~", "0x10", "true", "<<", "1e3", "! a"})).Draw(t, "value")
		err := Amend(file, Change{"github.webhook_secret", value})
		if err != nil {
			t.Fatal(err)
		}
		o, err := Load(file, variables{"HOME": "/home"}.get)
		if err != nil || o.GitHub.WebhookSecret != value {
			t.Fatalf("got %q, %v", o.GitHub.WebhookSecret, err)
		}
	})
}

func TestANewFileCanBeAddedToByHand(t *testing.T) {
	file := filepath.Join(t.TempDir(), "huginn.yml")
	err := errors.Join(Amend(file), Amend(file, Change{"model.name", "a"}))
	if err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(file)
	if string(got) != "# yaml-language-server: $schema=huginn.schema.json\n\nmodel:\n  name: a\n" {
		t.Errorf("got %q", got)
	}
}

func TestSecretsComeFromFiles(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	err := os.WriteFile(file, []byte("\ufeffhunter2\r\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	env := variables{"HOME": "/home", "HUGINN_MODEL_API_KEY_FILE": file, "HUGINN_GITHUB_PREVIOUS_WEBHOOK_SECRET_FILE": file}
	o, err := Load("", env.get)
	if err != nil || o.Model.APIKey != "hunter2" || o.GitHub.PreviousWebhookSecret != "hunter2" {
		t.Errorf("got %+v, %v", o, err)
	}
	env["HUGINN_MODEL_API_KEY"], env["HUGINN_DATABASE_URL_FILE"] = "x", "postgres://u:hunter2@host"
	_, err = Load("", env.get)
	if err == nil || !strings.Contains(err.Error(), "both HUGINN_MODEL_API_KEY and") || !strings.Contains(err.Error(), "HUGINN_DATABASE_URL_FILE must be the path") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}
