package javascript

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/lang"
)

// manifest is a package.json.
type manifest struct {
	Name, Version, Main, PackageManager    string
	Scripts, Config                        map[string]string
	Dependencies, DevDependencies          map[string]string
	PeerDependencies, OptionalDependencies map[string]string
	Engines, Volta                         map[string]string
	Files                                  []string
	Private                                bool
	Workspaces, Exports, Bin               json.RawMessage

	dir string
}

func readManifest(tree *lang.Tree, dir string) manifest {
	m := manifest{dir: dir}
	tree.JSON(m.file(), &m)
	return m
}

func (m manifest) file() string { return path.Join(m.dir, "package.json") }

func (m manifest) needs(name string) bool {
	return m.Dependencies[name] != "" || m.DevDependencies[name] != ""
}

func (m manifest) dependencyNames() []string {
	return lang.Distinct(slices.Concat(
		slices.Collect(
			maps.Keys(m.Dependencies),
		),
		slices.Collect(maps.Keys(m.DevDependencies)),
		slices.Collect(maps.Keys(m.PeerDependencies)),
	))
}

var entryPoint = regexp.MustCompile(`"(\./[^"*]+\.[cm]?js)"`)

// entries are the scripts that the package offers its users.
func (m manifest) entries() []string {
	return m.named(scriptPath, `"`+m.Main+`"`+string(m.Exports)+string(m.Bin))
}

// programs are those of them that become commands.
func (m manifest) programs() []string { return m.named(scriptPath, string(m.Bin)) }

var startedScript = regexp.MustCompile(`\bnode\s+(?:-\S+\s+)*([\w./-]+\.[cm]?js)\b`)

// started are the files that the package's own scripts give to Node.js.
func (m manifest) started() []string {
	return m.named(startedScript, strings.Join(slices.Collect(maps.Values(m.Scripts)), "\n"))
}

func (m manifest) offersOrStarts(file string) bool {
	return slices.Contains(m.entries(), file) || slices.Contains(m.started(), file)
}

func (m manifest) named(pattern *regexp.Regexp, text string) (files []string) {
	for _, named := range lang.Captures(pattern, text) {
		files = append(files, path.Join(m.dir, named))
	}
	return lang.Distinct(files)
}

// needsBuild reports whether what others import of the package is not in the tree.
func (m manifest) needsBuild(tree *lang.Tree) bool {
	entries := lang.Captures(entryPoint, string(m.Exports))
	if m.Exports == nil && m.Main != "" {
		entries = []string{m.Main}
	}
	present := func(entry string) bool {
		return tree.Has(m.dir, entry) || tree.Has(m.dir, entry+".js") || tree.HasDir(m.dir, entry)
	}
	return len(entries) > 0 && !slices.ContainsFunc(entries, present)
}

// members lists the folders of a workspace's packages.
func (m manifest) members(tree *lang.Tree) (dirs []string) {
	var listed struct{ Packages []string }
	if json.Unmarshal(m.Workspaces, &listed.Packages) != nil {
		_ = json.Unmarshal(m.Workspaces, &listed) // Yarn's longer form, or none
	}
	pnpm := path.Join(m.dir, "pnpm-workspace.yaml")
	tree.Complain(pnpm, yaml.Unmarshal(tree.Read(pnpm), &listed))
	if len(listed.Packages) == 0 {
		return nil
	}
	for _, dir := range tree.Dirs("package.json") {
		member := false
		for _, pattern := range listed.Packages {
			pattern, excludes := strings.CutPrefix(pattern, "!")
			if doublestar.MatchUnvalidated(path.Join(m.dir, pattern), dir) {
				member = !excludes
			}
		}
		if member && dir != m.dir {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// scripts are what running one by its name runs: with its pre and post steps, and with arguments added to itself.
func (m manifest) scripts(name string, arguments []string) (scripts []lang.Script) {
	for _, step := range []string{"pre" + name, name, "post" + name} {
		script := lang.Script{Dir: m.dir, Name: step, Text: m.Scripts[step], Source: m.file() + ", script " + step}
		if script.Text == "" {
			continue
		}
		if step == name && len(arguments) > 0 {
			script.Text += " " + strings.Join(arguments, " ")
		}
		script.Env = m.variables(script)
		scripts = append(scripts, script)
	}
	return scripts
}

// variables are those of a package manager's that a script mentions.
func (m manifest) variables(script lang.Script) (env []string) {
	values := map[string]string{
		"npm_package_name":    m.Name,
		"npm_package_version": m.Version,
		"npm_lifecycle_event": script.Name,
	}
	for key, value := range m.Config {
		values["npm_package_config_"+key] = value
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.Contains(script.Text, name) {
			env = append(env, name+"="+lang.Quote(values[name]))
		}
	}
	return env
}

// scriptsMatching gives the scripts whose names match a regular expression, as pnpm runs them.
func (m manifest) scriptsMatching(pattern string, arguments []string) (scripts []lang.Script) {
	for _, name := range slices.Sorted(maps.Keys(m.Scripts)) {
		matches, _ := regexp.MatchString(pattern, name)
		if matches { // one that Go cannot read matches none
			scripts = append(scripts, m.scripts(name, arguments)...)
		}
	}
	return scripts
}
