package python

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/huginn-bot/huginn/internal/lang"
)

// dependencies are Poetry's or Pipenv's: each is a version, a table or a list of tables.
type dependencies map[string]toml.Primitive

// pyproject is what a set-up needs of a pyproject.toml.
type pyproject struct {
	Project struct {
		Name         string
		Python       string `toml:"requires-python"`
		Dependencies []string
		Dynamic      []string
		Scripts      map[string]string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	Build struct {
		Requires []string
	} `toml:"build-system"`
	Groups map[string][]toml.Primitive `toml:"dependency-groups"`
	Tool   struct {
		Poetry struct {
			Name         string
			PackageMode  *bool `toml:"package-mode"`
			Dependencies dependencies
			Development  dependencies `toml:"dev-dependencies"`
			Group        map[string]struct{ Dependencies dependencies }
		}
		PDM struct {
			Groups map[string][]string `toml:"dev-dependencies"`
		}
		UV struct {
			Development []string `toml:"dev-dependencies"`
		}
		Hatch struct {
			Envs map[string]struct {
				Dependencies []string
				Extra        []string `toml:"extra-dependencies"`
			}
		}
	}
}

// manifests are those of one folder.
type manifests struct {
	pyproject
	meta toml.MetaData
	tree *lang.Tree
	dir  string
}

func readManifests(tree *lang.Tree, dir string) manifests {
	m := manifests{tree: tree, dir: dir}
	m.meta = tree.TOML(path.Join(dir, "pyproject.toml"), &m.pyproject)
	return m
}

func (m manifests) name() string { return normalised(cmp.Or(m.Project.Name, m.Tool.Poetry.Name)) }

var nameSeparators = regexp.MustCompile(`[-_.]+`)

func normalised(name string) string {
	return nameSeparators.ReplaceAllString(strings.ToLower(name), "-")
}

// isPackage reports whether the folder can be installed.
func (m manifests) isPackage() bool {
	mode := m.Tool.Poetry.PackageMode
	if mode != nil && !*mode {
		return false
	}
	return m.name() != "" || m.tree.Has(m.dir, "setup.py") || m.meta.IsDefined("build-system")
}

var (
	forTests        = regexp.MustCompile(`^(test|tests|testing|unit|hatch-test)$`)
	forDevelopment  = regexp.MustCompile(`^(dev|develop|development|default|local|ci)$`)
	requirementsFor = regexp.MustCompile(`^(?:(\w+)[-_./]requirements|requirements(?:[-_./](\w+))?)\.txt$`)
	setupExtra      = regexp.MustCompile(`(?m)["'](test|tests|testing|dev)["']\s*:|^\s*(test|tests|testing|dev)\s*=`)
)

// preferred picks the names that are for tests, or failing those, for development.
func preferred(names []string) []string {
	for _, pattern := range []*regexp.Regexp{forTests, forDevelopment} {
		picked := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !pattern.MatchString(name) })
		if len(picked) > 0 {
			return lang.Distinct(picked)
		}
	}
	return nil
}

func keys[V any](byName map[string]V) []string { return slices.Sorted(maps.Keys(byName)) }

func (m manifests) testExtras() []string {
	legacy := lang.Captures(setupExtra, m.tree.Text(m.dir, "setup.py")+m.tree.Text(m.dir, "setup.cfg"))
	found := preferred(append(keys(m.Project.Extras), legacy...))
	if found == nil && slices.Contains(m.Project.Dynamic, "optional-dependencies") {
		// Only a build tells their names, and pip passes over those that do not exist.
		return []string{"test", "testing", "tests"}
	}
	return found
}

// requirementsFiles gives pip's arguments for the files that list what the project needs, and for those of its tests.
func (m manifests) requirementsFiles() (main, forTests []string) {
	byPurpose := map[string]string{}
	for _, file := range m.tree.Own {
		if !strings.HasSuffix(file, ".txt") || !lang.Within(m.dir, file) {
			continue
		}
		name := lang.Relative(m.dir, file)
		match := requirementsFor.FindStringSubmatch(name)
		if match != nil {
			byPurpose[match[1]+match[2]] = name
		}
	}
	arguments := func(purposes ...string) (words []string) {
		for _, purpose := range purposes {
			if byPurpose[purpose] != "" {
				words = append(words, "-r", byPurpose[purpose])
			}
		}
		return words
	}
	return arguments("", "base"), arguments(preferred(keys(byPurpose))...)
}

// runtime lists what the project needs, for where it is not installed itself.
func (m manifests) runtime() []string {
	return slices.Concat(m.Project.Dependencies, requirements(m.meta, m.Tool.Poetry.Dependencies))
}

// development lists what the tests need, from the groups of every manager.
func (m manifests) development() (wanted []string) {
	for _, group := range preferred(keys(m.Groups)) {
		wanted = append(wanted, m.group(group, 0)...)
	}
	// Poetry installs every group unless told otherwise, so the tests may lean on one for development.
	for _, group := range keys(m.Tool.Poetry.Group) {
		if forTests.MatchString(group) || forDevelopment.MatchString(group) {
			wanted = append(wanted, requirements(m.meta, m.Tool.Poetry.Group[group].Dependencies)...)
		}
	}
	for _, group := range preferred(keys(m.Tool.PDM.Groups)) {
		wanted = append(wanted, m.Tool.PDM.Groups[group]...)
	}
	for _, env := range preferred(keys(m.Tool.Hatch.Envs)) {
		wanted = slices.Concat(wanted, m.Tool.Hatch.Envs[env].Dependencies, m.Tool.Hatch.Envs[env].Extra)
	}
	var pipfile struct {
		Packages    dependencies
		Development dependencies `toml:"dev-packages"`
	}
	meta := m.tree.TOML(path.Join(m.dir, "Pipfile"), &pipfile)
	return slices.Concat(wanted, m.Tool.UV.Development, requirements(m.meta, m.Tool.Poetry.Development),
		requirements(meta, pipfile.Packages), requirements(meta, pipfile.Development))
}

// group spells a dependency group out, since older versions of pip know none.
func (m manifests) group(name string, depth int) (wanted []string) {
	const maxDepth, maxWanted = 4, 500
	for _, entry := range m.Groups[name] {
		var requirement string
		var include map[string]string
		if m.meta.PrimitiveDecode(entry, &requirement) == nil {
			wanted = append(wanted, requirement)
		} else if m.meta.PrimitiveDecode(entry, &include) == nil && depth < maxDepth && len(wanted) < maxWanted {
			wanted = append(wanted, m.group(include["include-group"], depth+1)...)
		}
	}
	return wanted
}

// dependency is the long form of one of Poetry's or Pipenv's.
type dependency struct {
	Version, Python, Markers, Path, Git, Rev, Ref, Tag, Branch string
	Extras                                                     []string
	Optional                                                   bool
}

// requirements writes dependencies as pip takes them.
func requirements(meta toml.MetaData, all dependencies) (wanted []string) {
	for _, name := range keys(all) {
		choices := []dependency{{}}
		if meta.PrimitiveDecode(all[name], &choices[0].Version) != nil &&
			meta.PrimitiveDecode(all[name], &choices[0]) != nil {
			_ = meta.PrimitiveDecode(all[name], &choices) // anything else asks for any version
		}
		for _, choice := range choices {
			if name != "python" && !choice.Optional && choice.Path != "." {
				wanted = append(wanted, choice.requirement(name))
			}
		}
	}
	return wanted
}

var comparison = regexp.MustCompile(`([<>=!~]=?)\s*([\w.*]+)`)

func (d dependency) requirement(name string) string {
	if d.Path != "" {
		return "./" + d.Path
	}
	if d.Extras != nil {
		name += "[" + strings.Join(d.Extras, ",") + "]"
	}
	if d.Git != "" {
		return strings.TrimSuffix(name+" @ git+"+d.Git+"@"+cmp.Or(d.Rev, d.Ref, d.Tag, d.Branch), "@")
	}
	var markers []string
	for _, match := range comparison.FindAllStringSubmatch(versionRange(d.Python), -1) {
		markers = append(markers, fmt.Sprintf("python_version %s %q", match[1], match[2]))
	}
	if d.Markers != "" {
		markers = append(markers, "("+d.Markers+")")
	}
	return strings.TrimSuffix(name+versionRange(d.Version)+"; "+strings.Join(markers, " and "), "; ")
}

var caretOrTilde = regexp.MustCompile(`^([~^])\s*(\d+(?:\.\d+)*)\S*$`)

// versionRange turns Poetry's notation into pip's. A choice of ranges, which pip lacks, allows any version.
func versionRange(written string) string {
	match := caretOrTilde.FindStringSubmatch(written)
	switch {
	case written == "", written == "*", strings.Contains(written, "|"):
		return ""
	case written[0] >= '0' && written[0] <= '9':
		return "==" + written
	case match == nil:
		return strings.Join(comparison.FindAllString(written, -1), ",")
	}
	parts := strings.Split(match[2], ".")
	raised := min(1, len(parts)-1)
	if match[1] == "^" {
		raised = slices.IndexFunc(parts, func(part string) bool { return part != "0" })
	}
	if raised < 0 {
		raised = len(parts) - 1
	}
	number, _ := strconv.Atoi(parts[raised])
	parts[raised] = strconv.Itoa(number + 1)
	return ">=" + match[2] + ",<" + strings.Join(parts[:raised+1], ".")
}

// locked gives the versions that Poetry's, PDM's or Pipenv's lockfile holds, as constraints, and the file's name.
func (m manifests) locked() (pins []string, file string) {
	versions := map[string][]string{}
	for _, name := range []string{"poetry.lock", "pdm.lock"} {
		var lock struct {
			Package []struct {
				Name, Version string
				Source        struct{ Type string }
			}
		}
		m.tree.TOML(path.Join(m.dir, name), &lock)
		for _, one := range lock.Package {
			file = name
			if one.Source.Type == "" || one.Source.Type == "legacy" {
				versions[one.Name] = append(versions[one.Name], "=="+one.Version)
			}
		}
	}
	var pipenv struct {
		Default, Develop map[string]struct{ Version string }
	}
	m.tree.JSON(path.Join(m.dir, "Pipfile.lock"), &pipenv)
	for _, section := range []map[string]struct{ Version string }{pipenv.Default, pipenv.Develop} {
		for name, one := range section {
			file = "Pipfile.lock"
			versions[name] = append(versions[name], one.Version)
		}
	}
	for _, name := range keys(versions) {
		// With several, each is for another Python, and pip has to choose.
		distinct := lang.Distinct(versions[name])
		if len(distinct) == 1 {
			pins = append(pins, name+distinct[0])
		}
	}
	return pins, path.Join(m.dir, file)
}
