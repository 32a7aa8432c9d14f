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

// These put a package's files in $copy/package. npm only packs one that has a name and a version.
const (
	copyPacked = `npm pack --silent --offline --ignore-scripts --pack-destination "$copy" && tar -xzf "$copy"/*.tgz -C "$copy"`
	copyAll    = `mkdir "$copy/package" && tar -c --exclude=node_modules --exclude=.git . | tar -xC "$copy/package"`
)

// enterCopy goes to such a copy, which has only the named packages.
const enterCopy = `copy=$(mktemp -d) && %s && for name in %s; do to=$copy/node_modules/$name; ` +
	`from=$PWD/node_modules/$name; test -e "$from" || from=$HUGINN_ROOT/node_modules/$name; ` +
	`mkdir -p "${to%%/*}"; ln -s "$from" "$to"; done && cd "$copy/package" && `

// namesModule matches an import of a module. It captures the module.
var namesModule = regexp.MustCompile(`(?:\bfrom |\bimport |\brequire\()["']([^"']+)["']`)

// A project that is bundled, and does not say which of its files to publish, is deployed as that bundle.
var (
	bundles    = regexp.MustCompile(`--bundle|\b(webpack|parcel|vite)\b`)
	listsFiles = regexp.MustCompile(`"(files|exports|bin|publishConfig)"\s*:`)
)

// releaseChecks tries the root package and the members of its workspace that the edits may have broken.
func releaseChecks(tree *lang.Tree, edits []lang.Edit) (steps []lang.Step) {
	const maxPackages = 3
	packages := append(readManifest(tree, ".").members(tree), ".")
	var dirs []string
	for _, edit := range edits {
		dir := tree.Nearest(path.Dir(edit.File), "package.json")
		if mayBreakPackage(edit) && slices.Contains(packages, dir) {
			dirs = append(dirs, dir)
		}
		isProgram := slices.Contains(readManifest(tree, dir).programs(), edit.File)
		if isProgram && tree.Has(edit.File) && strings.Contains(edit.Lines, "#!") {
			line := "head -n 1 " + lang.Quote("./"+edit.File) + ` | grep '^#!' || ! echo 'it does not start with #!'`
			steps = append(steps, lang.RegressionCheck(".", line, "does not start"))
		}
	}
	dirs = lang.Distinct(dirs)
	for _, dir := range dirs[:min(len(dirs), maxPackages)] {
		steps = append(steps, loadAsPublished(tree, readManifest(tree, dir))...)
	}
	return steps
}

// loadAsPublished loads a package's entries from what would be published, with the dependencies that its users get.
// Test runners resolve more imports than Node.js does, and a checkout has more files and packages.
func loadAsPublished(tree *lang.Tree, m manifest) (steps []lang.Step) {
	const maxEntries = 3
	isSite := bundles.MatchString(m.Scripts["build"]) && !listsFiles.MatchString(tree.Text(m.file())) &&
		!tree.Has(m.dir, ".npmignore")
	if m.Private || isSite || len(m.members(tree)) > 0 {
		return nil
	}
	installed := slices.Concat(
		slices.Sorted(maps.Keys(m.Dependencies)),
		slices.Sorted(maps.Keys(m.PeerDependencies)),
		slices.Sorted(maps.Keys(m.OptionalDependencies)),
	)
	copyFiles := copyPacked
	if m.Name == "" || m.Version == "" {
		copyFiles = copyAll
	}
	for _, entry := range m.entries() {
		isBuilt := !tree.Has(entry)
		entry = lang.Relative(m.dir, entry)
		if !plainPath.MatchString(entry) || isBuilt && m.Scripts["build"] == "" || len(steps) == maxEntries {
			continue
		}
		line := fmt.Sprintf(enterCopy, copyFiles, lang.Quote(installed...)) + loadLine(entry, tree.Text(m.file()))
		if isBuilt {
			line = "{ test -e ./" + entry + " || timeout 60 npm run --silent build >/dev/null 2>&1; } && " + line
		}
		steps = append(steps, lang.RegressionCheck(m.dir, line, linkErrors+"|"+loadErrors+"|ENOENT"))
	}
	return steps
}

// readsOwnFile matches the path of a file beside the module, which the package may leave out.
var readsOwnFile = regexp.MustCompile(`__dirname|import\.meta\.(url|dirname)`)

// mayBreakPackage reports whether an edit changes the manifest, or which modules or files a module loads.
func mayBreakPackage(edit lang.Edit) bool {
	if path.Base(edit.File) == "package.json" || readsOwnFile.MatchString(edit.Lines) {
		return true
	}
	counts := map[string]int{}
	for _, found := range namesModule.FindAllStringSubmatch(edit.Lines, -1) {
		counts[found[1]]++
	}
	for module, count := range counts {
		// One that an old and a new line both name was imported before.
		if count%2 == 1 && !strings.HasPrefix(module, "node:") {
			return slices.Contains(files.Code, path.Ext(edit.File))
		}
	}
	return false
}
