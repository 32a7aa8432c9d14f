package checkout

import (
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// packageName matches a name with an optional version, and neither a flag, nor a path, nor an address.
var packageName = regexp.MustCompile(`^@?\w[\w./@^~<>=!*,+\[\]-]*$`)

// dependencies changes a checkout's manifests and lockfiles with the project's package manager.
type dependencies struct {
	*Checkout
	// locked holds, for each manifest, what it declared when its lockfile last followed it.
	locked map[string]string
}

// addTool is the tool that adds dependencies. Permit applies the operator's policy to the package manager's command.
func (d dependencies) addTool(permit func(context.Context, string) error) agent.Tool {
	type arguments struct {
		Manifest string   `json:"manifest" jsonschema:"The path of the manifest that is to list them."`
		Names    []string `json:"names" jsonschema:"As the package manager takes them, each with an optional version."`
		Dev      bool     `json:"dev,omitempty" jsonschema:"Only tests and tools need them."`
	}
	const description = "Add packages with the project's package manager, " +
		"which updates the manifest and its lockfile. They are installed before your next command."
	add := func(ctx context.Context, a arguments) (agent.Result, error) {
		isOdd := func(name string) bool { return !packageName.MatchString(name) }
		if len(a.Names) == 0 || slices.ContainsFunc(a.Names, isOdd) {
			return agent.Result{}, agent.Refuse("Give the packages' names in a registry: no flags, paths or addresses.")
		}
		edit, err := d.edit(ctx, d.TidyPaths([]string{a.Manifest})[0])
		if err != nil {
			return agent.Result{}, err
		}
		edit.Line = edit.Manager.Add
		if a.Dev {
			edit.Line = edit.Manager.AddDev
		}
		if edit.Line == "" {
			const advice = "No package manager edits %s here. " +
				"Edit the manifest yourself: what it lists is installed before your next command."
			return agent.Result{}, agent.Refuse(advice, edit.Manifest)
		}
		edit.Line += " " + lang.Quote(a.Names...)
		err = permit(ctx, edit.Line)
		if err != nil {
			return agent.Result{}, err
		}
		if edit.Manager.Lock != "" {
			edit.Line += " && { " + edit.Manager.Lock + "; }"
		}
		said, err := d.add(ctx, edit)
		return agent.Result{Text: said}, err
	}
	return agent.NewTool(role.DependencyTool, description, add)
}

func (d dependencies) add(ctx context.Context, edit setup.Edit) (string, error) {
	changed, err := d.apply(ctx, edit)
	if err != nil || len(changed) == 0 {
		return "Nothing changed: the project has them already.", err
	}
	after, err := d.edit(ctx, edit.Manifest)
	d.locked[edit.Manifest] = after.Manager.Declared
	return "Changed " + strings.Join(changed, " and ") + ".", err
}

// edit stores the checkout as a draft commit, and finds the package manager of a manifest in it.
func (d dependencies) edit(ctx context.Context, manifest string) (edit setup.Edit, err error) {
	edit.Manifest = manifest
	edit.Commit, err = d.draft(ctx)
	if err != nil {
		return edit, err
	}
	tree, err := d.repo.Mirror.Tree(edit.Commit)
	if err != nil {
		return edit, err
	}
	edit.Manager, err = managerOf(tree, manifest)
	return edit, err
}

func managerOf(source *gitops.Tree, manifest string) (lang.Manager, error) {
	tree, err := lang.NewTree(source)
	if err != nil || !tree.Has(manifest) {
		return lang.Manager{}, err
	}
	for _, toolchain := range known.Toolchains() {
		if toolchain.Manager != nil && lang.Match(toolchain.Files.Manifests, path.Base(manifest)) {
			return toolchain.Manager(tree, manifest), nil
		}
	}
	return lang.Manager{}, nil
}

// apply writes what the package manager changed, under the guards of any edit. Its failure is a refusal.
func (d dependencies) apply(ctx context.Context, edit setup.Edit) (changed []string, err error) {
	files, err := d.repo.Installer.Edit(ctx, edit)
	failed, ok := errors.AsType[*sandbox.SetupError](err)
	if ok {
		return nil, agent.Refuse("`%s` failed, and changed nothing:\n%s", failed.Command, failed.Output)
	} else if err != nil || len(files) == 0 {
		return nil, err
	}
	changed = slices.Sorted(maps.Keys(files))
	d.NoteChanged(changed...)
	return changed, d.Kit.Write(ctx, files)
}

// UpdateLockfiles has the lockfiles follow the manifests that were edited by other means than the package manager.
// If one cannot, that is said in a refusal, once.
func (c *Checkout) UpdateLockfiles(ctx context.Context) error {
	changes, err := c.changes(ctx, nil)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if project.Classify(change.Path) != project.Manifest || project.IsLockfile(change.Path) {
			continue
		}
		err := c.dependencies.lock(ctx, change.Path)
		if err != nil {
			return err
		}
	}
	return nil
}

func (d dependencies) lock(ctx context.Context, manifest string) error {
	edit, err := d.edit(ctx, manifest)
	if err != nil || edit.Manager.Lock == "" {
		return err
	}
	last, known := d.locked[manifest]
	if !known {
		original, err := managerOf(d.Tree, manifest)
		if err != nil {
			return err
		}
		last = original.Declared
	}
	if last == edit.Manager.Declared {
		return nil
	}
	edit.Line = edit.Manager.Lock
	_, err = d.apply(ctx, edit)
	if err == nil || agent.Refused(err) {
		d.locked[manifest] = edit.Manager.Declared
	}
	if agent.Refused(err) {
		return agent.Refuse("The lockfile could not follow %s. %v", manifest, err)
	}
	return err
}
