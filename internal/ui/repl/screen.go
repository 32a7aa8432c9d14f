package repl

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/huginn-bot/huginn/internal/text"
)

// style is a terminal's code for a way to show text.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// screen writes text that holds no secret and cannot steer a terminal. It is safe for concurrent use.
type screen struct {
	out    *os.File
	masker *text.Masker
	// moves is set if the cursor can be moved.
	moves, coloured bool

	mu sync.Mutex
	// raw is set while the terminal does not return the carriage by itself.
	raw bool
	// midLine is set if the last line has not ended. working is set while the engine is, and signed while the screen
	// says so.
	midLine, working, signed bool
	// streamed is the reply so far, and unshown the end of it.
	streamed strings.Builder
	unshown  string
}

func newScreen(out *os.File, masker *text.Masker) *screen {
	moves := isTerminal(out) && os.Getenv("TERM") != "dumb"
	return &screen{out: out, masker: masker, moves: moves, coloured: moves && os.Getenv("NO_COLOR") == ""}
}

// size is that of a usual terminal where the real one is not known.
func (s *screen) size() (columns, rows int) {
	columns, rows, err := term.GetSize(int(s.out.Fd()))
	if err == nil && columns > 0 {
		return columns, rows
	}
	return 80, 24
}

func (s *screen) paint(how style, safe string) string {
	if !s.coloured || how == plain || safe == "" {
		return safe
	}
	return "\x1b[" + string(how) + "m" + safe + "\x1b[0m"
}

func (s *screen) safe(content string) string { return s.masker.Mask(text.Terminal(content)) }

// put writes what is known to be safe. The caller holds the lock.
func (s *screen) put(content string) {
	if content != "" {
		s.midLine = !strings.HasSuffix(content, "\n")
	}
	if s.signed {
		content = "\r" + ansi.EraseLineRight + content
	}
	s.signed = s.working && s.moves && !s.midLine
	if s.signed {
		content += s.paint(dim, "working…")
	}
	if s.raw {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	_, _ = s.out.WriteString(content) // if the terminal is gone, the keyboard finds that out
}

// begin ends whatever line is under way, and then writes.
func (s *screen) begin(content string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
	if s.midLine {
		content = "\n" + content
	}
	s.put(content)
}

func (s *screen) line(how style, format string, args ...any) {
	s.begin(s.paint(how, strings.TrimRight(s.safe(fmt.Sprintf(format, args...)), "\n")) + "\n")
}

// aside is a detail, which on a terminal gets one line at most.
func (s *screen) aside(content string) {
	content = strings.ReplaceAll(s.safe(content), "\t", " ")
	if s.moves {
		columns, _ := s.size()
		content = ansi.Truncate(content, columns-1, "…")
	}
	s.line(dim, "%s", content)
}

// ask leaves the cursor after a question, until answered.
func (s *screen) ask(question string) { s.begin(s.paint(bold, question) + " ") }

func (s *screen) answered(answer string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		s.put(answer + "\n")
	}
}

// Write takes the lines of a log.
func (s *screen) Write(line []byte) (int, error) {
	s.line(dim, "%s", line)
	return len(line), nil
}

// busy shows that the engine works, until done is called.
func (s *screen) busy() (done func()) {
	set := func(working bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.working = working
		s.flush()
		s.streamed.Reset()
	}
	set(true)
	return func() { set(false) }
}

// stream shows a piece of a reply. It keeps an unfinished word back, which may turn out to be a secret.
func (s *screen) stream(piece string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streamed.Len() == 0 {
		piece = strings.TrimLeft(piece, " \n")
	}
	s.streamed.WriteString(piece)
	s.unshown += piece
	whole := strings.TrimRightFunc(s.unshown, func(r rune) bool { return r > ' ' && r <= '~' || r == '\r' })
	s.unshown = s.unshown[len(whole):]
	s.put(s.safe(whole))
}

func (s *screen) flush() {
	s.put(s.safe(s.unshown))
	s.unshown = ""
}

// reply ends one. Unless just that was streamed, it is shown whole: a server may not stream, or may have begun again.
func (s *screen) reply(whole string) {
	s.mu.Lock()
	streamed := strings.TrimSpace(s.streamed.String())
	s.streamed.Reset()
	s.mu.Unlock()
	whole = strings.TrimSpace(whole)
	if whole == "" || strings.HasSuffix(streamed, whole) {
		s.begin("")
	} else {
		s.line(plain, "%s", whole)
	}
}

func (s *screen) setRaw(raw bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raw = raw
	if s.moves {
		_, _ = s.out.WriteString(
			map[bool]string{true: ansi.SetModeBracketedPaste, false: ansi.ResetModeBracketedPaste}[raw],
		)
	}
}
