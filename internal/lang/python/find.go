package python

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
)

var pythonTool = lang.Tool{
	Package: "python", Ask: "python3 --version", Series: 2,
	Schedule: lang.Schedule{Prefix: "3.", Oldest: 9, Step: 1, Year: 2020, Month: time.October, Months: 12},
}

// markers are the files that make a folder a project of its own.
var markers = []string{
	"pyproject.toml",
	"setup.py",
	"setup.cfg",
	"Pipfile",
	"manage.py",
	"requirements.txt",
	"requirements-dev.txt",
	"requirements-test.txt",
	"pytest.ini",
	"tox.ini",
}

// maxProjects is how many projects of one repository are installed.
const maxProjects = 30

// find makes one part of all Python projects, with one virtual environment, since they may import one another.
func find(tree *lang.Tree, declared lang.Declared) []lang.Part {
	part := lang.Part{Dir: "."}
	var imports []string
	projects := findProjects(tree)
	for i, p := range projects {
		m := readManifests(tree, p.dir)
		scripts := taskRunners(tree, p.dir)
		part.Packages = append(part.Packages, lang.Package{Name: m.name(), Dir: p.dir})
		if p.tested {
			part.Suites = append(part.Suites, declared.Suites(p.dir, scripts, defaultSuite(tree, p.dir))...)
		}
		// An editable install remembers where it was made. This puts the checkout under test first.
		imports = append(imports, path.Join("$HUGINN_ROOT", p.dir, sourceDir(tree, p.dir)))
		if i >= maxProjects ||
			p.dir != "." && tree.Has("uv.lock") &&
				strings.Contains(tree.Text("pyproject.toml"), "[tool.uv.workspace]") {
			continue
		}
		prepare, install := m.installs(declared.Installs(p.dir, scripts))
		for _, step := range install {
			step.Optional = step.Optional || i > 0
			part.Install = append(part.Install, step)
		}
		part.Prepare = append(part.Prepare, prepare...)
		part.Needs = append(part.Needs, m.needs()...)
		part.Needs = append(part.Needs, m.needsOfPins(declared.Inputs("python-version"))...)
	}
	if len(projects) == 0 {
		return nil
	}
	linkProjects(tree, &part)
	if len(part.Install) > 0 {
		addEnvironment(&part, imports)
	}
	return []lang.Part{part}
}

// pipForDate readies a set-up that has a date. An older pip would ignore that, and needs a setuptools from late 2022 for
// an editable install, which it takes from a folder whatever the date.
const pipForDate = `[ -z "$` + pipDateVariable + `" ] || (unset ` + pipDateVariable + ` && pip install --quiet 'pip>=26' &&
pip download --quiet --dest "$HUGINN_DEPS/wheels" 'setuptools==65.*' &&
pip config --quiet --site set global.find-links "$HUGINN_DEPS/wheels")`

func addEnvironment(part *lang.Part, imports []string) {
	// A version manager refuses to start where a file pins a version that it lacks.
	const makeVenv = `python3 -m venv "$HUGINN_DEPS/venv" 2>/dev/null || { cd "$HUGINN_DEPS" && python3 -m venv venv; }`
	part.Prepare = append([]lang.Step{{Dir: ".", Line: makeVenv}, {Dir: ".", Line: pipForDate}}, part.Prepare...)
	part.Install = append(
		part.Install,
		lang.Step{Dir: ".", Line: "python -c 'import pytest' 2>/dev/null || " + pip + " pytest", Source: lang.Default},
	)
	part.Needs = append(part.Needs, lang.Need{Tool: pythonTool, Source: "the project"})
	part.Path = []string{"$HUGINN_DEPS/venv/bin"}
	part.Env = []string{
		"VIRTUAL_ENV=$HUGINN_DEPS/venv", "UV_PROJECT_ENVIRONMENT=$HUGINN_DEPS/venv", "UV_PYTHON=$HUGINN_DEPS/venv",
		// A Python that uv downloads for a script of the project's has to outlive the set-up.
		"UV_PYTHON_INSTALL_DIR=$HUGINN_DEPS/python", "PYTHONPATH=" + strings.Join(imports, ":"),
	}
}

type pythonProject struct {
	dir    string
	tested bool
}

// toolFolder matches where a repository keeps its own tools. Their packages would change what the tests run with.
var toolFolder = regexp.MustCompile(`(^|/)_?(scripts?|tools?|tooling|devtools|hack|ci|infra|deploy)(/|$)`)

// findProjects lists the root, if it is a project or has tests, and each folder below it that is a project with tests,
// or a package and no tool.
func findProjects(tree *lang.Tree) (projects []pythonProject) {
	owners, tested := map[string]bool{}, map[string]bool{}
	for _, file := range tree.Own {
		if path.Ext(file) != ".py" || lang.Aside(path.Dir(file)) {
			continue
		}
		dir := projectOf(tree, file)
		owners[dir] = true
		isPackage := tree.Has(dir, "pyproject.toml") || tree.Has(dir, "setup.py") || tree.Has(dir, "pytest.ini") ||
			tree.Has(dir, "tox.ini")
		// A helper among another language's tests is no suite.
		if lang.Match(files.Tests, file) || isPackage && (dir == "." || files.HasTest(file)) {
			tested[dir] = true
		}
	}
	for _, dir := range slices.Compact(append([]string{"."}, tree.Dirs(markers...)...)) {
		isProject := tree.Has(dir, "pyproject.toml") || tree.Has(dir, "setup.py")
		atRoot := dir == "." && (owners[dir] || len(owners) > 0 && isProject)
		isLibrary := owners[dir] && isProject && !toolFolder.MatchString(dir)
		if tested[dir] || atRoot || isLibrary {
			projects = append(projects, pythonProject{dir, tested[dir]})
		}
	}
	return projects
}

// projectOf gives the folder of a file's project. A part of a package is none, though it may list its own requirements:
// on the path, its modules would hide Python's own.
func projectOf(tree *lang.Tree, file string) string {
	isPart := func(dir string) bool {
		isInPackage := dir != "." && tree.Has(dir, "__init__.py") && tree.Has(path.Dir(dir), "__init__.py")
		return isInPackage && !tree.Has(dir, "pyproject.toml") && !tree.Has(dir, "setup.py")
	}
	dir := tree.Nearest(path.Dir(file), markers...)
	for lang.InTests(dir) || isPart(dir) {
		dir = tree.Nearest(path.Dir(dir), markers...)
	}
	return dir
}

var requirementName = regexp.MustCompile(`[A-Za-z][\w.-]*`)

// linkProjects lets a change leave out the suites of projects that do not depend on it. A project can import another
// without saying so, so that is only done where there are too many to run them all.
func linkProjects(tree *lang.Tree, part *lang.Part) {
	const few = 4
	if len(part.Packages) <= few {
		part.Packages = nil
		return
	}
	byName := map[string]string{}
	for _, member := range part.Packages {
		byName[member.Name] = member.Dir
	}
	for i := range part.Packages {
		member := &part.Packages[i]
		for _, word := range requirementName.FindAllString(tree.Text(member.Dir, "pyproject.toml")+tree.Text(member.Dir, "setup.py"), -1) {
			dir, known := byName[normalised(word)]
			if known {
				member.Uses = append(member.Uses, dir)
			}
		}
		for j, suite := range part.Suites {
			if member.Dir != "." && lang.Within(member.Dir, suite.Dir) {
				part.Suites[j].Packages = []lang.Package{*member}
			}
		}
	}
}

// taskRunners are the calls of tox and nox that the folder has settings for.
func taskRunners(tree *lang.Tree, dir string) (scripts []lang.Script) {
	f, found := readTox(tree, dir)
	if found {
		scripts = append(scripts, lang.Script{Dir: dir, Text: "tox", Source: f.name})
	}
	if tree.Has(dir, "noxfile.py") {
		scripts = append(scripts, lang.Script{Dir: dir, Text: "nox", Source: path.Join(dir, "noxfile.py")})
	}
	return scripts
}

func defaultSuite(tree *lang.Tree, dir string) *lang.Suite {
	pytest := &lang.Suite{Runner: "pytest", Command: "python3 -m pytest"}
	settings := tree.Text(dir, "pyproject.toml") + tree.Text(dir, "setup.cfg") + tree.Text(dir, "tox.ini")
	// A dependency that is newer than the project may warn of something that the project takes for an error.
	if strings.Contains(settings+tree.Text(dir, "pytest.ini"), "filterwarnings") {
		pytest.Else = &lang.Suite{
			Runner:  "pytest",
			Dir:     dir,
			Command: "python3 -m pytest -W default",
			Source:  lang.Default,
		}
	}
	usesPytest := tree.Has(dir, "pytest.ini") || tree.Has(dir, "conftest.py") ||
		strings.Contains(settings, "DJANGO_SETTINGS_MODULE") && strings.Contains(settings, "pytest")
	for _, line := range []string{"runtests.py", "tests/runtests.py", "manage.py test"} {
		c := lang.Command{Dir: dir, Words: strings.Fields(line)}
		suite, adopted := adoptDjango(tree, c)
		if adopted && tree.Has(dir, c.Arg(0)) && !usesPytest {
			pytest.Dir, pytest.Source = dir, lang.Default
			suite.Runner, suite.Else = "django", pytest
			return &suite
		}
	}
	return pytest
}

func sourceDir(tree *lang.Tree, dir string) string {
	if tree.HasDir(dir, "src") && !tree.Has(dir, "src/__init__.py") {
		return "src"
	}
	return ""
}

var (
	pythonRequires    = regexp.MustCompile(`python_requires\s*=\s*["']?([<>=!~][^"'\n]*)`)
	compatibleRelease = regexp.MustCompile(`~=\s*(\d+\.\d+)(\.\d+)?`)
)

func (m manifests) needs() (needs []lang.Need) {
	version, file := m.tree.Pin(m.dir, "python", ".python-version")
	if pythonTool.Line(version) != "" {
		needs = append(needs, lang.Need{Tool: pythonTool, Accepts: pythonTool.Line(version), Source: file})
	}
	var poetry string
	_ = m.meta.PrimitiveDecode(m.Tool.Poetry.Dependencies["python"], &poetry) // most projects have none
	legacy := lang.Captures(pythonRequires, m.tree.Text(m.dir, "setup.py")+m.tree.Text(m.dir, "setup.cfg"))
	for _, written := range append([]string{m.Project.Python, poetry}, legacy...) {
		accepts := compatibleRelease.ReplaceAllStringFunc(written, func(release string) string {
			if strings.Count(release, ".") > 1 {
				return "~" + release[len("~="):]
			}
			return "^" + release[len("~="):]
		})
		if accepts != "" {
			needs = append(
				needs,
				lang.Need{
					Tool:    pythonTool,
					Accepts: strings.ReplaceAll(accepts, "==", "="),
					Source:  "the project's manifest",
				},
			)
		}
	}
	return needs
}
