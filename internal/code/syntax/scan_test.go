package syntax_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/internal/code/syntax"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/propertytest"
	"github.com/huginn-bot/huginn/internal/text"
)

func TestMain(m *testing.M) {
	propertytest.FixSeed()
	m.Run()
}

// samples each refer to helper, which they do not define.
var samples = []struct{ path, src, want string }{
	{"a.go", "package a\n\n// Limit caps.\nconst Limit = 3\n\ntype Stack[T any] struct{}\n\n//line x.y:90\nfunc (s *Stack[T]) Push(\n\tv T,\n) {\n\tvar local = helper()\n}\n",
		"value Limit 3-4; type Stack 6-6; function Stack.Push 8-13"},
	{"a.py", "LIMIT = 3\n\nclass Stack:\n    @cached\n    def push(self, v):\n        local = helper()\n        def inner(): pass\n",
		"value LIMIT 1-1; type Stack 3-7; function Stack.push 4-7; function push.inner 7-7"},
	{"a.ts", "export interface Sized { size(): number }\n/** Doc. */\nexport class Stack<T> {\n  pop = () => 1;\n  push(v: T) { const local = helper(); }\n}\nexport const make = async () => 1;\n",
		"type Sized 1-1; prototype Sized.size 1-1; type Stack 2-6; function Stack.pop 4-4; function Stack.push 5-5; function make 7-7"},
	{"a.tsx", "export function View() {\n  return <b>{helper()}</b>;\n}\n", "function View 1-3"},
	{"a.js", "const fs = require('fs')\nStack.prototype.push = function (v) { helper() }\nmodule.exports = function make() {}\ndescribe('a stack', () => {\n  it('grows', () => {})\n})\n",
		"function Stack.push 2-2; function make 3-3; function a stack 4-6; function a stack.grows 5-5"},
	{"a.rs", "const LIMIT: u8 = 3;\n#[derive(Debug)]\nstruct Stack<T>(T);\nimpl<T> Stack<T> {\n    /// Doc.\n    fn push(&self) { helper() }\n}\n",
		"value LIMIT 1-1; type Stack 2-3; block Stack 4-7; function Stack.push 5-6"},
	{"A.java", "class Stack {\n  int size = 0;\n  @Override\n  void push(int v) { int local = helper(); }\n}\n", "type Stack 1-5; value Stack.size 2-2; function Stack.push 3-4"},
	{"a.kt", "const val LIMIT = 3\nclass Stack {\n  @Test\n  fun push(v: Int) { val local = helper() }\n}\n",
		"value LIMIT 1-1; type Stack 2-5; function Stack.push 3-4"},
	{"a.c", "#define LIMIT 3\ntypedef struct { int n; } stack;\nint pop(void);\nstatic char *\npush(stack *s) {\n  return helper();\n}\n",
		"value LIMIT 1-1; type stack 2-2; prototype pop 3-3; function push 4-7"},
	{"a.cc", "namespace n {\ntemplate <class T> void one() {}\ntemplate <class T> void Stack<T>::push() { helper(); }\n}\n",
		"block n 1-4; function n.one 2-2; function Stack.push 3-3"},
	{"a.rb", "module Shop\n  LIMIT = 3\n  # Doc.\n  def self.push(v)\n    helper(v)\n  end\nend\n", "type Shop 1-7; value Shop.LIMIT 2-2; function Shop.push 3-6"},
}

func scan(t *testing.T, path, src string) (symbols lang.Symbols, listed string) {
	t.Helper()
	symbols, err := syntax.Scan(path, []byte(src))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, d := range symbols.Definitions {
		lines = append(lines, fmt.Sprintf("%s %s %d-%d", d.Kind, d.FullName(), d.Top, d.EndLine))
	}
	return symbols, strings.Join(lines, "; ")
}

func TestScan(t *testing.T) {
	t.Parallel()
	for _, sample := range samples {
		clean, listed := scan(t, sample.path, sample.src)
		if listed != sample.want {
			t.Errorf("%s defines\n%s, want\n%s", sample.path, listed, sample.want)
		}
		if !slices.ContainsFunc(clean.References, func(r lang.Reference) bool { return strings.HasSuffix(r.Key, "helper") }) {
			t.Errorf("%s: helper is not among %v", sample.path, clean.References)
		}
		saved, _ := scan(t, sample.path, "\ufeff"+strings.ReplaceAll(strings.TrimSuffix(sample.src, "\n"), "\n", "\r\n"))
		if !slices.Equal(saved.Definitions, clean.Definitions) || !slices.Equal(saved.References, clean.References) {
			t.Errorf("%s with a BOM and CRLF gives\n%+v, want\n%+v", sample.path, saved, clean)
		}
	}
}

func TestSignatures(t *testing.T) {
	t.Parallel()
	for path, test := range map[string]struct{ src, want string }{
		"a.go": {"package a\nfunc F(\n\ta int,\n) error { return nil }", "func F(a int) error"},
		"a.c":  {"typedef struct {\n\tint n;\n} stack;", "typedef struct { … } stack"},
		"a.py": {"def f(\n    a,\n) -> int:\n    pass", "def f(a) -> int"},
		"a.ts": {"export async function f(a = '\x1b[2J') { go() }", "export async function f(a = '')"},
	} {
		symbols, _ := scan(t, path, test.src)
		if symbols.Definitions[0].Signature != test.want {
			t.Errorf("%s: got %q, want %q", path, symbols.Definitions[0].Signature, test.want)
		}
	}
}

func TestGoReferencesNameTheirPackage(t *testing.T) {
	t.Parallel()
	symbols, _ := scan(t, "a.go", "package a\nimport (\n\ty \"x/yaml.v3\"\n\t\"x/pgx/v5\"\n)\nfunc f(v V) { y.Load(); pgx.Dial(); v.Run() }")
	var keys []string
	for _, r := range symbols.References {
		keys = append(keys, r.Key)
	}
	want := []string{"a.V", "yaml.Load", "pgx.Dial", "Run"}
	if !slices.Equal(keys, want) {
		t.Errorf("got %v, want %v", keys, want)
	}
}

func TestCodeNewerThanItsGrammar(t *testing.T) {
	t.Parallel()
	const script, rust = "\nfunction after() {}\n", "\nfn after() {}\n"
	for _, test := range []struct{ path, src, want string }{
		{"a.ts", "export type * from './a';\nexport type * as b from './b';" + script, "function after 3-3"},
		{"a.ts", "interface Cell<in out T, in U, out V> { get(): T }" + script, "type Cell 1-1; prototype Cell.get 1-1; function after 2-2"},
		{"a.tsx", "class Cell<out T = string> {}" + script, "type Cell 1-1; function after 2-2"},
		{"a.js", "async function f() { using a = g(); await using b = g(); for (using c of d) {} }" + script, "function f 1-1; function after 2-2"},
		{"a.rs", "fn f() { let a = async |x| x; let b = async move || { 1 }; }" + rust, "function f 1-1; function after 2-2"},
		{"a.rs", "unsafe extern \"C\" { pub safe fn f(); pub safe static N: u8; }" + rust, "prototype f 1-1; value N 1-1; function after 2-2"},
		{"a.rs", "fn f() { let a = &raw const b; let c = &raw mut d.e; }" + rust, "function f 1-1; function after 2-2"},
	} {
		_, listed := scan(t, test.path, test.src)
		if listed != test.want {
			t.Errorf("%q defines %s, want %s", test.src, listed, test.want)
		}
		problems := syntax.Check(test.path, []byte(test.src))
		if problems != nil {
			t.Errorf("%q is rejected: %v", test.src, problems)
		}
		if syntax.Check(test.path, []byte(test.src+"}")) == nil {
			t.Errorf("%q hides a real error", test.src)
		}
	}
}

func TestScanRefuses(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]error{"a.txt": syntax.ErrLanguage, "a.go": syntax.ErrLimit} {
		_, err := syntax.Scan(path, make([]byte, map[error]int{syntax.ErrLimit: syntax.MaxSize + 1}[want]))
		if !errors.Is(err, want) {
			t.Errorf("Scan(%s): %v, want %v", path, err, want)
		}
	}
}

func TestSplitSymbol(t *testing.T) {
	t.Parallel()
	for _, symbol := range []string{"Parser.next", " pkg.(*Parser).next", "a::Parser::next()", "Parser#next"} {
		qualifier, name := syntax.SplitSymbol(symbol)
		if qualifier != "Parser" || name != "next" {
			t.Errorf("%q gives %q and %q", symbol, qualifier, name)
		}
	}
}

// checkScan holds for any bytes: what is found lies within the file, and is safe to print.
func checkScan(t rapid.TB, path, src string) {
	symbols, err := syntax.Scan(path, []byte(src))
	if err != nil && !errors.Is(err, syntax.ErrLimit) {
		t.Fatal(err)
	}
	lines := 1 + strings.Count(src, "\n")
	for _, d := range symbols.Definitions {
		label := d.FullName() + " " + d.Signature
		if d.Top < 1 || d.Top > d.Line || d.Line > d.EndLine || d.EndLine > lines || d.Name == "" || label != text.Terminal(label) || strings.ContainsAny(label, "\t\n") {
			t.Fatalf("%s: %#v in %q", path, d, src)
		}
	}
	for _, r := range symbols.References {
		if r.Line < 1 || r.Line > lines {
			t.Fatalf("%s: %#v in %q", path, r, src)
		}
	}
}

func TestScanOfDamagedFiles(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		for _, sample := range samples {
			from := rapid.IntRange(0, len(sample.src)).Draw(t, "from")
			to := rapid.IntRange(from, len(sample.src)).Draw(t, "to")
			filler := rapid.SampledFrom([]string{"", "\n", "\t", "(", "}", "\"", "\x1b[2J", "\xff", "\u202e", sample.src}).Draw(t, "filler")
			checkScan(t, sample.path, sample.src[:from]+filler+sample.src[to:])
		}
	})
}

func FuzzScan(f *testing.F) {
	for i, sample := range samples {
		f.Add(uint8(i), sample.src)
	}
	f.Fuzz(func(t *testing.T, kind uint8, src string) { checkScan(t, samples[int(kind)%len(samples)].path, src) })
}
