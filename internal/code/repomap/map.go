package repomap

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	// DefaultTokens is the budget of a Query that sets none.
	DefaultTokens = 1024
	// bytesPerToken is low, since paths, numbers and signatures take more tokens than prose.
	bytesPerToken = 3
	// closingBytes are set aside for the lines between lists and the count of what is left out.
	closingBytes = 80
	// leading is how many entries of a list are printed apart, so that grouping by file buries none of the best.
	leading = 10
)

// Query says what a map is to show. Its zero value asks for an overview of the whole repository.
type Query struct {
	// About is a task. The words, names, paths and stack traces in it decide what comes first.
	About string
	// Changed are the lines of a diff, such as a new test's. They count for more than About.
	Changed []Lines
	// Within is a folder or a file, from the repository's root. No definition elsewhere is shown.
	Within string
	// Symbol, such as next or Parser.next, asks for its definitions alone, and for what refers to them.
	Symbol string
	// Terse gives only the leading definitions their signatures, and the rest their names, so that twice as many fit.
	Terse bool
	// Tokens bounds the map's text, at three bytes each.
	Tokens int
}

// Map is the answer to a Query. Its lists have the most relevant first.
type Map struct {
	Definitions []Definition `json:"definitions"`
	References  []Reference  `json:"references,omitempty"`
	// Omitted counts the definitions and references for which there was no room.
	Omitted int `json:"omitted"`
}

// Definition is a function, a type or a value.
type Definition struct {
	Path string `json:"path"`
	Name string `json:"name"`
	// Owner is the type, or whatever else, that it belongs to.
	Owner     string `json:"owner,omitempty"`
	Kind      string `json:"kind"`
	Line      int    `json:"line"`
	EndLine   int    `json:"end_line"`
	Signature string `json:"signature"`
}

// IsFunction reports whether it is a function or a method.
func (d Definition) IsFunction() bool { return d.Kind == lang.FunctionSymbol.String() }

// Reference is the first use of a symbol within one definition.
type Reference struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// In names that definition. It is empty outside any.
	In string `json:"in,omitempty"`
}

// Map answers a query. The same index and query always give the same map.
func (x *Index) Map(q Query) Map {
	scores, place := x.scores(q.About, q.Changed), path.Clean(strings.TrimLeft(q.Within, "/"))
	qualifier, name := syntax.SplitSymbol(q.Symbol)
	wanted, candidates := make([]float32, len(scores)), 0
	for id, score := range scores {
		f, i := x.at(int32(id))
		if score > 0 && f.within(place) && (q.Symbol == "" || f.answersTo(i, q.Symbol, qualifier, name)) {
			wanted[id] = score
			candidates++
		}
	}
	var uses []Reference
	if q.Symbol != "" {
		uses = x.uses(wanted, scores)
	}

	const maxTokens, shortestLine = 1 << 28, 8
	room := min(cmp.Or(max(q.Tokens, 0), DefaultTokens), maxTokens)*bytesPerToken - closingBytes
	m, reserved := Map{Definitions: []Definition{}}, 0
	if len(uses) > 0 {
		reserved = room / 2
	}
	var definitions []Definition
	for _, id := range best(wanted, max(room, 0)/shortestLine) {
		f, i := x.at(id)
		d := f.definitions[i]
		name, owner, signature := f.label(i)
		if q.Terse && len(definitions) >= leading {
			signature = lang.Definition{Name: name, Owner: owner}.FullName()
		}
		definitions = append(
			definitions,
			Definition{f.path, name, owner, d.kind.String(), int(d.line), int(d.endLine), signature},
		)
	}
	shown, used := fit(definitions, room-reserved)
	m.Definitions = append(m.Definitions, shown...)
	m.References, _ = fit(uses, room-used)
	m.Omitted = candidates + len(uses) - len(m.Definitions) - len(m.References)
	return m
}

// answersTo takes a qualifier for the owner, the folder or the file.
func (f *file) answersTo(i int, symbol, qualifier, name string) bool {
	own, owner, _ := f.label(i)
	return own == symbol || own == name &&
		(qualifier == "" || qualifier == owner || qualifier == path.Base(f.dir) || qualifier+path.Ext(f.path) == path.Base(f.path))
}

// uses finds the references that may mean one of the wanted definitions, anywhere in the repository.
func (x *Index) uses(wanted, scores []float32) []Reference {
	keys, definers := map[uint32]bool{}, []uint64{}
	for id, score := range wanted {
		f, i := x.at(int32(id))
		if score > 0 {
			keys[f.definitions[i].key] = true
			definers = append(definers, uint64(f.definitions[i].key)<<32|uint64(id))
		}
	}
	slices.Sort(definers)
	holdsWanted := func(meanings []uint64) bool { // which are a run of all definers
		if len(meanings) == 0 {
			return false
		}
		at, _ := slices.BinarySearch(definers, meanings[0])
		return at < len(definers) && definers[at] <= meanings[len(meanings)-1]
	}
	type use struct {
		Reference
		score float32
	}
	var found []use
	for id := range int32(len(x.fileOf)) {
		f, i := x.at(id)
		for references := f.referencesOf(i); len(references) > 0; references = references[2:] {
			key := references[0]
			if keys[key] && holdsWanted(x.graph().resolve(f, key)) {
				name, owner, _ := f.label(i)
				found = append(
					found,
					use{
						Reference{f.path, int(references[1]), lang.Definition{Name: name, Owner: owner}.FullName()},
						scores[id],
					},
				)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b use) int { return cmp.Compare(b.score, a.score) })
	uses := make([]Reference, len(found))
	for i := range found {
		uses[i] = found[i].Reference
	}
	return uses
}

// entry is a line of a map, and the file under which it is printed.
type entry interface {
	row() (path, line string)
}

func (d Definition) row() (path, line string) {
	line = fmt.Sprintf("  %d-%d %s", d.Line, d.EndLine, d.Signature)
	if !strings.Contains(d.Signature, d.Owner) {
		line += " (in " + d.Owner + ")"
	}
	return d.Path, line + "\n"
}

func (r Reference) row() (path, line string) {
	return r.Path, strings.TrimRight(fmt.Sprintf("  %d %s", r.Line, r.In), " ") + "\n"
}

func heading(path string) string { return text.Line(path, 1000) + "\n" }

// fit takes entries from the start for as long as there is room to print them.
func fit[E entry](entries []E, room int) (taken []E, used int) {
	headed := map[string]bool{}
	for i, e := range entries {
		if i == leading {
			clear(headed)
		}
		path, line := e.row()
		size := len(line)
		if !headed[path] {
			size += len(heading(path))
			headed[path] = true
		}
		if used+size > room {
			return entries[:i], used
		}
		used += size
	}
	return entries, used
}

func byFile[E entry](entries []E) string {
	if len(entries) > leading {
		return grouped(entries[:leading]) + "\nAlso:\n" + grouped(entries[leading:])
	}
	return grouped(entries)
}

// grouped prints each file where its first entry stands.
func grouped[E entry](entries []E) string {
	var groups [][]string
	at := map[string]int{}
	for _, e := range entries {
		path, line := e.row()
		_, found := at[path]
		if !found {
			at[path], groups = len(groups), append(groups, []string{heading(path)})
		}
		groups[at[path]] = append(groups[at[path]], line)
	}
	return strings.Join(slices.Concat(groups...), "")
}

// String lists the files in the order of their best definitions, each with lines such as "  12-30 func fee(n int) int".
// It is empty if there is nothing to show.
func (m Map) String() string {
	printed := byFile(m.Definitions)
	if len(m.References) > 0 {
		printed += "\nReferred to, by name, in:\n" + byFile(m.References)
	}
	if m.Omitted > 0 {
		printed += fmt.Sprintf("(%s more not shown)\n", text.Number(m.Omitted))
	}
	return printed
}
