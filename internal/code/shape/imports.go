package shape

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
)

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// withImportsOf lets Go code that was put together from two versions compile: it gains the imports of
// the other version that it uses, and loses those of its own that it does not.
func withImportsOf(file string, src, other []byte) []byte {
	f := parse(file, src)
	if f.language != syntax.Go {
		return src
	}
	used := map[string]bool{}
	var header *syntax.Node
	for n := range f.root.Walk() {
		switch n.Kind {
		case "selector_expression", "qualified_type":
			used[f.text(n.Children[0])] = true
		case "package_clause":
			header = n
		}
	}
	if header == nil {
		return src
	}
	var splices []splice
	own := f.imports()
	for name, spec := range own {
		if !used[name] {
			splices = append(splices, replace(spec, "_ "+f.text(spec.Child("path"))))
		}
	}
	from := parse(file, other)
	for name, spec := range from.imports() {
		if used[name] && own[name] == nil {
			splices = append(splices, splice{header.End, header.End, "; import " + from.text(spec)})
		}
	}
	return apply(src, splices...)
}

// imports maps the names of a Go file's imports, where they can be told, to their nodes.
func (f file) imports() map[string]*syntax.Node {
	found := map[string]*syntax.Node{}
	for n := range f.root.Walk() {
		if n.Kind != "import_spec" {
			continue
		}
		name := f.text(n.Child("name"))
		if name == "" {
			name = strings.TrimPrefix(path.Base(majorVersion.ReplaceAllString(strings.Trim(f.text(n.Child("path")), "\"`"), "")), "go-")
		}
		if name != "_" && name != "C" && !strings.ContainsAny(name, ".-") {
			found[name] = n
		}
	}
	return found
}
