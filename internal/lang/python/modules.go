package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// importer finds the modules that one file imports.
type importer struct {
	lang.Parsed
	file   string
	exists func(string) bool
	// members has the attributes that the file reads of each name.
	members map[string][]string
	found   []lang.Import
}

func imports(f lang.Parsed, file string, exists func(string) bool) []lang.Import {
	i := importer{Parsed: f, file: file, exists: exists, members: map[string][]string{}}
	for n := range f.Root.Walk() {
		if n.Kind == "attribute" && n.Child("object").Is("identifier", "attribute") {
			object := f.Text(n.Child("object"))
			i.members[object] = append(i.members[object], f.Text(n.Child("attribute")))
		}
	}
	i.visit(f.Root, false)
	return i.found
}

func (i *importer) visit(n *lang.Node, optional bool) {
	switch n.Kind {
	case "import_statement":
		for _, imported := range n.Parts() {
			module, alias := i.nameAndAlias(imported)
			found := i.resolve(module, optional)
			found.Members = i.members[alias]
			i.found = append(i.found, found)
		}
	case "import_from_statement":
		i.addNames(n, optional)
	default:
		suppresses := n.Kind == "with_statement" && strings.Contains(i.Text(n.ChildOfKind("with_clause")), "suppress(")
		first := len(i.found)
		for _, child := range n.Children {
			i.visit(child, optional || suppresses || n.Kind == "try_statement")
		}
		if n.Kind == "function_definition" {
			lang.MarkLazy(i.found[first:])
		}
	}
}

// addNames reads "from module import names". A name may be a module of its own.
func (i *importer) addNames(statement *lang.Node, optional bool) {
	module := i.Compact(statement.Child("module_name"))
	found := i.resolve(module, optional)
	found.ChecksNames = true
	for _, imported := range statement.Parts() {
		if imported.Field != "name" {
			continue
		}
		name, alias := i.nameAndAlias(imported)
		inner := i.resolve(strings.TrimSuffix(module, ".")+"."+name, optional)
		if inner.File == "" {
			found.Names = append(found.Names, name)
			continue
		}
		inner.Members = i.members[alias]
		i.found = append(i.found, inner)
	}
	i.found = append(i.found, found)
}

func (i *importer) nameAndAlias(imported *lang.Node) (name, alias string) {
	if imported.Kind == "aliased_import" {
		return i.Compact(imported.Child("name")), i.Text(imported.Child("alias"))
	}
	return i.Compact(imported), i.Compact(imported)
}

func (i *importer) resolve(module string, optional bool) lang.Import {
	found := lang.Import{Module: module, Optional: optional}
	name := strings.TrimLeft(module, ".")
	dots := len(module) - len(name)
	roots := []string{packageRoot(i.file, i.exists), ".", "src"}
	if dots > 0 {
		roots = []string{path.Join(path.Dir(i.file), strings.Repeat("../", dots-1))}
	}
	top, _, _ := strings.Cut(name, ".")
	for _, root := range roots {
		stem := path.Join(root, strings.ReplaceAll(name, ".", "/"))
		candidates := []string{path.Join(stem, "__init__.py"), stem + ".py"}
		at := slices.IndexFunc(candidates, i.exists)
		if at >= 0 {
			return lang.Import{Module: module, File: candidates[at], Optional: optional}
		}
		if name != "" && (dots > 0 || i.exists(path.Join(root, top, "__init__.py"))) {
			found.Expected = stem
		}
	}
	return found
}

// packageRoot is the folder above the file's outermost package.
func packageRoot(file string, exists func(string) bool) string {
	dir := path.Dir(file)
	for dir != "." && exists(path.Join(dir, "__init__.py")) {
		dir = path.Dir(dir)
	}
	return dir
}

var madeAtRunTime = regexp.MustCompile(
	`import \*|(?m)^def __getattr__|globals\(\)|locals\(\)|vars\(\)|sys\.modules|\bexec\(|global_enum`,
)

func exports(f lang.Parsed) (names []string, open bool) {
	for n := range f.Root.Walk() {
		if n.Kind == "global_statement" {
			names = append(names, boundNames(f, n)...)
		}
	}
	return append(names, boundNames(f, f.Root)...), madeAtRunTime.Match(f.Src)
}

// boundNames errs on the side of too many: it takes every name outside functions, classes and the right of assignments.
func boundNames(f lang.Parsed, n *lang.Node) (names []string) {
	switch n.Kind {
	case "identifier":
		return []string{f.Text(n)}
	case "function_definition", "class_definition":
		return []string{f.Text(n.Child("name"))}
	}
	for _, child := range n.Children {
		if n.Kind != "assignment" || child.Field != "right" || child.Kind == "assignment" {
			names = append(names, boundNames(f, child)...)
		}
	}
	return names
}
