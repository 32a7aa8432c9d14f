package terminal

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

//go:embed config.yml.tmpl
var settingsTemplate string

// Init writes .huginn/config.yml in the clone that holds dir, from what it finds at HEAD, and gives its path.
func Init(ctx context.Context, dir string) (path string, err error) {
	clone, err := gitops.FindClone(ctx, dir)
	if err != nil {
		return "", err
	}
	path = filepath.Join(clone.Dir, ".huginn", "config.yml")
	info, err := os.Lstat(filepath.Dir(path))
	if err == nil && !info.IsDir() {
		return "", fmt.Errorf("%s is not a plain folder; remove it first", filepath.Dir(path))
	}
	for _, existing := range []string{path, strings.TrimSuffix(path, "yml") + "yaml"} {
		_, err := os.Lstat(existing)
		if !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s is there already; edit it, or move it away first", existing)
		}
	}
	found, err := detect(ctx, clone)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err == nil {
		found.Schema, err = config.WriteSchema("repository", path)
	}
	if err != nil {
		return "", err
	}
	var content strings.Builder
	functions := template.FuncMap{"yaml": scalar, "line": oneLine}
	err = template.Must(template.New("").Funcs(functions).Parse(settingsTemplate)).Execute(&content, found)
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(content.String()), 0o644)
}

type detected struct {
	Schema string
	// Commands holds the commands of each purpose, and Suites the tests.
	Commands map[string][]project.Command
	Suites   []lang.Suite
	Notes    []string
}

func detect(ctx context.Context, clone gitops.Clone) (found detected, err error) {
	head, err := clone.Resolve(ctx, "HEAD")
	if err != nil {
		return found, nil // a clone without commits has nothing to detect
	}
	dir, err := os.MkdirTemp("", "huginn-init-")
	if err != nil {
		return found, err
	}
	defer func() { err = errors.Join(err, gitops.RemoveAll(dir)) }()
	mirror, err := gitops.OpenMirror(ctx, filepath.Join(dir, "mirror.git"))
	if err == nil {
		_, err = mirror.Fetch(ctx, gitops.Remote{URL: clone.Dir}, head)
	}
	if err != nil {
		return found, err
	}
	tree, err := mirror.Tree(head)
	if err != nil {
		return found, err
	}
	read, err := project.Read(tree, config.Repository{})
	if err != nil {
		return found, err
	}
	found = detected{
		Commands: map[string][]project.Command{},
		Suites:   read.Active(),
		Notes:    slices.Concat(read.Unreadable, read.Notes),
	}
	for _, command := range read.Commands() {
		found.Commands[command.Purpose] = append(found.Commands[command.Purpose], command)
	}
	return found, nil
}

func oneLine(s string) string { return text.Line(s, 500) }

var plainScalar = regexp.MustCompile(`^[\w.][\w ./=-]*$`)

// scalar writes text as one line of YAML.
func scalar(value string) string {
	if plainScalar.MatchString(value) && strings.TrimSpace(value) == value && !strings.EqualFold(value, "null") {
		return value
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a string cannot fail
	return strings.TrimSpace(quoted.String())
}
