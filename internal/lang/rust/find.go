package rust

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/huginn-bot/huginn/internal/lang"
)

// builtDependencies is where the set-up leaves its build.
const builtDependencies = "$HUGINN_DEPS/cargo-target"

var (
	rustTool      = lang.Tool{Package: "rust", Ask: "rustc --version", Series: 2}
	pinnedChannel = regexp.MustCompile(`(?m)^\s*(?:channel\s*=\s*["'])?(\d+\.\d+)`)
	leastVersion  = regexp.MustCompile(`(?m)^rust-version\s*=\s*["'](\d+\.\d+)`)
)

type manifest struct {
	Package   struct{ Name string }
	Workspace *struct {
		Members, Exclude []string
		DefaultMembers   []string `toml:"default-members"`
	}
}

func readManifest(tree *lang.Tree, dir string) (m manifest) {
	tree.TOML(path.Join(dir, "Cargo.toml"), &m)
	return m
}

// workspaceOf is the folder of the workspace that holds a crate, or else the crate's own.
func workspaceOf(tree *lang.Tree, dir string) string {
	for at := dir; ; at = path.Dir(at) {
		if strings.Contains(tree.Text(at, "Cargo.toml"), "[workspace") {
			return at
		}
		if at == "." || at == "/" {
			return dir
		}
	}
}

func find(tree *lang.Tree, declared lang.Declared) (parts []lang.Part) {
	dirs := tree.Dirs("Cargo.toml")
	for i, dir := range dirs {
		if workspaceOf(tree, dir) == dir && (i == 0 || !lang.Aside(dir) && !lang.InTests(dir)) {
			parts = append(parts, findPart(tree, declared, dir, members(tree, dir, dirs)))
		}
	}
	return parts
}

func findPart(tree *lang.Tree, declared lang.Declared, dir string, packages []lang.Package) lang.Part {
	const writeSettings = `mkdir -p "$CARGO_HOME" && printf %s "$HUGINN_CARGO_CONFIG" >"$CARGO_HOME/config.toml"`
	// rustup refuses to start where a file pins a toolchain that it lacks, so the machine's own stands in.
	const standIn = `cargo --version >/dev/null 2>&1 || ln -sfn "$(cd / && rustc --print sysroot)/bin" "$HUGINN_DEPS/rust-bin"`
	part := lang.Part{
		Dir: dir, Packages: packages, Needs: needs(tree, dir),
		Prepare: []lang.Step{{Dir: dir, Line: writeSettings}, {Dir: dir, Line: standIn, Optional: true}},
		Env:     []string{"CARGO_HOME=$HUGINN_DEPS/cargo"}, Path: []string{"$HUGINN_DEPS/rust-bin"},
	}
	part.Suites = declared.Suites(dir, nil, defaultSuite(tree, dir, packages))
	usesAll := slices.ContainsFunc(
		part.Suites,
		func(suite lang.Suite) bool {
			return strings.Contains(suite.Command, "--all-features") && slices.Contains(suite.Targets, "--workspace")
		},
	)
	if hasFeatures(tree, dir, packages) && !usesAll { // a change's tests may be behind one
		all := defaultSuite(tree, dir, packages)
		all.Command += " --all-features"
		all.Dir = dir
		all.Source = lang.Default
		all.Reserve = true
		all.Else = nil
		part.Suites = append(part.Suites, *all)
	}
	for i, suite := range part.Suites {
		if slices.Contains(suite.Targets, "--workspace") {
			part.Suites[i].Packages = packages
		}
	}
	written := tree.Text(dir, "Cargo.toml")
	if strings.Contains(written, "dependencies") || len(packages) > 0 || tree.Has(dir, "rust-toolchain") ||
		tree.Has(dir, "rust-toolchain.toml") {
		fetch := lang.Step{Dir: dir, Line: "cargo fetch", Source: lang.Default}
		lesser := withoutGitDependencies(tree, dir, packages)
		if lesser != "" {
			fetch.Else = []string{lesser}
		}
		part.Install = []lang.Step{fetch, warmUp(part.Suites[0])}
	}
	return part
}

func focused(installs []lang.Step, suite lang.Suite) []lang.Step {
	suite.Targets = selected(suite)
	installs = slices.Clone(installs)
	for i, step := range installs {
		if step.WarmsUp {
			installs[i] = warmUp(suite)
		}
	}
	return installs
}

// warmUp never fails, since the tests' own build tells what is wrong.
func warmUp(suite lang.Suite) lang.Step {
	suite.Tail = nil
	suite.Env = append(slices.Clone(suite.Env), `CARGO_TARGET_DIR="`+builtDependencies+`"`)
	return lang.Step{Dir: suite.Dir, Line: suite.Line() + " --no-run || true", Source: suite.Source, WarmsUp: true}
}

// defaultSuite tests every member of a workspace. Where that names its default members, the others are tested last.
func defaultSuite(tree *lang.Tree, dir string, packages []lang.Package) *lang.Suite {
	whole := lang.Suite{
		Runner:   "cargo",
		Command:  "cargo test",
		Targets:  []string{"--workspace"},
		Packages: packages,
		Breadth:  allMembers,
	}
	if !hasDefaultMembers(tree, dir) {
		return &whole
	}
	whole.Dir, whole.Source = dir, lang.Default
	return &lang.Suite{
		Runner:  "cargo",
		Command: "cargo test",
		Targets: []string{ownManifest},
		Breadth: allMembers,
		Else:    &whole,
	}
}

func hasFeatures(tree *lang.Tree, dir string, members []lang.Package) bool {
	declares := func(crate lang.Package) bool {
		return strings.Contains(tree.Text(crate.Dir, "Cargo.toml"), "[features]")
	}
	return declares(lang.Package{Dir: dir}) || slices.ContainsFunc(members, declares)
}

func hasDefaultMembers(tree *lang.Tree, dir string) bool {
	workspace := readManifest(tree, dir).Workspace
	return workspace != nil && len(workspace.DefaultMembers) > 0
}

func needs(tree *lang.Tree, dir string) (found []lang.Need) {
	for _, name := range []string{"rust-toolchain.toml", "rust-toolchain"} {
		pins := lang.Captures(pinnedChannel, tree.Text(dir, name))
		if pins != nil {
			found = append(
				found,
				lang.Need{Tool: rustTool, Accepts: rustTool.Line(pins[0]), Source: path.Join(dir, name)},
			)
		}
	}
	least := lang.Need{Tool: rustTool, Source: path.Join(dir, "Cargo.toml")}
	versions := lang.Captures(leastVersion, tree.Text(dir, "Cargo.toml"))
	if versions != nil {
		least.Accepts = ">=" + versions[0]
	}
	return append(found, least)
}

// members lists a workspace's crates: those that it names, and those that these depend on by path.
func members(tree *lang.Tree, root string, dirs []string) (packages []lang.Package) {
	workspace := readManifest(tree, root).Workspace
	if workspace == nil {
		return nil
	}
	matches := func(patterns []string, dir string) bool {
		return slices.ContainsFunc(
			patterns,
			func(pattern string) bool { return doublestar.MatchUnvalidated(path.Join(root, pattern), dir) },
		)
	}
	byName := map[string]string{}
	var queue []string
	for _, dir := range dirs {
		if workspaceOf(tree, dir) != root || matches(workspace.Exclude, dir) {
			continue
		}
		byName[readManifest(tree, dir).Package.Name] = dir
		if dir == root || matches(workspace.Members, dir) {
			queue = append(queue, dir)
		}
	}
	for i := 0; i < len(queue); i++ {
		member := lang.Package{Name: readManifest(tree, queue[i]).Package.Name, Dir: queue[i]}
		for _, name := range lang.Captures(dependencyName, tree.Text(member.Dir, "Cargo.toml")) {
			used := cmp.Or(byName[name], member.Dir)
			if used == member.Dir || slices.Contains(member.Uses, used) {
				continue
			}
			member.Uses = append(member.Uses, used)
			if !slices.Contains(queue, used) {
				queue = append(queue, used)
			}
		}
		if member.Name != "" {
			packages = append(packages, member)
		}
	}
	return packages
}

// dependencyName matches each word that may name a dependency. One too many only makes a change reach further.
var dependencyName = regexp.MustCompile(`(?m)^([\w-]+)\s*[=.]|dependencies\.([\w-]+)\]|package\s*=\s*"([\w-]+)"`)
