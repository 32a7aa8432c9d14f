package shape

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Trim returns a file of tests with only the named tests and what they need, so that the others cannot keep it from
// loading. The helpers that an older version of it has stay too, since other files may use them. It returns nil if the
// file holds none of the tests.
func Trim(path string, src, older []byte, tests []string) []byte {
	t := trimmer{file: parse(path, src), names: strings.Join(tests, "\n"), older: Defined(path, older)}
	t.wanted = slices.DeleteFunc(t.tests(), func(one test) bool { return !t.isWanted(one.name) })
	if len(t.wanted) == 0 {
		return nil
	}
	spare := t.unreached(t.candidates(t.Root, false))
	var splices []lang.Splice
	for _, one := range spare {
		splices = append(splices, lang.Splice{Start: one.start, End: one.node.End})
	}
	trimmed := parse(path, apply(src, splices...))
	unused := t.words(nil)
	stillUsed := trimmed.words(nil)
	maps.DeleteFunc(unused, func(word string, _ bool) bool { return stillUsed[word] })
	trimmed = parse(path, apply(trimmed.Src, trimmed.withoutImportsOf(unused)...))
	if t.rules.MendImports == nil {
		return trimmed.Src
	}
	return apply(trimmed.Src, t.rules.MendImports(trimmed.Parsed, trimmed.Parsed)...)
}

// Defined gives the names of a file's functions, values and types.
func Defined(path string, src []byte) map[string]bool {
	f := parse(path, src)
	names := map[string]bool{}
	for _, d := range f.declarations() {
		names[d.Name] = true
	}
	for _, n := range f.Root.Parts() {
		names[f.definedName(n)] = true
	}
	maps.DeleteFunc(names, func(name string, _ bool) bool { return !identifier.MatchString(name) })
	return names
}

// Words gives those of a file's code, but for its imports.
func Words(path string, src []byte) map[string]bool { return parse(path, src).words(nil) }

type trimmer struct {
	file
	// names are the full names of the wanted tests, and older the names that the older version defines.
	names string
	older map[string]bool
	// wanted are those tests in the file.
	wanted []test
}

// definition is a statement that can go if nothing mentions its name. It starts with its attributes.
type definition struct {
	name  string
	start int
	node  *lang.Node
}

// isWanted reports whether the name of a function, a class or a group is part of that of a wanted test.
func (t trimmer) isWanted(name string) bool {
	if !utf8.ValidString(name) || !strings.Contains(t.names, name) {
		return false
	}
	return regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(name) + `(\W|$)`).MatchString(t.names)
}

func (t trimmer) holdsWanted(n *lang.Node) bool {
	return slices.ContainsFunc(t.wanted, func(one test) bool { return n.Start <= one.node.Start && one.node.End <= n.End })
}

var testHeading = regexp.MustCompile(`(?i)test|^(it|describe)\b`)

// candidates lists the definitions in a list of statements. In a class or a group it only takes tests, since the
// framework may call the other members.
func (t trimmer) candidates(list *lang.Node, inGroup bool) (found []definition) {
	start := -1
	for _, n := range list.Parts() {
		if start < 0 {
			start = n.Start
		}
		if t.isAttribute(n) {
			continue
		}
		one := definition{t.definedName(n), start, n}
		start = -1
		heading, _, _ := strings.Cut(string(t.Src[one.start:n.End]), one.name)
		isTest := testHeading.MatchString(heading + one.name)
		isIdentifier := identifier.MatchString(one.name)
		isOtherTest := isTest && (isIdentifier || t.isTitledTest(n))
		isNewHelper := isIdentifier && !inGroup && !t.older[one.name]
		group := ask(t.file, t.rules.Additions.Group, n)
		switch {
		case group != nil && t.holdsWanted(group):
			found = append(found, t.candidates(group, true)...)
		case one.name == "", t.isImport(n), t.isWanted(one.name):
		case isOtherTest, isNewHelper:
			found = append(found, one)
		}
	}
	return found
}

func (f file) isAttribute(n *lang.Node) bool { return n.Is(f.rules.Additions.Attributes...) }

func (f file) isTitledTest(statement *lang.Node) bool {
	read := f.rules.Declarations.TitledTest
	if read == nil || len(statement.Children) == 0 {
		return false
	}
	_, body := read(f.Parsed, statement.Children[0])
	return body != nil
}

// unreached keeps the definitions to which the rest of the file does not lead.
func (t trimmer) unreached(spare []definition) []definition {
	for {
		skipped := map[*lang.Node]bool{}
		for _, one := range spare {
			skipped[one.node] = true
		}
		used, before := t.words(skipped), len(spare)
		spare = slices.DeleteFunc(spare, func(one definition) bool { return used[one.name] })
		if len(spare) == before {
			return spare
		}
	}
}

// words are those of a file's code and strings, but for its imports and some other nodes. A fixture may be asked for
// in a string.
func (f file) words(skipped map[*lang.Node]bool) map[string]bool {
	found := map[string]bool{}
	var visit func(n *lang.Node)
	visit = func(n *lang.Node) {
		if skipped[n] || n.IsComment() || f.isImport(n) && !f.isAttribute(n) {
			return
		}
		if len(n.Children) == 0 || n.IsString() {
			for _, word := range wordPattern.FindAllString(f.Text(n), -1) {
				found[word] = true
			}
			return
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(f.Root)
	return found
}

// withoutImportsOf takes some names out of a file's imports.
func (f file) withoutImportsOf(names map[string]bool) (splices []lang.Splice) {
	isUnused := func(n *lang.Node) bool { return names[f.boundName(n)] }
	for _, statement := range f.Root.Parts() {
		if !f.isImport(statement) {
			continue
		}
		items := listItems(statement)
		var kept []string
		for _, item := range items {
			if !isUnused(item) {
				kept = append(kept, f.Text(item))
			}
		}
		switch {
		case len(kept) == 0:
			splices = append(splices, lang.ReplaceNode(statement, ""))
		case len(kept) < len(items):
			list := lang.Splice{Start: items[0].Start, End: items[len(items)-1].End, Text: strings.Join(kept, ", ")}
			splices = append(splices, list)
		}
	}
	return splices
}

// listItems gives the members of the first list with commas in a statement, or else the statement itself.
func listItems(statement *lang.Node) []*lang.Node {
	for n := range statement.Walk() {
		var items []*lang.Node
		for i, child := range n.Children {
			isComma := func(at int) bool { return at >= 0 && at < len(n.Children) && n.Children[at].Kind == "," }
			if child.Named && !child.IsComment() && (isComma(i-1) || isComma(i+1)) {
				items = append(items, child)
			}
		}
		if items != nil {
			return items
		}
	}
	return []*lang.Node{statement}
}

// boundName is the last name in an import, or in an item of one, before any value that is assigned to it. A
// package's name does not count.
func (f file) boundName(imported *lang.Node) (name string) {
	for n := range imported.Walk() {
		if n.Kind == "=" || strings.HasPrefix(n.Kind, "package") {
			break
		}
		if len(n.Children) == 0 && strings.Contains(n.Kind, "identifier") {
			name = f.Text(n)
		}
	}
	return name
}
