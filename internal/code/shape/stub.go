package shape

import (
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// The flavours of a stub: zero, false and empty; or true and something.
const (
	Nothing   = lang.NothingFlavour
	Something = lang.SomethingFlavour
)

// Stub returns after with its added functions and its new constants made wrong. A function whose logic is in moved is
// an old one under a new name, and stays. A stub returns normally and reports no error, so only a test that looks at
// results can fail on it. It is not complete if some function has a result of which no wrong one can be made.
func Stub(
	path string,
	before, after []byte,
	moved map[string]bool,
	flavour lang.Flavour,
) (stubbed []byte, complete bool) {
	p := compare(path, before, after)
	splices, complete := p.stubs(moved, flavour)
	for i, d := range p.now {
		if d.Node == nil && p.then[i] == nil {
			splices = append(splices, p.new.wrongLiteral(d.Body)...)
		}
	}
	return apply(after, splices...), complete
}

// StubFunctions is Stub for the functions alone.
func StubFunctions(path string, before, after []byte, moved map[string]bool) []byte {
	splices, _ := compare(path, before, after).stubs(moved, Something)
	return apply(after, splices...)
}

func (p pair) stubs(moved map[string]bool, flavour lang.Flavour) (splices []lang.Splice, complete bool) {
	complete = true
	for i, d := range p.now {
		switch {
		case d.Node == nil, !p.isAdded(i), p.isMoved(i, moved):
		case p.new.rules.Stub == nil:
			complete = false
		default:
			stub := p.new.rules.Stub(p.new.Parsed, d, flavour)
			complete = complete && stub != nil
			splices = append(splices, stub...)
		}
	}
	return splices, complete
}

// wrongLiteral changes the first literal in a value, and the last, since equality may ignore one field.
func (f file) wrongLiteral(value *lang.Node) []lang.Splice {
	var all []lang.Splice
	end := 0
	for n := range value.Walk() {
		splice, isLiteral := f.madeWrong(n)
		if isLiteral && n.Start >= end {
			all = append(all, splice)
			end = n.End
		}
	}
	if len(all) > 2 {
		return []lang.Splice{all[0], all[len(all)-1]}
	}
	return all
}

func (f file) madeWrong(n *lang.Node) (lang.Splice, bool) {
	if n.IsString() && strings.ContainsAny(f.Text(n), "\"'`") {
		at := n.Start + len(strings.TrimRight(f.Text(n), "\"'`#"))
		at = max(at, n.Start+strings.IndexAny(f.Text(n), "\"'`")+1)
		return lang.InsertAt(at, "wrong"), true
	}
	text := f.mutation(n, nil)
	// The greatest value of a range is often expected, and a greater one may be cut to it.
	number, err := strconv.Atoi(f.Text(n))
	if err == nil && number > 1 && text != "" {
		text = strconv.Itoa(number - 1)
	}
	return lang.ReplaceNode(n, text), text != ""
}
