package shape

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
)

// testAttribute matches the attributes that keep a Rust item out of every build but the tests'.
var testAttribute = regexp.MustCompile(`^#!?\[(cfg\(test\)|cfg\(all\(test,.*|(\w+::)*(test|rstest|test_case)(\(.*)?)\]$`)

// testItem is a Rust item that exists only in tests, with its attributes and the comments above it.
type testItem struct {
	// scope names the modules and impl blocks round it.
	scope      string
	start, end int
}

// inlineTests lists a file's test items, and where each scope ends.
func (f file) inlineTests() (items []testItem, ends map[string]int) {
	ends = map[string]int{"": len(f.src)}
	if f.language != syntax.Rust {
		return nil, ends
	}
	var visit func(list *syntax.Node, scope string)
	visit = func(list *syntax.Node, scope string) {
		start, isTest, lastLine := -1, false, 0
		for _, n := range list.Children {
			if !n.Named || isComment(n) && (n.Line == lastLine || strings.HasPrefix(f.text(n), "//!")) {
				continue
			}
			if start < 0 {
				start = n.Start
			}
			isTest = isTest || strings.HasSuffix(n.Kind, "attribute_item") && testAttribute.MatchString(strings.Join(strings.Fields(f.text(n)), ""))
			switch {
			case n.Kind == "attribute_item" || isComment(n):
				continue
			case n.Kind == "inner_attribute_item" && isTest && scope == "":
				items = []testItem{{"", 0, len(f.src)}}
				return
			case isTest:
				items = append(items, testItem{scope, start, n.End})
			case slices.Contains(ownerKinds, n.Kind) && n.Child("body") != nil:
				inner := scope + "/" + f.meaning(n.Child("name"), n.Child("trait"), n.Child("type"))
				ends[inner] = n.Child("body").End - 1
				visit(n.Child("body"), inner)
			}
			start, isTest, lastLine = -1, false, n.EndLine
		}
	}
	visit(f.root, "")
	return items, ends
}

// InlineTests is the text of the tests that share a source file, as Rust's do. It is empty if there are none.
func InlineTests(path string, src []byte) []byte {
	items, _ := parse(path, src).inlineTests()
	var tests [][]byte
	for _, item := range items {
		tests = append(tests, src[item.start:item.end])
	}
	return bytes.Join(tests, []byte("\n"))
}

// SharesTests reports whether a source file of this kind may hold tests.
func SharesTests(path string) bool { return family(path) == syntax.Rust }

// WithTests returns src with the tests of another version of the file in place of its own.
func WithTests(path string, src, from []byte) []byte {
	own, ends := parse(path, src).inlineTests()
	wanted, _ := parse(path, from).inlineTests()
	if len(own)+len(wanted) == 0 {
		return src
	}
	var splices []splice
	for _, item := range own {
		i := slices.IndexFunc(wanted, func(other testItem) bool { return other.scope == item.scope })
		if i < 0 {
			start := len(bytes.TrimRight(src[:item.start], " \t\r\n"))
			splices = append(splices, splice{start, item.end, ""})
			continue
		}
		splices = append(splices, splice{item.start, item.end, string(from[wanted[i].start:wanted[i].end])})
		wanted = slices.Delete(wanted, i, i+1)
	}
	for _, item := range wanted {
		// Tests whose module is gone go to the end of the file, where they run or fail to build, but are not lost.
		end, found := ends[item.scope]
		if !found {
			end = len(src)
		}
		splices = append(splices, splice{end, end, "\n" + indent(from, item.start) + string(from[item.start:item.end]) + "\n"})
	}
	return apply(src, splices...)
}
