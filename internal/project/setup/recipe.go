package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
)

// recipe is the part of a project that decides what is installed, and how it is then found.
type recipe struct {
	Parts []lang.Part
	// Setup runs after the parts.
	Setup []lang.Step
	// Inputs are the digests of the files and submodules that the steps read.
	Inputs map[string]string
	// Date, if set, leaves out the packages and the tools that came later.
	Date time.Time `json:",omitzero"`

	unreadable []string
}

func readRecipe(tree *gitops.Tree, settings config.Repository, focus []string) (recipe, error) {
	p, err := project.Read(tree, settings)
	if err != nil {
		return recipe{}, err
	}
	r := recipe{Setup: p.Setup, Inputs: p.Inputs, unreadable: p.Unreadable}
	maps.Copy(r.Inputs, tree.Submodules())
	for _, part := range p.Parts {
		if isApart(part, focus) {
			maps.DeleteFunc(r.Inputs, func(file, _ string) bool { return lang.Within(part.Dir, file) })
			continue
		}
		r.Parts = append(
			r.Parts,
			lang.Part{
				Dir:     part.Dir,
				Needs:   part.Needs,
				Prepare: part.Prepare,
				Install: focusedInstall(part, focus),
				Env:     part.Env,
				Path:    part.Path,
			},
		)
	}
	return r, nil
}

// focusedInstall builds only the packages that hold some files, where a toolchain can be told to.
func focusedInstall(part lang.Part, files []string) []lang.Step {
	if len(part.Suites) == 0 {
		return part.Install
	}
	suite := project.Focus(part.Suites[0], files)
	if len(suite.Only) == 0 {
		return part.Install
	}
	return known.ToolchainOf(suite.Runner).Focused(part.Install, suite)
}

// isApart reports whether a part neither holds one of some files of code nor is in their language.
func isApart(part lang.Part, files []string) bool {
	if len(files) == 0 || len(part.Suites) == 0 {
		return false
	}
	extensions := known.ToolchainOf(part.Suites[0].Runner).Files.Code
	return len(extensions) > 0 && !slices.ContainsFunc(files, func(file string) bool {
		return lang.Within(part.Dir, file) || slices.Contains(extensions, path.Ext(file))
	})
}

// key names what the recipe installs on a machine.
func (r recipe) key(machine string) string {
	encoded, _ := json.Marshal(r) // strings cannot fail
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(encoded, machine, recordFormat)))[:24]
}

// empty reports whether there is nothing to install, and no version to look at. has tells which programs the machine
// offers.
func (r recipe) empty(has func(program string) bool) bool {
	for _, need := range r.needs() {
		program, _, _ := strings.Cut(need.Tool.Ask, " ")
		if need.Accepts != "" || !has(program) {
			return false
		}
	}
	return r.steps() == 0 && r.Date.IsZero()
}

// steps counts the installs.
func (r recipe) steps() int {
	count := len(r.Setup)
	for _, part := range r.Parts {
		count += len(part.Install)
	}
	return count
}

func (r recipe) needs() (all []lang.Need) {
	for _, part := range r.Parts {
		all = append(all, part.Needs...)
	}
	if r.Date.IsZero() {
		return all
	}
	// These come last, so what the project itself asks for prevails.
	for _, need := range all {
		line := need.Tool.Schedule.InUseAt(r.Date)
		if line != "" {
			all = append(all, lang.Need{Tool: need.Tool, Accepts: "<=" + line + ".x", Source: "the commit's date"})
		}
	}
	return all
}

func (r recipe) environment() (env, folders []string) {
	for _, part := range r.Parts {
		env = append(env, part.Env...)
		for _, dir := range part.Path {
			if !slices.Contains(folders, dir) && len(folders) < maxPath {
				folders = append(folders, dir)
			}
		}
	}
	return env, folders
}

// maxPath keeps PATH short in a repository of many projects. A command also finds the programs of its own folder.
const maxPath = 30

// variables writes a repository's env in an order that does not vary.
func variables(env map[string]string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}
