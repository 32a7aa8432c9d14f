package config

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Repository is a repository's own .huginn/config.yml, with defaults filled in.
// A run pins it in its journal, so the JSON names are a stored format.
type Repository struct {
	// Run can only tighten the operator's limits.
	Run Limits `yaml:"run" json:"run"`
	// Tests replaces the detection of test suites.
	Tests []Suite `yaml:"tests" json:"tests,omitempty" max:"20"`
	// Linters run beside the detected ones.
	Linters []Linter `yaml:"linters" json:"linters,omitempty" max:"20"`
	Proof   Proof    `yaml:"proof" json:"proof"`
	// Verify is "auto" to check every writer's pull request, or "manual".
	Verify string `yaml:"verify" json:"verify" oneof:"auto manual"`

	// Setup replaces the detected commands that install dependencies.
	Setup []string `yaml:"setup" json:"setup,omitempty" max:"20"`
	// Build replaces the detected commands that run before the tests of each tree, and Checks those that run beside
	// them.
	Build    []string          `yaml:"build" json:"build,omitempty" max:"20"`
	Checks   []string          `yaml:"checks" json:"checks,omitempty" max:"20"`
	Env      map[string]string `yaml:"env" json:"env,omitempty"`
	Services []Service         `yaml:"services" json:"services,omitempty" max:"10"`
	// Image is for the container tier.
	Image string `yaml:"image" json:"image,omitempty" form:"image"`

	// Protected paths are only pushed with approval, as is everything if Push is "approved".
	// With "auto", so is code from a stranger's words that CI would run with secrets.
	Protected   []string `yaml:"protected" json:"protected,omitempty" adds:"true" form:"glob" max:"100"`
	Push        string   `yaml:"push" json:"push" oneof:"auto approved always"`
	Countersign bool     `yaml:"countersign" json:"countersign,omitempty"`
	Commit      Commit   `yaml:"commit" json:"commit"`

	Rules     []Rule    `yaml:"rules" json:"rules,omitempty" adds:"true" max:"50"`
	Review    Review    `yaml:"review" json:"review"`
	Reproduce Reproduce `yaml:"reproduce" json:"reproduce,omitzero"`
	Bisect    Bisect    `yaml:"bisect" json:"bisect,omitzero"`
	// Label starts a fix when a writer puts it on an issue.
	Label    string `yaml:"label" json:"label"`
	RepairCI bool   `yaml:"repair_ci" json:"repair_ci"`
	// ScoutFrom is the number of source files from which a scout goes first. Zero is never.
	ScoutFrom int `yaml:"scout_from" json:"scout_from,omitempty" min:"0"`
	// RetryCandidates is how many candidates follow a first attempt that has failed.
	RetryCandidates int    `yaml:"retry_candidates" json:"retry_candidates,omitempty" min:"0" max:"8"`
	Memory          Memory `yaml:"memory" json:"memory,omitzero"`
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (r Repository) check() error {
	for name := range r.Env {
		if !variableName.MatchString(name) {
			return fmt.Errorf("%q under env is not the name of a variable", shown(name))
		}
	}
	return nil
}

// Memory says whether runs learn, and how much of what is known enters a brief.
type Memory struct {
	Enabled bool `yaml:"enabled" json:"enabled"`
	Tokens  int  `yaml:"tokens" json:"tokens" min:"0" max:"8000"`
}

// Service is a program that tests need beside them.
type Service struct {
	Name    string `yaml:"name" json:"name" required:"true"`
	Command string `yaml:"command" json:"command" required:"true"`
	// Ready is a command that succeeds once the service can be used.
	Ready string `yaml:"ready" json:"ready,omitempty"`
}

// Commit is the form of Huginn's commits.
type Commit struct {
	SignOff bool `yaml:"sign_off" json:"sign_off,omitempty"`
	// Subject holds {subject}, and may hold {type} and {issue}.
	Subject string `yaml:"subject" json:"subject"`
}

func (c Commit) check() error {
	if !strings.Contains(c.Subject, "{subject}") || strings.ContainsAny(c.Subject, "\r\n") {
		return errors.New("subject must be one line that holds {subject}")
	}
	return nil
}

// Rule is a reminder that the model only gets once it writes something that matches the pattern.
type Rule struct {
	Name     string `yaml:"name" json:"name" required:"true"`
	Pattern  string `yaml:"pattern" json:"pattern" required:"true" form:"pattern"`
	Reminder string `yaml:"reminder" json:"reminder" required:"true"`
	// Times is how often it may fire in one stage. Zero is once.
	Times int `yaml:"times" json:"times,omitempty" min:"1" max:"5"`
}

// Review tunes reviews.
type Review struct {
	Auto      bool `yaml:"auto" json:"auto"`
	MaxInline int  `yaml:"max_inline" json:"max_inline" min:"0" max:"50"`
	// Block makes the check fail while a P0 or P1 is open.
	Block bool         `yaml:"block" json:"block"`
	Skip  []string     `yaml:"skip" json:"skip,omitempty" form:"glob" max:"100"`
	Rules []ReviewRule `yaml:"rules" json:"rules,omitempty" adds:"true" max:"100"`
	// CheckTime bounds the project's own build, checks and tests. Zero turns them off.
	CheckTime time.Duration `yaml:"check_time" json:"check_time,omitempty" min:"0" max:"2h"`
	// CompareTime and CompareTokens bound the critic's experiments. Zero turns them off.
	CompareTime   time.Duration `yaml:"compare_time" json:"compare_time,omitempty" min:"0" max:"2h"`
	CompareTokens int           `yaml:"compare_tokens" json:"compare_tokens,omitempty" min:"0"`
}

// Reproduce says which issues are reproduced although nobody asked.
type Reproduce struct {
	Auto bool `yaml:"auto" json:"auto,omitempty"`
	// Labels mark an issue as a bug report. Without any, every new issue is tried.
	Labels []string `yaml:"labels" json:"labels,omitempty" max:"20"`
}

// Bisect bounds the search for the commit that caused a bug.
type Bisect struct {
	// Timeout is zero for no search.
	Timeout time.Duration `yaml:"timeout" json:"timeout,omitempty" min:"0" max:"2h"`
	// Wait is how long the planner may wait for it.
	Wait time.Duration `yaml:"wait" json:"wait,omitempty" min:"0" max:"2h"`
}

// ReviewRule is what a reviewer should know about some paths.
type ReviewRule struct {
	Paths []string `yaml:"paths" json:"paths" required:"true" form:"glob"`
	Text  string   `yaml:"text" json:"text" required:"true"`
}

// Limits bound one run.
type Limits struct {
	// MaxTokens counts prompt and completion tokens over the whole run.
	MaxTokens int `yaml:"max_tokens" json:"max_tokens" min:"1"`
	// MaxSteps counts model replies in one entry into a stage.
	MaxSteps int `yaml:"max_steps" json:"max_steps" min:"1"`
	// CommandTimeout bounds each command that the model runs.
	CommandTimeout time.Duration `yaml:"command_timeout" json:"command_timeout" min:"1s"`
	// MaxCost is in dollars, and zero is no limit. MaxTime leaves out the time spent waiting for people.
	MaxCost float64       `yaml:"max_cost" json:"max_cost,omitempty" min:"0"`
	MaxTime time.Duration `yaml:"max_time" json:"max_time" min:"1s"`
	// A change to more than MaxFiles or MaxLines is only pushed with approval.
	MaxFiles int `yaml:"max_files" json:"max_files" min:"1"`
	MaxLines int `yaml:"max_lines" json:"max_lines" min:"1"`
	// MaxHelpers is how many helpers or candidates work at once.
	MaxHelpers int `yaml:"max_helpers" json:"max_helpers,omitempty" min:"1" max:"16"`
	// MaxWait is how long the run waits for a person.
	MaxWait time.Duration `yaml:"max_wait" json:"max_wait,omitempty" min:"1s" max:"2160h"`
}

// Suite is one set of tests and the way to run it.
type Suite struct {
	// Runner reads the tests' results. Without one, it is found in Command.
	Runner string `yaml:"runner" json:"runner" runner:"true"`
	// Dir is where the runner starts, relative to the repository's root.
	Dir string `yaml:"dir" json:"dir,omitempty" form:"inside"`
	// Command is a shell command that replaces the runner's own program. The junit runner needs one.
	Command string `yaml:"command" json:"command,omitempty"`
	// Report is the glob, relative to Dir, of the JUnit XML files that Command writes.
	Report string `yaml:"report" json:"report,omitempty" form:"inside"`
	// Scope narrows the whole suite to these packages, folders or files.
	Scope []string `yaml:"scope" json:"scope,omitempty" form:"inside" max:"100"`
}

func (s Suite) check() error {
	if s.Runner == "" && s.Command == "" {
		return errors.New("a suite needs a command or a runner")
	}
	runner := known.Runner(s.Runner)
	switch {
	case runner == nil: // it is found in the command, or else reported as an unknown name
	case runner.NeedsReport && (s.Command == "" || s.Report == ""):
		return fmt.Errorf("the %s runner needs a command, and a report that names the XML files it writes", s.Runner)
	case runner.Program == "" && s.Command == "":
		return fmt.Errorf("the %s runner needs a command", s.Runner)
	}
	return nil
}

// Linter is a shell command that prints SARIF.
type Linter struct {
	Name    string `yaml:"name" json:"name" required:"true"`
	Command string `yaml:"command" json:"command" required:"true"`
}

// Proof tunes how a change is proven.
type Proof struct {
	// Repeat is how often red and green are each seen.
	Repeat int `yaml:"repeat" json:"repeat" min:"1" max:"10"`
	// TestTimeout bounds one run of the named tests.
	TestTimeout time.Duration `yaml:"test_timeout" json:"test_timeout" min:"1s" max:"30m"`
	// SuiteTimeout bounds one run of the whole suite.
	SuiteTimeout time.Duration `yaml:"suite_timeout" json:"suite_timeout" min:"1s" max:"2h"`
	// MutationTimeout bounds the search for lines that no test pins down. Zero turns it off.
	MutationTimeout time.Duration `yaml:"mutation_timeout" json:"mutation_timeout" min:"0" max:"10m"`
	// Source and Tests overrule what Huginn finds out about the part that a file plays.
	Source []string `yaml:"source" json:"source,omitempty" form:"glob" max:"100"`
	Tests  []string `yaml:"tests" json:"tests,omitempty" form:"glob" max:"100"`
	// BlindTest has a fresh context write further cases without seeing the patch.
	BlindTest bool `yaml:"blind_test" json:"blind_test"`
}

// DefaultRepository is what holds in a repository without a settings file.
func DefaultRepository(limits Limits) Repository {
	return Repository{
		Run:    limits,
		Verify: "manual",
		Push:   "auto",
		Commit: Commit{Subject: "{subject}"},
		Review: Review{
			Auto:          true,
			MaxInline:     8,
			Block:         true,
			CheckTime:     10 * time.Minute,
			CompareTime:   5 * time.Minute,
			CompareTokens: 300_000,
		},
		Reproduce: Reproduce{Labels: []string{"bug"}},
		Bisect:    Bisect{Timeout: 5 * time.Minute, Wait: 10 * time.Second},
		Label:     "huginn",
		RepairCI:  true,
		ScoutFrom: 500,
		Memory:    Memory{Enabled: true, Tokens: 600},
		Proof: Proof{
			Repeat:          3,
			TestTimeout:     5 * time.Minute,
			SuiteTimeout:    20 * time.Minute,
			MutationTimeout: time.Minute,
			BlindTest:       true,
		},
	}
}

// Matches reports whether a path is named by one of the patterns. One without a slash matches at any depth,
// and one that names a folder matches all in it.
func Matches(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "/")+"/**", path)
	})
}

// operatorOnly goes by a key's first word, so that database, model_url and HUGINN_WORKERS are all recognised.
func operatorOnly(key string) bool {
	operators := setting{value: reflect.ValueOf(Operator{})}.keys()
	shared := setting{value: reflect.ValueOf(Repository{})}.keys()
	return slices.ContainsFunc(operators, func(own string) bool {
		return firstWord(own) == firstWord(key) && !slices.Contains(shared, own)
	})
}

func firstWord(key string) string {
	key = strings.TrimPrefix(strings.ToLower(key), "huginn_")
	end := strings.IndexAny(key, "_-. ")
	if end >= 0 {
		return key[:end]
	}
	return key
}
