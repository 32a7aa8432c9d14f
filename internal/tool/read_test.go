package tool

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

func TestReading(t *testing.T) {
	d := open(t, files{"long": strings.Repeat("x\n", 500), "wide": strings.Repeat(strings.Repeat("\x01", 2000)+"\n", 100), "empty": "", "binary": "a\x00b"})
	d.must(syscall.Mkfifo(d.host("pipe"), 0o600))
	d.does("read_file", args{"path": "long"}, "lines 1-400 of 500", "from=401")
	d.does("read_file", args{"path": "long", "from": "499kx", "to": 900}, "lines 499-500 of 500")
	d.does("read_file", args{"path": "wide"}, "␁… [1000 more bytes]", "To read on")
	d.does("read_file", args{"path": "empty"}, "is empty")
	d.refuses("read_file", args{"path": "long", "from": 501}, "ends at line 500")
	d.refuses("read_file", args{"path": "long", "from": 5, "to": 2}, "is before")
	d.refuses("read_file", args{"path": "binary"}, "is not text")
	d.refuses("read_file", args{"path": "pipe"}, "not a regular file")
}

func TestSearchingAndListing(t *testing.T) {
	content := files{".gitignore": "*.log\n", "a.log": "", "a.py": strings.Repeat("total(x)\n", 500), "src/z.go": "\ufefftotal(items)\r\n"}
	for i := range maxListed {
		content[fmt.Sprintf("many/%d.txt", i)] = ""
	}
	d := open(t, content)
	d.does("write_file", args{"path": "b.log", "content": "total"})
	d.does("search", args{"pattern": "total"}, "src/z.go", "of 501 lines in 2 files")
	d.does("search", args{"pattern": "total(items"}, "plain text")
	found := d.does("search", args{"pattern": `(?i)^TOTAL.*\)$`, "glob": "*.go"})
	d.does("edit_file", replacing("src/z.go", strings.TrimPrefix(found, "src/z.go\n"), "package z"))
	d.refuses("search", args{"pattern": "(?=x)"}, "not supported")
	d.does("list_files", nil, "many/ (200 files)", "a.py")
	d.refuses("list_files", args{"path": "*.py"}, `goes in "glob"`)
	d.refuses("list_files", args{"glob": "b.log"}, "no file matches")
	d.refuses("list_files", args{"glob": "[a"}, "not a valid glob")
}

func TestASearchReadsEveryTextAndNamesWhatItDidNot(t *testing.T) {
	d := open(t, files{"wide.sql": "\xff\xfeD\x00R\x00O\x00P\x00\n\x00", "logo.png": "quince\x00", "small": "a\n"})
	filler := strings.Repeat("filler\n", maxFileBytes/6)
	d.must(os.WriteFile(d.host("large"), []byte(filler+strings.Repeat("-", 5000)+"needle\n"), 0o600))
	d.must(os.Symlink("small", d.host("link")))
	for _, path := range []string{"", "large"} {
		d.does("search", args{"pattern": "needle", "path": path}, "large (too large", fmt.Sprintf("%d|…-", maxFileBytes/6+1), "-needle")
	}
	d.does("search", args{"pattern": "^DROP$"}, "wide.sql", "|DROP")
	d.does("read_file", args{"path": "wide.sql"}, "|DROP")
	d.refuses("replace_text", args{"path": "wide.sql", "old": "DROP", "new": "KEEP"}, "UTF-16")
	d.does("search", args{"pattern": "quince"}, "No line matches in 3 files", "not searched: link, logo.png")
	d.refuses("search", args{"pattern": "quince", "path": "logo.png"}, "no file could be searched")

	d.must(os.WriteFile(d.host("large"), []byte(strings.Repeat("-", maxLineBytes+1)), 0o600))
	d.does("search", args{"pattern": "DROP"}, "|DROP", "could not be searched", "large: it has a line of over")
}

func TestTheShortcutOfASearchMissesNoLine(t *testing.T) {
	atoms := rapid.SampledFrom([]string{"a", "B", "k", "s", "é", "É", "\ufffd", "ab", "(?i)", "[Aa]", "(a|Bk)", "(é|)", "b?", "a+", "k*", ".", "^", "$", "|"})
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "A", "b", "B", "k", "\u212a", "s", "ſ", "é", "É", "\xff"}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		expression := strings.Join(rapid.SliceOfN(atoms, 1, 3).Draw(t, "pattern"), "")
		expression = rapid.SampledFrom([]string{"", "(?i)"}).Draw(t, "flags") + expression
		p, err := compile(expression)
		if err != nil {
			t.Fatal(err)
		}
		var content string
		var want []int
		for i, line := range rapid.SliceOfN(lines, 20, 40).Draw(t, "lines") {
			content += strings.Join(line, "") + "\r\n"
			if regexp.MustCompile(expression).MatchString(strings.Join(line, "")) {
				want = append(want, i+1)
			}
		}
		got := slices.Sorted(maps.Keys(maps.Collect(p.lines([]byte(content)))))
		if !slices.Equal(got, want) {
			t.Fatalf("%s in %q: got %v, want %v", expression, content, got, want)
		}
	})
}
