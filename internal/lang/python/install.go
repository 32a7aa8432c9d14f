package python

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/huginn-bot/huginn/internal/lang"
)

const (
	pip             = "pip install"
	pipDateVariable = "PIP_UPLOADED_PRIOR_TO"
	// rebuild makes again what an editable install builds in the work tree, such as a compiled extension.
	rebuild = `python -m pip install --quiet --no-build-isolation --no-deps --ignore-installed --upgrade --target "$TMPDIR/editable" -e .`
	// withUv gets uv if the machine lacks it.
	withUv = "command -v uv >/dev/null || pip install --quiet uv; "
)

// installs gives the steps for one folder: those that the project declares, and then what its manifests ask for.
func (m manifests) installs(declared []lang.Command) (prepare, steps []lang.Step) {
	for _, c := range declared {
		step, wanted := m.declaredInstall(c)
		if wanted {
			steps = append(steps, step)
		}
	}
	own := m.uvInstall()
	usesUv := m.tree.Has(m.dir, "uv.lock") && m.tree.Has(m.dir, "pyproject.toml")
	if !usesUv {
		prepare, own = m.pipInstall()
	}
	// What the project declares may leave out what an action installs, so the manifests still count.
	for i := range own {
		own[i].Optional = own[i].Optional || len(steps) > 0
	}
	// A lockfile's versions come first, so that they are the ones that stay.
	if len(prepare) > 0 || usesUv {
		steps = append(own, steps...)
	} else {
		steps = append(steps, own...)
	}
	steps = withoutRepeats(steps)
	if m.isPackage() && m.compiles() {
		tools := append([]string{"wheel", "editables"}, m.Build.Requires...)
		if len(m.Build.Requires) == 0 {
			tools = append(tools, "setuptools>=64")
		}
		steps = append(
			steps,
			lang.Step{Dir: m.dir, Line: pip + " " + lang.Quote(tools...), Source: lang.Default, Optional: true},
		)
	}
	return prepare, steps
}

// withoutRepeats runs each line once, with the alternatives of all its mentions.
func withoutRepeats(steps []lang.Step) (kept []lang.Step) {
	for _, step := range steps {
		at := slices.IndexFunc(kept, func(old lang.Step) bool { return old.Dir == step.Dir && old.Line == step.Line })
		if at < 0 {
			kept = append(kept, step)
			continue
		}
		kept[at].Optional = kept[at].Optional && step.Optional
		kept[at].Partly = cmp.Or(kept[at].Partly, step.Partly)
		for _, line := range step.Else {
			if !slices.Contains(kept[at].Else, line) {
				kept[at].Else = append(kept[at].Else, line)
			}
		}
	}
	return kept
}

var (
	// compilingSetup matches a setup.py that builds files, compilingTool a requirement of such a build, and
	// compilingKey a key of pyproject.toml that asks for one.
	compilingSetup = regexp.MustCompile(`Extension\b|cmdclass|ext_modules|cffi_modules|[cC]ython|mypyc|skbuild|setuptools_rust`)
	compilingTool  = regexp.MustCompile(`(?i)cython|cffi|maturin|meson|scikit.build|mypy|setuptools.rust|pybind11|nanobind`)
	compilingKey   = regexp.MustCompile(
		`^tool\.(setuptools\.(ext-modules|cmdclass)|poetry\.build$|hatch\.build\..*hooks\.(custom|mypyc|cython)|pdm\.build\.(run-setuptools|custom-hook))`,
	)
)

// compiles reports whether an install may build files from the project's source.
func (m manifests) compiles() bool {
	asksForBuild := func(key toml.Key) bool { return compilingKey.MatchString(key.String()) }
	return compilingSetup.MatchString(m.tree.Text(m.dir, "setup.py")) ||
		slices.ContainsFunc(m.Build.Requires, compilingTool.MatchString) || slices.ContainsFunc(m.meta.Keys(), asksForBuild)
}

func (m manifests) uvInstall() []lang.Step {
	const sync = withUv + "uv sync --inexact --all-packages"
	line := sync
	for _, extra := range preferred(keys(m.Project.Extras)) {
		line += " --extra " + extra
	}
	for _, group := range preferred(keys(m.Groups)) {
		line += " --group " + group
	}
	return []lang.Step{
		{
			Dir:     m.dir,
			Line:    line,
			Source:  path.Join(m.dir, "uv.lock"),
			Else:    []string{line + " --no-default-groups", sync},
			Rebuild: rebuild,
		},
	}
}

func (m manifests) pipInstall() (prepare, steps []lang.Step) {
	install, source := pip, lang.Default
	pins, lockfile := m.locked()
	if pins != nil {
		constraints := `"$TMPDIR"/` + lang.Quote(strings.ReplaceAll(lockfile, "/", "_")+".txt")
		prepare = []lang.Step{{Dir: m.dir, Line: `printf '%s\n' ` + lang.Quote(pins...) + " >" + constraints}}
		install, source = pip+" -c "+constraints, lockfile
	}
	add := func(words []string, otherwise ...string) {
		if len(words) == 0 {
			return
		}
		if pins != nil { // a manifest may be ahead of its lockfile
			otherwise = append([]string{pip + " " + lang.Quote(words...)}, otherwise...)
		}
		steps = append(
			steps,
			lang.Step{Dir: m.dir, Line: install + " " + lang.Quote(words...), Source: source, Else: otherwise},
		)
	}
	mainFiles, testFiles := m.requirementsFiles()
	add(mainFiles)
	if m.isPackage() && !testsInPlace(m.tree, m.dir) {
		add([]string{"-e", strings.TrimSuffix(".["+strings.Join(m.testExtras(), ",")+"]", "[]")}, m.withoutItself()...)
		steps[len(steps)-1].Rebuild = rebuild
	} else {
		add(m.runtime())
	}
	add(testFiles)
	development := m.development()
	add(development)
	if len(development) > 0 {
		steps[len(steps)-1].Partly = oneByOne(development)
	}
	if len(testFiles)+len(development)+len(m.testExtras()) == 0 {
		steps = append(steps, m.condaInstall()...)
	}
	return prepare, steps
}

// oneByOne installs what it can of some packages, since one tool that cannot be had should not keep tests from running.
func oneByOne(packages []string) string {
	return "for one in " + lang.Quote(packages...) + "; do " + pip + ` "$one" || true; done`
}

// withoutItself are the lesser installs for a project whose extras fail, or that is an application and no package.
func (m manifests) withoutItself() (lines []string) {
	if m.testExtras() != nil {
		lines = append(lines, pip+" -e .")
	}
	wanted := m.runtime()
	for _, extra := range m.testExtras() {
		wanted = append(wanted, m.Project.Extras[extra]...)
	}
	if m.name() != "" && !m.compiles() {
		lines = append(lines, pip+" "+lang.Quote(append(wanted, "pip")...))
	}
	return lines
}

var (
	pipOptions = lang.Options{
		Valued:  "-r --requirement -c --constraint -e --editable --group --python -i --index-url --extra-index-url -f --find-links --only-binary --no-binary",
		Dropped: "--user --system --python --break-system-packages --group -U --upgrade",
	}
	ownFolder = regexp.MustCompile(`^\.(/[\w./-]*)?(\[.*\])?$`)
	// ciTool matches what CI installs for its own sake.
	ciTool = regexp.MustCompile(
		`(?i)^(pip|wheel|uv|tox\S*|nox\S*|poetry\S*|pipenv|pdm|hatch|pipx|build|twine|codecov|coveralls|virtualenv|pre-commit)($|[=<>~!\[])|\.whl|^dist/`,
	)
)

// declaredInstall fits one of the project's own install commands to the set-up's environment.
func (m manifests) declaredInstall(c lang.Command) (step lang.Step, wanted bool) {
	step = lang.Step{Dir: c.Dir, Source: c.Source, Optional: true}
	if c.Is("uv sync") {
		flags := syncFlags(c)
		step.Line, step.Rebuild = withUv+strings.Join(append([]string{"uv sync --inexact"}, flags...), " "), rebuild
		return step, flags != nil
	}
	at := slices.Index(c.Words, "install")
	if !c.Is("pip", "pip3", "uv pip") || at < 0 {
		return m.managerInstall(c)
	}
	options, names := pipOptions.Split(c.Words[at+1:])
	var words []string
	for _, name := range names {
		if ownFolder.MatchString(lang.Unquote(name)) { // a copy would be of the set-up's commit
			words = append(words, "-e", name)
		} else if !ciTool.MatchString(lang.Unquote(name)) {
			words = append(words, name)
		}
	}
	for _, group := range c.Values("--group") {
		words = append(words, lang.Quote(m.group(group, 0)...))
	}
	step.Line = strings.Join(slices.Concat([]string{pip}, options, words), " ")
	step.Rebuild = rebuild
	step.Partly = m.eachAlone(c.Dir, slices.Concat(options, words))
	return step, words != nil || c.Has("-r", "--requirement", "-e", "--editable") ||
		slices.ContainsFunc(options, isJoinedFile)
}

func isJoinedFile(option string) bool { return strings.HasPrefix(lang.Unquote(option), "-r") }

// managerInstall takes the extras and groups that a call of Poetry or PDM names.
func (m manifests) managerInstall(c lang.Command) (step lang.Step, wanted bool) {
	split := func(values []string) []string {
		return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || r == ' ' })
	}
	extras := split(c.Values("-E", "--extras"))
	if c.Has("--all-extras") {
		extras = keys(m.Project.Extras)
		for _, key := range m.meta.Keys() {
			if len(key) == 4 && strings.HasPrefix(key.String(), "tool.poetry.extras.") {
				extras = append(extras, key[3])
			}
		}
	}
	var words []string
	if len(extras) > 0 {
		words = []string{"-e", ".[" + strings.Join(extras, ",") + "]"}
	}
	for _, group := range split(c.Values("--with", "--only", "-G", "--group")) {
		words = slices.Concat(
			words,
			requirements(m.meta, m.Tool.Poetry.Group[group].Dependencies),
			m.group(group, 0),
			m.Tool.PDM.Groups[group],
		)
	}
	line := pip + " " + lang.Quote(words...)
	return lang.Step{Dir: m.dir, Line: line, Source: c.Source, Optional: true, Rebuild: rebuild}, len(words) > 0
}
