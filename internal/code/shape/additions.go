package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
)

// OnlyAdds reports whether a test file has changed in no way that could reach its old tests: all that it
// held is still there, and what is new is imports and definitions that leave other code alone.
func OnlyAdds(path string, before, after []byte) bool {
	old, f := parse(path, before), parse(path, after)
	return old.parsed && f.parsed && f.onlyAdds(old, parts(old.root), parts(f.root))
}

func (f file) onlyAdds(old file, before, after []*syntax.Node) bool {
	before = slices.DeleteFunc(before, old.isPreamble)
	taken := map[string]bool{}
	for _, n := range before {
		taken[old.definedName(n)] = true
	}
	for _, n := range slices.DeleteFunc(after, f.isPreamble) {
		if len(before) > 0 && (f.meaning(n) == old.meaning(before[0]) || f.extends(old, before[0], n)) {
			before = before[1:]
		} else if name := f.definedName(n); name == "" || taken[name] || f.reachesOut(n) {
			return false
		}
	}
	return len(before) == 0 && !f.rebindsImport(old)
}

func (f file) isPreamble(n *syntax.Node) bool {
	return strings.Contains(n.Kind, "import") || n.Kind == "package_clause" || n.Kind == "use_declaration" || n.Kind == "attribute_item" ||
		f.isDocstring(n) || n.Kind == "lexical_declaration" && requireLine.MatchString(f.text(n))
}

var (
	requireLine = regexp.MustCompile(`^const [^=]+= require\([^()]*\)[\w.]*;?$`)
	importWords = regexp.MustCompile(`[\w./:@-]+`)
	// setUp matches the names of what runs without being a test.
	setUp = regexp.MustCompile(`(?i)^(init|_|TestMain|set_?up.*|tear_?down.*|pytest.*|collect_ignore.*)$`)
)

// rebindsImport reports whether an old import is gone or has an alias beside it, so that its name may mean something else.
func (f file) rebindsImport(old file) bool {
	words := func(f file) (found []string) {
		for _, n := range parts(f.root) {
			if f.isPreamble(n) && !f.isDocstring(n) {
				found = append(found, importWords.FindAllString(f.text(n), -1)...)
			}
		}
		return found
	}
	before, after := words(old), words(f)
	for _, word := range before {
		i := slices.Index(after, word)
		if i < 0 {
			return true
		}
		after = slices.Delete(after, i, i+1)
	}
	for i, word := range after {
		if word == "as" && i+1 < len(after) && slices.Contains(before, after[i+1]) {
			return true
		}
	}
	return false
}

// extends reports whether a class, module or group of tests is an old one with additions.
func (f file) extends(old file, before, after *syntax.Node) bool {
	was, is := old.group(before), f.group(after)
	return was != nil && is != nil && string(old.src[before.Start:was.Start]) == string(f.src[after.Start:is.Start]) &&
		f.onlyAdds(old, parts(was), parts(is))
}

// group is the body of a statement that holds tests, or nil.
func (f file) group(n *syntax.Node) *syntax.Node {
	switch n.Kind {
	case "class_definition", "mod_item":
		return n.Child("body")
	case "decorated_definition":
		return f.group(n.Child("definition"))
	case "expression_statement":
		if _, body := f.testCall(n.Children[0]); strings.HasPrefix(f.text(n), "describe") {
			return body
		}
	}
	return nil
}

// definedName is the name of the function, type, constant or test that a statement defines. It is empty
// for any other statement.
func (f file) definedName(n *syntax.Node) string {
	name := n.Child("name")
	switch n.Kind {
	case "decorated_definition":
		if strings.Contains(f.text(n), "autouse") {
			return ""
		}
		return f.definedName(n.Child("definition"))
	case "method_declaration":
		return f.meaning(n.Child("receiver"), name)
	case "type_declaration", "const_declaration":
		return f.text(n)
	case "var_declaration", "lexical_declaration":
		if declared := parts(n); len(declared) == 1 {
			name = declared[0].Child("name")
		}
	case "expression_statement":
		if title, _ := f.testCall(n.Children[0]); title != "" {
			return title
		}
		if left := n.Children[0].Child("left"); left != nil && left.Kind == "identifier" {
			name = left
		}
	}
	if setUp.MatchString(f.text(name)) {
		return ""
	}
	return f.text(name)
}

// reachesOut reports whether code assigns to something that it did not make, as a patch would.
func (f file) reachesOut(n *syntax.Node) bool {
	own, targets := map[string]bool{"self": true, "this": true, "_": true}, []string{}
	for part := range n.Walk() {
		switch part.Kind {
		case "assignment", "augmented_assignment", "assignment_statement", "assignment_expression":
			left := f.text(part.Child("left"))
			if f.language == syntax.Python && !strings.ContainsAny(left, ".[") {
				f.note(own, part.Child("left"))
			} else {
				targets = append(targets, left)
			}
		case "short_var_declaration", "range_clause":
			f.note(own, part.Child("left"))
		case "var_spec", "variable_declarator", "parameter_declaration":
			f.note(own, part.Child("name"))
		case "parameters", "formal_parameters", "let_declaration":
			f.note(own, part)
		case "call":
			if f.text(part.Child("function")) == "setattr" {
				return true
			}
		}
	}
	return slices.ContainsFunc(targets, func(target string) bool { return !own[firstWord.FindString(target)] })
}

var firstWord = regexp.MustCompile(`\w+`)

func (f file) note(names map[string]bool, n *syntax.Node) {
	for _, word := range firstWord.FindAllString(f.text(n), -1) {
		names[word] = true
	}
}

// OnlyFixtures reports whether two versions of a pytest set-up file differ in nothing but imports and the
// fixtures and helpers that a test has to ask for.
func OnlyFixtures(path string, before, after []byte) bool {
	rest := func(f file) string {
		return f.meaning(slices.DeleteFunc(parts(f.root), func(n *syntax.Node) bool {
			return f.isPreamble(n) && !strings.Contains(f.text(n), "pytest_") && !strings.Contains(f.text(n), "*") || f.definedName(n) != "" && !f.reachesOut(n)
		})...)
	}
	old, f := parse(path, before), parse(path, after)
	return f.language == syntax.Python && old.parsed && f.parsed && rest(old) == rest(f)
}
