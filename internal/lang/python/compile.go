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
	moduleName = regexp.MustCompile(`^\w+(\.\w+)+$`)
	isScript   = regexp.MustCompile(`^#!.*python`)
)

// compile loads those of the files that are modules of a package, or scripts with no extension. Each comes first in a
// process of its own, since a circle of imports only fails from some of its members.
func compile(tree *lang.Tree, files []string) (steps []lang.Step) {
	for _, file := range files {
		name := path.Base(file)
		if !tree.Has(file) || lang.InTests(path.Dir(file)) || strings.HasPrefix(name, "test") ||
			strings.HasPrefix(name, "__") {
			continue
		}
		root := packageRoot(file, func(other string) bool { return tree.Has(other) })
		module := strings.ReplaceAll(strings.TrimSuffix(lang.Relative(root, file), ".py"), "/", ".")
		step := lang.Step{Dir: ".", Source: lang.Default, Faults: loadFaults, Regressions: loadRegressions}
		switch {
		case path.Ext(file) == ".py" && moduleName.MatchString(module):
			step.Dir = root
			step.Line = "timeout 20 python3 -c 'import " + module + "'"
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
