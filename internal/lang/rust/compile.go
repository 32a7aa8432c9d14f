package rust

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var featureGate = regexp.MustCompile(`feature\s*=\s*"([\w+.-]+)"`)

// compile checks each crate with the features that gate code in the files, or the files themselves. Features are
// tried one at a time, since some exclude one another.
func compile(tree *lang.Tree, files []string) (steps []lang.Step) {
	const maxSteps = 4
	seen := map[[2]string]bool{}
	for _, file := range files {
		crate := tree.Nearest(path.Dir(file), "Cargo.toml")
		if path.Ext(file) != ".rs" || !tree.Has(crate, "Cargo.toml") {
			continue
		}
		var manifest struct{ Features map[string][]string }
		tree.TOML(path.Join(crate, "Cargo.toml"), &manifest)
		gates := moduleGates(tree, crate, file) + tree.Text(file)
		for _, feature := range lang.Captures(featureGate, gates) {
			key := [2]string{crate, feature}
			if seen[key] || len(steps) == maxSteps || isOnByDefault(manifest.Features, feature) {
				continue
			}
			seen[key] = true
			steps = append(steps, lang.Step{Dir: crate, Line: "cargo check --features " + lang.Quote(feature), Source: lang.Default})
		}
	}
	return steps
}

func isOnByDefault(features map[string][]string, feature string) bool {
	on := map[string]bool{}
	for queue := []string{"default"}; len(queue) > 0; queue = queue[1:] {
		if !on[queue[0]] {
			on[queue[0]] = true
			queue = append(queue, features[queue[0]]...)
		}
	}
	return on[feature]
}

// moduleGates is the text of the attributes on the declarations of a file's module, and of those above it.
func moduleGates(tree *lang.Tree, crate, file string) string {
	var gates strings.Builder
	module := strings.TrimSuffix(strings.TrimSuffix(file, ".rs"), "/mod")
	for ; module != crate && module != "."; module = path.Dir(module) {
		declaration := regexp.MustCompile(`((?:#\[[^\]]*\]\s*|//.*\s*)+)(?:pub(?:\([^)]*\))?\s+)?mod\s+` + regexp.QuoteMeta(path.Base(module)) + `\s*;`)
		dir := path.Dir(module)
		for _, parent := range []string{dir + ".rs", dir + "/mod.rs", dir + "/lib.rs", dir + "/main.rs"} {
			gates.WriteString(strings.Join(lang.Captures(declaration, tree.Text(parent)), "\n"))
		}
	}
	return gates.String()
}
