package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"
)

// Operator is what the person who runs Huginn has set.
type Operator struct {
	Listen  string `yaml:"listen" json:"listen" form:"address"`
	DataDir string `yaml:"data_dir" json:"data_dir"`
	// DatabaseURL is empty for a private cluster in DataDir.
	DatabaseURL string `yaml:"database_url" json:"-"`
	// Workers is how many runs go on at once.
	Workers int     `yaml:"workers" json:"workers" min:"1" max:"256"`
	GitHub  GitHub  `yaml:"github" json:"github"`
	Model   Model   `yaml:"model" json:"model"`
	Run     Limits  `yaml:"run" json:"run"`
	Sandbox Sandbox `yaml:"sandbox" json:"sandbox"`
	Caps    Caps    `yaml:"caps" json:"caps"`
	Keep    Keep    `yaml:"keep" json:"keep"`
}

// GitHub is the App that Huginn acts as.
type GitHub struct {
	AppID          int64  `yaml:"app_id" json:"app_id" min:"1"`
	PrivateKeyFile string `yaml:"private_key_file" json:"-"`
	WebhookSecret  string `yaml:"webhook_secret" json:"-"`
	// APIURL is empty for github.com.
	APIURL string `yaml:"api_url" json:"api_url,omitempty"`
	// Handle is the name that follows @ in a command.
	Handle string `yaml:"handle" json:"handle" form:"handle"`
	// Accounts, if set, are the only owners whose installations are served.
	Accounts []string `yaml:"accounts" json:"accounts,omitempty" form:"handle"`
}

// Model is an OpenAI-compatible server and the model to ask for.
type Model struct {
	URL    string `yaml:"url" json:"-"` // it may hold a password
	Name   string `yaml:"name" json:"name" env:"HUGINN_MODEL"`
	APIKey string `yaml:"api_key" json:"-"`
	// Context is the window in tokens, or zero if it was not given.
	Context int `yaml:"context" json:"context,omitempty" min:"1000"`
	// Timeout bounds one call.
	Timeout time.Duration `yaml:"timeout" json:"timeout" min:"1s"`
	// InputPrice and OutputPrice are dollars per million tokens.
	InputPrice  float64 `yaml:"input_price" json:"input_price,omitempty" min:"0"`
	OutputPrice float64 `yaml:"output_price" json:"output_price,omitempty" min:"0"`

	// Peers are further hosts of the same models, with the same key.
	Peers    []string `yaml:"peers" json:"-" form:"url"`
	Fallback Fallback `yaml:"fallback" json:"fallback"`
	// Stall is the longest silence within a streamed reply. Patience is how long an outage is waited out.
	Stall    time.Duration `yaml:"stall" json:"stall" min:"1s"`
	Patience time.Duration `yaml:"patience" json:"patience" min:"0"`
	// Profiles is a file of profiles that come before the built-in ones.
	Profiles string `yaml:"profiles" json:"profiles,omitempty"`
	Roles    Roles  `yaml:"roles" json:"roles"`
}

// Fallback is the server that takes over when no peer answers.
type Fallback struct {
	URL string `yaml:"url" json:"-" form:"url"`
	// Name is the model to ask it for, if that is another.
	Name   string `yaml:"name" json:"name,omitempty"`
	APIKey string `yaml:"api_key" json:"-"`
}

// Roles names other models for some roles.
type Roles struct {
	Planner string `yaml:"planner" json:"planner,omitempty"`
	Tester  string `yaml:"tester" json:"tester,omitempty"`
	Critic  string `yaml:"critic" json:"critic,omitempty"`
	// Summary also judges commands.
	Summary string `yaml:"summary" json:"summary,omitempty"`
}

// Sandbox says how repository code is confined.
type Sandbox struct {
	Tier string `yaml:"tier" json:"tier" oneof:"auto bubblewrap landlock container none"`
	// Image is for the container tier, where a repository names none.
	Image     string `yaml:"image" json:"image,omitempty" form:"image"`
	MemoryMB  int    `yaml:"memory_mb" json:"memory_mb" min:"64"`
	Processes int    `yaml:"processes" json:"processes" min:"16"`
	DiskMB    int    `yaml:"disk_mb" json:"disk_mb" min:"1"`
	// Hosts, if set, are the only ones that a set-up may reach.
	Hosts []string `yaml:"hosts" json:"hosts,omitempty"`
	// PrivateHosts may be reached although their addresses are private.
	PrivateHosts []string `yaml:"private_hosts" json:"private_hosts,omitempty"`
	// Policy decides about commands that are not known to be safe. Allow lists further safe ones by their first words.
	Policy string   `yaml:"policy" json:"policy" oneof:"sandbox allowlist ask judge"`
	Allow  []string `yaml:"allow" json:"allow,omitempty"`
}

// Caps bound what all runs together may take. A day is the last 24 hours, and zero is no limit.
type Caps struct {
	ThreadRuns int   `yaml:"thread_runs" json:"thread_runs" min:"0"`
	Repository Share `yaml:"repository" json:"repository"`
	Total      Share `yaml:"total" json:"total"`
	// RepositoryWorkers and InstallationWorkers are runs at once.
	RepositoryWorkers   int `yaml:"repository_workers" json:"repository_workers" min:"0"`
	InstallationWorkers int `yaml:"installation_workers" json:"installation_workers" min:"0"`
}

// Share is what may be used in a day.
type Share struct {
	Runs   int           `yaml:"runs" json:"runs" min:"0"`
	Tokens int           `yaml:"tokens" json:"tokens" min:"0"`
	Cost   float64       `yaml:"cost" json:"cost" min:"0"`
	Time   time.Duration `yaml:"time" json:"time" min:"0"`
}

// Keep bounds what Huginn stores.
type Keep struct {
	DeliveryDays int `yaml:"delivery_days" json:"delivery_days" min:"4"`
	JournalDays  int `yaml:"journal_days" json:"journal_days" min:"1"`
	// RepositoryDays and DiskMB bound mirrors and caches.
	RepositoryDays int `yaml:"repository_days" json:"repository_days" min:"1"`
	DiskMB         int `yaml:"disk_mb" json:"disk_mb" min:"1"`
}

// Load takes the defaults, then huginn.yml, then the variables. The file is the one at path, else at HUGINN_CONFIG,
// else the one in the user's config folder, if any. It is never sought in the current folder, which may be a stranger's clone.
func Load(path string, getenv func(string) string) (Operator, error) {
	o := Operator{
		Listen:  "127.0.0.1:8080",
		Workers: 2,
		GitHub:  GitHub{Handle: "huginn"},
		Model:   Model{Timeout: 10 * time.Minute, Stall: 2 * time.Minute, Patience: 5 * time.Minute},
		Run:     Limits{MaxTokens: 4_000_000, MaxSteps: 80, CommandTimeout: 5 * time.Minute, MaxTime: 3 * time.Hour, MaxFiles: 50, MaxLines: 2000},
		Sandbox: Sandbox{Tier: "auto", MemoryMB: 8192, Processes: 4096, DiskMB: 20_000, Policy: "sandbox"},
		Caps:    Caps{ThreadRuns: 20, Repository: Share{Runs: 200}, Total: Share{Runs: 1000}, RepositoryWorkers: 2, InstallationWorkers: 8},
		Keep:    Keep{DeliveryDays: 7, JournalDays: 90, RepositoryDays: 30, DiskMB: 50_000},
	}
	fileErr := o.readFile(cmp.Or(path, strings.TrimSpace(getenv("HUGINN_CONFIG"))), getenv)
	if err := errors.Join(fileErr, o.readVariables(getenv)); err != nil {
		return Operator{}, err
	}
	if o.DataDir = cmp.Or(o.DataDir, userFolder(getenv, "XDG_DATA_HOME", ".local/share")); o.DataDir == "" {
		return Operator{}, errors.New("there is no home folder to keep data in; set HUGINN_DATA_DIR to a folder of Huginn's own")
	}
	return o, nil
}

func (o *Operator) settings() []setting { return setting{value: reflect.ValueOf(o).Elem()}.leaves() }

func (o *Operator) readFile(path string, getenv func(string) string) error {
	var data []byte
	var err error
	if path != "" {
		path = absolute(path, ".", getenv)
		data, err = readLimited(path)
	} else if folder := userFolder(getenv, "XDG_CONFIG_HOME", ".config"); folder != "" {
		path, data, err = readYAML(filepath.Join(folder, "huginn"), readLimited)
	}
	if err != nil {
		return fmt.Errorf("read the settings: %w; mend that, or name another file in HUGINN_CONFIG", err)
	}
	err = Decode(path, data, o)
	o.anchorPaths(filepath.Dir(path), getenv)
	return err
}

func (o *Operator) readVariables(getenv func(string) string) error {
	var errs []error
	for _, s := range o.settings() {
		// Files of variables often leave a CR or a newline behind.
		if written := strings.Trim(getenv(s.variable()), "\r\n"); written != "" {
			if err := s.setFromVariable(written); err != nil {
				errs = append(errs, fmt.Errorf("%s %w", s.variable(), err))
			}
		}
	}
	o.anchorPaths(".", getenv)
	return errors.Join(errs...)
}

func (o *Operator) anchorPaths(dir string, getenv func(string) string) {
	for _, path := range []*string{&o.DataDir, &o.GitHub.PrivateKeyFile, &o.Model.Profiles} {
		if *path != "" {
			*path = absolute(*path, dir, getenv)
		}
	}
}

func absolute(path, dir string, getenv func(string) string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found && getenv("HOME") != "" {
		path = filepath.Join(getenv("HOME"), rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// userFolder is Huginn's part of an XDG folder. A relative one would lead into the current folder, so it counts as unset.
func userFolder(getenv func(string) string, variable, belowHome string) string {
	if dir := getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "huginn")
	}
	if home := getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, belowHome, "huginn")
	}
	return ""
}

// readLimited reads just enough of an oversized file to tell that it is.
func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileBytes+1))
}

// readYAML reads stem.yml or stem.yaml. Without either, it gives no data and no error.
func readYAML(stem string, read func(path string) ([]byte, error)) (path string, data []byte, err error) {
	for _, candidate := range []string{stem + ".yml", stem + ".yaml"} {
		switch content, err := read(candidate); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return "", nil, fmt.Errorf("%s: %w", candidate, withoutPath(err))
		case path != "":
			return "", nil, fmt.Errorf("both %s and %s exist; keep one of them", path, candidate)
		default:
			path, data = candidate, content
		}
	}
	return path, data, nil
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
