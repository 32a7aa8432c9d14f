package lint

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func parserOf(language string) func(stdout, stderr []byte) ([]lang.Complaint, error) {
	return known.LanguageNamed(language).Linter.Parse
}

var reports = []struct {
	parse  func(stdout, stderr []byte) ([]lang.Complaint, error)
	output string
	want   lang.Complaint
}{
	{parserOf("Go"), "# m\n{}\n# m/a\n" + `{"m/a":{"printf":[{"posn":"/w/a:b.go:3:2","message":"m"}]}}`, lang.Complaint{Rule: "printf", Path: "/w/a:b.go", Line: 3, Message: "m", Bug: true}},
	{parserOf("Python"), `[{"code":"F401","filename":"a.py","message":"m","location":{"row":3}}]`, lang.Complaint{Rule: "F401", Path: "a.py", Line: 3, Message: "m"}},
	{parserOf("Python"), `[{"code":null,"filename":"a.py","message":"m","location":{"row":3}}]`, lang.Complaint{Path: "a.py", Line: 3, Message: "m", Bug: true}},
	{parserOf("TypeScript"), `[{"filePath":"a.js","messages":[{"ruleId":null,"message":"ignored"},{"ruleId":"no-undef","message":"m","line":3}]}]`,
		lang.Complaint{Rule: "no-undef", Path: "a.js", Line: 3, Message: "m", Bug: true}},
	{parserOf("Rust"), "noise\n" + `{"message":{"level":"warning","message":"m","code":null,"spans":[{"file_name":"b.rs"},{"file_name":"a.rs","line_start":3,"is_primary":true}]}}`,
		lang.Complaint{Path: "a.rs", Line: 3, Message: "m"}},
	{parseSARIF, sarif, lang.Complaint{Rule: "r", Path: "a b.txt", Line: 1, Message: "m", Bug: true}},
}

const sarif = `{"runs":[{"results":[{"ruleId":"nowhere"},{"ruleId":"r","level":"error","message":{"text":"m"},` +
	`"locations":[{"physicalLocation":{"artifactLocation":{"uri":"a%20b.txt"},"region":{"startLine":1}}}]}]}]}`

func TestParsers(t *testing.T) {
	for _, report := range reports {
		got, err := report.parse([]byte(report.output), nil)
		if err != nil || !slices.Equal(got, []lang.Complaint{report.want}) {
			t.Errorf("%s: got %#v, %v", report.output, got, err)
		}
	}
}

func FuzzParsers(f *testing.F) {
	for _, report := range reports {
		f.Add(report.output, "")
	}
	f.Fuzz(func(t *testing.T, stdout, stderr string) {
		for _, report := range reports {
			found, _ := report.parse([]byte(stdout), []byte(stderr))
			again, _ := report.parse([]byte(stdout), []byte(stderr))
			if !slices.Equal(found, again) {
				t.Errorf("one report gives %v and %v", found, again)
			}
		}
	})
}

func TestOnlyNewDiagnosticsAreIntroduced(t *testing.T) {
	old := Diagnostic{Linter: "l", Rule: "r", Path: "a", Line: 1, Message: "m", code: "x()"}
	moved, reworded, other := old, old, old
	moved.Path = "b"
	moved.Line = 9
	reworded.code = "x(1)"
	other.Rule = "s"
	for _, test := range [][2][]Diagnostic{{{moved}, nil}, {{reworded}, nil}, {{other}, {other}}, {{reworded, old}, {reworded}}} {
		got := Introduced([]Diagnostic{old}, test[0])
		if !slices.Equal(got, test[1]) {
			t.Errorf("%v: got %v", test[0], got)
		}
	}
}

func TestLanguagesWithoutALinterAreNamed(t *testing.T) {
	got := WithoutLinter([]string{"a.go", "A.java", "B.java", "notes.txt", "testdata/a.c", "z.rb"})
	want := []string{"Java", "Ruby"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRealLinters(t *testing.T) {
	const crate, bug = "[package]\nname = %q\nversion = \"0.1.0\"\nedition = \"2021\"\n", "pub fn f(x: i32) -> bool {\n    x == x\n}\n"
	_, box := sandboxtest.Open(t, sandboxtest.Files{
		"a b.txt": "a\n", "report.json": sarif, "-a.py": "print(missing)\n", "untouched.py": "print(missing)\n",
		"rust/Cargo.toml": "[workspace]\nmembers = [\"member\"]\n", "rust/member/Cargo.toml": fmt.Sprintf(crate, "member"), "rust/member/src/lib.rs": bug,
		"alone/Cargo.toml": fmt.Sprintf(crate, "alone"), "alone/src/lib.rs": bug,
	})
	report, err := Run(t.Context(), box, Request{
		Files:   []string{"a b.txt", "-a.py", "gone.py", "rust/member/src/lib.rs", "alone/src/lib.rs"},
		Own:     []config.Linter{{Name: "own", Command: "cat report.json"}, {Name: "absent", Command: "./absent"}, {Name: "mute", Command: "true"}},
		Timeout: 5 * time.Minute,
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, pass := range report.Passes {
		want := map[string]string{"absent": "it is not installed", "mute": "it failed:"}[pass.Linter]
		if strings.TrimSpace(pass.Trouble) != want {
			t.Errorf("%s: got %q, want %q. If it is missing, run `make deps`, and test with `make test`", pass.Linter, pass.Trouble, want)
		}
	}
	var got []string
	for _, d := range report.Diagnostics {
		got = append(got, fmt.Sprintf("%s:%d %s %v", d.Path, d.Line, d.Rule, d.Bug))
	}
	want := []string{"-a.py:1 F821 true", "alone/src/lib.rs:2 clippy::eq_op true", "rust/member/src/lib.rs:2 clippy::eq_op true", "a b.txt:1 r true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
