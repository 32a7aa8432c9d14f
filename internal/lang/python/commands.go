package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	interpreter = regexp.MustCompile(`^(python[\d.]*|py)$`)
	inVenv      = regexp.MustCompile(`(^|/)\.?v?env/bin/[^/]+$`)

	pythonOptions = lang.Options{Valued: "-W -X"}
	uvRunOptions  = lang.Options{
		Valued: "--with --with-requirements --with-editable --extra --group --only-group --no-group --python -p --package --project " +
			"--directory --resolution --env-file --from --index",
	}
)

// module splits `python -m NAME` into the interpreter's options, the name and its arguments.
func module(c lang.Command) (options []string, name string, arguments []string) {
	at := slices.Index(c.Words, "-m")
	if !interpreter.MatchString(c.Program()) || at < 0 || at+1 >= len(c.Words) ||
		len(pythonOptions.Skip(c.Words[1:at])) > 0 {
		return nil, "", nil
	}
	return c.Words[1:at], c.Arg(at + 1), c.Words[at+2:]
}

// expand looks through the programs that run a command in an environment, since the set-up has made one.
func expand(tree *lang.Tree, c lang.Command) ([]lang.Script, bool) {
	_, name, arguments := module(c)
	switch {
	case inVenv.MatchString(c.Arg(0)):
		return c.Instead(append([]string{lang.Quote(c.Program())}, c.Words[1:]...)...)
	case slices.Contains([]string{"pip", "uv", "tox", "nox", "coverage", "poetry", "pipenv", "hatch", "pdm", "coveralls", "codecov"}, name):
		return c.Instead(append([]string{name}, arguments...)...)
	case c.Is("uv run"):
		return expandUvRun(c)
	case c.Is("uvx"):
		return c.Instead(uvRunOptions.Skip(c.Words[1:])...)
	case c.Is("uv tool run"):
		return c.Instead(uvRunOptions.Skip(c.Words[3:])...)
	case c.Is("poetry run", "pipenv run", "pdm run", "rye run", "pipx run"):
		return c.Instead(lang.Options{}.Skip(c.Words[2:])...)
	case c.Is("coverage run"):
		return c.Instead(append([]string{"python3"}, coverageTarget(c.Words[2:])...)...)
	case c.Is("tox"):
		return expandTox(tree, c)
	case c.Is("nox"):
		return expandNox(tree, c)
	}
	return nil, false
}

// coverageTarget is what `coverage run` starts: a script, or -m and a module.
func coverageTarget(words []string) []string {
	rest := lang.Options{Valued: "--source --omit --include --rcfile --data-file --context --concurrency"}.Skip(words)
	if slices.Contains(words[:len(words)-len(rest)], "-m") {
		return append([]string{"-m"}, rest...)
	}
	return rest
}

func expandUvRun(c lang.Command) ([]lang.Script, bool) {
	command := uvRunOptions.Skip(c.Words[2:])
	own := lang.Command{Words: c.Words[:len(c.Words)-len(command)]}
	lines := []string{"uv sync " + strings.Join(syncFlags(own), " ")}
	if own.Has("--locked") {
		lines[0] += " --locked"
	}
	with := own.Values("--with")
	if with != nil {
		lines = append(lines, "pip install "+lang.Quote(with...))
	}
	if own.Has("-m", "--module") {
		command = append([]string{"python3", "-m"}, command...)
	} else if len(command) > 0 && strings.HasSuffix(command[0], ".py") {
		command = append([]string{"python3"}, command...)
	}
	dir := path.Join(append([]string{c.Dir}, own.Values("--directory")...)...)
	return []lang.Script{{Dir: dir, Text: strings.Join(append(lines, strings.Join(command, " ")), "\n")}}, true
}

// syncFlags are those of a uv command that choose extras and groups.
func syncFlags(c lang.Command) (flags []string) {
	for _, flag := range []string{"--all-extras", "--all-groups"} {
		if c.Has(flag) {
			flags = append(flags, flag)
		}
	}
	for _, extra := range c.Values("--extra") {
		flags = append(flags, "--extra", lang.Quote(extra))
	}
	for _, group := range c.Values("--group", "--only-group") {
		flags = append(flags, "--group", lang.Quote(group))
	}
	return flags
}

func lockCheck(c lang.Command) string {
	if c.Is("uv sync", "uv lock", "uv export") && c.Has("--locked") || c.Is("uv lock") && c.Has("--check") {
		return "uv lock --locked --offline"
	}
	return ""
}

func role(c lang.Command) lang.Role {
	program := c.Program()
	_, name, _ := module(c)
	if name != "" {
		program = name
	}
	checkers := []string{
		"flake8",
		"ruff",
		"black",
		"isort",
		"mypy",
		"pyright",
		"pylint",
		"pycodestyle",
		"pyflakes",
		"bandit",
		"codespell",
		"ty",
	}
	switch {
	case c.Is("twine upload"), interpreter.MatchString(program) && c.Has("upload"):
		return lang.Releases
	case slices.Contains(checkers, program):
		return lang.Checks
	case c.Is("pip install", "pip3 install", "uv pip install", "uv sync", "poetry install", "pipenv install", "pipenv sync", "pdm install", "pdm sync"):
		return lang.Installs
	case slices.Contains([]string{"pip", "pip3", "uv", "pipx", "poetry", "pipenv", "pdm", "hatch", "tox", "nox", "coverage"}, program),
		slices.Contains(
			[]string{
				"venv",
				"virtualenv",
				"build",
				"twine",
				"sphinx-build",
				"sphinx",
				"mkdocs",
				"maturin",
				"check-manifest",
			},
			program,
		),
		interpreter.MatchString(program) && c.Has("setup.py", "migrate", "makemigrations"):
		return lang.Needless // the set-up builds and installs the project
	}
	return lang.Unknown
}

// python is the interpreter with those of its options that leave the plug-ins and the checkout in reach.
func python(options []string) string {
	kept, _ := lang.Options{Valued: pythonOptions.Valued, Dropped: "-I -E -S -P"}.Split(options)
	return strings.Join(append([]string{"python3"}, kept...), " ")
}

// coverageOptions are a command's own, if it fails below some coverage.
func coverageOptions(tree *lang.Tree, c lang.Command) (words []string) {
	settings := tree.Text(c.Dir, "pyproject.toml") + tree.Text(c.Dir, ".coveragerc") + tree.Text(c.Dir, "setup.cfg")
	if !c.Has("--cov") || !c.Has("--cov-fail-under") && !strings.Contains(settings, "fail_under") {
		return nil
	}
	for _, option := range []string{"--cov", "--cov-config", "--cov-fail-under"} {
		for _, value := range c.Values(option) {
			if !strings.HasPrefix(value, "-") {
				words = append(words, lang.Quote(option+"="+value))
			}
		}
	}
	if c.Has("--cov-branch") {
		words = append(words, "--cov-branch")
	}
	if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "--cov=") }) {
		words = append(words, "--cov")
	}
	return words
}

func adoptPytest(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	options, name, arguments := module(c)
	program := python(options) + " -m pytest"
	if c.Is("pytest", "py.test") {
		program, arguments = "pytest", c.Words[1:]
	} else if name != "pytest" {
		return lang.Suite{}, false
	}
	if c.Has("--collect-only", "--co", "--version", "--benchmark-only", "--codspeed") {
		return lang.Suite{}, false
	}
	const reporting = "--cov --cov-report --cov-config --cov-fail-under --cov-context --junitxml --junit-xml --html --durations --color --tb --maxfail " +
		"-n --numprocesses --dist --basetemp --reruns"
	kept, targets := lang.Options{
		Valued:  reporting + " -c -p -o -k -m -W --ignore --ignore-glob --deselect --rootdir --confcutdir --doctest-glob",
		Dropped: reporting + " --cov-branch --cov-append --no-cov-on-fail -x --exitfirst -v -vv -vvv --verbose -q -f --looponfail --lf --ff --pdb",
		IsTarget: func(word string) bool {
			file, _, _ := strings.Cut(word, "::")
			return tree.Has(c.Dir, file) || tree.HasDir(c.Dir, file) ||
				strings.Contains(word, "*") && strings.HasSuffix(word, ".py")
		},
	}.Split(arguments)
	suite := lang.Suite{Command: strings.Join(append([]string{program}, kept...), " "), Targets: targets}
	suite.Coverage = coverageOptions(tree, c)
	if c.Has("-k") || slices.ContainsFunc(targets, func(word string) bool { return strings.Contains(word, ".py") }) {
		suite.Breadth -= 2
	}
	marks := (lang.Command{Words: arguments}).Values("-m")
	if marks != nil && !strings.Contains(marks[0], "not ") {
		suite.Breadth -= 2
	}
	return suite, true
}

// script splits a call of a Python file into the interpreter's options, the file and its arguments.
func script(c lang.Command) (options []string, file string, arguments []string) {
	words := c.Words
	if interpreter.MatchString(c.Program()) && !c.Has("-m", "-c") {
		words = pythonOptions.Skip(c.Words[1:])
		options = c.Words[1 : len(c.Words)-len(words)]
	}
	if len(words) == 0 || !strings.HasSuffix(lang.Unquote(words[0]), ".py") {
		return nil, "", nil
	}
	return options, path.Clean(lang.Unquote(words[0])), words[1:]
}

var unittestOptions = lang.Options{
	Valued:   "--parallel",
	Dropped:  "--parallel -f --failfast --pdb",
	IsTarget: func(string) bool { return false },
}

func unittestSuite(program string, arguments []string) (lang.Suite, bool) {
	kept, _ := unittestOptions.Split(arguments)
	return lang.Suite{Command: strings.Join(append([]string{program}, kept...), " ")}, true
}

func adoptDjango(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	options, name, arguments := module(c)
	switch {
	case name == "django" && slices.Contains(arguments, "test"):
		return unittestSuite(python(options)+" -m django", arguments)
	case c.Is("django-admin test"):
		return unittestSuite("python3 -m django", c.Words[1:])
	}
	options, file, arguments := script(c)
	source := tree.Text(c.Dir, file)
	manages := path.Base(file) == "manage.py" && slices.Contains(arguments, "test")
	if manages || isTestScript(file, source) && strings.Contains(source, "django") {
		return unittestSuite(python(options)+" "+lang.Quote(file), arguments)
	}
	return lang.Suite{}, false
}

var testScript = regexp.MustCompile(
	`(^|/)((run_?|all_?)?tests?(_\w+)?|\w+_tests?|tests?/(run|__main__|__init__)\w*)\.py$`,
)

func isTestScript(file, source string) bool {
	return testScript.MatchString(file) && source != "" && !strings.Contains(source, "pytest")
}

func adoptUnittest(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	options, name, arguments := module(c)
	if name == "unittest" || name == "doctest" {
		suite, _ := unittestSuite(python(options)+" -m "+name, arguments)
		if name == "doctest" {
			suite.Breadth = -3
		}
		return suite, true
	}
	moduleFile := strings.ReplaceAll(name, ".", "/")
	for _, file := range []string{moduleFile + ".py", moduleFile + "/__main__.py"} {
		if name != "" && isTestScript(file, tree.Text(c.Dir, file)) {
			return unittestSuite(python(options)+" -m "+name, arguments)
		}
	}
	options, file, arguments := script(c)
	if isTestScript(file, tree.Text(c.Dir, file)) {
		return unittestSuite(python(options)+" "+lang.Quote(file), arguments)
	}
	return lang.Suite{}, false
}
