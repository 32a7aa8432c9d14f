package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// ChecksImports reports whether a file is in a language whose imports no compiler checks, and Huginn can.
func ChecksImports(path string) bool { return rulesOf(path).Modules.Imports != nil }

// Imports lists those of a file for which ChecksImports holds. exists tells which paths the repository has.
func Imports(path string, src []byte, exists func(string) bool) []lang.Import {
	if !ChecksImports(path) {
		return nil
	}
	f := parse(path, src)
	return f.rules.Modules.Imports(f.Parsed, path, exists)
}

// Exports gives the names that can be imported from a file. It is open if there may be others.
func Exports(path string, src []byte) (names map[string]bool, open bool) {
	if !ChecksImports(path) {
		return nil, true
	}
	f := parse(path, src)
	listed, open := f.rules.Modules.Exports(f.Parsed)
	names = map[string]bool{}
	for _, name := range listed {
		names[name] = true
	}
	return names, open || !f.parsed
}

// Strings lists the strings in a file's code, without their quotes, and the words of its directives to the compiler.
func Strings(path string, src []byte) (found []string) {
	f := parse(path, src)
	var visit func(n *lang.Node)
	visit = func(n *lang.Node) {
		text := f.Text(n)
		switch {
		case f.isInert(n):
		case n.IsComment() && f.isDirective(n):
			found = append(found, strings.Fields(text)...)
		case n.IsString():
			found = append(found, strings.Trim(text[max(strings.IndexAny(text, "\"'`<"), 0):], "\"'`<>#"))
		default:
			for _, child := range n.Children {
				visit(child)
			}
		}
	}
	visit(f.Root)
	return found
}

// Include gives the line of a file that does nothing but load the module of some name, or else nothing.
func Include(path string, src []byte, module string) string {
	pattern := rulesOf(path).Modules.Include
	if pattern == "" {
		return ""
	}
	line := strings.ReplaceAll(pattern, "NAME", regexp.QuoteMeta(module))
	return strings.TrimSpace(string(regexp.MustCompile(`(?m)^` + line + `\s*$`).Find(src)))
}

// Subclasses names a file's classes that extend one of some others.
func Subclasses(path string, src []byte, parents []string) (names []string) {
	f := parse(path, src)
	isParent := func(n *lang.Node) bool {
		written := f.Text(n)
		return slices.Contains(parents, written[strings.LastIndex(written, ".")+1:])
	}
	for n := range f.Root.Walk() {
		if slices.ContainsFunc(n.Child("superclasses").Parts(), isParent) {
			names = append(names, f.Text(n.Child("name")))
		}
	}
	return names
}
