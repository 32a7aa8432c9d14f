package config

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

type variables map[string]string

func (v variables) get(name string) string { return v[name] }

func write(t *testing.T, path, content string) string {
	t.Helper()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestVariablesWinOverTheFileAndTheFileOverDefaults(t *testing.T) {
	home := t.TempDir()
	write(t, filepath.Join(home, ".config/huginn/huginn.yml"),
		"workers: 3\ngithub: {private_key_file: app.pem, webhook_secret: 0123}\nmodel: {name: filed, input_price: 0.125}")
	got, err := Load("", variables{"HOME": home, "HUGINN_MODEL": "chosen\r", "HUGINN_RUN_MAX_TOKENS": "30000", "HUGINN_WORKERS": ""}.get)
	want, _ := Load("", variables{"HOME": t.TempDir()}.get)
	want.DataDir = filepath.Join(home, ".local/share/huginn")
	want.Workers = 3
	want.Run.MaxTokens = 30000
	want.GitHub.PrivateKeyFile, want.GitHub.WebhookSecret = filepath.Join(home, ".config/huginn/app.pem"), "0123"
	want.Model.Name, want.Model.InputPrice, want.File = "chosen", 0.125, filepath.Join(home, ".config/huginn/huginn.yml")
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWhichFileIsRead(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, path := range []string{"huginn.yml", "huginn/huginn.yml", ".config/huginn/huginn.yml"} {
		write(t, path, "workers: 9")
	}
	flag, named := write(t, filepath.Join(dir, "a.yml"), "workers: 3"), write(t, filepath.Join(dir, "b.yml"), "workers: 4")
	write(t, "xdg/huginn/huginn.yaml", "workers: 5")
	for _, c := range []struct {
		path    string
		env     variables
		workers int
	}{
		{flag, variables{"HUGINN_CONFIG": named}, 3},
		{"", variables{"HUGINN_CONFIG": named, "XDG_CONFIG_HOME": dir + "/xdg"}, 4},
		{"", variables{"XDG_CONFIG_HOME": dir + "/xdg"}, 5},
		{"", variables{}, 2},
		{"", variables{"XDG_CONFIG_HOME": ".", "HOME": "."}, 2},
	} {
		c.env["XDG_DATA_HOME"] = "/data"
		got, err := Load(c.path, c.env.get)
		if err != nil || got.Workers != c.workers || got.DataDir != "/data/huginn" {
			t.Errorf("%+v gave %+v, %v", c, got, err)
		}
	}
	_, err := Load("missing.yml", variables{"HOME": dir}.get)
	wantError(t, err, "missing.yml", "no such file")
	_, err = Load("", variables{}.get)
	wantError(t, err, "HUGINN_DATA_DIR")
}

func TestEveryWrongSettingIsNamedAtOnce(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "huginn.yml"), "\nworkers: 0")
	_, err := Load(path, variables{"HUGINN_LISTEN": "8080", "HUGINN_GITHUB_APP_ID": "Iv1.abc", "HUGINN_GITHUB_HANDLE": "@bot", "HUGINN_MODEL_TIMEOUT": "60"}.get)
	wantError(t, err, "huginn.yml:2: workers must be a whole number from 1 to 256", "HUGINN_LISTEN must be host:port",
		"HUGINN_GITHUB_APP_ID must be", "HUGINN_GITHUB_HANDLE must be", "HUGINN_MODEL_TIMEOUT must be")
}

func TestThereIsNoDefaultModel(t *testing.T) {
	o, err := Load("", variables{"HUGINN_DATA_DIR": "/data", "HUGINN_MODEL_URL": "http://127.0.0.1:11434/v1"}.get)
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, o.CheckModel(), "HUGINN_MODEL (model.name in huginn.yml) is not set")
	o.Model.Name = "qwen"
	if o.CheckModel() != nil {
		t.Error(o.CheckModel())
	}
	wantError(t, Operator{}.CheckModel(), "HUGINN_MODEL_URL (model.url in huginn.yml) is not set", "HUGINN_MODEL (")
	wantError(t, Operator{Model: Model{URL: "localhost:11434", APIKey: "Bearer a"}}.CheckModel(), "not an http", "HUGINN_MODEL_API_KEY")
	wantError(t, Operator{Model: Model{URL: "http://localhost/v1/chat/completions/"}}.CheckModel(), "leave that off")
}

var appKey = sync.OnceValue(func() string {
	key, _ := rsa.GenerateKey(rand.Reader, 1024)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
})

func TestCheckGitHub(t *testing.T) {
	wantError(t, Operator{GitHub: GitHub{APIURL: "github.example.com"}}.CheckGitHub(),
		"HUGINN_GITHUB_APP_ID", "HUGINN_GITHUB_PRIVATE_KEY_FILE", "HUGINN_GITHUB_API_URL")
	wantError(t, Operator{}.CheckWebhook(), "HUGINN_GITHUB_WEBHOOK_SECRET")
	path := filepath.Join(t.TempDir(), "app.pem")
	o := Operator{GitHub: GitHub{AppID: 1, WebhookSecret: "s", PrivateKeyFile: path}}
	wantError(t, o.CheckGitHub(), path, "no such file")
	write(t, path, appKey()[:200])
	wantError(t, o.CheckGitHub(), "holds no unencrypted RSA private key")
	for i, save := range savings {
		write(t, path, save(appKey()))
		key, _ := o.GitHub.PrivateKey()
		if string(key) != appKey() || o.CheckGitHub() != nil {
			t.Errorf("saving %d: %v", i, o.CheckGitHub())
		}
	}
}

func TestNoErrorRepeatsASecret(t *testing.T) {
	const secret = "hunter2"
	for _, file := range []string{
		"model:\n  api_key:hunter2", "model: {api_key:hunter2}", "model: {api_key=hunter2}", "model: {api_key: *hunter2}",
		"model: {api_key: !hunter2 }", "model: {api_key: [hunter2]}", "model: {api_key: 'hunter2}", "model: {apikey: hunter2}",
		"github: {app_id: hunter2}", "model: {url: 'htp://a:hunter2@b', api_key: hunter2 x}",
	} {
		o, err := Load(write(t, filepath.Join(t.TempDir(), "huginn.yml"), file), variables{"HUGINN_DATA_DIR": "/data"}.get)
		if err == nil {
			err = o.CheckModel()
		}
		if err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%q gave %v", file, err)
		}
	}
	for _, key := range []string{appKey(), base64.StdEncoding.EncodeToString([]byte(appKey()))} {
		_, err := (GitHub{PrivateKeyFile: key}).PrivateKey()
		if err == nil || strings.Contains(err.Error(), key[40:60]) {
			t.Errorf("a key in place of its path gave %v", err)
		}
	}
}

func TestSecrets(t *testing.T) {
	for address, want := range map[string][]string{
		"":                                 nil,
		"postgres://me@db:5432/huginn":     nil,
		"postgres://me:p%40ss@db/huginn":   {"p%40ss", "p@ss"},
		"postgres://me:a/b#c@d@db/huginn":  {"a/b#c@d"},
		"postgres://db/x?password=one&a=b": {"one"},
		"host=db password='two words' a=b": {"two words"},
	} {
		got := (Operator{DatabaseURL: address}).Secrets()
		if !slices.Equal(got, want) {
			t.Errorf("%q has the secrets %q", address, got)
		}
	}
	o := Operator{
		DatabaseURL: "postgres://me:db-secret@db",
		GitHub:      GitHub{WebhookSecret: "hook-secret", PrivateKeyFile: write(t, filepath.Join(t.TempDir(), "app.pem"), appKey())},
		Model:       Model{URL: "https://me:url-secret@models/v1", APIKey: "api-secret"},
	}
	pinned, _ := json.Marshal(o)
	for _, secret := range []string{"db-secret", "hook-secret", "url-secret", "api-secret", strings.Split(appKey(), "\n")[3]} {
		if !slices.Contains(o.Secrets(), secret) || bytes.Contains(pinned, []byte(secret)) {
			t.Errorf("%q is not kept secret", secret)
		}
	}
}
