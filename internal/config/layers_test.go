package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func underDefaults(shared, own string, locked ...string) Layers {
	layers := layersOf(fstest.MapFS{".huginn/config.yml": {Data: []byte(own)}}.ReadFile)
	layers.Defaults = Defaults{From: "acme/all", Files: map[string][]byte{"acme/all/.huginn/config.yml": []byte(shared)}, Locked: locked}
	return layers
}

func TestEachSettingComesFromTheRightLayer(t *testing.T) {
	const shared, own = "acme/all/.huginn/config.yml:1", ".huginn/config.yml:1"
	for _, test := range []struct {
		shared, own, locked string
		want                Origin
	}{
		{"", "", "", Origin{"push", "auto", "Huginn's default"}},
		{"push: approved", "", "", Origin{"push", "approved", shared}},
		{"push: approved", "push:", "", Origin{"push", "approved", shared}},
		{"push: approved", "push: always", "", Origin{"push", "always", own}},
		{"push: approved", "push: always", "push", Origin{"push", "approved", shared + "; locked, so " + own + " is ignored"}},
		{"", "review: {block: no}", "review", Origin{"review.block", "true", "Huginn's default; locked, so " + own + " is ignored"}},
		{"", "review: {block: no}", "review.auto", Origin{"review.block", "false", own}},
		{"", "", "review", Origin{"review.auto", "true", "Huginn's default; locked"}},
		{"review: {auto: no}", "review: {block: no}", "", Origin{"review.auto", "false", shared}},
		{"setup: [a, b]", "setup: c", "", Origin{"setup", "[c]", own}},
		{"protected: [a, b]", "protected: [b, c]", "", Origin{"protected", "[a, b, c]", shared + " and " + own}},
		{"protected: a", "protected: []", "", Origin{"protected", "[a]", shared + " and " + own}},
		{
			"review: {rules: {paths: a, text: x}}", "review: {rules: {paths: b, text: z}}", "",
			Origin{"review.rules", "[{paths: [a], text: x}, {paths: [b], text: z}]", shared + " and " + own},
		},
		{"env: {A: a, B: b}", "env: {B: c}", "", Origin{"env", "{A: a, B: c}", shared + " and " + own}},
		{"env: {A: a}", "env: {A: c, B: b}", "env", Origin{"env", "{A: a}", shared + "; locked, so " + own + " is ignored"}},
		{"run: {max_steps: 2}", "run: {max_steps: 3}", "", Origin{"run.max_steps", "3", own}},
		{"run: {max_time: 2s}", "", "", Origin{"run.max_time", "2s", shared}},
		{"run: {max_steps: 9999}", "", "", Origin{"run.max_steps", fmt.Sprint(operatorLimits.MaxSteps), "the operator's limit"}},
	} {
		origins, err := underDefaults(test.shared, test.own, strings.Fields(test.locked)...).Explain()
		if err != nil {
			t.Fatal(err)
		}
		got := origins[slices.IndexFunc(origins, func(o Origin) bool { return o.Key == test.want.Key })]
		if got != test.want {
			t.Errorf("%q under %q, locking %q: got %+v, want %+v", test.own, test.shared, test.locked, got, test.want)
		}
	}
}

func TestAFaultInTheDefaultsNamesTheirRepository(t *testing.T) {
	_, err := underDefaults("\npsuh: approved", "").Load()
	if err == nil || !strings.HasPrefix(err.Error(), `acme/all/.huginn/config.yml:2: unknown key "psuh"`) {
		t.Error(err)
	}
}

func loadOperator(t *testing.T, content string) (Operator, error) {
	dir := t.TempDir()
	for name, content := range map[string]string{"huginn.yml": content, "token": "\ufefffrom-a-file\r\n"} {
		err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
		if err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "huginn.yml"), variables{"HOME": dir}.get)
}

func TestGrantsAddUp(t *testing.T) {
	o, err := loadOperator(t, `
repositories:
  - {match: acme/vision-*, worker: gpu, reads: acme/models}
  - match: [acme/*]
    worker: arm
    reads: [acme/lib-*]
    registries: {url: "https://npm.example.com", username: bot, token_file: token}
`)
	if err != nil {
		t.Fatal(err)
	}
	got := o.GrantFor("ACME/Vision-Eye")
	if got.Worker != "gpu" || !slices.Equal(got.Reads, []string{"acme/models", "acme/lib-*"}) {
		t.Errorf("%+v", got)
	}
	const login = "Ym90OmZyb20tYS1maWxl"
	if got.Registries[0].Authorization() != "Basic "+login || !slices.Contains(o.Secrets(), login) || !slices.Contains(o.Secrets(), "from-a-file") {
		t.Errorf("the login is %s, and the secrets are %v", got.Registries[0].Authorization(), o.Secrets())
	}
	other := o.GrantFor("acme-other/shop")
	if other.Worker != "" || other.Reads != nil || other.Registries != nil {
		t.Errorf("another account gets %+v", other)
	}
}

func TestWrongSettingsForAnOrganisation(t *testing.T) {
	for content, want := range map[string]string{
		"repositories: {match: '*/*'}":                                                 "with * only in the name",
		"repositories: {match: a/b, reads: lib}":                                       "OWNER/NAME",
		"repositories: {match: a/b, worker: GPU box}":                                  "a lower-case word",
		"repositories: {match: a/b, registries: {url: 'https://r'}}":                   "either a token or a token_file",
		"repositories: {match: a/b, registries: {url: 'https://u:p@r', token: t}}":     "take the login out",
		"repositories: {match: a/b, registries: {url: 'https://r', token_file: gone}}": "the token_file of https://r must be the path",
		"organisation: {locked: [review.blok]}":                                        "a key of a repository's settings",
		"organisation: {locked: [rev]}":                                                "a key of a repository's settings",
		"organisation: {defaults: [acme/a, ACME/b]}":                                   "keep one for each account",
		"worker_labels: []":                                                            "no run could be taken",
	} {
		_, err := loadOperator(t, content)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}
