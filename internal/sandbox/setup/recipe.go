package setup

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
)

// step is a shell line and the folder in which it runs.
type step struct{ Dir, Line string }

// recipe is how one commit's dependencies are installed and then found.
type recipe struct {
	// Prepare makes a place for them. Install can be replaced by a repository's own commands.
	Prepare, Install []step
	Env, Path        []string
	// Inputs are the digests of the files and submodules that decide what is installed.
	Inputs map[string]string
}

var (
	input = regexp.MustCompile(`^(go\.(mod|sum|work)|pyproject\.toml|setup\.(py|cfg)|.*requirements.*\.txt|(uv|Cargo|yarn)\.lock|package(-lock)?\.json|` +
		`npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|Cargo\.toml|\.npmrc|\.yarnrc(\.yml)?|\.(python|node)-version|\.nvmrc|rust-toolchain(\.toml)?|` +
		`pom\.xml|build\.gradle(\.kts)?|Gemfile(\.lock)?|poetry\.lock|Pipfile(\.lock)?)$`)
	foreign = regexp.MustCompile(`(^|/)(\.[^/]+|node_modules|vendor|third_party|venv|test_?-?data|_*fixtures_*|examples?|docs?|benchmarks?|bench|fuzz)/`)
)

// project is a commit's manifests.
type project struct {
	files []string
	tree  *gitops.Tree
}

func (p project) has(parts ...string) bool { return slices.Contains(p.files, path.Join(parts...)) }

func (p project) read(parts ...string) []byte {
	content, _ := p.tree.ReadFile(path.Join(parts...)) // what cannot be read asks for nothing
	return bytes.TrimPrefix(content, []byte("\uFEFF"))
}

// dirs lists the folders that hold one of the files, outer ones first.
func (p project) dirs(names ...string) (dirs []string) {
	for _, file := range p.files {
		if slices.Contains(names, path.Base(file)) && !slices.Contains(dirs, path.Dir(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return dirs
}

// roots is dirs without the members of a workspace.
func (p project) roots(name string, isWorkspace func(dir string) bool) (roots []string) {
	for _, dir := range p.dirs(name) {
		if !slices.ContainsFunc(roots, func(root string) bool { return (root == "." || strings.HasPrefix(dir, root+"/")) && isWorkspace(root) }) {
			roots = append(roots, dir)
		}
	}
	return roots
}

// detect reads a commit's manifests. has tells which programs the machine offers.
func detect(tree *gitops.Tree, settings config.Repository, has func(program string) bool) (recipe, error) {
	all, err := tree.Files()
	if err != nil {
		return recipe{}, err
	}
	p, r, own := project{tree: tree}, recipe{Inputs: tree.Submodules()}, strings.Fields(strings.Join(settings.Setup, " "))
	for _, file := range all {
		manifest := input.MatchString(path.Base(file)) || path.Base(path.Dir(file)) == "requirements"
		if manifest && !foreign.MatchString(file) || slices.Contains(own, file) || slices.Contains(own, "./"+file) {
			p.files, r.Inputs[file] = append(p.files, file), fmt.Sprintf("%x", sha256.Sum256(p.read(file)))
		}
	}
	slices.SortStableFunc(p.files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	r.addGo(p)
	r.addPython(p, has("uv"))
	r.addNode(p, has)
	r.addCargo(p)
	if len(settings.Setup) > 0 {
		r.Install = nil
		for _, line := range settings.Setup {
			r.Install = append(r.Install, step{".", line})
		}
	}
	return r, nil
}

// key names what the recipe installs on a machine.
func (r recipe) key(machine string) string {
	encoded, _ := json.Marshal(r) // strings cannot fail
	return fmt.Sprintf("%x", sha256.Sum256(append(encoded, machine...)))[:24]
}

var goNeeds = regexp.MustCompile(`(?m)^\s*(require|toolchain|go \d+\.\d+\.\d+)`)

func (r *recipe) addGo(p project) {
	dirs := p.dirs("go.mod")
	for _, dir := range dirs {
		if goNeeds.Match(p.read(dir, "go.mod")) && p.read(dir, "vendor/modules.txt") == nil {
			r.Install = append(r.Install, step{dir, "go mod download"})
		}
	}
	if len(dirs) > 0 {
		// Go fetches the toolchain that a module asks for, if the machine's is older.
		r.Prepare = append(r.Prepare, step{dirs[0], `root=$(go env GOROOT) && case $root in "$HUGINN_DEPS"/*) ln -s "$root/bin" "$HUGINN_DEPS/go-bin";; esac`})
		r.Env, r.Path = append(r.Env, "GOMODCACHE=$HUGINN_DEPS/go"), append(r.Path, "$HUGINN_DEPS/go-bin")
	}
}

func (r *recipe) addNode(p project, has func(string) bool) {
	type manifest struct {
		Dependencies, DevDependencies map[string]string
		Workspaces                    json.RawMessage
		PackageManager                string
	}
	read := func(dir string) (m manifest) {
		_ = json.Unmarshal(p.read(dir, "package.json"), &m) // the installer explains what does not parse
		return m
	}
	isWorkspace := func(dir string) bool { return read(dir).Workspaces != nil || p.has(dir, "pnpm-workspace.yaml") }
	for _, dir := range p.roots("package.json", isWorkspace) {
		m := read(dir)
		manager := func(name, pkg string) string {
			if pin, _, _ := strings.Cut(m.PackageManager, "+"); managerPin.MatchString(pin) && strings.HasPrefix(pin, name+"@") {
				pkg += pin[len(name):]
			} else if has(name) {
				return name
			}
			return fmt.Sprintf("npx --yes --package %s %s", pkg, name)
		}
		line := "npm install --no-package-lock"
		switch {
		case len(m.Dependencies)+len(m.DevDependencies) == 0 && !isWorkspace(dir):
			continue
		case p.has(dir, "pnpm-lock.yaml"):
			line = manager("pnpm", "pnpm") + " install --no-frozen-lockfile"
		case p.has(dir, "yarn.lock") && p.has(dir, ".yarnrc.yml"):
			line = "YARN_NODE_LINKER=node-modules YARN_ENABLE_IMMUTABLE_INSTALLS=false " + manager("yarn", "@yarnpkg/cli-dist") + " install"
		case p.has(dir, "yarn.lock"):
			line = manager("yarn", "yarn") + " install --pure-lockfile"
		case p.has(dir, "package-lock.json"), p.has(dir, "npm-shrinkwrap.json"):
			line = "npm install --no-save" // as `npm ci`, but a manifest may be ahead of its lockfile
		}
		r.Install = append(r.Install, step{dir, line})
	}
}

var managerPin = regexp.MustCompile(`^[a-z]+@[\w.-]+$`)

func (r *recipe) addCargo(p project) {
	roots := p.roots("Cargo.toml", func(dir string) bool { return bytes.Contains(p.read(dir, "Cargo.toml"), []byte("[workspace")) })
	for _, dir := range roots {
		if manifest := p.read(dir, "Cargo.toml"); bytes.Contains(manifest, []byte("dependencies")) || bytes.Contains(manifest, []byte("[workspace")) {
			r.Install = append(r.Install, step{dir, "cargo fetch"})
		}
	}
	if len(roots) > 0 {
		r.Env = append(r.Env, "CARGO_HOME=$HUGINN_DEPS/cargo")
	}
}

// variables writes a repository's env in an order that does not vary.
func variables(env map[string]string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}
