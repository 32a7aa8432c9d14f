package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	// failsOutright matches a statement that fails its test whenever it is reached.
	failsOutright = regexp.MustCompile(`^((\w+\.)?(?i:error|fatal|fail)\w*\(|(panic|unreachable)\b|throw\b|raise\b|assert False|return\b|exit\(|abort\()`)
	denies        = regexp.MustCompile(`\bnot\b|Not[A-Z]|\bnot[A-Z_]|!=|_ne\b|_NE\b|[fF]alse|FALSE|\(!`)
)

// TrappedAssertions sets a trap in each loop, branch and callback in which one of the named tests asserts. It lists the
// tests that assert nowhere else. With absenceCounts, it leaves out those that assert that something is not so.
func TrappedAssertions(path string, src []byte, names map[string]bool, absenceCounts bool) (trapped []byte, tests []string) {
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
		blocks, deniesSomething := f.assertingBlocks(one.body, signs)
		if len(blocks) == 0 || slices.Contains(blocks, one.body) || absenceCounts && deniesSomething {
			continue
		}
		tests = append(tests, one.name)
		for _, block := range blocks {
			splices = append(splices, f.rules.Trap(f.Parsed, lang.Routine{Node: block, Body: block}, lang.Throws)...)
		}
	}
	return apply(src, splices...), tests
}

// assertingBlocks lists the block and those within it, as far as their own statements assert. A block that fails outright
// is the assertion of the one around it.
func (f file) assertingBlocks(block *lang.Node, signs *regexp.Regexp) (blocks []*lang.Node, deniesSomething bool) {
	var own []byte
	at, asserts := block.Start, false
	for _, inner := range f.blocksIn(block) {
		own = append(own, f.Src[at:inner.Start]...)
		at = inner.End
		if f.failsOutright(inner, signs) {
			asserts = true
			deniesSomething = true
			continue
		}
		within, denied := f.assertingBlocks(inner, signs)
		blocks = append(blocks, within...)
		deniesSomething = deniesSomething || denied
	}
	own = append(own, f.Src[at:block.End]...)
	if asserts || signs.Match(own) {
		return append(blocks, block), deniesSomething || denies.Match(own)
	}
	return blocks, deniesSomething
}

func (f file) failsOutright(block *lang.Node, signs *regexp.Regexp) bool {
	for line := range strings.Lines(strings.TrimPrefix(f.Text(block), "{")) {
		line = strings.TrimSpace(line)
		if line != "" {
			return failsOutright.MatchString(line) && (signs.MatchString(line) || !strings.HasPrefix(line, "return"))
		}
	}
	return false
}

// blocksIn lists the outermost blocks and bodies of functions below a node.
func (f file) blocksIn(n *lang.Node) (blocks []*lang.Node) {
	for _, child := range n.Children {
		if child.Is("block", "statement_block", "compound_statement") || child.Field == "body" && f.isFunction(n) {
			blocks = append(blocks, child)
		} else {
			blocks = append(blocks, f.blocksIn(child)...)
		}
	}
	return blocks
}
