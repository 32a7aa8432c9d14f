package config

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"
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
}

// Limits bound one run.
type Limits struct {
	// MaxTokens counts prompt and completion tokens over the whole run.
	MaxTokens int `yaml:"max_tokens" json:"max_tokens" min:"1"`
	// MaxSteps counts model replies in one entry into a stage.
	MaxSteps int `yaml:"max_steps" json:"max_steps" min:"1"`
	// CommandTimeout bounds each command that the model runs.
	CommandTimeout time.Duration `yaml:"command_timeout" json:"command_timeout" min:"1s"`
}

// Suite is one set of tests and the way to run it.
type Suite struct {
	// Runner is go, pytest, cargo, vitest, jest, node, tap or junit.
	Runner string `yaml:"runner" json:"runner" required:"true" oneof:"go pytest cargo vitest jest node tap junit"`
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
	if s.Runner == "junit" && (s.Command == "" || s.Report == "") {
		return errors.New("the junit runner needs a command, and a report that names the XML files it writes")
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

// LoadRepository reads .huginn/config.yml or .yaml through read, which gives fs.ErrNotExist for a missing file.
// Of the repository's limits and the operator's, the lower hold.
func LoadRepository(read func(path string) ([]byte, error), limits Limits) (Repository, error) {
	path, data, err := readYAML(".huginn/config", read)
	if err != nil {
		return Repository{}, err
	}
	r := DefaultRepository(limits)
	if err := (&decoder{reserved: operatorOnly}).file(path, data, &r); err != nil {
		return Repository{}, err
	}
	operators := reflect.ValueOf(limits)
	for field, value := range reflect.ValueOf(&r.Run).Elem().Fields() {
		value.SetInt(min(value.Int(), operators.FieldByIndex(field.Index).Int()))
	}
	return r, nil
}

// operatorOnly goes by a key's first word, so that database, model_url and HUGINN_WORKERS are all recognised.
func operatorOnly(key string) bool {
	operators := append(setting{value: reflect.ValueOf(Operator{})}.keys(), "sandbox")
	shared := setting{value: reflect.ValueOf(Repository{})}.keys()
	return slices.ContainsFunc(operators, func(own string) bool {
		return firstWord(own) == firstWord(key) && !slices.Contains(shared, own)
	})
}

func firstWord(key string) string {
	key = strings.TrimPrefix(strings.ToLower(key), "huginn_")
	if end := strings.IndexAny(key, "_-. "); end >= 0 {
		return key[:end]
	}
	return key
}
