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

// InlineTests is the text of the tests that share a source file. It is empty if there are none.
func InlineTests(path string, src []byte) []byte {
	items, _ := parse(path, src).inlineTests()
	var tests [][]byte
	for _, item := range items {
		tests = append(tests, src[item.Start:item.End])
	}
	return bytes.Join(tests, []byte("\n"))
}

// SharesTests reports whether a source file of this kind may hold tests.
func SharesTests(path string) bool { return rulesOf(path).InlineTests != nil }

// WithTests returns src with the tests of another version of the file in place of its own.
func WithTests(path string, src, from []byte) []byte {
	own, ends := parse(path, src).inlineTests()
	wanted, _ := parse(path, from).inlineTests()
	if len(own)+len(wanted) == 0 {
		return src
	}
	var splices []lang.Splice
	for _, item := range own {
		i := slices.IndexFunc(wanted, func(other lang.InlineTest) bool { return other.Scope == item.Scope })
		if i < 0 {
			start := len(bytes.TrimRight(src[:item.Start], " \t\r\n"))
			splices = append(splices, lang.Splice{Start: start, End: item.End})
			continue
		}
		test := string(from[wanted[i].Start:wanted[i].End])
		splices = append(splices, lang.Splice{Start: item.Start, End: item.End, Text: test})
		wanted = slices.Delete(wanted, i, i+1)
	}
	for _, item := range wanted {
		// Tests whose module is gone go to the end of the file, where they run or fail to build, but are not lost.
		end, found := ends[item.Scope]
		if !found {
			end = len(src)
		}
		test := indent(from, item.Start) + string(from[item.Start:item.End])
		splices = append(splices, lang.InsertAt(end, "\n"+test+"\n"))
	}
	return apply(src, splices...)
}
