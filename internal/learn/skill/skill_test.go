package skill

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/internal/propertytest"
	"github.com/huginn-bot/huginn/internal/text"
)

func TestMain(m *testing.M) {
	propertytest.FixSeed()
	m.Run()
}

const sample = `---
name: add-a-fee
description: >
  Adds a fee.
  Use it for totals.
license: MIT
compatibility: Needs Python
allowed-tools: Bash(git:*) Read
metadata:
  version: "1.0"
---

# Steps

---

    indented
`

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	want := Skill{"add-a-fee", "Adds a fee. Use it for totals.", "# Steps\n\n---\n\n    indented"}
	for _, file := range []string{sample, "\uFEFF" + sample, "\n" + sample, strings.TrimSpace(sample), strings.ReplaceAll(sample, "\n", "\r\n"), strings.Replace(sample, "---", "--- ", 2)} {
		got, err := Parse([]byte(file))
		if got != want || err != nil {
			t.Errorf("%q gives %+v and %v", file, got, err)
		}
	}
}

func TestWhatBreaksTheFormatIsRefused(t *testing.T) {
	front := func(name, description string) string {
		return "---\nname: " + name + "\ndescription: " + description + "\n---\n"
	}
	for file, want := range map[string]string{
		"":                                    "must start with",
		"# Title\n" + front("a", "b"):         "must start with",
		"---\nname: a\ndescription: b\n":      "must start with",
		front("Fees", "b"):                    "lower-case",
		front("-a", "b"):                      "lower-case",
		front("a-", "b"):                      "lower-case",
		front("a--b", "b"):                    "lower-case",
		front("../a", "b"):                    "lower-case",
		front(strings.Repeat("a", 65), "b"):   "lower-case",
		front("a", "''"):                      "description",
		front("a", strings.Repeat("é", 1025)): "description",
		front("a", "Use when: always"):        "line 3",
		front("a", "[b]"):                     "line 3",
		front("a", strings.Repeat("[", maxFrontMatter)): "YAML is larger",
		front("a", "b") + strings.Repeat("c", maxFile):  "larger than 256 KB",
	} {
		_, err := Parse([]byte(file))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", file, err, want)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	awkward := rapid.Custom(func(t *rapid.T) string {
		piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"---", "\n", ": ", " #", "'", `"`, "- ", "null", "\uFEFF", "\u2028", "...", "|"}))
		return strings.Join(rapid.SliceOfN(piece, 1, 8).Draw(t, "pieces"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		s := Skill{
			Name:        rapid.StringMatching(`(null|true|[a-z0-9é]{1,12})(-[a-z0-9]{1,12}){0,3}`).Draw(t, "name"),
			Description: text.Line(awkward.Draw(t, "description")+".", maxDescription),
			Body:        strings.TrimSpace(text.Terminal(awkward.Draw(t, "body"))),
		}
		got, err := Parse(s.Markdown())
		if got != s || err != nil {
			t.Fatalf("%q gives %+v and %v", s.Markdown(), got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("---\na: &a x\nname: *a\ndescription: !!binary /w==\n---"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse(data)
		if err == nil {
			again, err := Parse(s.Markdown())
			if again != s || err != nil {
				t.Errorf("%+v is read back as %+v and %v", s, again, err)
			}
		}
	})
}

func TestFindTakesEachNameOnceFromTheKnownFolders(t *testing.T) {
	files := map[string]string{
		".claude/skills/add-a-fee/SKILL.md": sample, ".huginn/skills/add-a-fee/SKILL.md": sample, ".agents/skills/misnamed/SKILL.md": sample,
		"vendor/.agents/skills/theirs/SKILL.md": strings.ReplaceAll(sample, "add-a-fee", "theirs"), ".github/skills/SKILL.md": "",
	}
	found, err := Find(slices.Sorted(maps.Keys(files)), func(path string) ([]byte, error) { return []byte(files[path]), nil })
	if len(found) != 1 || found[0].Dir != ".huginn/skills/add-a-fee" || err == nil || err.Error() != ".agents/skills/misnamed/SKILL.md: the name add-a-fee must be its folder's too" {
		t.Errorf("got %+v and %v", found, err)
	}
}

func TestExportOverwritesNothing(t *testing.T) {
	dir, s := t.TempDir(), Skill{"a", "First.", "Go."}
	file, err := s.Export(dir)
	_, again := Skill{"a", "Second.", "Go."}.Export(dir)
	kept, _ := os.ReadFile(file)
	if err != nil || !errors.Is(again, fs.ErrExist) || string(kept) != string(s.Markdown()) {
		t.Errorf("got %q, %v and %v", kept, err, again)
	}
}
