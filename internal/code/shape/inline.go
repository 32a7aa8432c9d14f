package shape

import (
	"bytes"
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
)

// inlineTests lists the tests that share a source file, and where each of its scopes ends.
func (f file) inlineTests() (tests []lang.InlineTest, ends map[string]int) {
	if f.rules.InlineTests == nil {
		return nil, nil
	}
	return f.rules.InlineTests(f.Parsed)
}

// InlineTests is the text of the tests that share a source file, but for those in its documentation.
func InlineTests(path string, src []byte) []byte {
	if rulesOf(path).InlineTests == nil {
		return nil
	}
	items, _ := parse(path, src).inlineTests()
	var tests [][]byte
	for _, item := range items {
		if item.Examples == "" {
			tests = append(tests, src[item.Start:item.End])
		}
	}
	return bytes.Join(tests, []byte("\n"))
}

// Examples is the text of the tests in a source file's documentation.
func Examples(path string, src []byte) []byte {
	if rulesOf(path).InlineTests == nil {
		return nil
	}
	items, _ := parse(path, src).inlineTests()
	var examples []byte
	for _, item := range items {
		if item.Examples != "" {
			examples = append(examples, item.Examples+"\n"...)
		}
	}
	return examples
}

// SharesTests reports whether a source file of this kind may hold tests.
func SharesTests(path string) bool { return rulesOf(path).InlineTests != nil }

// WithTests returns src with the tests of another version of the file in place of its own. Documentation is replaced
// where its examples differ, and is never removed.
func WithTests(path string, src, from []byte) []byte {
	if rulesOf(path).InlineTests == nil {
		return src
	}
	own, places := parse(path, src).inlineTests()
	wanted, otherPlaces := parse(path, from).inlineTests()
	// A function that is for tests in one version and source in the other stays as it is.
	own = slices.DeleteFunc(own, func(item lang.InlineTest) bool { return isOnlyIn(otherPlaces, places, item) })
	wanted = slices.DeleteFunc(wanted, func(item lang.InlineTest) bool { return isOnlyIn(places, otherPlaces, item) })
	var splices []lang.Splice
	for _, item := range own {
		i := slices.IndexFunc(wanted, func(other lang.InlineTest) bool { return other.Scope == item.Scope })
		if i < 0 && item.Examples == "" {
			start := len(bytes.TrimRight(src[:item.Start], " \t\r\n"))
			splices = append(splices, lang.Splice{Start: start, End: item.End})
		}
		if i < 0 {
			continue
		}
		if item.Examples == "" || item.Examples != wanted[i].Examples {
			test := string(from[wanted[i].Start:wanted[i].End])
			splices = append(splices, lang.Splice{Start: item.Start, End: item.End, Text: test})
		}
		wanted = slices.Delete(wanted, i, i+1)
	}
	for _, item := range wanted {
		test := string(from[item.Start:item.End])
		place, found := places[item.Scope]
		switch {
		case item.Examples != "" && found:
			splices = append(splices, lang.InsertAt(place, test+"\n"+indent(src, place)))
		case found:
			splices = append(splices, lang.InsertAt(place, "\n"+indent(from, item.Start)+test+"\n"))
		case item.Examples == "":
			// Tests whose module is gone go to the end of the file, where they run or fail to build, but are not lost.
			splices = append(splices, lang.InsertAt(len(src), "\n"+test+"\n"))
		}
	}
	if splices == nil {
		return src
	}
	return apply(src, splices...)
}

// isOnlyIn reports whether one version has a function as source, and the other does not.
func isOnlyIn(places, others map[string]int, item lang.InlineTest) bool {
	_, isHere := places[item.Place]
	_, isThere := others[item.Place]
	return item.Place != "" && isHere && !isThere
}
