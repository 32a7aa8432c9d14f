package golang

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var importVersion = regexp.MustCompile(`[/.]v\d+$`)

// mendImports gives a file the imports of the other version that it uses, and blanks those of its own that it does not.
func mendImports(mixed, other lang.Parsed) []lang.Splice {
	header := mixed.Root.ChildOfKind("package_clause")
	if header == nil {
		return nil
	}
	used := map[string]bool{}
	for n := range mixed.Root.Walk() {
		if n.Is("selector_expression", "qualified_type") {
			used[mixed.Text(n.Children[0])] = true
		}
	}
	var splices []lang.Splice
	own := importsByName(mixed)
	for name, spec := range own {
		if !used[name] {
			splices = append(splices, lang.ReplaceNode(spec, "_ "+mixed.Text(spec.Child("path"))))
		}
	}
	for name, spec := range importsByName(other) {
		if used[name] && own[name] == nil {
			splices = append(splices, lang.InsertAt(header.End, "; import "+other.Text(spec)))
		}
	}
	return splices
}

// importsByName leaves out the imports whose names cannot be told.
func importsByName(f lang.Parsed) map[string]*lang.Node {
	found := map[string]*lang.Node{}
	for n := range f.Root.Walk() {
		if n.Kind != "import_spec" {
			continue
		}
		name := f.Text(n.Child("name"))
		if name == "" {
			imported := strings.Trim(f.Text(n.Child("path")), "\"`")
			name = strings.TrimPrefix(path.Base(importVersion.ReplaceAllString(imported, "")), "go-")
		}
		if name != "_" && name != "C" && !strings.ContainsAny(name, ".-") {
			found[name] = n
		}
	}
	return found
}
