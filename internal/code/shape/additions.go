package shape

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// OnlyAdds reports whether a test file has changed in no way that could reach its old tests: all that it
// held is still there, and what is new is imports and definitions that leave other code alone.
func OnlyAdds(path string, before, after []byte) bool {
	old, f := parse(path, before), parse(path, after)
	if !old.parsed || !f.parsed {
		return false
	}
	return f.onlyAdds(old, old.Root.Parts(), f.Root.Parts()) && !f.rebindsImport(old) && !f.importShadows(old)
}

func (f file) onlyAdds(old file, before, after []*lang.Node) bool {
	before = slices.DeleteFunc(before, old.isPreamble)
	taken := map[string]bool{}
	for _, n := range before {
		taken[old.definedName(n)] = true
	}
	for _, n := range slices.DeleteFunc(after, f.isPreamble) {
		if len(before) > 0 && (f.meaning(n) == old.meaning(before[0]) || f.extends(old, before[0], n)) {
			before = before[1:]
			continue
		}
		name := f.definedName(n)
		if name == "" || taken[name] || f.reachesOut(n) || f.shadows(old, n) {
			return false
		}
	}
	return len(before) == 0
}

func (f file) isPreamble(n *lang.Node) bool { return f.isImport(n) || f.isInert(n) }

func (f file) isImport(n *lang.Node) bool { return ask(f, f.rules.Additions.IsImport, n) }

// shadows reports whether a new statement takes over a name that the old file uses.
func (f file) shadows(old file, n *lang.Node) bool {
	name := ask(f, f.rules.Additions.Shadows, n)
	if name == "" {
		return false
	}
	for used := range old.Root.Walk() {
		if len(used.Children) == 0 && !used.IsString() && old.Text(used) == name {
			return true
		}
	}
	return false
}

// importShadows reports whether a new import takes over a name that the old file uses.
func (f file) importShadows(old file) bool {
	had := map[string]bool{}
	for n := range old.Root.Walk() {
		if old.isImport(n) {
			had[old.meaning(n)] = true
		}
	}
	for n := range f.Root.Walk() {
		if f.isImport(n) && !had[f.meaning(n)] && f.shadows(old, n) {
			return true
		}
	}
	return false
}

var importWords = regexp.MustCompile(`[\w./:@-]+`)

// rebindsImport reports whether an old import is gone or has an alias beside it, so that its name may mean
// something else.
func (f file) rebindsImport(old file) bool {
	words := func(f file) (found []string) {
		for _, n := range f.Root.Parts() {
			if f.isImport(n) {
				found = append(found, importWords.FindAllString(f.Text(n), -1)...)
			}
		}
		return found
	}
	before, after := words(old), words(f)
	for _, word := range before {
		i := slices.Index(after, word)
		if i < 0 {
			return true
		}
		after = slices.Delete(after, i, i+1)
	}
	for i, word := range after {
		if (word == "as" || strings.HasSuffix(word, ":")) && i+1 < len(after) && slices.Contains(before, after[i+1]) {
			return true
		}
	}
	return false
}

// extends reports whether a class, module or group of tests is an old one with additions.
func (f file) extends(old file, before, after *lang.Node) bool {
	was := ask(old, old.rules.Additions.Group, before)
	is := ask(f, f.rules.Additions.Group, after)
	if was == nil || is == nil {
		return false
	}
	sameHeading := bytes.Equal(old.Src[before.Start:was.Start], f.Src[after.Start:is.Start])
	return sameHeading && f.onlyAdds(old, was.Parts(), is.Parts())
}

// definedName is the name of the function, type, constant or test that a statement defines. It is empty
// for any other statement.
func (f file) definedName(n *lang.Node) string {
	defines := f.rules.Additions.Defines
	if defines != nil {
		return defines(f.Parsed, n)
	}
	return lang.UnlessSetUp(f.Text(n.Child("name")))
}

var wordPattern = regexp.MustCompile(`\w+`)

// reachesOut reports whether code assigns to something that it did not make, as a patch would.
func (f file) reachesOut(n *lang.Node) bool {
	own := map[string]bool{"self": true, "this": true, "_": true}
	var targets []string
	for part := range n.Walk() {
		effect := ask(f, f.rules.Additions.Effect, part)
		if effect.Patches {
			return true
		}
		for _, name := range wordPattern.FindAllString(f.Text(effect.Declares), -1) {
			own[name] = true
		}
		if effect.Assigns != nil {
			targets = append(targets, wordPattern.FindString(f.Text(effect.Assigns)))
		}
	}
	return slices.ContainsFunc(targets, func(target string) bool { return !own[target] })
}

// AddsEffects reports whether what is new in a test file may reach the tests of other files in the same process: a
// statement that runs without being asked for, or code that assigns to what it did not make.
func AddsEffects(path string, before, after []byte) bool {
	old, f := parse(path, before), parse(path, after)
	had := map[string]bool{}
	for _, n := range old.Root.Parts() {
		had[old.meaning(n)] = true
	}
	patched := old.patches(old.Root)
	for _, n := range f.Root.Parts() {
		if !had[f.meaning(n)] && !f.isPreamble(n) && f.definedName(n) == "" &&
			ask(f, f.rules.Additions.Group, n) == nil {
			return true
		}
	}
	return f.patches(f.Root) > patched
}

// patches counts the statements of a file that reach out.
func (f file) patches(list *lang.Node) (count int) {
	for _, n := range list.Parts() {
		group := ask(f, f.rules.Additions.Group, n)
		if group != nil {
			count += f.patches(group)
		} else if f.reachesOut(n) {
			count++
		}
	}
	return count
}

// OnlyFixtures reports whether two versions of a file of shared fixtures differ in nothing but imports and the
// fixtures and helpers that a test has to ask for.
func OnlyFixtures(path string, before, after []byte) bool {
	if rulesOf(path).Additions.LoadsPlugins == nil {
		return false
	}
	old, f := parse(path, before), parse(path, after)
	return old.parsed && f.parsed && old.withoutFixtures() == f.withoutFixtures()
}

// withoutFixtures is the meaning of what acts on tests that do not ask for it.
func (f file) withoutFixtures() string {
	return f.meaning(slices.DeleteFunc(f.Root.Parts(), func(n *lang.Node) bool {
		if f.isPreamble(n) {
			return !ask(f, f.rules.Additions.LoadsPlugins, n)
		}
		return f.definedName(n) != "" && !f.reachesOut(n)
	})...)
}
