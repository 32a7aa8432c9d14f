package python

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var files = lang.Files{
	Manifests:    []string{"pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "*requirements*.txt"},
	Lockfiles:    []string{"uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"},
	Settings:     []string{".python-version", "**/requirements/*"},
	TypeSettings: []string{"{,.}mypy.ini", "pyrightconfig.json", "pyproject.toml", "setup.cfg"},
	Code:         []string{".py"},
	Tests:        []string{"test_*.py", "*_test.py", "test.py", "tests.py", "[A-Z]*Tests.py"},
	TestSetup: []string{
		"conftest.py",
		"{,.}pytest.{ini,toml}",
		"tox.{ini,toml}",
		"noxfile.py",
		".coveragerc",
		"runtests.py",
		"{,*/}{site,user}customize.py", // a deeper one is not on the tests' path, and may be the product's
		"*.pth",
		// Python would import these in place of the runner, or load them as its plug-ins.
		"{,src/}{pytest,_pytest,pluggy,unittest,doctest}{.py,/**}",
		"**/*.{dist,egg}-info/**",
	},
	Generated: []string{"*_pb2.py"},
	Installed: []string{"*.egg-info", "__pycache__", ".eggs", "{,_,__}version{,__}.py", "uv.lock"},
	SetupKeys: map[string][]string{
		"pyproject.toml": {"tool.pytest", "tool.pytest_env", "tool.coverage", "project.entry-points.pytest11"},
		"setup.cfg":      {"tool:pytest"},
	},
}

func toolchains() []lang.Toolchain {
	pytestNaming := lang.Naming{
		Example: "tests/test_file.py::test_name or tests/test_file.py::TestClass::test_name",
		Below:   []string{"[", "::"}, Qualifiers: []string{"::"}, Rows: []string{"["},
		Also: func(c lang.Case, name string) bool { return c.Title() == name },
	}
	unittestNaming := lang.Naming{
		Example:    "tests.test_file.TestClass.test_name",
		Below:      []string{"."},
		Qualifiers: []string{"."},
		Also:       selectsUnittest,
	}
	return []lang.Toolchain{{
		TypeChecksOn: []lang.Replacement{{Pattern: `(?m)^# (mypy: ignore-errors|type: ignore)$`, With: "#"}},
		Name:         "Python", Files: files, Failures: failures, TypeCheckers: []string{"mypy", "pyright"},
		Machine: lang.Machine{
			Programs:  []string{"python3", "python", "pytest", "uv"},
			Settings:  []string{"python3*"},
			Variables: []string{"PYENV_ROOT", "PYENV_VERSION"},
			Folders:   userPackages,
			Env:       []string{"PYTHONDONTWRITEBYTECODE=1", "PIP_NO_INDEX=1", "UV_NO_SYNC=1"},
			Offline:   []string{"No matching distribution found"},
			Online: []string{
				"PIP_NO_INDEX=0",
				"PIP_DISABLE_PIP_VERSION_CHECK=1",
				"UV_LINK_MODE=copy",
				"UV_NATIVE_TLS=1",
			},
			Dated:      lang.TimeVariable(pipDateVariable),
			Probe:      "python3 -c 'import ensurepip' && python3 -m pytest --version >/dev/null 2>&1 && python3 -V",
			Debian:     "python3-pytest python3-venv",
			Registries: registries,
		},
		Runners: []lang.Runner{
			pytestRunner(pytestNaming),
			runner("django", "python3 manage.py test", unittestNaming, adoptDjango, runUnittest),
			runner("unittest", "python3 -m unittest", unittestNaming, adoptUnittest, runUnittest),
		},
		Expand: expand, Role: role, Find: find, Manager: managerOf, LockCheck: lockCheck,
		Explain: explain, WithCanary: withCanary, Compile: compile, ReleaseChecks: releaseChecks,
	}}
}

// toolVariables are for the programs that install and measure, which do not run with the tests.
var toolVariables = regexp.MustCompile(`^(PIP_|UV_|COVERAGE_|COVERALLS_|TOXENV=)`)

func runner(name, program string, naming lang.Naming, adopt lang.Adopt, run lang.Run) lang.Runner {
	return lang.Runner{
		Name:       name,
		Program:    program,
		Extensions: files.Code,
		Naming:     naming,
		Adopt:      adopt,
		Run:        run,
		Ignores:    toolVariables,
		Done:       lang.Counts("test", `^\{"event": "teardown"`),
	}
}

func pytestRunner(naming lang.Naming) lang.Runner {
	pytest := runner("pytest", "python3 -m pytest", naming, adoptPytest, runPytest)
	pytest.Matching = func(suite lang.Suite, words []string) lang.Suite {
		suite.Command += " " + lang.Quote("-k", strings.Join(words, " or "))
		return suite
	}
	return pytest
}

// selectsUnittest also takes the end of a dotted name, and a name as pytest would write it.
func selectsUnittest(c lang.Case, name string) bool {
	file, inner, _ := strings.Cut(name, "::")
	if file == c.File {
		name = strings.ReplaceAll(inner, "::", ".")
	}
	return name == "" || strings.Contains("."+c.Name+".", "."+name+".")
}

func withCanary(_ string, content []byte, word string) []byte {
	return []byte(string(content) + "\n" + strings.ReplaceAll(pytestCanary, "NAME", word) + "\n")
}

// userPackages are what pip has installed for the user.
func userPackages(_ context.Context, getenv func(string) string) []lang.Folder {
	base := cmp.Or(getenv("PYTHONUSERBASE"), filepath.Join(getenv("HOME"), ".local"))
	return []lang.Folder{{Variable: "PYTHONUSERBASE", Path: filepath.Join(base, "lib"), Value: base}}
}

var (
	pipSetting = regexp.MustCompile(`(?m)^[^.\n]+\.((?:extra-)?index-url)='(.*)'$`)
	indexEntry = regexp.MustCompile(`[^,|\s]+`)
)

// askPip runs Python that imports pip. Debian's only has the wheel from which virtual environments get theirs.
func askPip(ctx context.Context, script string) string {
	const findPip = `import glob, runpy, sys, sysconfig
for folder in sysconfig.get_config_var("WHEEL_PKG_DIR"), sysconfig.get_path("stdlib") + "/ensurepip/_bundled":
    sys.path += glob.glob(f"{folder}/pip-*.whl") if folder else []
`
	return lang.Ask(ctx, "python3", "-c", findPip+script)
}

func registries(ctx context.Context, r lang.Registries) {
	settings := map[string]string{}
	listed := askPip(ctx, `sys.argv = ["pip", "config", "list"]; runpy.run_module("pip", run_name="__main__")`)
	for _, match := range pipSetting.FindAllStringSubmatch(listed, -1) {
		settings[match[1]] = cmp.Or(settings[match[1]], strings.ReplaceAll(match[2], `\n`, " "))
	}
	// An index with a login is asked over plain HTTP, so that the proxy can add that.
	var plain []string
	add := func(address string) string {
		inside := r.Add(address, "")
		parsed, err := url.Parse(inside)
		if err == nil && inside != address {
			plain = append(plain, parsed.Host)
		}
		return inside
	}
	r.Set(indexEntry.ReplaceAllStringFunc(settings["index-url"], add), "PIP_INDEX_URL", "UV_DEFAULT_INDEX")
	r.Set(indexEntry.ReplaceAllStringFunc(settings["extra-index-url"], add), "PIP_EXTRA_INDEX_URL", "UV_INDEX")
	r.Set(strings.Join(plain, " "), "PIP_TRUSTED_HOST", "UV_INSECURE_HOST")
	if settings["index-url"] == "" { // only pip itself knows its default, and where that keeps its files
		const script = "from pip._internal.models.index import PyPI; print(PyPI.netloc, PyPI.file_storage_domain)"
		for host := range strings.FieldsSeq(askPip(ctx, script)) {
			r.Add("https://"+host, "")
		}
	}
}
