package shape

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/code/syntax"
	"github.com/huginn-bot/huginn/internal/lang"
)

// samples have a function that a change corrects, and one that it adds.
var samples = []struct{ path, before, added string }{
	{"a.go", "package a\n\nfunc fee(n int) int { return n + 1 }\n", "\nfunc extra(n int) (bool, error) { return n > 0, nil }\n"},
	{"a.py", "def fee(n):\n    return n + 1\n", "\n\ndef extra(n):\n    return n > 0\n"},
	{"a.ts", "function fee(n: number) { return n + 1; }\n", "const extra = (n: number) => n > 0;\n"},
	{"a.rs", "fn fee(n: i32) -> i32 { n + 1 }\n", "fn extra(n: i32) -> bool { n > 0 }\n"},
	{"A.java", "class A { int fee(int n) { return n + 1; } }\n", "class B { boolean extra(int n) { return n > 0; } }\n"},
	{"a.kt", "fun fee(n: Int): Int { return n + 1 }\n", "fun extra(n: Int): Boolean = n > 0\n"},
	{"a.c", "int fee(int n) { return n + 1; }\n", "int extra(int n) { return n > 0; }\n"},
	{"a.cc", "int A::fee(int n) { return n + 1; }\n", "bool extra(int n) { return n > 0; }\n"},
}

func TestAChangeIsReadByItsStructure(t *testing.T) {
	for _, sample := range samples {
		path, before, after := sample.path, []byte(sample.before), []byte(strings.Replace(sample.before, "+ 1", "+ 2", 1)+sample.added)
		old, disguised, mutants := OldBodies(path, before, after), Disguise(path, before, after), Mutants(path, before, after)
		stub, _ := Stub(path, before, after, nil, Nothing)
		trapped, difference := Trapped(path, before, after, lang.Throws), Compare(path, before, after, nil)
		for claim, holds := range map[string]bool{
			"the new name is found":          slices.Equal(difference.Added, []string{"extra"}) && slices.Equal(difference.Rewritten, []string{"fee"}),
			"traps parse":                    trapped != nil && syntax.Check(path, trapped) == nil && Trapped(path, after, after, lang.Throws) == nil,
			"old bodies are put back":        string(old) == sample.before+sample.added,
			"only the new one is stubbed":    bytes.Contains(stub, []byte("+ 2")) && !Same(path, stub, after) && syntax.Check(path, stub) == nil,
			"a disguise keeps both versions": bytes.Contains(disguised, []byte("+ 1")) && syntax.Check(path, disguised) == nil && bytes.Contains(disguised, []byte("+ 2")),
			"a change does not":              !Same(path, before, after),
			"an addition is no change":       OnlyAdds(path, before, old) && !OnlyAdds(path, before, after),
			"each written line is mutated":   len(mutants) == 2 && !Same(path, after, mutants[0].Apply(after)),
		} {
			if !holds {
				t.Errorf("%s: not true: %s", path, claim)
			}
		}
	}
}

// Repositories hold any bytes at all under these names, and the proof reads them in the service's own process.
func FuzzAnyTwoVersions(f *testing.F) {
	for i, sample := range samples {
		f.Add(uint8(i), []byte(sample.before), []byte(sample.before+sample.added))
	}
	f.Add(uint8(3), []byte("#[cfg(test)]\nmod tests { #[test] fn a() {} }\n"), []byte("impl A { const B: u8 = 1; fn c() }"))
	f.Add(uint8(1), []byte("import a\n@pytest.fixture\ndef f(): ...\nclass A:\n  x = 1\n"), []byte("X: int\n@d\ndef g(:\n"))
	f.Add(uint8(0), []byte("package a\nimport \"b\"\nconst (A = iota; B)\nfunc (r *T[K]) f()"), []byte("package a\nvar a, b = 1\nfunc () g() (x, y T) {"))
	f.Add(uint8(2), []byte("it('a', () => {}); class A { m() {} }"), []byte("it(); export default () => {}; const {a} = b, c;"))
	f.Fuzz(func(t *testing.T, language uint8, before, after []byte) {
		path := samples[int(language)%len(samples)].path
		if !Same(path, before, before) || Altered(path, after, after) != nil || len(Mutants(path, after, after)) > 0 {
			t.Error("a file differs from itself")
		}
		undone := after
		for _, hunk := range slices.Backward(Hunks(before, after)) {
			undone = hunk.Undo(undone)
		}
		if !bytes.Equal(undone, before) {
			t.Errorf("undoing every hunk gives %q", undone)
		}
		for _, mutant := range Mutants(path, before, after) {
			if bytes.Equal(mutant.Apply(after), after) {
				t.Errorf("%+v changes nothing", mutant)
			}
		}
		// These must merely return.
		OnlyAdds(path, before, after)
		OnlyFixtures(path, before, after)
		OldBodies(path, before, after)
		Trapped(path, before, after, lang.NeverEnds)
		AddsEffects(path, before, after)
		WithoutOtherRows(path, after, []string{"TestA/a"})
		OtherExpectations(path, before, after, map[string]bool{"a": true, "fee": true})
		NewComparisons(path, before, after)
		Imports(path, after, func(string) bool { return false })
		Exports(path, after)
		Strings(path, after)
		WithTests(path, before, after)
		Disguise(path, before, after)
		Bodies(path, after)
		Blind(path, before, after, []string{"a"})
		Stub(path, before, after, nil, Something)
	})
}
