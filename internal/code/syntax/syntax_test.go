package syntax_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/code/syntax"
	"github.com/huginn-bot/huginn/internal/lang"
)

func TestCheck(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ path, good, bad string }{
		{"a.go", "package a\nvar p = new(42)\n", "package a\nx := 1\n"},
		{"line.go", "//line b.y:90\npackage a\n", "//line b.y:90\npackage\n"},
		{"a.ts", "\nconst a: number = <number>b;\n", "\nconst a: number = (1;\n"},
		{"a.tsx", "\nconst a = <b>{c}</b>;\n", "\nconst a = <b>{c</b>;\n"},
		{"a.js", "\nconst a = <b/>;\n", "\nfunction f( {\n"},
		{"a.rs", "\nfn f() -> u8 { 1 }\n", "\nfn f() -> u8 { 1 \n"},
		{"A.java", "\nclass A { int a = 1; }\n", "\nclass A { int a = 1 }\n"},
		{"a.c", "\nint f(void) { return 1; }\n", "\nint f(void) { return 1 }\n"},
		{"c.h", "\nint f(int new, int class) { return new + class; }\n", "\nint f(;\n"},
		{"cpp.h", "\ntemplate <class T> class A {};\n", "\ntemplate <class T> class A {;\n"},
		{"a.rb", "\ndef f\n  1\nend\n", "\ndef f(a\n"},
	} {
		t.Run(test.path, func(t *testing.T) {
			t.Parallel()
			for _, good := range []string{test.good, "\ufeff" + strings.ReplaceAll(test.good, "\n", "\r\n")} {
				problems := syntax.Check(test.path, []byte(good))
				if problems != nil {
					t.Errorf("Check(%q) = %v, want none", good, problems)
				}
			}
			problems := syntax.Check(test.path, []byte(test.bad))
			if len(problems) == 0 || problems[0].Line != 2 {
				t.Errorf("Check(%q) = %v, want a problem on line 2", test.bad, problems)
			}
		})
	}
}

func TestCheckLeavesOtherFilesAlone(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"a.py", "notes.txt"} {
		problems := syntax.Check(path, []byte("(("))
		if problems != nil {
			t.Errorf("Check(%s) = %v", path, problems)
		}
	}
}

func TestIntroducedIgnoresProblemsThatOnlyMoved(t *testing.T) {
	t.Parallel()
	const old = "int f(void) { return 1 }\n"
	before := syntax.Check("a.c", []byte(old))
	got := syntax.Introduced(before, syntax.Check("a.c", []byte("int a;\n"+old)))
	if got != nil {
		t.Errorf("a moved problem counts as new: %v", got)
	}
	doubled := syntax.Introduced(before, syntax.Check("a.c", []byte(old+old)))
	if len(doubled) != 1 {
		t.Errorf("got %v, want one new problem", doubled)
	}
}

func TestParse(t *testing.T) {
	t.Parallel()
	for path, src := range map[string]string{
		"a.py": "\ufeffimport os\r\ndef total():\r\n    return 1\r\n",
		"a.go": "package a\nfunc total() {\n}\n",
		"a.rs": "use a;\nfn total() {\n}\n",
	} {
		root, err := syntax.Parse(path, []byte(src))
		if err != nil {
			t.Fatal(err)
		}
		nodes := slices.Collect(root.Walk())
		i := slices.IndexFunc(nodes, func(n *lang.Node) bool { return strings.HasPrefix(n.Kind, "function_") })
		f := nodes[i]
		if f.Child("name").Text([]byte(src)) != "total" || f.Line != 2 || f.EndLine != 3 || root.EndLine != 3 {
			t.Errorf("%s: function %+v in %+v", path, f, root)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		path, src string
		want      error
	}{
		{"a.txt", "", syntax.ErrLanguage},
		{"large.js", strings.Repeat("a;\n", 1<<20), syntax.ErrLimit},
		{"deep.js", strings.Repeat("[", 5000) + strings.Repeat("]", 5000), syntax.ErrLimit},
	} {
		_, err := syntax.Parse(test.path, []byte(test.src))
		if !errors.Is(err, test.want) {
			t.Errorf("Parse(%s): %v, want %v", test.path, err, test.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	paths := []string{"a.go", "a.py", "a.ts", "a.tsx", "a.js", "a.rs", "a.java", "a.c", "a.h", "a.rb"}
	for i := range paths {
		f.Add(uint8(i), []byte("\ufeffdef f(a) {\r\n\t\"\xff\x00"))
	}
	f.Fuzz(func(t *testing.T, kind uint8, src []byte) {
		path := paths[int(kind)%len(paths)]
		for _, problem := range syntax.Check(path, src) {
			if problem.Line < 1 || problem.Line > 1+strings.Count(string(src), "\n") {
				t.Errorf("%+v is outside the file", problem)
			}
		}
		root, err := syntax.Parse(path, src)
		if err != nil {
			return
		}
		for node := range root.Walk() {
			if node.Start > node.End || node.End > len(src) || node.Line > node.EndLine {
				t.Errorf("%+v is outside the file", node)
			}
		}
	})
}
