package golang

import (
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// otherRows cuts out the siblings of some sub-tests: the other rows of their tables, and the other calls of Run.
func otherRows(f lang.Parsed, tests []string) []lang.Splice {
	isWanted := func(row *lang.Node) bool {
		for n := range row.Walk() {
			if n.IsString() && isTitleOf(f.Text(n), tests) {
				return true
			}
		}
		return false
	}
	var cuts []lang.Splice
	searched := 0
	for n := range f.Root.Walk() {
		rows := rowsOf(f, n)
		if n.Start < searched || !slices.ContainsFunc(rows, isWanted) {
			continue
		}
		if n.Kind == "composite_literal" { // the lists within a row are its data
			searched = n.End
		}
		for _, row := range slices.DeleteFunc(rows, isWanted) {
			end := row.End
			if strings.HasPrefix(string(f.Src[end:min(end+1, len(f.Src))]), ",") {
				end++
			}
			cuts = append(cuts, lang.Splice{Start: row.Start, End: end})
		}
	}
	return cuts
}

// isTitleOf reports whether a string literal names a level of one of the sub-tests.
func isTitleOf(literal string, tests []string) bool {
	title, err := strconv.Unquote(literal)
	level := "/" + strings.ReplaceAll(title, " ", "_") + "/"
	return err == nil && slices.ContainsFunc(tests, func(test string) bool { return strings.Contains(test+"/", level) })
}

// rowsOf gives the members of a table, or those of a block's statements that start a sub-test.
func rowsOf(f lang.Parsed, n *lang.Node) []*lang.Node {
	if n.Kind == "composite_literal" && n.Child("type").Is("slice_type", "map_type", "array_type") {
		return n.Child("body").Parts()
	}
	return slices.DeleteFunc(n.Parts(), func(statement *lang.Node) bool {
		callee := statement.ChildOfKind("call_expression").Child("function")
		return statement.Kind != "expression_statement" || f.Text(callee.Child("field")) != "Run"
	})
}
