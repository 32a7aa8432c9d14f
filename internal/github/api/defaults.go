package api

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

const (
	settingsDir = ".huginn"
	// maxSharedFiles bounds an organisation's settings, loops and roles, since each takes a request.
	maxSharedFiles = 200
)

// sharedFiles are those of an organisation's repository, as they were when its folder had this version.
type sharedFiles struct {
	version string
	files   map[string][]byte
}

// Defaults reads what the repository's organisation gives it. If those cannot be had, the error is a run.Setback:
// to go on without them would drop what the operator has locked.
func (r *Repo) Defaults(ctx context.Context, settings config.Organisation) (config.Defaults, error) {
	defaults := config.Defaults{From: settings.DefaultsFor(r.repo.Name), Locked: settings.Locked}
	if defaults.From == "" {
		return defaults, nil
	}
	var err error
	defaults.Files, err = r.app.readShared(ctx, defaults.From)
	refusal := Refusal(err)
	if refusal != "" {
		const reason = "The organisation's defaults cannot be read. %s See the operator's organisation.defaults."
		return config.Defaults{}, run.Setback{Cause: run.BadSettings, Reason: fmt.Sprintf(reason, refusal)}
	}
	return defaults, err
}

// readShared takes one request while the folder stays as it is.
func (a *App) readShared(ctx context.Context, name string) (map[string][]byte, error) {
	source, err := a.reader(ctx, name)
	if err != nil {
		return nil, err
	}
	folder := sharedFolder{client: a.newClient(source.tokens), name: name}
	entries, err := folder.list(ctx, settingsDir)
	if err != nil {
		return nil, err
	}
	var now sharedFiles
	for _, entry := range entries {
		now.version += entry.GetName() + " " + entry.GetSHA() + "\n"
	}
	a.mu.Lock()
	known := a.shared[name]
	a.mu.Unlock()
	if known.version == now.version {
		return known.files, nil
	}
	now.files, err = folder.read(ctx, entries)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.shared[name] = now
	return now.files, nil
}

type content = github.RepositoryContent

// sharedFolder reads the .huginn of an organisation's repository.
type sharedFolder struct {
	client *github.Client
	name   string
}

func (f sharedFolder) get(ctx context.Context, at string) (*content, []*content, error) {
	owner, repo, _ := strings.Cut(f.name, "/")
	file, entries, _, err := f.client.Repositories.GetContents(ctx, owner, repo, at, nil)
	if err != nil {
		return nil, nil, fmt.Errorf("read %s/%s: %w", f.name, at, err)
	}
	return file, entries, nil
}

func (f sharedFolder) list(ctx context.Context, dir string) ([]*content, error) {
	_, entries, err := f.get(ctx, dir)
	if Status(err) == http.StatusNotFound {
		return nil, run.Setback{Cause: run.BadSettings, Reason: fmt.Sprintf("%s has no folder %s.", f.name, dir)}
	}
	return entries, err
}

// read gives the settings, loops and roles, from the entries of the folder itself.
func (f sharedFolder) read(ctx context.Context, entries []*content) (map[string][]byte, error) {
	paths, err := f.paths(ctx, entries)
	if err != nil {
		return nil, err
	}
	if len(paths) > maxSharedFiles {
		reason := fmt.Sprintf("%s has more than the limit of %d loops and roles.", f.name, maxSharedFiles)
		return nil, run.Setback{Cause: run.BadSettings, Reason: reason}
	}
	files := map[string][]byte{}
	for _, at := range paths {
		file, _, err := f.get(ctx, at)
		if err != nil {
			return nil, err
		}
		if file == nil { // it is a folder
			continue
		}
		decoded, err := file.GetContent()
		if err != nil {
			return nil, run.Setback{Cause: run.BadSettings, Reason: path.Join(f.name, at) + " is too large."}
		}
		files[f.name+"/"+at] = []byte(decoded)
	}
	return files, nil
}

func (f sharedFolder) paths(ctx context.Context, entries []*content) (paths []string, err error) {
	for _, entry := range entries {
		at := settingsDir + "/" + entry.GetName()
		if slices.Contains([]string{"config.yml", "config.yaml"}, entry.GetName()) {
			paths = append(paths, at)
		}
		if at != catalog.LoopsDir && at != catalog.RolesDir {
			continue
		}
		inner, err := f.list(ctx, at)
		if err != nil {
			return nil, err
		}
		for _, file := range inner {
			paths = append(paths, at+"/"+file.GetName())
		}
	}
	return paths, nil
}
