package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// TrappedLoops sets a trap in each loop and callback in which one of the named tests asserts. It lists the tests that
// assert nowhere else.
func TrappedLoops(path string, src []byte, names map[string]bool) (trapped []byte, tests []string) {
	f := parse(path, src)
	if f.rules.Trap == nil || f.rules.Assertions.Signs == "" {
		return nil, nil
	}
	signs := regexp.MustCompile(f.rules.Assertions.Signs)
	var splices []lang.Splice
	for _, one := range f.tests() {
		if !names[one.name] {
			continue
		}
		bodies := f.assertingBodies(one.body, signs)
		if len(bodies) == 0 || slices.Contains(bodies, one.body) {
			continue
		}
		tests = append(tests, one.name)
		for _, body := range bodies {
			splices = append(splices, f.rules.Trap(f.Parsed, lang.Routine{Node: body, Body: body}, lang.Throws)...)
		}
	}
	return apply(src, splices...), tests
}

// assertingBodies lists a body and those within it, as far as their own statements assert.
func (f file) assertingBodies(body *lang.Node, signs *regexp.Regexp) (asserting []*lang.Node) {
	var own []byte
	at := body.Start
	for _, inner := range f.innerBodies(body) {
		own = append(own, f.Src[at:inner.Start]...)
		at = inner.End
		asserting = append(asserting, f.assertingBodies(inner, signs)...)
	}
	own = append(own, f.Src[at:body.End]...)
	if signs.Match(own) {
		asserting = append(asserting, body)
	}
	return asserting
}

// innerBodies lists those of the outermost loops and functions below a node.
func (f file) innerBodies(n *lang.Node) (bodies []*lang.Node) {
	isLoop := strings.HasPrefix(n.Kind, "for_") || strings.Contains(n.Kind, "_for_")
	for _, child := range n.Children {
		isBlock := child.Is("block", "statement_block", "compound_statement")
		if child.Field == "body" && (f.isFunction(n) || isLoop && isBlock) {
			bodies = append(bodies, child)
		} else {
			bodies = append(bodies, f.innerBodies(child)...)
		}
	}
	return bodies
}
