package anchor

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// row is a line that knows which one it is, however many others have its text.
type row struct{ text string }

// The model is a list of rows. Any anchor that was ever shown must edit its own row, or be refused if that is gone.
func TestAnAnchorNamesOneLineForGood(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start, ending := rapid.SampledFrom([]string{"", bom}).Draw(t, "start"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		newRows := func(t *rapid.T) (rows []*row) {
			for _, text := range rapid.SliceOfN(rapid.SampledFrom([]string{"}", "}", "", "\tx", "é"}), 1, 6).Draw(t, "lines") {
				rows = append(rows, &row{text})
			}
			return rows
		}
		join := func(rows []*row, ending string) (text string) {
			for _, r := range rows {
				text += r.text + ending
			}
			return text
		}
		rows, shown := append(newRows(t), newRows(t)...), map[string]*row{}
		s := &session{src: start + join(rows, ending)}
		var journal []Delta
		read := func(t *rapid.T) {
			for i, a := range s.read()[1:] {
				if shown[a] != nil && shown[a] != rows[i] {
					t.Fatalf("%s was given to two lines", a)
				}
				shown[a] = rows[i]
			}
		}
		read(t)
		t.Repeat(map[string]func(*rapid.T){
			"read": read,
			"resume": func(*rapid.T) {
				journal = append(journal, s.Flush()...)
				s = &session{src: s.src}
				s.Replay(journal)
			},
			"rewrite": func(t *rapid.T) {
				var want []int
				for i := range rows {
					if rapid.Bool().Draw(t, "changed") {
						rows[i], want = &row{rows[i].text + "r"}, append(want, i+1)
					}
				}
				after := start + join(rows, ending)
				got := s.file().Become([]byte(after))
				if !slices.Equal(got, want) {
					t.Fatalf("changed: %v, want %v", got, want)
				}
				s.src = after
			},
			"edit": func(t *rapid.T) {
				a := rapid.SampledFrom(slices.Sorted(maps.Keys(shown))).Draw(t, "anchor")
				op, added, at := rapid.SampledFrom([]Op{Replace, Before, After, Delete}).Draw(t, "op"), newRows(t), slices.Index(rows, shown[a])
				if op == Delete && len(rows) == 1 {
					op = Replace // an empty file would forget its line ending
				} else if op == Delete {
					added = nil
				}
				_, err := s.edit(Edit{Op: op, From: a, Text: new(join(added, "\n"))})
				if (err != nil) != (at < 0) {
					t.Fatalf("%s is at %d, yet: %v", a, at, err)
				} else if err == nil {
					span := map[Op][2]int{Replace: {0, 1}, Delete: {0, 1}, Before: {0, 0}, After: {1, 1}}[op]
					rows = slices.Replace(rows, at+span[0], at+span[1], added...)
				}
				want := start + join(rows, ending)
				if s.src != want {
					t.Fatalf("got %q, want %q", s.src, want)
				}
			},
		})
	})
}

func TestEditsTogetherDoWhatTheyDoInTurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		together, inTurn := session{src: numbered(12)}, session{src: numbered(12)}
		at := together.read()
		inTurn.read()
		var edits []Edit
		for _, line := range rapid.SliceOfNDistinct(rapid.IntRange(1, 12), 1, 6, rapid.ID).Draw(t, "lines") {
			edit := Edit{Op: rapid.SampledFrom([]Op{Replace, Delete, After}).Draw(t, "op"), From: at[line]}
			if edit.Op != Delete {
				edit.Text = new(rapid.StringMatching(`([a-c]{0,2}\n){1,3}`).Draw(t, "text"))
			}
			_, err := inTurn.edit(edit)
			if err != nil {
				t.Fatal(err)
			}
			edits = append(edits, edit)
		}
		_, err := together.edit(edits...)
		if err != nil || together.src != inTurn.src {
			t.Fatalf("got %q, %v; want %q", together.src, err, inTurn.src)
		}
	})
}

func FuzzEditor(f *testing.F) {
	f.Add("\ufeffa\r\nb\r\nc", "a\nb", "x\n", uint8(1), uint8(2), uint8(0))
	f.Add("a\n\n\xff\n", "\n\n", "", uint8(0), uint8(0), uint8(3))
	f.Fuzz(func(t *testing.T, src, old, text string, from, to, op uint8) {
		got := string(Conform([]byte(src), src))
		if got != src {
			t.Errorf("writing the file over itself gives %q", got)
		}
		s := session{src: src}
		at := s.read()
		report, err := s.edit(Edit{[]Op{Replace, Delete, Before, After}[op%4], at[int(from)%len(at)], at[int(to)%len(at)], &text})
		if !utf8.ValidString(report) || err == nil && strings.HasPrefix(src, bom) && !strings.HasPrefix(s.src, bom) {
			t.Errorf("got %q, reported as %q", s.src, report)
		}

		s = session{src: src}
		s.read()
		_, err = s.commit(s.file().ReplaceText(old, text))
		// A lone CR can join a newline into an ending, and a BOM is no part of the text.
		all := strings.ReplaceAll(src+"|"+old+"|"+text, "\r\n", "")
		if strings.ContainsAny(all, "\r"+bom) {
			return
		}
		flat := strings.NewReplacer("\r\n", "\n").Replace
		want := strings.Replace(flat(src), flat(old), flat(text), 1)
		if err == nil && flat(s.src) != want {
			t.Errorf("got %q, want %q", s.src, want)
		}
	})
}

func TestLinesAroundARewriteThatAddsSomeKeepTheirAnchors(t *testing.T) {
	s := &session{src: "a\nb\nc\n"}
	at, file := s.read(), s.file()
	s.src = "a\nx\ny\nc\n"
	changed := file.Become([]byte(s.src))
	_, stale := s.file().Find(at[2])
	number, err := s.file().Find(at[3])
	if number != 4 || err != nil || stale == nil || !slices.Equal(changed, []int{2, 3}) {
		t.Errorf("changed: %v; the last line is at %d (%v), and of the second: %v", changed, number, err, stale)
	}
}
