package javascript

import (
	"path"
	"regexp"
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
)

const (
	// earlyErrors are wrong in every dialect. What Node.js says of an unexpected token may be about JSX or Flow.
	earlyErrors = `has already been declared|Duplicate export|is not defined in module|Illegal (break|continue)|Missing initializer`
	// linkErrors are only wrong where Node.js loads the files as they are.
	linkErrors = `Cannot find module|Directory import|does not provide an export`
)

var (
	isModulePackage = regexp.MustCompile(`"type"\s*:\s*"module"`)
	mayTransform    = regexp.MustCompile(`"(build|prepare|prepack)|vite|webpack|rollup|esbuild|babel|swc|typescript|tsx|parcel|next|nuxt|jest|bun`)
)

// compile has Node.js parse the files, and link those that are ES modules. None of them is run.
func compile(tree *lang.Tree, sources []string) (steps []lang.Step) {
	for _, file := range sources {
		isScript := slices.Contains([]string{".js", ".cjs", ".mjs"}, path.Ext(file)) && tree.Has(file)
		if !isScript || files.HasTest(file) {
			continue
		}
		manifest := tree.Text(tree.Nearest(path.Dir(file), "package.json"), "package.json")
		isModule := path.Ext(file) == ".mjs" || path.Ext(file) == ".js" && isModulePackage.MatchString(manifest)
		step := lang.Step{Dir: ".", Line: "node --check " + lang.Quote("./"+file), Source: lang.Default, Faults: earlyErrors}
		if isModule && !mayTransform.MatchString(manifest+tree.Text("package.json")) && plainPath.MatchString(file) {
			// All imports are linked before the first one runs, and that ends the process.
			step.Line = `node --input-type=module -e 'import "data:text/javascript,process.exit()"; import "./` + file + `"'`
			step.Faults += "|" + linkErrors
		}
		steps = append(steps, step)
	}
	return steps
}

// plainPath matches what needs no escape in the shell, in a string or in a URL.
var plainPath = regexp.MustCompile(`^[\w./@-]+$`)
