package javascript

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// importer finds the modules that one file imports. It knows the project's own by their relative paths.
type importer struct {
	lang.Parsed
	file   string
	exists func(string) bool
	// members has the properties that the file reads of each name.
	members map[string][]string
	found   []lang.Import
}

func imports(f lang.Parsed, file string, exists func(string) bool) []lang.Import {
	i := importer{Parsed: f, file: file, exists: exists, members: map[string][]string{}}
	for n := range f.Root.Walk() {
		if n.Kind == "member_expression" && n.Child("object").Is("identifier") {
			object := f.Text(n.Child("object"))
			i.members[object] = append(i.members[object], f.Text(n.Child("property")))
		}
	}
	i.visit(f.Root, f.Root, false)
	return i.found
}

func (i *importer) visit(n, parent *lang.Node, optional bool) {
	arguments := n.Child("arguments").Parts()
	callee := n.Child("function")
	isLoad := n.Kind == "call_expression" && len(arguments) == 1 &&
		(callee.Is("import") || callee.Is("identifier") && i.Text(callee) == "require")
	switch {
	case n.Is("import_statement", "export_statement") && n.Child("source") != nil:
		i.add(n.Child("source"), i.ofStatement(n), optional)
	case n.Kind == "await_expression" && n.ChildOfKind("call_expression").Child("function").Is("import"):
		i.addAwaited(n.ChildOfKind("call_expression"), parent, optional)
	case isLoad && callee.Is("import"):
		// One that is awaited has been taken with its names.
		if parent.Kind != "await_expression" {
			i.add(arguments[0], lang.Import{}, true)
		}
	case isLoad:
		i.add(arguments[0], i.ofRequire(parent), optional)
	}
	first := len(i.found)
	guards := n.Kind == "try_statement" ||
		n.Is("if_statement", "ternary_expression") && strings.Contains(i.Text(n.Child("condition")), "exists")
	for _, child := range n.Children {
		i.visit(child, n, optional || guards)
	}
	if n.Is(functionKinds...) {
		lang.MarkLazy(i.found[first:])
	}
}

// addAwaited minds only the names that a module of the project has lost. A package may well be absent.
func (i *importer) addAwaited(call, parent *lang.Node, optional bool) {
	arguments := call.Child("arguments").Parts()
	if len(arguments) != 1 {
		return
	}
	used := i.ofRequire(parent)
	first := len(i.found)
	i.add(arguments[0], lang.Import{Members: append(used.Members, used.Names...)}, true)
	if len(i.found) > first && i.found[first].File != "" {
		i.found[first].Optional = optional
	}
}

func (i *importer) ofStatement(statement *lang.Node) (used lang.Import) {
	for n := range statement.Walk() {
		switch n.Kind {
		case "import_specifier", "export_specifier":
			used.Names = append(used.Names, i.Text(n.Child("name")))
		case "namespace_import":
			used.Members = append(used.Members, i.members[i.Text(n.ChildOfKind("identifier"))]...)
		case "import_clause":
			if n.ChildOfKind("identifier") != nil { // a module of CommonJS always has one, so only its loss counts
				used.Members = append(used.Members, "default")
			}
		}
	}
	used.Names = slices.DeleteFunc(used.Names, func(name string) bool { return name == "default" })
	return used
}

// ofRequire reads what the node round a call of require takes from the module.
func (i *importer) ofRequire(parent *lang.Node) (used lang.Import) {
	target := parent.Child("name")
	switch {
	case parent.Kind == "member_expression":
		used.Members = []string{i.Text(parent.Child("property"))}
	case target.Is("identifier"):
		used.Members = i.members[i.Text(target)]
	case target.Is("object_pattern"):
		for _, part := range target.Parts() {
			if part.Kind == "shorthand_property_identifier_pattern" {
				used.Names = append(used.Names, i.Text(part))
			} else if part.Child("key").Is("property_identifier") {
				used.Names = append(used.Names, i.Text(part.Child("key")))
			}
		}
	}
	return used
}

func (i *importer) add(source *lang.Node, found lang.Import, optional bool) {
	found.Module = strings.Trim(i.Text(source), `"'`)
	found.Optional = optional
	if source.Kind != "string" || strings.ContainsAny(found.Module, "?!#") {
		return
	}
	if !strings.HasPrefix(found.Module, ".") {
		i.found = append(i.found, found)
		return
	}
	written := path.Join(path.Dir(i.file), found.Module)
	stem := written
	if slices.Contains(files.Code, path.Ext(written)) { // TypeScript names a module by what it is compiled to
		stem = strings.TrimSuffix(written, path.Ext(written))
	}
	candidates := []string{written}
	for _, extension := range append(slices.Clone(files.Code), ".d.ts", ".json") {
		candidates = append(candidates, stem+extension, path.Join(written, "index"+extension))
	}
	if strings.HasSuffix(i.file, "ts") && i.exists(stem+".d.ts") { // it may declare types that the code lacks
		found.Names = nil
	}
	at := slices.IndexFunc(candidates, i.exists)
	if at >= 0 {
		found.File = candidates[at]
	} else if !strings.HasPrefix(stem, "..") && !i.exists(path.Join(written, "package.json")) { // loading the file tries a package's entry
		found.Expected = stem
	}
	i.found = append(i.found, found)
}

var (
	exportedProperty = regexp.MustCompile(`\bexports\.([\w$]+)\s*=[^=]`)
	exportsOthers    = regexp.MustCompile(
		`\bexport\s*(type\s*)?\*|\bexport\s*=|\bexports\s*[\[,)]|\bmodule\.exports\s*=\s*[^{\s]|=\s*(module\.)?exports\b[^.]`,
	)
)

func exports(f lang.Parsed) (names []string, open bool) {
	names = lang.Captures(exportedProperty, string(f.Src))
	open = exportsOthers.Match(f.Src)
	for n := range f.Root.Walk() {
		switch {
		case n.Kind == "export_statement":
			names = append(names, exportedNames(f, n)...)
		case n.Kind == "assignment_expression" && f.Compact(n.Child("left")) == "module.exports":
			names = append(names, declaredNames(f, n.Child("right"))...)
			isFilledLater := f.Compact(n.Child("right")) == "{}"
			open = open || isFilledLater || n.Child("right").ChildOfKind("spread_element") != nil
		}
	}
	return names, open || len(names) == 0 && !strings.Contains(string(f.Src), "export")
}

func exportedNames(f lang.Parsed, statement *lang.Node) []string {
	if statement.ChildOfKind("default") != nil {
		return []string{"default"}
	}
	names := declaredNames(f, statement)
	if strings.Contains(f.Text(statement.ChildOfKind("export_clause")), "default") {
		names = append(names, "default")
	}
	return names
}

// declaredNames errs on the side of too many: it takes every name outside bodies, parameters and values.
func declaredNames(f lang.Parsed, n *lang.Node) (names []string) {
	if n == nil {
		return nil
	}
	if strings.Contains(n.Kind, "identifier") || n.IsString() {
		return []string{strings.Trim(f.Text(n), `"'`)}
	}
	for _, child := range n.Children {
		isValue := child.Field == "value" && n.Kind != "pair_pattern"
		if !isValue && child.Field != "body" && child.Field != "parameters" {
			names = append(names, declaredNames(f, child)...)
		}
	}
	return names
}

const include = `(require\(|import )['"]\./([\w-]+/)?NAME(\.\w+)?['"]\)?;?`
