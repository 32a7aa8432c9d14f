package rust

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// lockedCrate is an entry of Cargo.lock.
type lockedCrate struct{ Name, Version, Source string }

var (
	crateName    = regexp.MustCompile(`^[\w-]+$`)
	featureLists = regexp.MustCompile(`features\s*=\s*\[([^\]]*)\]|"[\w-]+\??/([\w-]+)"`)
	featureName  = regexp.MustCompile(`[\w-]+`)
)

// withoutGitDependencies is a shell line that puts a placeholder in the place of each locked git dependency, or is
// empty if there is none. Cargo builds no member of a workspace while one of them, perhaps a fuzzer, needs a repository
// that is private or gone. A placeholder does not compile, so nothing can pass with one.
func withoutGitDependencies(tree *lang.Tree, dir string, members []lang.Package) string {
	const folder = `"$CARGO_HOME/placeholders"`
	var lock struct{ Package []lockedCrate }
	tree.TOML(path.Join(dir, "Cargo.lock"), &lock)
	features := namedFeatures(tree, dir, members)
	var lines, sources []string
	for _, crate := range lock.Package {
		if !strings.HasPrefix(crate.Source, "git+") || !crateName.MatchString(crate.Name) {
			continue
		}
		manifest := fmt.Sprintf(
			"[package]\nname = %q\nversion = %q\n[lib]\npath = \"lib.rs\"\n[features]\n%s",
			crate.Name,
			crate.Version,
			features,
		)
		code := fmt.Sprintf("compile_error!(\"%s could not be fetched\");", crate.Name)
		place := folder + "/" + crate.Name
		lines = append(lines,
			"mkdir -p "+place,
			write(manifest, place+"/Cargo.toml"),
			write(code, place+"/lib.rs"),
			write(`{"files": {}}`, place+"/.cargo-checksum.json"))
		sources = append(sources, replacement(crate.Source))
	}
	if lines == nil {
		return ""
	}
	settings := "\n" + strings.Join(
		lang.Distinct(sources),
		"",
	) + "[source.placeholders]\ndirectory = \"cargo/placeholders\"\n"
	lines = append(lines, write(settings, `>"$CARGO_HOME/config.toml"`), "cargo fetch")
	return ": without the git dependencies; " + strings.Join(lines, " && ")
}

func write(content, target string) string { return "printf %s " + lang.Quote(content) + " >" + target }

// replacement is the section of Cargo's settings that leads a git source to the placeholders.
func replacement(source string) string {
	source, _, _ = strings.Cut(source, "#")
	address, query, _ := strings.Cut(strings.TrimPrefix(source, "git+"), "?")
	section := fmt.Sprintf("[source.%q]\ngit = %q\nreplace-with = \"placeholders\"\n", source, address)
	values, _ := url.ParseQuery(query) // what does not parse names no revision
	for _, key := range []string{"rev", "tag", "branch"} {
		if values.Has(key) {
			section += fmt.Sprintf("%s = %q\n", key, values.Get(key))
		}
	}
	return section
}

// namedFeatures declares every feature that a workspace asks of any dependency, since a placeholder has to offer them.
func namedFeatures(tree *lang.Tree, dir string, members []lang.Package) string {
	var declared []string
	for _, member := range append(slices.Clone(members), lang.Package{Dir: dir}) {
		for _, list := range lang.Captures(featureLists, tree.Text(member.Dir, "Cargo.toml")) {
			for _, name := range featureName.FindAllString(list, -1) {
				declared = append(declared, name+" = []\n")
			}
		}
	}
	return strings.Join(lang.Distinct(declared), "")
}
