package config

import (
	"errors"
	"io/fs"
	"reflect"
	"testing"
	"testing/fstest"
	"time"
)

var operatorLimits = Limits{MaxTokens: 1_000_000, MaxSteps: 80, CommandTimeout: 5 * time.Minute}

func loadRepository(content string) (Repository, error) {
	return layersOf(fstest.MapFS{".huginn/config.yml": {Data: []byte(content)}}.ReadFile).Load()
}

const everySetting = `run: {max_tokens: "500,000", max_steps: 10, command_timeout: 1m}
tests:
  runner: JUnit
  dir: server
  command: mvn test
  report: target/*.xml
  scope: ./...
linters:
  - {name: sarif, command: ./lint}
proof: {repeat: 1, test_timeout: 10m, suite_timeout: 1h, mutation_timeout: 0, blind_test: no}
verify: auto
`

func TestRepositorySettings(t *testing.T) {
	want := DefaultRepository(operatorLimits)
	want.Run.MaxTokens = 500_000
	want.Run.MaxSteps = 10
	want.Run.CommandTimeout = time.Minute
	want.Tests = []Suite{{Runner: "junit", Dir: "server", Command: "mvn test", Report: "target/*.xml", Scope: []string{"./..."}}}
	want.Linters, want.Verify = []Linter{{"sarif", "./lint"}}, "auto"
	want.Proof = Proof{Repeat: 1, TestTimeout: 10 * time.Minute, SuiteTimeout: time.Hour}
	for _, path := range []string{".huginn/config.yml", ".huginn/config.yaml"} {
		got, err := layersOf(fstest.MapFS{path: {Data: []byte(everySetting)}}.ReadFile).Load()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s read as %+v, %v", path, got, err)
		}
	}
}

func TestOnlyAMissingFileMeansDefaults(t *testing.T) {
	got, err := layersOf(fstest.MapFS{}.ReadFile).Load()
	if err != nil || !reflect.DeepEqual(got, DefaultRepository(operatorLimits)) {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = layersOf(func(string) ([]byte, error) { return nil, fs.ErrPermission }).Load()
	if !errors.Is(err, fs.ErrPermission) {
		t.Errorf("an unreadable file gave %v", err)
	}
	_, err = layersOf(fstest.MapFS{".huginn/config.yml": {}, ".huginn/config.yaml": {}}.ReadFile).Load()
	wantError(t, err, "keep one")
}

func TestARepositoryCannotRaiseLimits(t *testing.T) {
	got, err := loadRepository("run: {max_tokens: 9_000_000, max_steps: 81, command_timeout: 10h}")
	if err != nil || got.Run != operatorLimits {
		t.Errorf("got %+v, %v", got.Run, err)
	}
}

func TestOperatorKeysAreRefusedByName(t *testing.T) {
	for _, key := range []string{"sandbox", "model", "model_url", "workers", "database", "database_url", "github", "listen", "data_dir", "HUGINN_MODEL"} {
		_, err := loadRepository("verify: auto\n" + key + ": none")
		wantError(t, err, `.huginn/config.yml:2: only the operator may set "`+key+`"`)
	}
}

func TestWrongRepositoryValues(t *testing.T) {
	for file, want := range map[string]string{
		"run: {max_tokens: 0}":                   "run.max_tokens must be a whole number of at least 1", // zero would mean no limit
		"run: {max_steps: -1}":                   "at least 1",
		"run: {command_timeout: 0}":              "at least 1s",
		"max_steps: 5":                           "indent max_steps under run",
		"proof: {repeat: 1000}":                  "from 1 to 10",
		"proof: {suite_timeout: 100h}":           "from 1s to 2h",
		"verify: true":                           "one of auto, manual",
		"tests: {runner: pytets}":                `did you mean "pytest"?`,
		"tests: go test ./...":                   "the keys are runner, dir",
		"tests:\n- runner: go\n- dir: a":         "a suite needs a command or a runner",
		"tests: {runner: junit}":                 "needs a command",
		"tests: {runner: go, dir: a/../..}":      "tests[1].dir must be a relative path inside the repository",
		`tests: {runner: go, dir: 'a\b'}`:        "written with /",
		"tests: {runner: go, report: /a.xml}":    "inside the repository",
		"tests: {runner: go, scope: [a, -exec]}": "tests[1].scope[2] must be",
		"linters: {name: a}":                     "linters[1].command is missing",
	} {
		_, err := loadRepository(file)
		wantError(t, err, want)
	}
}

func layersOf(read func(string) ([]byte, error)) Layers {
	return Layers{Read: read, Limits: operatorLimits, Runners: []string{"go", "pytest", "junit"}}
}
