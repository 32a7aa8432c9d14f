package shape

import (
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// The flavours of a stub: zero, false and empty; or true and something.
const (
	Nothing   = lang.NothingFlavour
	Something = lang.SomethingFlavour
)

// Stub returns after with its added functions and its new constants made wrong. A function whose body is in moved is
// an old one under a new name, and stays. A stub returns normally and reports no error, so only a test that looks at
// results can fail on it. It is not complete if some function has a result of which no wrong one can be made.
func Stub(path string, before, after []byte, moved map[string]bool, flavour lang.Flavour) (stubbed []byte, complete bool) {
	p := compare(path, before, after)
	complete = true
	var splices []lang.Splice
	for i, d := range p.now {
		isNew := p.then[i] == nil
		switch {
		case d.Node == nil && isNew:
			splices = append(splices, p.new.wrongLiteral(d.Body)...)
		case d.Node == nil, !p.isAdded(i), isNew && moved[p.new.meaning(d.Body)]:
		case p.new.rules.Stub == nil:
			complete = false
		default:
			stub := p.new.rules.Stub(p.new.Parsed, d, flavour)
			complete = complete && stub != nil
			splices = append(splices, stub...)
		}
	}
	return apply(after, splices...), complete
}

func (f file) wrongLiteral(value *lang.Node) []lang.Splice {
	for n := range value.Walk() {
		if n.IsString() && strings.ContainsAny(f.Text(n), "\"'`") {
			at := n.Start + len(strings.TrimRight(f.Text(n), "\"'`#"))
			at = max(at, n.Start+strings.IndexAny(f.Text(n), "\"'`")+1)
			return []lang.Splice{lang.InsertAt(at, "wrong")}
		}
		if text := f.mutation(n, nil); text != "" {
			return []lang.Splice{lang.ReplaceNode(n, text)}
		}
	}
	return nil
}

// OtherArguments returns src with a wrong literal wherever it gives one to a field or a parameter with one of the names.
func OtherArguments(path string, src []byte, names []string) []byte {
	f := parse(path, src)
	var splices []lang.Splice
	for n := range f.Root.Walk() {
		parts := n.Parts()
		if len(parts) != 2 || n.ChildOfKind(":", "=") == nil {
			continue
		}
		target := f.Text(parts[0])
		if slices.Contains(names, target[strings.LastIndexByte(target, '.')+1:]) {
			splices = append(splices, f.wrongLiteral(parts[1])...)
		}
	}
	return apply(src, splices...)
}
