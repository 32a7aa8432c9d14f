package anchor

import (
	"fmt"
	"strings"
	"testing"
)

// session is a file as a model works on it.
type session struct {
	Ledger
	src string
}

func (s *session) file() *File { return s.Open("f", []byte(s.src)) }

// read shows the whole file, and gives each line's anchor by its number.
func (s *session) read() []string {
	file, anchors := s.file(), []string{""}
	for number := 1; number <= file.Len(); number++ {
		a, _, _ := strings.Cut(file.Line(number), "|")
		anchors = append(anchors, a)
	}
	return anchors
}

func (s *session) commit(change *Change, err error) (report string, _ error) {
	if err != nil {
		return "", err
	}
	s.src = string(change.After)
	return change.Commit(), nil
}

func (s *session) edit(edits ...Edit) (string, error) { return s.commit(s.file().Edit(edits)) }

func numbered(count int) string {
	var src strings.Builder
	for n := range count {
		fmt.Fprintf(&src, "line %d\n", n+1)
	}
	return src.String()
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error lacks %q: %v", part, err)
	}
}

func TestAnEditTouchesNoOtherByte(t *testing.T) {
	for _, test := range []struct {
		src        string
		op         Op
		line       int
		text, want string
	}{
		{"\ufeffa\r\nb\r\nc", Replace, 2, "B\n", "\ufeffa\r\nB\r\nc"},
		{"\ufeffa\r\nb", Before, 1, "x\ny", "\ufeffx\r\ny\r\na\r\nb"},
		{"\ufeffa\r\nb", Delete, 1, "", "\ufeffb"},
		{"a\r\nb", After, 2, "c\n", "a\r\nb\r\nc"},
		{"a\nb\r\nc\n", Replace, 2, "x\ny", "a\nx\r\ny\r\nc\n"},
		{"a\nb\n", Replace, 1, "x\r\n", "x\nb\n"},
		{"caf\xe9\nb\n", Replace, 2, "c", "caf\xe9\nc\n"},
		{"a\n", After, 1, "\n", "a\n\n"},
		{"a\n", Delete, 1, "", ""},
	} {
		s := session{src: test.src}
		_, err := s.edit(Edit{Op: test.op, From: s.read()[test.line], Text: &test.text})
		if err != nil || s.src != test.want {
			t.Errorf("%s in %q: got %q, %v; want %q", test.op, test.src, s.src, err, test.want)
		}
	}
}

func TestOneBadEditRefusesAll(t *testing.T) {
	s := session{src: numbered(6)}
	at, x := s.read(), new("x")
	for want, bad := range map[string]Edit{
		"overlap":           {After, at[1], "", x},
		"is above":          {Delete, at[5], at[4], nil},
		"takes one anchor":  {Before, at[4], at[5], x},
		"must be replace":   {"insert", at[4], "", x},
		"takes no text":     {Delete, at[4], "", x},
		`needs "text"`:      {Replace, at[4], "", nil},
		"text is empty":     {After, at[4], "", new("")},
		"holds the anchor":  {Replace, at[4], "", new(at[4] + "|x")},
		`"40ab|"`:           {Replace, at[4], "", new("39xy|a\n40ab|b")},
		at[4] + "|line 4":   {Delete, "4", "", nil},
		at[6] + "|line 6":   {Delete, "999ab", "", nil},
		"is not an anchor":  {Delete, "5" + at[4][1:], "", nil},
		`edit 2: "" is not`: {Delete, "", "", nil},
	} {
		_, err := s.edit(Edit{Replace, at[1], at[2], x}, bad)
		wantError(t, err, want)
	}
	_, err := s.edit(Edit{Replace, at[1] + "|line 1", at[2], new("10ms|a\n11ms|b")})
	if err != nil {
		t.Errorf("refusals spoiled the anchors: %v", err)
	}
}

func TestAnchorsOutliveAnOutsideChangeOnlyBeyondDoubt(t *testing.T) {
	s := session{src: numbered(20)}
	at := s.read()
	s.src = "new\n" + strings.Replace(s.src, "line 10\n", "changed\n", 1)
	_, err := s.edit(Edit{Op: Delete, From: at[10]})
	wantError(t, err, "is stale")
	wantError(t, err, "|changed")
	_, err = s.edit(Edit{Op: Delete, From: at[16]})
	if err != nil || strings.Contains(s.src, "line 16") {
		t.Errorf("got %q, %v", s.src, err)
	}

	s = session{src: strings.Repeat("same\n", 12)}
	at = s.read()
	s.src += "same\n"
	_, err = s.edit(Edit{Op: Delete, From: at[6]})
	wantError(t, err, "is stale")
}

func TestWhatWasNotSeenIsNotReplaced(t *testing.T) {
	s := session{src: numbered(9) + strings.Repeat("é", maxLineBytes)}
	all := Edit{Op: Delete, From: s.file().Line(1), To: s.file().Line(9)}
	_, err := s.edit(all, all)
	wantError(t, err, "edit 2: the range holds lines that you have not seen")
	_, err = s.edit(all)
	if err != nil {
		t.Errorf("the refusal showed the lines, yet: %v", err)
	}
	_, err = s.edit(Edit{Op: Replace, From: s.read()[1], Text: new("x")})
	wantError(t, err, "too long")
}

func TestARetypedNeighbourIsPointedOut(t *testing.T) {
	s := session{src: numbered(3)}
	report, _ := s.edit(Edit{Op: Replace, From: s.read()[2], Text: new("x\nline 3")})
	if !strings.Contains(report, "repeats what is just below") || !strings.Contains(report, "The old line was `line 2`") {
		t.Error(report)
	}
}

func TestReplaceText(t *testing.T) {
	for _, test := range []struct{ src, old, replacement, want, refusal string }{
		{src: "\ufeffa\r\nb\r\nc", old: "a\nb", replacement: "a\nx\nb", want: "\ufeffa\r\nx\r\nb\r\nc"},
		{src: "a\nb\n", old: "a\r\n", replacement: "", want: "b\n"},
		{src: "a\nb\n", old: "\nb\n", replacement: "b", want: "ab"},
		{src: "aaa\n", old: "aa", refusal: "occurs 2 times"},
		{src: "a\n", old: "", refusal: "is empty"},
		{src: "if x {\n\treturn\n}\n", old: "    return", refusal: "|\treturn"},
		{src: "", old: "a", refusal: "is not in the file"},
	} {
		s := session{src: test.src}
		_, err := s.commit(s.file().ReplaceText(test.old, test.replacement))
		if test.refusal != "" {
			wantError(t, err, test.refusal)
		} else if err != nil || s.src != test.want {
			t.Errorf("%q: got %q, %v; want %q", test.src, s.src, err, test.want)
		}
	}
}

func TestConform(t *testing.T) {
	for _, test := range [][3]string{
		{"\ufeffa\r\nb", "x\ny\nz\n", "\ufeffx\r\ny\r\nz"},
		{"a\nb\r\nc\n", "a\nb\nx\nc", "a\nb\r\nx\r\nc\n"},
		{"", "a\r\nb", "a\r\nb"},
	} {
		got := string(Conform([]byte(test[0]), test[1]))
		if got != test[2] {
			t.Errorf("%q: got %q", test, got)
		}
	}
}

func TestAStandInIsNotWrittenBack(t *testing.T) {
	for _, src := range []string{"caf\xe9", "a\x1bb", "a\u202eb"} {
		wantError(t, CheckStandIns([]byte(src), []byte(display(src, 100))), "only stands for")
	}
	err := CheckStandIns([]byte("plain\n"), []byte("\ufffd␛␊\n"))
	if err != nil {
		t.Error(err)
	}
}
