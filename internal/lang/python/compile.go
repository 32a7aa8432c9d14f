package python

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// A module may also fail for want of its settings or its arguments. A new one may need an optional package.
const (
	callFaults      = `(?m)^CallError: `
	loadFaults      = `(?m)^(Name|Call)Error: |due to a circular import`
	loadRegressions = `(?m)^[\w.]*(Load|Import|Syntax|Indentation|Decode|Parser|Scanner)Error: `
	missingModule   = `|(?m)^ModuleNotFoundError: `
	// missingPart is a module that is absent from a package which is there, or that the project's users lack.
	missingPart = `|(?m)^ModuleNotFoundError: (No module named '\w+\.|import of )`
)

//go:embed load.py
var loadProgram string

var (
	moduleName = regexp.MustCompile(`^\w+(\.\w+)*$`)
	entryPoint = regexp.MustCompile(`^([\w.]+):(\w+)`)
	// forAnotherSystem matches a module that need not load on Linux.
	forAnotherSystem = regexp.MustCompile(`(^|[_/])(windows|win32|darwin|macos|osx)[_/.]`)
	isScript         = regexp.MustCompile(`^#!.*python`)
)

// compile loads those of the files that are modules of a package, or scripts with no extension. Each comes first in a
// process of its own, since a circle of imports only fails from some of its members. Of any other
// file, which may be a program or be meant for another system, it only runs the imports.
func compile(tree *lang.Tree, files []string) (steps []lang.Step) {
	for _, file := range files {
		name := path.Base(file)
		steps = append(steps, entryPoints(tree, file)...)
		if !tree.Has(file) || lang.InTests(path.Dir(file)) || strings.HasPrefix(name, "test") {
			continue
		}
		root := packageRoot(file, func(other string) bool { return tree.Has(other) })
		module := dotted(lang.Relative(root, file))
		m := readManifests(tree, projectOf(tree, file))
		step := m.loadStep()
		mayNotLoad := root == path.Dir(file) || name == "__main__.py" || forAnotherSystem.MatchString(file)
		switch {
		case path.Ext(file) == ".py" && mayNotLoad:
			step = lang.Step{Dir: root, Source: lang.Default, Input: installedProgram + loadProgram, Faults: callFaults}
			step.Regressions = `(?m)^ImportError: `
			step.Line = "timeout 5 python3 - " + lang.Quote("./"+lang.Relative(root, file), "") + " # checks its calls"
		case path.Ext(file) == ".py" && moduleName.MatchString(module):
			step.Dir = root
			step.Input = installedProgram + loadProgram
			arguments := append([]string{module, m.distribution()}, m.leftOut(root, file)...)
			step.Line = "timeout 20 python3 - " + lang.Quote(arguments...)
			step.Line += " # imports it and checks its calls"
		case path.Ext(file) == "" && isScript.MatchString(tree.Text(file)):
			step.Line = "timeout 5 python3 -c 'import runpy, sys; runpy.run_path(sys.argv.pop())' " + lang.Quote(
				"./"+file,
			)
		default:
			continue
		}
		steps = append(steps, step)
	}
	return steps
}

func dotted(file string) string {
	module := strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__")
	return strings.ReplaceAll(module, "/", ".")
}

var developmentExtra = regexp.MustCompile(
	`^(tests?|testing|dev|develop(ment)?|docs?|documentation|lint(ing)?|types|typing|typecheck|cov(erage)?|ci|checks?|bench(marks?)?)($|[-_])`,
)

// systemMarker matches the condition of a dependency that only some systems get.
var systemMarker = regexp.MustCompile(`\b(sys_platform|platform_system|os_name)\s*==`)

// loadStep lets a module need a package that is not installed only if the project has some that not all users get: as
// extras, or on other systems. Nothing short of installing them tells which modules those hold.
func (m manifests) loadStep() lang.Step {
	step := lang.Step{Dir: ".", Source: lang.Default, Faults: loadFaults, Regressions: loadRegressions + missingModule}
	offered := slices.DeleteFunc(keys(m.Project.Extras), developmentExtra.MatchString)
	legacy := m.tree.Text(m.dir, "setup.py") + m.tree.Text(m.dir, "setup.cfg")
	hasExtras := len(offered) > 0 || m.meta.IsDefined("tool", "poetry", "extras") ||
		strings.Contains(legacy, "extras_require")
	if hasExtras || systemMarker.MatchString(legacy+m.tree.Text(m.dir, "pyproject.toml")) {
		step.Regressions = loadRegressions + missingPart
	}
	return step
}

// entryPoints loads the functions that pyproject.toml offers as commands, where the file is or was their module. Each
// must accept a call with no arguments.
func entryPoints(tree *lang.Tree, file string) (steps []lang.Step) {
	dir := tree.Nearest(path.Dir(file), "pyproject.toml")
	if path.Ext(file) != ".py" || !tree.Has(dir, "pyproject.toml") {
		return nil
	}
	scripts := readManifests(tree, dir).Project.Scripts
	for _, name := range keys(scripts) {
		target := entryPoint.FindStringSubmatch(scripts[name])
		if target == nil {
			continue
		}
		for _, root := range []string{dir, path.Join(dir, "src")} {
			if lang.Within(root, file) && dotted(lang.Relative(root, file)) == target[1] {
				step := lang.Step{Dir: root, Source: lang.Default, Faults: loadFaults}
				step.Regressions = loadRegressions + missingModule + `|(?m)^TypeError: missing a required`
				program := "from " + target[1] + " import " + target[2] + " as command"
				if target[0] == scripts[name] {
					program += "; import inspect; inspect.signature(command, follow_wrapped=False).bind()"
				}
				step.Line = "timeout 20 python3 -c " + lang.Quote(program)
				steps = append(steps, step)
			}
		}
	}
	return steps
}
