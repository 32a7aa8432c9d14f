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
	"slices"
	"strings"
	"time"
)

// DefaultWait is how long a run waits for a person, unless something else is set.
const DefaultWait = 14 * 24 * time.Hour

// Load takes the defaults, then huginn.yml, then the variables. The file is the one at path, else at HUGINN_CONFIG,
// else the one in the user's config folder, if any. It is never sought in the current folder, which may be a stranger's
// clone.
func Load(path string, getenv func(string) string) (Operator, error) {
	o := Operator{
		Listen:         "127.0.0.1:8080",
		ConsoleListen:  "127.0.0.1:8421",
		DiffReviewMode: "always",
		Workers:        2,
		WorkerLabels:   []string{DefaultLabel},
		GitHub:         GitHub{Handle: "huginn"},
		Model:          Model{Timeout: 10 * time.Minute, Stall: 2 * time.Minute, Patience: 5 * time.Minute},
		Run: Limits{
			MaxTokens:      4_000_000,
			MaxSteps:       80,
			MaxCost:        10,
			CommandTimeout: 5 * time.Minute,
			MaxTime:        3 * time.Hour,
			MaxFiles:       50,
			MaxLines:       2000,
			MaxHelpers:     3,
			MaxWait:        DefaultWait,
		},
		Sandbox: Sandbox{Tier: "auto", MemoryMB: 8192, Processes: 4096, DiskMB: 20_000, Policy: "sandbox"},
		Caps: Caps{
			ThreadRuns:          20,
			Repository:          Share{Runs: 200},
			Total:               Share{Runs: 1000},
			RepositoryWorkers:   2,
			InstallationWorkers: 8,
		},
		Keep: Keep{DeliveryDays: 7, JournalDays: 90, RepositoryDays: 30, DiskMB: 50_000},
		Log:  Log{Format: "text", Level: "info"},
	}
	fileErr := o.readFile(cmp.Or(path, strings.TrimSpace(getenv("HUGINN_CONFIG"))), getenv)
	err := errors.Join(fileErr, o.readVariables(getenv))
	if err != nil {
		return Operator{}, err
	}
	err = errors.Join(o.Organisation.check(), o.readTokenFiles(getenv))
	if err != nil {
		return Operator{}, err
	}
	if len(o.WorkerLabels) == 0 {
		return Operator{}, o.wrong(&o.WorkerLabels, "is empty, so no run could be taken; list a label, or leave it out")
	}
	o.DataDir = cmp.Or(o.DataDir, userFolder(getenv, "XDG_DATA_HOME", ".local/share"))
	if o.DataDir == "" {
		return Operator{}, errors.New(
			"there is no home folder to keep data in; set HUGINN_DATA_DIR to a folder of Huginn's own",
		)
	}
	return o, nil
}

// settings are those that a variable can set.
func (o *Operator) settings() []setting {
	return slices.DeleteFunc(
		setting{value: reflect.ValueOf(o).Elem()}.leaves(),
		func(s setting) bool { return s.variable() == "-" },
	)
}

func (o *Operator) readFile(path string, getenv func(string) string) error {
	var data []byte
	var err error
	folder := userFolder(getenv, "XDG_CONFIG_HOME", ".config")
	if path != "" {
		path = absolute(path, ".", getenv)
		data, err = readLimited(path)
	} else if folder != "" {
		path, data, err = readYAML(filepath.Join(folder, "huginn"), readLimited)
		path = cmp.Or(path, filepath.Join(folder, "huginn.yml"))
	}
	if err != nil {
		return fmt.Errorf("read the settings: %w; mend that, or name another file in HUGINN_CONFIG", err)
	}
	o.File, err = path, Decode(path, data, o)
	o.anchorPaths(filepath.Dir(path), getenv)
	return err
}

func (o *Operator) readVariables(getenv func(string) string) error {
	var errs []error
	for _, s := range o.settings() {
		written, err := s.fromEnvironment(getenv)
		if err != nil {
			errs = append(errs, err)
		} else if written != "" {
			err := s.setFromVariable(written)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s %w", s.variable(), err))
			}
		}
	}
	o.anchorPaths(".", getenv)
	return errors.Join(errs...)
}

// fromEnvironment gives the setting's variable, or for a secret, the content of the file that VARIABLE_FILE names.
func (s setting) fromEnvironment(getenv func(string) string) (string, error) {
	// Files of variables often leave a CR or a newline behind.
	name := s.variable()
	written, path := strings.Trim(getenv(name), "\r\n"), strings.TrimSpace(getenv(name+"_FILE"))
	switch {
	case path == "" || s.tags.Get("secret") == "":
		return written, nil
	case written != "":
		return "", fmt.Errorf("both %s and %[1]s_FILE are set; unset one of them", name)
	}
	secret, err := readSecret(absolute(path, ".", getenv))
	if err != nil {
		return "", fmt.Errorf("%s_FILE %w", name, err)
	}
	return secret, nil
}

// readSecret reads a file that holds one. Its error reads on from the name of the setting.
func readSecret(path string) (string, error) {
	data, err := readLimited(path)
	if err != nil {
		return "", fmt.Errorf("must be the path of a file that holds the secret: %w", withoutPath(err))
	}
	data, bad := plainText(data)
	if bad != nil {
		return "", errors.New("names a file that is not a line of text; put only the secret in it")
	}
	return strings.TrimSpace(string(data)), nil
}

func (o *Operator) anchorPaths(dir string, getenv func(string) string) {
	for _, path := range []*string{&o.DataDir, &o.GitHub.PrivateKeyFile, &o.Model.Profiles} {
		if *path != "" {
			*path = absolute(*path, dir, getenv)
		}
	}
}

func absolute(path, dir string, getenv func(string) string) string {
	rest, found := strings.CutPrefix(path, "~/")
	if found && getenv("HOME") != "" {
		path = filepath.Join(getenv("HOME"), rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	abs, err := filepath.Abs(path)
	if err == nil {
		return abs
	}
	return path
}

// userFolder is Huginn's part of an XDG folder. A relative one would lead into the current folder, so it counts as
// unset.
func userFolder(getenv func(string) string, variable, belowHome string) string {
	dir := getenv(variable)
	if filepath.IsAbs(dir) {
		return filepath.Join(dir, "huginn")
	}
	home := getenv("HOME")
	if filepath.IsAbs(home) {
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
			path = candidate
			data = content
		}
	}
	return path, data, nil
}

func withoutPath(err error) error {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if ok {
		return pathErr.Err
	}
	return err
}
