package rust

import (
	"path"
	"regexp"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	includesFile = regexp.MustCompile(`include(_str|_bytes)?!|(?m)^\s*(pub\S* )?mod \w+;`)
	editsList    = regexp.MustCompile(`(?m)^\s*((in|ex)clude\b|"[^"]*",?$)`)
	mayLackStd   = regexp.MustCompile(`#!\[cfg_attr\(.*no_std`)
)

const compileError = `could not compile`

// releaseChecks compiles a crate without the standard library if it offers that, and from the files that it would
// publish if it lists them.
func releaseChecks(tree *lang.Tree, edits []lang.Edit) (steps []lang.Step) {
	for _, edit := range edits {
		crate := tree.Nearest(path.Dir(edit.File), "Cargo.toml")
		isManifest := path.Base(edit.File) == "Cargo.toml"
		if path.Ext(edit.File) != ".rs" && !isManifest || !tree.Has(crate, "Cargo.toml") {
			continue
		}
		if mayLackStd.MatchString(tree.Text(crate, "src/lib.rs")) {
			steps = append(steps, lang.RegressionCheck(crate, "cargo check --no-default-features", compileError))
		}
		var manifest struct {
			Package struct{ Include, Exclude any }
		}
		tree.TOML(path.Join(crate, "Cargo.toml"), &manifest)
		listsFiles := manifest.Package.Include != nil || manifest.Package.Exclude != nil
		if listsFiles && (includesFile.MatchString(edit.Lines) || isManifest && editsList.MatchString(edit.Lines)) {
			const line = "timeout 60 cargo package --allow-dirty"
			steps = append(steps, lang.RegressionCheck(crate, line, `couldn't read|file not found for module`))
		}
	}
	return steps
}
