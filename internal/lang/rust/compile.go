package rust

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	featureGate = regexp.MustCompile(`feature\s*=\s*"([\w+.-]+)"`)
	// jointGate captures conditions that must all hold.
	jointGate = regexp.MustCompile(`cfg\(all\(([^()]*)\)\)`)
)

// compile checks benchmarks, and each crate with the features that gate code in the files, or the files themselves.
// Features are only tried together where a gate asks for that, since some exclude one another. For one that is on by
// default, the crate is checked without.
func compile(tree *lang.Tree, files []string) (steps []lang.Step) {
	for _, file := range files {
		crate := tree.Nearest(path.Dir(file), "Cargo.toml")
		if path.Ext(file) != ".rs" || !tree.Has(crate, "Cargo.toml") {
			continue
		}
		for _, line := range checksOf(tree, crate, file) {
			isKnown := slices.ContainsFunc(
				steps,
				func(other lang.Step) bool { return other.Dir == crate && other.Line == line },
			)
			if !isKnown {
				steps = append(steps, lang.Step{Dir: crate, Line: line, Source: lang.Default})
			}
		}
	}
	return steps
}

func checksOf(tree *lang.Tree, crate, file string) (lines []string) {
	folder, _, _ := strings.Cut(lang.Relative(crate, file), "/")
	switch folder {
	case "benches":
		return []string{"cargo check --benches"}
	case "examples":
		return []string{"cargo check --examples --all-features"}
	case "tests":
		return nil
	}
	var manifest struct{ Features map[string][]string }
	tree.TOML(path.Join(crate, "Cargo.toml"), &manifest)
	gated := moduleGates(tree, crate, file) + tree.Text(file)
	if strings.Contains(gated, "not(debug_assertions)") {
		lines = append(lines, "cargo check --release")
	}
	for _, feature := range lang.Captures(featureGate, gated) {
		if isOnByDefault(manifest.Features, feature) {
			lines = append(lines, "cargo check --no-default-features")
		} else {
			check := "cargo check --features " + lang.Quote(feature)
			lines = append(lines, check+" || "+check+" --no-default-features") // it may exclude a default one
		}
	}
	for _, gate := range lang.Captures(jointGate, gated) {
		features := lang.Captures(featureGate, gate)
		if len(features) > 1 {
			lines = append(lines, "cargo check --features "+lang.Quote(strings.Join(features, ",")))
		}
	}
	return lines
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
		declaration := regexp.MustCompile(
			`((?:#\[[^\]]*\]\s*|//.*\s*)+)(?:pub(?:\([^)]*\))?\s+)?mod\s+` + regexp.QuoteMeta(
				path.Base(module),
			) + `\s*;`,
		)
		dir := path.Dir(module)
		for _, parent := range []string{dir + ".rs", dir + "/mod.rs", dir + "/lib.rs", dir + "/main.rs"} {
			gates.WriteString(strings.Join(lang.Captures(declaration, tree.Text(parent)), "\n"))
		}
	}
	return gates.String()
}
