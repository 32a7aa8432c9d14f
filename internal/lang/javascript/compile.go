package javascript

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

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
	// needsHost matches the manifest of an editor's extension, to which the editor supplies a module.
	needsHost    = regexp.MustCompile(`"engines"\s*:\s*\{[^}]*"(vscode|atom)"`)
	mayTransform = regexp.MustCompile(
		`"(build|prepare|prepack)|vite\b|webpack|rollup|esbuild|babel|swc|typescript|tsx|parcel|next|nuxt|jest|bun`,
	)
)

// compile has Node.js parse the files. Where no tool transforms them, it links those that are ES modules, and loads the
// others.
func compile(tree *lang.Tree, sources []string) (steps []lang.Step) {
	pages := sync.OnceValue(func() []string { return pagesWithImportMap(tree) })
	for _, file := range lang.Distinct(slices.Concat(sources, entriesAfterRemoval(tree, sources))) {
		isScript := slices.Contains([]string{".js", ".cjs", ".mjs"}, path.Ext(file))
		if !isScript || files.HasTest(file) {
			continue
		}
		dir := tree.Nearest(path.Dir(file), "package.json")
		manifest := tree.Text(dir, "package.json")
		isInPackage := func(page string) bool { return lang.Within(dir, page) }
		isPlain := !mayTransform.MatchString(manifest+tree.Text("package.json")) && plainPath.MatchString(file) &&
			!needsHost.MatchString(manifest) && !importsURL.MatchString(tree.Text(file)) &&
			!slices.ContainsFunc(pages(), isInPackage)
		// A file that is gone only has to load if the package still offers it or starts it.
		if !tree.Has(file) && (!isPlain || !readManifest(tree, dir).offersOrStarts(file)) {
			continue
		}
		step := lang.Step{
			Dir:         ".",
			Source:      lang.Default,
			Line:        modulePath(dir, manifest) + loadLine(file, manifest),
			Faults:      earlyErrors + "|" + linkErrors,
			Regressions: loadErrors,
		}
		if !isPlain {
			step.Line = "node --check " + lang.Quote("./"+file)
			step.Faults = earlyErrors
		}
		steps = append(steps, step)
		if isPlain && isModule(file, manifest) && mayNeedCommonJS(tree.Text(file)) {
			step.Line = `timeout 5 node --input-type=module -e 'await import("./` + file + `"); process.exit(0)'`
			step.Faults, step.Regressions = `is not defined in ES module scope`, ""
			steps = append(steps, step)
		}
	}
	return steps
}

// pagesWithImportMap lists those that tell the browser where their modules are.
func pagesWithImportMap(tree *lang.Tree) []string {
	return slices.DeleteFunc(slices.Clone(tree.Own), func(file string) bool {
		return path.Ext(file) != ".html" || !strings.Contains(tree.Text(file), `"importmap"`)
	})
}

// commonJSName matches what an ES module lacks. Only running the module shows whether it relies on that.
var commonJSName = regexp.MustCompile(`\b(__dirname|__filename|module\.exports)\b|\brequire\(`)

// mayNeedCommonJS is false for a module that makes such names for itself, from its own address.
func mayNeedCommonJS(module string) bool {
	return commonJSName.MatchString(module) && !strings.Contains(module, "import.meta")
}

func isModule(file, manifest string) bool {
	return path.Ext(file) == ".mjs" || path.Ext(file) == ".js" && isModulePackage.MatchString(manifest)
}

func loadLine(file, manifest string) string {
	if isModule(file, manifest) {
		// All imports are linked before the first one runs, and that ends the process.
		return `node --input-type=module -e 'import "data:text/javascript,process.exit()"; import "./` + file + `"'`
	}
	return `timeout 5 node -e 'require("./` + file + `"); process.exit(0)'`
}

var startsWithPath = regexp.MustCompile(`"start"\s*:\s*"[^"]*\bNODE_PATH=([\w./-]+)`)

// modulePath sets the folder in which a package's program looks for modules when it is started, if it has one.
func modulePath(dir, manifest string) string {
	folders := lang.Captures(startsWithPath, manifest)
	if len(folders) == 0 {
		return ""
	}
	return "NODE_PATH=" + lang.Quote(path.Join(dir, folders[0])) + " "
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
