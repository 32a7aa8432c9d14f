package python

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var moduleName = regexp.MustCompile(`^\w+(\.\w+)+$`)

// compile imports those of the files that are modules of a package. Each comes first in a process of its own,
// since a circle of imports only fails from some of its members. A module may also fail for want of an optional
// package or of settings, which is no fault.
func compile(tree *lang.Tree, files []string) (steps []lang.Step) {
	for _, file := range files {
		isModule := path.Ext(file) == ".py" && !strings.HasPrefix(path.Base(file), "__") && tree.Has(file)
		if !isModule || lang.InTests(path.Dir(file)) || strings.HasPrefix(path.Base(file), "test") {
			continue
		}
		root := packageRoot(file, func(other string) bool { return tree.Has(other) })
		module := strings.ReplaceAll(strings.TrimSuffix(lang.Relative(root, file), ".py"), "/", ".")
		if moduleName.MatchString(module) {
			steps = append(steps, lang.Step{
				Dir: root, Line: "timeout 20 python3 -c 'import " + module + "'", Source: lang.Default,
				Faults: `(?m)^NameError: |due to a circular import`,
			})
		}
	}
	return steps
}
