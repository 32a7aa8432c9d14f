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
	Workers int    `yaml:"workers" json:"workers" min:"1" max:"256"`
	GitHub  GitHub `yaml:"github" json:"github"`
	Model   Model  `yaml:"model" json:"model"`
	Run     Limits `yaml:"run" json:"run"`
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
}

// Load takes the defaults, then huginn.yml, then the variables. The file is the one at path, else at HUGINN_CONFIG,
// else the one in the user's config folder, if any. It is never sought in the current folder, which may be a stranger's clone.
func Load(path string, getenv func(string) string) (Operator, error) {
	o := Operator{
		Listen:  "127.0.0.1:8080",
		Workers: 2,
		GitHub:  GitHub{Handle: "huginn"},
		Model:   Model{Timeout: 10 * time.Minute},
		Run:     Limits{MaxTokens: 4_000_000, MaxSteps: 80, CommandTimeout: 5 * time.Minute},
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
			if err := s.set(written); err != nil {
				errs = append(errs, fmt.Errorf("%s %w", s.variable(), err))
			}
		}
	}
	o.anchorPaths(".", getenv)
	return errors.Join(errs...)
}

func (o *Operator) anchorPaths(dir string, getenv func(string) string) {
	for _, path := range []*string{&o.DataDir, &o.GitHub.PrivateKeyFile} {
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
