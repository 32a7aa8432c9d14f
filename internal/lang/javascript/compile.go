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
	linkErrors = `Cannot find module '[./#]|Directory import|does not provide an export`
	// loadErrors may also be those of a new file that needs an optional package.
	loadErrors = `Cannot find (module|package)|ERR_PACKAGE_|SyntaxError: .*JSON`
)

var (
	isModulePackage = regexp.MustCompile(`"type"\s*:\s*"module"`)
	mayTransform    = regexp.MustCompile(
		`"(build|prepare|prepack)|vite|webpack|rollup|esbuild|babel|swc|typescript|tsx|parcel|next|nuxt|jest|bun`,
	)
)

// compile has Node.js parse the files. Where no tool transforms them, it links those that are ES modules, and loads the
// others.
func compile(tree *lang.Tree, sources []string) (steps []lang.Step) {
	for _, file := range lang.Distinct(slices.Concat(sources, entriesAfterRemoval(tree, sources))) {
		isScript := slices.Contains([]string{".js", ".cjs", ".mjs"}, path.Ext(file)) && tree.Has(file)
		if !isScript || files.HasTest(file) {
			continue
		}
		manifest := tree.Text(tree.Nearest(path.Dir(file), "package.json"), "package.json")
		isModule := path.Ext(file) == ".mjs" || path.Ext(file) == ".js" && isModulePackage.MatchString(manifest)
		isPlain := !mayTransform.MatchString(manifest+tree.Text("package.json")) && plainPath.MatchString(file) &&
			!importsURL.MatchString(tree.Text(file))
		step := lang.Step{
			Dir:         ".",
			Source:      lang.Default,
			Faults:      earlyErrors + "|" + linkErrors,
			Regressions: loadErrors,
		}
		switch {
		case !isPlain:
			step.Line = "node --check " + lang.Quote("./"+file)
			step.Faults = earlyErrors
		case isModule:
			// All imports are linked before the first one runs, and that ends the process.
			step.Line = `node --input-type=module -e 'import "data:text/javascript,process.exit()"; import "./` + file + `"'`
		default:
			step.Line = `timeout 5 node -e 'require("./` + file + `"); process.exit(0)'`
		}
		steps = append(steps, step)
	}
	return steps
}

var (
	importsURL = regexp.MustCompile(`(from|import)\s*["'](/|https?:)`)
	scriptPath = regexp.MustCompile(`"([\w./-]+\.[cm]?js)"`)
)

// entriesAfterRemoval lists the scripts that a package's manifest names, if one of its files is gone. They may reach
// that by a name which the manifest gives it.
func entriesAfterRemoval(tree *lang.Tree, sources []string) (entries []string) {
	for _, file := range sources {
		if tree.Has(file) {
			continue
		}
		dir := tree.Nearest(path.Dir(file), "package.json")
		for _, named := range lang.Captures(scriptPath, tree.Text(dir, "package.json")) {
			entries = append(entries, path.Join(dir, named))
		}
	}
	return entries
}

// plainPath matches what needs no escape in the shell, in a string or in a URL.
var plainPath = regexp.MustCompile(`^[\w./@-]+$`)
