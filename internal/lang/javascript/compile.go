package javascript

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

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
		isScript := slices.Contains([]string{".js", ".cjs", ".mjs"}, path.Ext(file))
		if !isScript || files.HasTest(file) {
			continue
		}
		dir := tree.Nearest(path.Dir(file), "package.json")
		manifest := tree.Text(dir, "package.json")
		isPlain := !mayTransform.MatchString(manifest+tree.Text("package.json")) && plainPath.MatchString(file) &&
			!importsURL.MatchString(tree.Text(file))
		// A file that is gone only has to load if the package still offers it.
		if !tree.Has(file) && (!isPlain || !slices.Contains(readManifest(tree, dir).entries(), file)) {
			continue
		}
		step := lang.Step{
			Dir:         ".",
			Source:      lang.Default,
			Line:        loadLine(file, manifest),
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
	return slices.Concat(steps, loadAsInstalled(tree, sources), loadAsPacked(tree, sources))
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

// copyWith goes to a copy of the project that has only the named packages.
const copyWith = `copy=$(mktemp -d) && tar -c --exclude=node_modules --exclude=.git . | tar -xC "$copy" && ` +
	`for name in %s; do to=$copy/node_modules/$name; ` +
	`mkdir -p "${to%%/*}"; ln -s "$PWD/node_modules/$name" "$to"; done; cd "$copy" && `

var importedPackage = regexp.MustCompile(`(?:from |import |require\()["']((?:@[\w.-]+/)?[\w.-]+)`)

// loadAsInstalled is for source that imports a development dependency. It loads the root package's entries with only
// the dependencies that its users get.
func loadAsInstalled(tree *lang.Tree, sources []string) (steps []lang.Step) {
	m := readManifest(tree, ".")
	installed := slices.Concat(
		slices.Sorted(maps.Keys(m.Dependencies)),
		slices.Sorted(maps.Keys(m.PeerDependencies)),
		slices.Sorted(maps.Keys(m.OptionalDependencies)),
	)
	var absent []string
	for _, file := range slices.DeleteFunc(slices.Clone(sources), files.HasTest) {
		for _, name := range lang.Captures(importedPackage, tree.Text(file)) {
			if m.DevDependencies[name] != "" && !slices.Contains(installed, name) {
				absent = append(absent, regexp.QuoteMeta(name))
			}
		}
	}
	if absent == nil || m.Private || len(m.members(tree)) > 0 {
		return nil
	}
	for _, entry := range m.entries() {
		if tree.Has(entry) && plainPath.MatchString(entry) {
			steps = append(steps, lang.Step{
				Dir:    ".",
				Line:   fmt.Sprintf(copyWith, lang.Quote(installed...)) + loadLine(entry, tree.Text(m.file())),
				Source: lang.Default,
				Faults: `Cannot find (module|package) '(` + strings.Join(absent, "|") + `)['/]`,
			})
		}
	}
	return steps
}

// unpack goes to a copy of the files that npm would publish, which has all the project's packages.
const unpack = `copy=$(mktemp -d) && npm pack --silent --offline --ignore-scripts --pack-destination "$copy" && ` +
	`ln -s "$PWD/node_modules" "$copy" && cd "$copy" && tar -xzf ./*.tgz && cd package && `

// loadAsPacked is for a script that the root package's list of files may leave out. Where no tool builds the package,
// it loads the entries from what would be published.
func loadAsPacked(tree *lang.Tree, sources []string) (steps []lang.Step) {
	m := readManifest(tree, ".")
	manifest := tree.Text(m.file())
	mayBeLeftOut := func(file string) bool {
		isListed := slices.ContainsFunc(m.Files, func(listed string) bool {
			return lang.Within(listed, file)
		})
		return !isListed && tree.Has(file) && scriptPath.MatchString(`"`+file+`"`) && !files.HasTest(file)
	}
	isPublishedAsItIs := !m.Private && m.Files != nil && !mayTransform.MatchString(manifest)
	if !isPublishedAsItIs || !slices.ContainsFunc(sources, mayBeLeftOut) {
		return nil
	}
	for _, entry := range m.entries() {
		if tree.Has(entry) && plainPath.MatchString(entry) {
			line := unpack + loadLine(entry, manifest)
			steps = append(steps, lang.Step{Dir: ".", Line: line, Source: lang.Default, Faults: linkErrors})
		}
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
