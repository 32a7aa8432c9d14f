package python

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	braces      = regexp.MustCompile(`\{([^{}]*)\}`)
	factorLine  = regexp.MustCompile(`^([\w!{},.-]+):(?:\s+(.*))?$`)
	envListItem = regexp.MustCompile(`(?:[^,{}\s]|\{[^}]*\})+`)
	pyFactor    = regexp.MustCompile(`^(c?py(py)?[\d.]*t?|\d\.\d+)$`)
	// numberRange stands for its two ends, which is enough to choose an environment.
	numberRange = regexp.MustCompile(`^(\d+)-(\d+)$`)
	sideEnv     = regexp.MustCompile(`mypy|lint|typ|doc|bench`)
	runsTests   = regexp.MustCompile(`test`)
)

// alternatives spells out the braces of a name such as py{311,312}-django{42,52}.
func alternatives(pattern string) []string {
	const most = 200
	names := []string{pattern}
	for i := 0; i < len(names) && len(names) < most; {
		place := braces.FindStringIndex(names[i])
		if place == nil {
			i++
			continue
		}
		var spelled []string
		for choice := range strings.SplitSeq(numberRange.ReplaceAllString(names[i][place[0]+1:place[1]-1], "$1,$2"), ",") {
			spelled = append(spelled, names[i][:place[0]]+strings.TrimSpace(choice)+names[i][place[1]:])
		}
		names = slices.Replace(names, i, i+1, spelled...)
	}
	return names
}

func (f toxFile) envList() (names []string) {
	listed := slices.Concat(f.sections["tox"]["envlist"], f.sections["tox:tox"]["envlist"])
	for _, item := range envListItem.FindAllString(strings.Join(listed, ","), -1) {
		names = append(names, alternatives(item)...)
	}
	return names
}

// lines gives a key's value in an environment, with its conditions and substitutions worked out.
func (f toxFile) lines(env, key string) []string {
	section := "testenv"
	for _, name := range slices.Sorted(maps.Keys(f.sections)) {
		pattern, isEnv := strings.CutPrefix(name, "testenv:")
		if isEnv && f.sections[name][key] != nil && slices.Contains(alternatives(pattern), env) {
			section = name
		}
	}
	return f.resolve(env, f.sections[section][key], 0)
}

var reference = regexp.MustCompile(`^\{\[([^\]]+)\](\w+)\}$`)

func (f toxFile) resolve(env string, written []string, depth int) (lines []string) {
	const maxDepth, maxLines = 3, 200
	for _, line := range written[:min(len(written), maxLines)] {
		conditional := factorLine.FindStringSubmatch(line)
		if conditional != nil {
			if !f.applies(conditional[1], env) {
				continue
			}
			line = conditional[2]
		}
		match := reference.FindStringSubmatch(line)
		if match == nil {
			lines = append(lines, f.substitute(line, env))
		} else if depth < maxDepth && len(lines) < maxLines {
			lines = append(
				lines,
				f.resolve(env, f.sections[match[1]][strings.ReplaceAll(match[2], "_", "")], depth+1)...)
		}
	}
	return lines
}

// applies reads a condition such as "django42,!py38". The Python is the set-up's, so a factor that names a version is
// not there, unless the condition lists all of the project's.
func (f toxFile) applies(condition, env string) bool {
	anyPython := f.listsEveryPython(condition)
	has := func(factor string) bool {
		name, negated := strings.CutPrefix(factor, "!")
		counts := anyPython || !pyFactor.MatchString(name)
		present := counts && slices.Contains(strings.Split(env, "-"), name) || name == "py" || name == "py3"
		return present != negated
	}
	for _, item := range envListItem.FindAllString(condition, -1) {
		for _, alternative := range alternatives(item) {
			if !slices.ContainsFunc(strings.Split(alternative, "-"), func(factor string) bool { return !has(factor) }) {
				return true
			}
		}
	}
	return false
}

func (f toxFile) listsEveryPython(condition string) bool {
	listed := strings.Split(condition, ",")
	return len(listed) > 1 && !slices.ContainsFunc(f.envList(), func(env string) bool {
		python, _, _ := strings.Cut(env, "-")
		return pyFactor.MatchString(python) && !strings.HasPrefix(python, "pypy") && !slices.Contains(listed, python)
	})
}

func (f toxFile) substitute(line, env string) string {
	values := map[string]string{
		"toxinidir":          ".",
		"toxroot":            ".",
		"envpython":          "python3",
		"envname":            env,
		"/":                  "/",
		":":                  ":",
		"envtmpdir":          "$TMPDIR",
		"tempdir":            "$TMPDIR",
		"toxworkdir":         "$TMPDIR",
		"workdir":            "$TMPDIR",
		"envdir":             "$TMPDIR",
		"envlogdir":          "$TMPDIR",
		"envsitepackagesdir": f.packages,
		"envbindir":          "$VIRTUAL_ENV/bin",
	}
	for range 3 { // a default may hold another
		line = braces.ReplaceAllStringFunc(line, func(use string) string {
			inner := use[1 : len(use)-1]
			kind, rest, _ := strings.Cut(inner, ":")
			switch kind {
			case "posargs":
				return rest
			case "env", "tty":
				_, fallback, _ := strings.Cut(rest, ":")
				return fallback
			}
			return values[strings.ReplaceAll(inner, "_", "")]
		})
	}
	return strings.ReplaceAll(line, "[]", "")
}

var oldPython = regexp.MustCompile(`^(c?py)?(2\.?\d|3\.?\d)$|pypy`)

// testEnv is the first environment that runs tests on a recent Python, or else the last on an old one: the versions
// of libraries that go with an old Python may not run on the machine's.
func (f toxFile) testEnv() string {
	chosen := "py"
	for _, env := range f.envList() {
		factors := strings.Split(env, "-")
		forTests := pyFactor.MatchString(factors[0]) || f.sections["testenv:"+env] == nil ||
			strings.HasPrefix(env, "test")
		if !forTests || sideEnv.MatchString(env) ||
			!runsTests.MatchString(strings.Join(f.lines(env, "commands"), " ")) {
			continue
		}
		if !slices.ContainsFunc(factors, oldPython.MatchString) {
			return env
		}
		if !strings.Contains(env, "pypy") {
			chosen = env
		}
	}
	return chosen
}

// testsInPlace reports whether the project has tox test its source through PYTHONPATH, and never install it. An install
// may then hide files that the tests need.
func testsInPlace(tree *lang.Tree, dir string) bool {
	f, found := readTox(tree, dir)
	if !found {
		return false
	}
	env := f.testEnv()
	isSet := func(lines []string) bool { return strings.EqualFold(strings.Join(lines, ""), "true") }
	skipsInstall := isSet(f.sections["tox"]["skipsdist"]) || isSet(f.lines(env, "skipinstall"))
	setsPath := slices.ContainsFunc(f.lines(env, "setenv"), func(line string) bool {
		return strings.HasPrefix(line, "PYTHONPATH")
	})
	commands := strings.Join(slices.Concat(f.lines(env, "commandspre"), f.lines(env, "commands")), " ")
	installsAnyway := isSet(f.lines(env, "usedevelop")) || strings.Contains(commands, "install")
	return skipsInstall && setsPath && !installsAnyway
}

// expandTox gives what tox would install and run in one environment.
func expandTox(tree *lang.Tree, c lang.Command) ([]lang.Script, bool) {
	f, found := readTox(tree, c.Dir)
	if !found || c.Has("--notest", "--version", "-l") {
		return nil, false
	}
	env, _, _ := strings.Cut(strings.Join(c.Values("-e"), ","), ",")
	if env == "" || pyFactor.MatchString(env) || strings.Contains(env, "$") {
		env = f.testEnv()
	}
	run := lang.Script{Dir: c.Dir, Name: env, Source: f.name + ", environment " + env}
	var lines []string
	for _, line := range slices.Concat(f.lines(env, "commandspre"), f.lines(env, "commands")) {
		lines = append(lines, strings.TrimLeft(line, "-! "))
	}
	run.Text = strings.Join(lines, "\n")
	if !runsTests.MatchString(run.Text) {
		return []lang.Script{run}, true
	}
	install := run
	install.Text = f.installs(env)
	dir := path.Join(f.lines(env, "changedir")...)
	if tree.HasDir(c.Dir, dir) {
		run.Dir = path.Join(c.Dir, dir)
	}
	for _, line := range f.lines(env, "setenv") {
		name, value, _ := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if variableName.MatchString(name) && value != "" && !strings.HasPrefix(name, "COVERAGE") {
			run.Env = append(run.Env, name+"="+strings.ReplaceAll(lang.Quote(value), "$TMPDIR", `'"$TMPDIR"'`))
		}
	}
	return []lang.Script{install, run}, true
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (f toxFile) installs(env string) string {
	var words []string
	for _, line := range f.lines(env, "deps") {
		if strings.HasPrefix(line, "-") {
			words = append(words, strings.Fields(line)...)
		} else if line != "" {
			words = append(words, line)
		}
	}
	listed := func(key string) []string { return envListItem.FindAllString(strings.Join(f.lines(env, key), ","), -1) }
	for _, group := range listed("dependencygroups") {
		words = append(words, "--group", group)
	}
	extras := listed("extras")
	if extras != nil {
		words = append(words, "-e", ".["+strings.Join(extras, ",")+"]")
	}
	if words == nil {
		return ""
	}
	return "pip install " + lang.Quote(words...)
}
