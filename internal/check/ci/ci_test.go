package ci

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
)

type files map[string]string

func (f files) Files() ([]string, error) { return slices.Sorted(maps.Keys(f)), nil }

func (f files) ReadFile(path string) ([]byte, error) {
	content, found := f[path]
	if !found {
		return nil, fs.ErrNotExist
	}
	return []byte(content), nil
}

const (
	ci     = ".github/workflows/ci.yml"
	plain  = "steps: [{uses: actions/checkout@v4}, {run: make test}]"
	secret = "steps: [{run: make test, env: {KEY: '${{ secrets.KEY }}'}}]"
)

func one(on, job string) files { return files{ci: "on: " + on + "\njobs:\n  test: {" + job + "}\n"} }

func check(t *testing.T, name string, tree files, want string) {
	t.Helper()
	got, err := Exposure(tree, Push{Branch: "huginn/issue-1", Base: "main"})
	if err != nil || (got == "") != (want == "") || !strings.Contains(got, want) {
		t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
	}
}

func TestWhatAJobIsGiven(t *testing.T) {
	for job, want := range map[string]string{
		plain:  "",
		secret: ci + " gives secrets to the job test",

		`env: {A: "${{ secrets.GITHUB_TOKEN }}", B: "${{ steps.secrets.outputs.x }}"}, name: Scan for secrets`: "",
		`env: {A: "${{ toJSON(secrets) }}"}`:                                            "secrets",
		`env: {A: "${{ SECRETS[matrix.name] }}"}`:                                       "secrets",
		`env: {A: "${{ format('{{a}}{0}', secrets.GITHUB_TOKEN_TWO) }}"}`:               "secrets",
		`container: {credentials: {password: "${{secrets.P}}"}}`:                        "secrets",
		"uses: ./.github/workflows/other.yml, secrets: inherit":                         "secrets",
		"uses: other/repo/.github/workflows/ci.yml@v1":                                  "another repository",
		"uses: ./.github/workflows/absent.yml":                                          "cannot be read",
		"uses: ./" + ci:                                                                 "cannot be read",
		"permissions: {contents: read}":                                                 "",
		"permissions: {id-token: write}":                                                "OIDC",
		"permissions: write-all":                                                        "can write",
		"runs-on: {group: deployers}":                                                   "self-hosted",
		"runs-on: '${{ vars.RUNNER }}'":                                                 "self-hosted",
		"runs-on: '${{ matrix.os }}-latest', strategy: {matrix: {os: [ubuntu, macos]}}": "",
		"runs-on: [self-hosted, linux]":                                                 "self-hosted",
	} {
		check(t, job, one("push", job), want)
	}
}

func TestWhichEventsRunTheBranch(t *testing.T) {
	for on, runs := range map[string]bool{
		"push": true, "[workflow_dispatch, pull_request]": true, "create": true, "{push: , schedule: [{cron: '0 0 * * *'}]}": true,
		"{push: {branches: ['**']}}": true, "{push: {branches: 'huginn/issue-[0-9]+'}}": true, "{push: {branches-ignore: [docs]}}": true,
		"{pull_request: {branches: [main]}}": true, "{push: {paths: [src]}}": true, "{push: {branches: ['[']}}": true,

		"release": false, "{push: {branches: [main]}}": false, "{push: {branches: ['*']}}": false, "{push: {tags: ['v*']}}": false,
		"{push: {branches: ['**', '!huginn/**']}}": false, "{push: {branches-ignore: ['huginn/*']}}": false,
		"{pull_request: {branches: ['release/*']}}": false, "pull_request_target": false, "workflow_run": false,
	} {
		check(t, on, one(on, secret), map[bool]string{true: "secrets"}[runs])
	}
	const fetches = "steps: [{uses: actions/checkout@v4, with: {ref: '${{ github.event.pull_request.head.sha }}'}}]"
	check(t, "a target that checks the head out", one("pull_request_target", fetches), "can write")
	check(t, "the same with a token that reads", one("pull_request_target", "permissions: {}, "+fetches), "")
}

func TestConditionsThatKeepAJobFromTheBranch(t *testing.T) {
	for condition, runs := range map[string]bool{
		"github.ref == 'refs/heads/main'":                                             false,
		"${{ github.event_name == 'push' && startsWith(github.ref, 'refs/tags/') }}":  false,
		"success() && (github.ref_name == 'main' || github.event_name == 'schedule')": false,
		"github.ref_type == 'tag'":                                                    false,

		"github.ref != 'refs/heads/main'":                         true,
		"github.event_name != 'pull_request'":                     true,
		"github.ref == 'refs/heads/main' || github.actor == 'x'":  true,
		"!(github.ref == 'refs/heads/main')":                      true,
		"(github.ref == 'refs/heads/main') == (false)":            true,
		"${{ github.ref == 'refs/heads/main' }} && ${{ true }}":   true,
		"contains('a && false && b', github.actor)":               true,
		"startsWith(github.ref, 'refs/heads/') && github.sha > 0": true,
	} {
		check(t, condition, one("[push, pull_request]", `if: "`+condition+`", `+secret), map[bool]string{true: "secrets"}[runs])
	}
}

func TestWholeRepositories(t *testing.T) {
	const calls = "on: push\njobs: {a: {uses: ./.github/workflows/called.yml}}"
	for name, test := range map[string]struct {
		tree files
		want string
	}{
		"no CI":                  {files{"README.md": "${{ secrets.KEY }}", "testdata/.travis.yml": ""}, ""},
		"an empty workflow":      {files{ci: "# none yet\n"}, ""},
		"another service":        {files{".circleci/config.yml": ""}, ".circleci/config.yml is for a CI service"},
		"broken YAML":            {files{ci: "on: [push"}, "cannot be read"},
		"the workflow's secret":  {files{ci: "on: push\nenv: {A: '${{ secrets.A }}'}\njobs: {a: {}}"}, "secrets"},
		"the workflow's rights":  {files{ci: "on: push\npermissions: {contents: write}\njobs: {a: {}}"}, "can write"},
		"rights that a job ends": {files{ci: "on: push\npermissions: write-all\njobs: {a: {permissions: {}}}"}, ""},
		"an alias":               {files{ci: "on: push\njobs: {a: {if: false, env: &e {A: '${{ secrets.A }}'}}, b: {env: *e}}"}, "the job b"},
		"a harmless call":        {files{ci: calls, ".github/workflows/called.yml": "on: workflow_call\njobs: {b: {" + plain + "}}"}, ""},
		"a call with secrets":    {files{ci: calls, ".github/workflows/called.yml": "on: workflow_call\njobs: {b: {" + secret + "}}"}, "the job b"},
	} {
		check(t, name, test.tree, test.want)
	}
}
