package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheSettingsForSigningIn(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	err := os.WriteFile(secret, []byte("client-secret-123\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"HOME": t.TempDir(), "HUGINN_GITHUB_CLIENT_SECRET_FILE": secret}
	for address, home := range map[string]string{
		"https://huginn.example.com": "https://huginn.example.com/", "http://localhost:8421/huginn/": "http://localhost:8421/huginn/",
		"huginn.example.com": "", "https://ann:word@huginn.example.com": "", "https://huginn.example.com/#/runs": "",
	} {
		env["HUGINN_CONSOLE_URL"] = address
		o, err := Load("", func(name string) string { return env[name] })
		if o.ConsoleHome() != home || (err == nil) != (home != "") {
			t.Errorf("%s gave %q: %v", address, o.ConsoleHome(), err)
		}
		if err != nil {
			continue
		}
		missing := o.CheckSignIn().Error()
		if !strings.HasPrefix(missing, "HUGINN_GITHUB_CLIENT_ID") || strings.Contains(missing, "\n") || !slices.Contains(o.Secrets(), "client-secret-123") {
			t.Errorf("missing: %s; secrets: %q", missing, o.Secrets())
		}
	}
}
