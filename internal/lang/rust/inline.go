package rust

import (
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// inlineTestAttribute matches the attributes that keep an item out of every build but the tests'.
var inlineTestAttribute = regexp.MustCompile(
	`^#!?\[(cfg\(test\)|cfg\(all\(test,.*|(\w+::)*(test|rstest|test_case)(\(.*)?)\]$`)

func inlineTests(f lang.Parsed) ([]lang.InlineTest, map[string]int) {
	finder := inlineFinder{file: f, ends: map[string]int{"": len(f.Src)}}
	finder.visit(f.Root, "")
	return finder.tests, finder.ends
}

type inlineFinder struct {
	file  lang.Parsed
	tests []lang.InlineTest
	ends  map[string]int
}

// visit reads a list of items. Each starts with the first of the comments and attributes above it.
func (v *inlineFinder) visit(list *lang.Node, scope string) {
	f := v.file
	start, isTest, lastLine := -1, false, 0
	for _, n := range list.Children {
		belongsElsewhere := n.IsComment() && (n.Line == lastLine || strings.HasPrefix(f.Text(n), "//!"))
		if !n.Named || belongsElsewhere {
			continue
		}
		if start < 0 {
			start = n.Start
		}
		if n.Is("attribute_item", "inner_attribute_item") && inlineTestAttribute.MatchString(f.Compact(n)) {
			isTest = true
		}
		switch {
		case n.Kind == "attribute_item" || n.IsComment():
			continue
		case n.Kind == "inner_attribute_item" && isTest && scope == "":
			v.tests = []lang.InlineTest{{End: len(f.Src)}}
			return
		case isTest:
			v.tests = append(v.tests, lang.InlineTest{Scope: scope, Start: start, End: n.End})
		case n.Is(ownerKinds...) && n.Child("body") != nil:
			inner := scope + "/" + f.Compact(n.Child("name")) + f.Compact(n.Child("trait")) + " " + f.Compact(n.Child("type"))
			v.ends[inner] = n.Child("body").End - 1
			v.visit(n.Child("body"), inner)
		}
		start, isTest, lastLine = -1, false, n.EndLine
	}
}
