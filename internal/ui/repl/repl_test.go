package repl

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/internal/text"
)

func readKeys(typed string) (keys []key) {
	for in := bufio.NewReader(iotest.OneByteReader(strings.NewReader(typed))); ; {
		pressed, err := readKey(in)
		if err != nil {
			return keys
		}
		keys = append(keys, pressed)
	}
}

func TestKeysAreReadAsTheyWerePressed(t *testing.T) {
	pastes := rapid.Map(rapid.StringMatching(`[yA~\r\x03\x1b]*`), func(pasted string) key { return key{text: pasted, pasted: true} })
	presses := rapid.Map(rapid.SampledFrom([]string{"y", "A", "é", "\r", ctrlC, "\x1b[A", "\x1bOA", "\x1b[1;5A", "\x1b[3~", "\x1by"}), func(sent string) key { return key{text: sent} })
	rapid.Check(t, func(t *rapid.T) {
		want, typed := rapid.SliceOf(rapid.OneOf(presses, pastes)).Draw(t, "keys"), ""
		for _, pressed := range want {
			typed += map[bool]string{true: pasteStart + pressed.text + pasteEnd, false: pressed.text}[pressed.pasted]
		}
		got := readKeys(typed)
		if !slices.Equal(got, want) {
			t.Fatalf("%q is read as %+v", typed, got)
		}
	})
}

// typist is a keyboard on which each burst is typed at once, after a pause. Then the terminal is closed.
func typist(t *testing.T, bursts ...string) *keyboard {
	out, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { out.Close() })
	k := &keyboard{screen: newScreen(out, nil), keys: make(chan key)}
	go func() {
		defer close(k.keys)
		for i, burst := range bursts {
			for _, pressed := range readKeys(burst) {
				pressed.at = time.Now().Add(time.Duration(i) * time.Hour)
				k.keys <- pressed
			}
		}
	}()
	return k
}

func TestOnlyAKeyThatIsMeantAsAnAnswerIsOne(t *testing.T) {
	for _, c := range []struct {
		bursts        []string
		answers, line string
	}{
		{[]string{"yes\r", "no\r", "more\r"}, "yn", "more"},
		{[]string{"t\r", "too long\r"}, "t", "too long"},
		{[]string{"n", "open it\r"}, "n", "open it"},
		{[]string{"ok, And why\r", "n", "x\r"}, "n", "x"},
		{[]string{pasteStart + "y" + pasteEnd + "y", "\x1b[A\rR", "x\r"}, "R", "x"},
	} {
		k, answers := typist(t, c.bursts...), ""
		for range c.answers {
			answer, _ := k.choose(t.Context(), "", "yntAR", func() (bool, error) { return false, nil })
			answers += string(answer)
		}
		line, _ := k.readLine(t.Context(), k.editor(""))
		if answers != c.answers || line != c.line {
			t.Errorf("%q gives the answers %q and the line %q", c.bursts, answers, line)
		}
	}
}

func TestALineIsEdited(t *testing.T) {
	for typed, want := range map[string]string{
		"one two\x1b\x7f\r":                     "one",
		"a c\x1b[1;5Db \x1b[1~<\x1b[4~>\r":      "<a b c>",
		"1\x1b.2\r":                             "12",
		"one\\\rtwo\r":                          "one\ntwo",
		"dropped\\\rthis too" + ctrlC + "new\r": "new",
	} {
		k := typist(t, typed)
		got, err := k.readLine(t.Context(), k.editor(""))
		if got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", typed, got, err, want)
		}
	}
}

func FuzzWhatIsTypedAndShown(f *testing.F) {
	f.Add("\x1b\x03\x1b[200~a\x1b[201~", "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n--- a\r\n+\x1b[2J\u202e\u200b\x9b\n")
	f.Fuzz(func(t *testing.T, typed, diff string) {
		keys := readKeys(typed)
		if len(keys) > len(typed) {
			t.Errorf("%q is read as %+v", typed, keys)
		}
		for _, line := range diffLines(diff) {
			shown := text.Reveal(line.text)
			if strings.ContainsFunc(shown, func(r rune) bool { return r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) }) {
				t.Errorf("%q is shown as %q", line.text, shown)
			}
		}
	})
}

func TestALineThatLooksLikeAHeaderIsStillShown(t *testing.T) {
	got := counts("diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1,2 @@\n--- comment\n+++ more\n+diff --git a b\n")
	if got != "+2 -1" {
		t.Errorf("got %s", got)
	}
}

func TestHistoryOutlivesAChatWithoutItsSecrets(t *testing.T) {
	const secret = "made-up-secret-1"
	file := filepath.Join(t.TempDir(), "history")
	err := os.WriteFile(file, []byte(strings.Repeat("old\r\n", 2*maxHistory+1)), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	first := loadHistory(file, text.NewMasker(secret))
	for _, line := range []string{"use " + secret, "", "next", "next", "see [paste 1: 2 lines]"} {
		first.Add(line)
	}
	h := loadHistory(file, nil)
	if h.Len() != maxHistory+2 || h.At(0) != "next" || h.At(1) != "use [secret]" || h.At(2) != "old" {
		t.Errorf("%d lines end in %q", h.Len(), h.lines[h.Len()-3:])
	}
}

func TestAPipeThatIsSilentOrEndlessIsGivenUp(t *testing.T) {
	silent, _ := io.Pipe()
	defer silent.Close()
	_, err := readAll(t.Context(), silent, time.After(0))
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	_, err = readAll(t.Context(), rand.Reader, nil)
	if !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}
