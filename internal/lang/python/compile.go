package python

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// A module may also fail for want of its settings or its arguments. A new one may need an optional package.
const (
	loadFaults      = `(?m)^NameError: |due to a circular import`
	loadRegressions = `(?m)^[\w.]*(Import|ModuleNotFound|Syntax|Indentation|Decode|Parser|Scanner)Error: `
)

var (
	moduleName   = regexp.MustCompile(`^\w+(\.\w+)+$`)
	importsTests = regexp.MustCompile(`(?m)^(?:from|import) (tests?)\b`)
	entryPoint   = regexp.MustCompile(`^([\w.]+):(\w+)`)
	isScript     = regexp.MustCompile(`^#!.*python`)
)

// compile loads those of the files that are modules of a package, or scripts with no extension. Each comes first in a
// process of its own, since a circle of imports only fails from some of its members.
func compile(tree *lang.Tree, files []string) (steps []lang.Step) {
	for _, file := range files {
		name := path.Base(file)
		steps = append(steps, entryPoints(tree, file)...)
		if !tree.Has(file) || lang.InTests(path.Dir(file)) || strings.HasPrefix(name, "test") || name == "__main__.py" {
			continue
		}
		root := packageRoot(file, func(other string) bool { return tree.Has(other) })
		module := dotted(lang.Relative(root, file))
		step := lang.Step{Dir: ".", Source: lang.Default, Faults: loadFaults, Regressions: loadRegressions}
		switch {
		case path.Ext(file) == ".py" && moduleName.MatchString(module):
			step.Dir = root
			step.Line = load(hideTests(tree, file) + "import " + module)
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

func load(code string) string { return "timeout 20 python3 -c " + lang.Quote(code) }

// hideTests gives the code that keeps a module from importing the project's tests, which its users do not have.
func hideTests(tree *lang.Tree, file string) string {
	folder := importsTests.FindStringSubmatch(tree.Text(file))
	if folder == nil || !tree.HasDir(folder[1]) {
		return ""
	}
	return `import sys; sys.modules["` + folder[1] + `"] = None; `
}

// entryPoints loads the functions that pyproject.toml offers as commands, where the file is or was their module.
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
				step := lang.Step{Dir: root, Source: lang.Default, Faults: loadFaults, Regressions: loadRegressions}
				step.Line = load("from " + target[1] + " import " + target[2])
				steps = append(steps, step)
			}
		}
	}
	return steps
}
