package repl

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/huginn-bot/huginn/internal/text"
)

// editor is a line editor on the keyboard.
type editor struct {
	*term.Terminal
	screen *screen
	next   func() (key, error)
	// sign is the prompt, and above holds the lines that ended in a backslash.
	sign  string
	above []string
	// unread is the rest of a key, and cancelled is set if the last was Ctrl-C.
	unread    bytes.Buffer
	cancelled bool
	// pastes pairs each long paste's placeholder with its text.
	pastes []string
}

var placeholder = regexp.MustCompile(`\[paste \d+: [\d,]+ lines?\]`)

// aliases turn what terminals send into the spelling that the line editor knows.
var aliases = map[string]string{
	// Alt-Backspace
	"\x1b\x7f": "\x17",
	// A word back, and a word on
	"\x1bb": "\x1b[1;3D", "\x1b[1;5D": "\x1b[1;3D", "\x1bf": "\x1b[1;3C", "\x1b[1;5C": "\x1b[1;3C",
	// Home and End
	"\x1b[1~": "\x01", "\x1b[7~": "\x01", "\x1b[4~": "\x05", "\x1b[8~": "\x05",
}

// endless matches a sequence after which the line editor would swallow every key up to the next letter.
var endless = regexp.MustCompile(`^\x1b[^a-zA-Z~]*$`)

func (k *keyboard) editor(sign string) *editor {
	e := &editor{screen: k.screen, sign: k.screen.paint(bold, sign)}
	e.Terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{e, k.screen.out}, e.sign)
	return e
}

// readLine joins the lines that end in a backslash to the next. It gives io.EOF if the person wants to leave.
func (k *keyboard) readLine(ctx context.Context, e *editor) (string, error) {
	err := k.open()
	if err != nil {
		return "", err
	}
	k.screen.begin("")
	e.next = func() (key, error) { return k.next(ctx) }
	defer e.startOver()
	for {
		line, err := e.ReadLine()
		if err != nil {
			k.screen.begin("\n")
			return "", err
		}
		line, more := strings.CutSuffix(line, `\`)
		e.above = append(e.above, line)
		if !more {
			return strings.TrimSpace(strings.NewReplacer(e.pastes...).Replace(strings.Join(e.above, "\n"))), nil
		}
		e.SetPrompt(k.screen.paint(bold, "… "))
	}
}

func (e *editor) startOver() {
	e.above = nil
	e.SetPrompt(e.sign)
}

// Read feeds the line editor. That has no room for a long paste, and would take each of its lines for a request.
func (e *editor) Read(into []byte) (int, error) {
	const longPaste = 200
	for e.unread.Len() == 0 {
		pressed, err := e.next()
		if err == nil {
			err = e.SetSize(e.screen.size())
		}
		again := e.cancelled
		e.cancelled = !pressed.pasted && pressed.text == ctrlC
		switch {
		case err != nil:
			return 0, err
		case e.cancelled && again:
			return 0, io.EOF
		case e.cancelled:
			pressed.text = "\x05\x15" // to the line's end, and erase it
			e.startOver()
			_, _ = e.Write([]byte(e.screen.paint(dim, "Ctrl-C again, or Ctrl-D, leaves.") + "\n"))
		case pressed.pasted:
			pressed.text = strings.TrimRight(text.Terminal(pressed.text), "\n")
			if len(pressed.text) > longPaste || strings.ContainsAny(pressed.text, "\n\t") {
				short := fmt.Sprintf(
					"[paste %d: %s]",
					len(e.pastes)/2+1,
					text.Plural(strings.Count(pressed.text, "\n")+1, "line"),
				)
				e.pastes = append(e.pastes, short, pressed.text)
				pressed.text = short
			}
		case strings.HasPrefix(pressed.text, "\x1bO"): // an arrow, in the terminal's other mode
			pressed.text = "\x1b[" + pressed.text[2:]
		case aliases[pressed.text] != "", endless.MatchString(pressed.text):
			pressed.text = aliases[pressed.text]
		}
		e.unread.WriteString(pressed.text)
	}
	return e.unread.Read(into)
}

// maxHistory is how many lines are kept.
const maxHistory = 1000

// history is the lines of this chat and of earlier ones, oldest first. A file that cannot be used only costs the
// earlier ones.
type history struct {
	file   string
	masker *text.Masker
	lines  []string
}

func loadHistory(file string, masker *text.Masker) *history {
	h := &history{file: file, masker: masker}
	data, _ := os.ReadFile(file)
	h.lines = strings.FieldsFunc(text.Terminal(string(data)), func(r rune) bool { return r == '\n' })
	if len(h.lines) > 2*maxHistory {
		h.lines = h.lines[len(h.lines)-maxHistory:]
		_ = os.WriteFile(file, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600)
	}
	return h
}

func (h *history) Len() int { return len(h.lines) }

func (h *history) At(back int) string { return h.lines[len(h.lines)-1-back] }

func (h *history) Add(line string) {
	if strings.TrimSpace(line) == "" || len(h.lines) > 0 && h.At(0) == line {
		return
	}
	h.lines = append(h.lines, line)
	if placeholder.MatchString(line) { // its text ends with this chat
		return
	}
	out, err := os.OpenFile(h.file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, _ = out.WriteString(h.masker.Mask(line) + "\n")
		_ = out.Close()
	}
}
