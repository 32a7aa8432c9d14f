package setup

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/huginn-bot/huginn/internal/text"
)

// pyproject is what a set-up needs of a pyproject.toml.
type pyproject struct {
	Project struct {
		Name   string
		Extras map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]toml.Primitive `toml:"dependency-groups"`
	Tool   struct{ Poetry struct{ Name string } }
}

var (
	forTests        = regexp.MustCompile(`^(test|tests|testing)$`)
	forDevelopment  = regexp.MustCompile(`^(dev|develop|development)$`)
	requirementsFor = regexp.MustCompile(`^(?:(\w+)[-_.]requirements|requirements(?:[-_./](\w+))?)\.txt$`)
	setupExtra      = regexp.MustCompile(`(?m)(?:["'](test|tests|testing)["']\s*:|^(test|tests|testing)\s*=)`)
)

func (r *recipe) addPython(p project, uv bool) {
	install, before := "pip install", len(r.Install)
	if uv {
		install = "uv pip install"
	}
	var imports []string
	for _, dir := range p.dirs("pyproject.toml", "setup.py", "requirements.txt", "requirements-dev.txt", "requirements-test.txt") {
		if p.has(dir, "uv.lock") {
			program := map[bool]string{true: "uv", false: "pip install uv && uv"}[uv]
			r.Install = append(r.Install, step{dir, program + " sync --inexact --all-packages" + testExtraFlags(p, dir)})
		} else if wanted := requirements(p, dir); len(wanted) > 0 {
			r.Install = append(r.Install, step{dir, install + " " + text.Shell(wanted...)})
		} else {
			continue
		}
		// An editable install remembers where it was made. This puts the checkout under test first.
		imports = append(imports, path.Join("$HUGINN_ROOT", dir, sourceDir(p, dir)))
	}
	if len(r.Install) == before {
		return
	}
	r.Install = append(r.Install, step{".", "python -c 'import pytest' 2>/dev/null || " + install + " pytest"})
	// A version manager refuses to start where a file pins a version that it lacks. The mismatch is named later.
	r.Prepare = append(r.Prepare, step{".", `python3 -m venv "$HUGINN_DEPS/venv" 2>/dev/null || { cd "$HUGINN_DEPS" && python3 -m venv venv; }`})
	r.Env = append(r.Env, "VIRTUAL_ENV=$HUGINN_DEPS/venv", "UV_PROJECT_ENVIRONMENT=$HUGINN_DEPS/venv", "PYTHONPATH="+strings.Join(imports, ":"))
	r.Path = append(r.Path, "$HUGINN_DEPS/venv/bin")
}

func sourceDir(p project, dir string) string {
	files, _ := p.tree.Files()
	source := path.Join(dir, "src") + "/"
	if !slices.Contains(files, source+"__init__.py") && slices.ContainsFunc(files, func(f string) bool { return strings.HasPrefix(f, source) && path.Ext(f) == ".py" }) {
		return "src"
	}
	return ""
}

func readPyproject(p project, dir string) (settings pyproject, meta toml.MetaData) {
	meta, _ = toml.Decode(string(p.read(dir, "pyproject.toml")), &settings) // the installer explains what does not parse
	return settings, meta
}

// preferred picks the names that are for tests, or failing those, for development.
func preferred(names []string) []string {
	for _, pattern := range []*regexp.Regexp{forTests, forDevelopment} {
		if picked := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !pattern.MatchString(name) }); len(picked) > 0 {
			return slices.Compact(slices.Sorted(slices.Values(picked)))
		}
	}
	return nil
}

func testExtraFlags(p project, dir string) (flags string) {
	settings, _ := readPyproject(p, dir)
	for _, extra := range preferred(slices.Collect(maps.Keys(settings.Project.Extras))) {
		flags += " --extra " + extra
	}
	for _, group := range preferred(slices.Collect(maps.Keys(settings.Groups))) {
		flags += " --group " + group
	}
	return flags
}

// requirements are pip's arguments for a project and what its tests need.
func requirements(p project, dir string) (args []string) {
	settings, meta := readPyproject(p, dir)
	extras := slices.Collect(maps.Keys(settings.Project.Extras))
	for _, match := range setupExtra.FindAllStringSubmatch(string(p.read(dir, "setup.py"))+string(p.read(dir, "setup.cfg")), -1) {
		extras = append(extras, match[1]+match[2])
	}
	if settings.Project.Name != "" || settings.Tool.Poetry.Name != "" || p.has(dir, "setup.py") || meta.IsDefined("build-system") {
		args = []string{"-e", strings.TrimSuffix(".["+strings.Join(preferred(extras), ",")+"]", "[]")}
	}
	for _, group := range preferred(slices.Collect(maps.Keys(settings.Groups))) {
		args = append(args, groupRequirements(settings, meta, group, 0)...)
	}
	files := map[string]string{}
	for _, file := range p.files {
		name := strings.TrimPrefix(file, dir+"/")
		if match := requirementsFor.FindStringSubmatch(name); match != nil && path.Join(dir, name) == file {
			files[match[1]+match[2]] = name
		}
	}
	for _, purpose := range append([]string{"", "base"}, preferred(slices.Collect(maps.Keys(files)))...) {
		if files[purpose] != "" {
			args = append(args, "-r", files[purpose])
		}
	}
	return args
}

// groupRequirements spells a dependency group out, since older versions of pip know none.
func groupRequirements(settings pyproject, meta toml.MetaData, group string, depth int) (wanted []string) {
	const maxDepth = 4
	for _, entry := range settings.Groups[group] {
		var requirement string
		var include map[string]string
		if meta.PrimitiveDecode(entry, &requirement) == nil {
			wanted = append(wanted, requirement)
		} else if meta.PrimitiveDecode(entry, &include) == nil && depth < maxDepth {
			wanted = append(wanted, groupRequirements(settings, meta, include["include-group"], depth+1)...)
		}
	}
	return wanted
}
