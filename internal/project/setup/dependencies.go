package setup

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/proxy"
)

// Edit asks a package manager to change a manifest, or its lockfile.
type Edit struct {
	Commit, Manifest string
	Manager          lang.Manager
	// Line is one of the manager's.
	Line string
}

// Edit runs a package manager in a checkout of its own, with the network of a set-up that nobody has reviewed.
// It returns the manifests and lockfiles that changed. If the manager fails, its error is a sandbox.SetupError.
func (i *Installer) Edit(ctx context.Context, edit Edit) (map[string][]byte, error) {
	r, _, err := i.recipe(edit.Commit)
	if err != nil {
		return nil, err
	}
	deps := installed{recipe: r, dir: filepath.Join(i.Private, "edit")}
	err = os.MkdirAll(filepath.Join(deps.dir, "deps"), 0o700)
	if err != nil {
		return nil, err
	}
	defer func() { _ = gitops.RemoveAll(deps.dir) }()
	trusted, _ := i.ensure(ctx, i.Trusted) // without it, the machine's registries are left
	s, err := i.begin(ctx, &deps, edit.Commit, i.Machine.rules(ctx, proxy.Rules{Hosts: trusted.Hosts}))
	if err != nil {
		return nil, err
	}
	defer func() { _ = s.workspace.Remove() }()
	for _, part := range r.Parts {
		if !lang.Within(part.Dir, edit.Manifest) {
			continue
		}
		err := s.prepare(ctx, part)
		if err != nil {
			return nil, err
		}
	}
	err = s.run(ctx, lang.Step{Dir: path.Dir(edit.Manifest), Line: edit.Line}, s.progress)
	if err != nil {
		return nil, err
	}
	return s.editedFiles(ctx, edit)
}

func (s *session) editedFiles(ctx context.Context, edit Edit) (map[string][]byte, error) {
	changes, err := s.workspace.Changes(ctx)
	if err != nil {
		return nil, err
	}
	before, err := s.Mirror.Tree(edit.Commit)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(s.workspace.Dir())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files := map[string][]byte{}
	for _, change := range changes {
		if !isKept(change) {
			continue
		}
		content, err := root.ReadFile(change.Path)
		if err != nil {
			return nil, fmt.Errorf("read what the package manager wrote: %w", err)
		}
		old, _ := before.ReadFile(change.Path) // a list of checksums may be new
		files[change.Path], err = s.withoutMirrors(edit, change.Path, old, content)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// isKept leaves out a lockfile that the project has done without.
func isKept(change gitops.Change) bool {
	switch {
	case change.Kind == gitops.Deleted, lang.Foreign(change.Path):
		return false
	case change.Kind == gitops.Added:
		return lang.Match(known.Files().Checksums, change.Path)
	}
	return project.Classify(change.Path) == project.Manifest
}

// withoutMirrors keeps a file from sending the project's other users to a registry that only this machine has.
func (s *session) withoutMirrors(edit Edit, name string, before, after []byte) ([]byte, error) {
	registries := s.Machine.registries
	for _, mirror := range registries.Mirrors { // the sandbox reaches one that has a login over plain HTTP
		host := "://" + mirror.URL.Host + "/"
		after = bytes.ReplaceAll(after, []byte("http"+host), []byte(mirror.URL.Scheme+host))
	}
	if !project.IsLockfile(name) {
		return after, nil
	}
	if edit.Manager.Tidy != nil {
		after = edit.Manager.Tidy(before, after, registries.Hosts)
	}
	if !bytes.Contains(before, []byte("://")) { // the project has yet to choose a registry
		return after, nil
	}
	for _, host := range registries.Hosts {
		address := []byte("://" + host)
		if bytes.Contains(after, address) && !bytes.Contains(before, address) {
			const why = "%s would name this machine's registry %s in place of the project's, " +
				"so a person has to update it."
			return nil, &sandbox.SetupError{Command: edit.Line, Output: fmt.Sprintf(why, name, host)}
		}
	}
	return after, nil
}
