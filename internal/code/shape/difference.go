package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Difference is what a change does to the declarations of one source file. Tests that share the file do not count.
type Difference struct {
	// Rewritten names the old functions whose body has changed.
	Rewritten []string
	// Added names the new functions, and the old ones with a new heading. Moved names the new ones with an old body.
	Added, Moved []string
	// Empty names those of the added ones that hold no statement.
	Empty []string
	// Values names the other declarations that are new or changed, and Constants those of them that are a plain
	// literal.
	Values, Constants []string
	// Members names the values that belong to a type, which code can reach without their names.
	Members []string
	// NewConstants leaves out the old ones and the members.
	NewConstants []string
}

// pair is two versions of a source file, and the declarations of the later one that are not tests.
type pair struct {
	old, new file
	now      []declaration
	then     []*declaration
}

func compare(path string, before, after []byte) pair {
	p := pair{old: parse(path, before), new: parse(path, after)}
	tests, _ := p.new.inlineTests()
	now, then := counterparts(p.old, p.new)
	for i, d := range now {
		inTest := slices.ContainsFunc(tests, func(t lang.InlineTest) bool {
			return t.Start <= d.Body.Start && d.Body.End <= t.End && t.Examples == ""
		})
		if !inTest {
			p.now = append(p.now, d)
			p.then = append(p.then, then[i])
		}
	}
	return p
}

func (p pair) hasNewBody(i int) bool {
	return p.then[i] == nil || p.new.meaning(p.now[i].Body) != p.old.meaning(p.then[i].Body)
}

// isAdded reports whether a function is new, or is called in a new way.
func (p pair) isAdded(i int) bool {
	return p.then[i] == nil || p.then[i].Node == nil || p.new.heading(p.now[i]) != p.old.heading(*p.then[i])
}

// isMoved reports whether a new function is an old one under another name or in another place. One that another of the
// old types takes over under its name is not, since that type gains it.
func (p pair) isMoved(i int, moved map[string]bool) bool {
	now := p.now[i]
	if p.then[i] != nil || !moved[p.new.logic(now)] {
		return false
	}
	old := p.old.declarations()
	hadType := slices.ContainsFunc(old, func(d declaration) bool { return d.Owner == now.Owner })
	hadMethod := slices.ContainsFunc(old, func(d declaration) bool { return d.Owner != "" && d.Name == now.Name })
	return now.Owner == "" || !hadType || !hadMethod
}

func (f file) heading(d declaration) string {
	return f.meaning(
		slices.DeleteFunc(slices.Clone(d.Node.Children), func(n *lang.Node) bool { return n == d.Body })...)
}

// Compare tells what changed in a source file. moved holds the LostBodies of all changed files.
func Compare(path string, before, after []byte, moved map[string]bool) (d Difference) {
	p := compare(path, before, after)
	for i, now := range p.now {
		isNew := p.then[i] == nil
		switch {
		case now.Node == nil && p.hasNewBody(i):
			d.addValue(now, p.new.isLiteral(now.Body), isNew)
		case now.Node == nil:
		case p.isMoved(i, moved):
			d.Moved = append(d.Moved, now.Name)
		case p.isAdded(i):
			d.Added = append(d.Added, now.Name)
			if isNew && emptyBody.MatchString(p.new.meaning(now.Body)) {
				d.Empty = append(d.Empty, now.Name)
			}
		case p.hasNewBody(i):
			d.Rewritten = append(d.Rewritten, now.Name)
		}
	}
	return d
}

var emptyBody = regexp.MustCompile(`^[{} \x00]*(pass[ \x00]*)?$`)

func (d *Difference) addValue(value declaration, isLiteral, isNew bool) {
	d.Values = append(d.Values, value.Name)
	if isLiteral {
		d.Constants = append(d.Constants, value.Name)
	}
	if value.Owner != strings.ToLower(value.Owner) {
		d.Members = append(d.Members, value.Name)
	} else if isLiteral && isNew {
		d.NewConstants = append(d.NewConstants, value.Name)
	}
}

// isLiteral reports whether a value is one string, number or truth value.
func (f file) isLiteral(value *lang.Node) bool {
	if value.Kind == "expression_list" && len(value.Children) == 1 {
		value = value.Children[0]
	}
	return value.IsString() || value.Named && f.mutation(value, nil) != ""
}

// Trapped returns after with a trap at the start of each function that the change wrote. It is nil if there is none.
func Trapped(path string, before, after []byte, trap lang.Trap) []byte {
	p := compare(path, before, after)
	var splices []lang.Splice
	for i, d := range p.now {
		if d.Node != nil && p.new.rules.Trap != nil && (p.hasNewBody(i) || p.isAdded(i)) {
			splices = append(splices, p.new.rules.Trap(p.new.Parsed, d, trap)...)
		}
	}
	if splices == nil {
		return nil
	}
	return apply(after, splices...)
}

// ChangesBodies reports whether any function has a body that it did not have before.
func ChangesBodies(path string, before, after []byte) bool {
	p := compare(path, before, after)
	for i, d := range p.now {
		if d.Node != nil && p.hasNewBody(i) {
			return true
		}
	}
	return false
}

var declaresType = regexp.MustCompile(`type|struct|enum|interface|class|trait|impl|export|attribute|package|preproc`)

// LosesStatement reports whether one is gone or altered that lies outside any declaration, and that is no import.
func LosesStatement(path string, before, after []byte) bool {
	old, f := parse(path, before), parse(path, after)
	kept := map[string]bool{}
	for _, n := range f.Root.Parts() {
		kept[f.meaning(n)] = true
	}
	return slices.ContainsFunc(old.Root.Parts(), func(n *lang.Node) bool {
		declares := declaresType.MatchString(n.Kind) || len(old.declaredIn(n, "")) > 0
		return !declares && !old.isPreamble(n) && !kept[old.meaning(n)]
	})
}

var identifier = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)

// Altered lists the names on which other files may have relied: those that are gone or have a new type, and functions
// with a new heading.
func Altered(path string, before, after []byte) []string {
	p := compare(path, before, after)
	var names []string
	for i, d := range p.now {
		if d.Node != nil && p.then[i] != nil && p.isAdded(i) {
			names = append(names, p.new.calledAs(d))
		}
	}
	names = append(names, p.alteredTypes()...)
	kept := p.new.identifiers()
	for old := range p.old.identifiers() {
		if !kept[old] && len(old.name) > 2 {
			names = append(names, old.name)
		}
	}
	exported, _ := Exports(path, after)
	had, _ := Exports(path, before)
	for name := range had {
		if !exported[name] {
			names = append(names, name)
		}
	}
	return lang.Distinct(slices.DeleteFunc(names, func(name string) bool { return !identifier.MatchString(name) }))
}

// WithNewFields names the classes that have gained one, which may not suit the classes that extend them.
func WithNewFields(path string, before, after []byte) (names []string) {
	p := compare(path, before, after)
	for i, d := range p.now {
		if d.Node == nil && p.then[i] == nil && before != nil && identifier.MatchString(ownerName(d)) {
			names = append(names, ownerName(d))
		}
	}
	return lang.Distinct(names)
}

// calledAs gives the name that a function's callers mention.
func (f file) calledAs(d declaration) string {
	if !slices.Contains(f.rules.Declarations.Constructors, d.Name) {
		return d.Name
	}
	return ownerName(d)
}

func ownerName(d declaration) string { return d.Owner[strings.LastIndex(d.Owner, ".")+1:] }

// alteredTypes names those with other variants or fields, which code that matches on them or makes them may not cover.
func (p pair) alteredTypes() (names []string) {
	now := map[string]bool{}
	for _, n := range p.new.Root.Parts() {
		now[p.new.meaning(n)] = true
	}
	for _, n := range p.old.Root.Parts() {
		hasOpenFields := strings.HasPrefix(n.Kind, "struct") && strings.Contains(p.old.Text(n.Child("body")), "pub ")
		if (strings.HasPrefix(n.Kind, "enum") || hasOpenFields) && !now[p.old.meaning(n)] {
			names = append(names, p.old.Text(n.Child("name")))
		}
	}
	return names
}

// typedName has a type only where the name is declared with one.
type typedName struct{ name, declaredType string }

// identifiers are those outside the bodies of functions.
func (f file) identifiers() map[typedName]bool {
	found := map[typedName]bool{}
	var visit func(n *lang.Node)
	visit = func(n *lang.Node) {
		if strings.HasSuffix(n.Kind, "identifier") {
			found[typedName{name: f.Text(n)}] = true
		}
		if n.Child("name") != nil && n.Child("type") != nil && !strings.Contains(n.Kind, "parameter") {
			found[typedName{f.Text(n.Child("name")), f.Compact(n.Child("type"))}] = true
		}
		for _, child := range n.Children {
			if child.Field != "body" || !f.isFunction(n) {
				visit(child)
			}
		}
	}
	visit(f.Root)
	return found
}
