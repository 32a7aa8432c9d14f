package rust

import (
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// inlineTestAttribute matches the attributes that keep an item out of every build but the tests'.
var inlineTestAttribute = regexp.MustCompile(
	`^#!?\[(cfg\(test\)|cfg\(all\(([^()]*,)?test[,)].*|(\w+::)*(test|rstest|test_case)(\(.*)?)\]$`)

// An inner comment documents the item that holds it, and an outer one the item that follows.
var (
	innerDoc = regexp.MustCompile(`^/[/*]!`)
	outerDoc = regexp.MustCompile(`^(///|/\*\*)`)
)

func inlineTests(f lang.Parsed) ([]lang.InlineTest, map[string]int) {
	finder := inlineFinder{file: f, ends: map[string]int{"": len(f.Src)}}
	var heading []*lang.Node
	for _, n := range f.Root.Children {
		if n.IsComment() && innerDoc.MatchString(f.Text(n)) {
			heading = append(heading, n)
		}
	}
	finder.addDocs(heading, "docs", 0)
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
	var docs []*lang.Node
	for _, n := range list.Children {
		belongsElsewhere := n.IsComment() && (n.Line == lastLine || innerDoc.MatchString(f.Text(n)))
		if !n.Named || belongsElsewhere {
			continue
		}
		if start < 0 {
			start = n.Start
		}
		if n.IsComment() && outerDoc.MatchString(f.Text(n)) {
			docs = append(docs, n)
		}
		if n.Is("attribute_item", "inner_attribute_item") && inlineTestAttribute.MatchString(f.Compact(n)) {
			isTest = true
		}
		place := scope + "/" + v.nameOf(n) + " docs"
		switch {
		case n.Kind == "attribute_item" || n.IsComment():
			continue
		case n.Kind == "inner_attribute_item" && isTest && scope == "":
			v.tests = []lang.InlineTest{{End: len(f.Src)}}
			return
		case isTest && n.Kind == "function_item":
			v.tests = append(v.tests, lang.InlineTest{Scope: scope, Place: place, Start: start, End: n.End})
		case isTest:
			v.tests = append(v.tests, lang.InlineTest{Scope: scope, Start: start, End: n.End})
		case n.Is(ownerKinds...) && n.Child("body") != nil:
			inner := scope + "/" + v.nameOf(n)
			v.ends[inner] = n.Child("body").End - 1
			v.visit(n.Child("body"), inner)
		}
		if !isTest {
			v.addDocs(docs, place, start)
		}
		start, isTest, lastLine, docs = -1, false, n.EndLine, nil
	}
}

func (v *inlineFinder) nameOf(item *lang.Node) string {
	f := v.file
	if item.Is(ownerKinds...) {
		return f.Compact(item.Child("name")) + f.Compact(item.Child("trait")) + " " + f.Compact(item.Child("type"))
	}
	return item.Kind + " " + f.Compact(item.Child("name"))
}

// codeBlock matches one that is fenced, or indented after an empty line.
var codeBlock = regexp.MustCompile("(?s:```.*?```)" + `|//[/!]\r?\n(\s*//[/!] {5}.*\n?)+`)

// addDocs records where an item's documentation goes, and takes it for a test if it holds examples.
func (v *inlineFinder) addDocs(comments []*lang.Node, scope string, at int) {
	v.ends[scope] = at
	if len(comments) == 0 {
		return
	}
	start := comments[0].Start
	docs := strings.TrimRight(string(v.file.Src[start:comments[len(comments)-1].End]), "\r\n")
	examples := strings.Join(codeBlock.FindAllString(docs, -1), "\n")
	lines := 0
	for _, comment := range comments {
		lines += 1 + strings.Count(strings.TrimSpace(v.file.Text(comment)), "\n")
	}
	// An attribute among the comments must stay with the source.
	if examples != "" && strings.Count(docs, "\n") == lines-1 {
		v.tests = append(
			v.tests,
			lang.InlineTest{Scope: scope, Start: start, End: start + len(docs), Examples: examples},
		)
	}
}
