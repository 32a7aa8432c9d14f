// Package config reads the operator's settings and a repository's own.
package config

import "time"

// Repository is a repository's own .huginn/config.yml, with defaults filled in.
// A run pins it in its journal, so the JSON names are a stored format.
type Repository struct {
	// Run can only tighten the operator's limits.
	Run Limits `yaml:"run" json:"run"`
	// Tests replaces the detection of test suites.
	Tests []Suite `yaml:"tests" json:"tests,omitempty"`
	// Linters run beside the detected ones.
	Linters []Linter `yaml:"linters" json:"linters,omitempty"`
	Proof   Proof    `yaml:"proof" json:"proof"`
	// Verify is "auto" to check every writer's pull request, or "manual".
	Verify string `yaml:"verify" json:"verify"`
}

// Limits bound one run.
type Limits struct {
	// MaxTokens counts prompt and completion tokens over the whole run.
	MaxTokens int `yaml:"max_tokens" json:"max_tokens"`
	// MaxSteps counts model replies in one entry into a stage.
	MaxSteps int `yaml:"max_steps" json:"max_steps"`
	// CommandTimeout bounds each command that the model runs.
	CommandTimeout time.Duration `yaml:"command_timeout" json:"command_timeout"`
}

// Suite is one set of tests and the way to run it.
type Suite struct {
	// Runner is go, pytest, cargo, vitest, jest, node, tap or junit.
	Runner string `yaml:"runner" json:"runner"`
	// Dir is where the runner starts, relative to the repository's root.
	Dir string `yaml:"dir" json:"dir,omitempty"`
	// Command is a shell command that replaces the runner's own program. The junit runner needs one.
	Command string `yaml:"command" json:"command,omitempty"`
	// Report is the glob, relative to Dir, of the JUnit XML files that Command writes.
	Report string `yaml:"report" json:"report,omitempty"`
	// Scope narrows the whole suite to these packages, folders or files.
	Scope []string `yaml:"scope" json:"scope,omitempty"`
}

// Linter is a shell command that prints SARIF.
type Linter struct {
	Name    string `yaml:"name" json:"name"`
	Command string `yaml:"command" json:"command"`
}

// Proof tunes how a change is proven.
type Proof struct {
	// Repeat is how often red and green are each seen.
	Repeat int `yaml:"repeat" json:"repeat"`
	// TestTimeout bounds one run of the named tests.
	TestTimeout time.Duration `yaml:"test_timeout" json:"test_timeout"`
	// SuiteTimeout bounds one run of the whole suite.
	SuiteTimeout time.Duration `yaml:"suite_timeout" json:"suite_timeout"`
	// MutationTimeout bounds the search for lines that no test pins down. Zero turns it off.
	MutationTimeout time.Duration `yaml:"mutation_timeout" json:"mutation_timeout"`
	// BlindTest has a fresh context write further cases without seeing the patch.
	BlindTest bool `yaml:"blind_test" json:"blind_test"`
}

// DefaultRepository is what holds in a repository without a settings file.
func DefaultRepository(limits Limits) Repository {
	return Repository{
		Run:    limits,
		Verify: "manual",
		Proof: Proof{
			Repeat:          3,
			TestTimeout:     5 * time.Minute,
			SuiteTimeout:    20 * time.Minute,
			MutationTimeout: time.Minute,
			BlindTest:       true,
		},
	}
}
