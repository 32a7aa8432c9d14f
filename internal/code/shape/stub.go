package shape

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// The flavours of a stub: zero, false and empty; or true and something.
const (
	Nothing   = lang.NothingFlavour
	Something = lang.SomethingFlavour
)

// Stub returns after with the functions and constants that before lacks made wrong. A function whose body
// is in moved is an old one under a new name, and stays. A stub returns normally and reports no error,
// so only a test that looks at results can fail on it.
func Stub(path string, before, after []byte, moved map[string]bool, flavour lang.Flavour) []byte {
	f := parse(path, after)
	now, then := counterparts(parse(path, before), f)
	var splices []lang.Splice
	for i, d := range now {
		switch {
		case then[i] != nil:
		case d.Node == nil:
			splices = append(splices, f.wrongLiteral(d.Body)...)
		case f.rules.Stub != nil && !moved[f.meaning(d.Body)]:
			splices = append(splices, f.rules.Stub(f.Parsed, d, flavour)...)
		}
	}
	return apply(after, splices...)
}

// WithoutStubs names the languages of the files in which Stub leaves functions as they are.
func WithoutStubs(paths []string) []string {
	var names []string
	for _, path := range paths {
		if language := known.LanguageOf(path); language != nil && language.Structure.Stub == nil {
			names = append(names, language.Name)
		}
	}
	return lang.Distinct(names)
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
