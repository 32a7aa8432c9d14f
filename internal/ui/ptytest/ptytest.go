// Package ptytest runs a program on a real pseudo-terminal, with a terminal emulator behind it,
// so that a test types what a person would type and reads what they would see.
package ptytest

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	modes "golang.org/x/term"
)

// What a terminal sends for keys that have no letter.
const (
	Enter     = "\r"
	Tab       = "\t"
	Escape    = "\x1b"
	Backspace = "\x7f"
	CtrlC     = "\x03"
	CtrlD     = "\x04"
	Up        = "\x1b[A"
	Down      = "\x1b[B"
	Right     = "\x1b[C"
	Left      = "\x1b[D"
	PageUp    = "\x1b[5~"
	PageDown  = "\x1b[6~"
)

// patience is long, because it only runs out when a test has already failed.
const patience = 30 * time.Second

// Terminal is a terminal with a program running in it.
type Terminal struct {
	t       testing.TB
	cmd     *exec.Cmd
	device  *os.File
	changed chan struct{} // holds a token when there has been output
	ended   chan struct{} // closed when the program has exited and its output is read

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      bytes.Buffer
}

// Start runs cmd with the terminal as its controlling one, and as each standard stream that cmd leaves nil.
// TERM is xterm-256color unless cmd.Env has another. A program that outlives the test is killed.
func Start(t testing.TB, cmd *exec.Cmd, columns, rows int) *Terminal {
	t.Helper()
	if cmd.Env == nil {
		cmd.Env = append(os.Environ(), "TERM=xterm-256color")
	}
	cmd.Env = append([]string{"TERM=xterm-256color"}, cmd.Env...)
	device, err := pty.StartWithSize(cmd, size(columns, rows))
	if err != nil {
		t.Fatalf("start %s on a pseudo-terminal: %v", cmd.Path, err)
	}
	term := &Terminal{
		t: t, cmd: cmd, device: device, emulator: vt.NewEmulator(columns, rows),
		changed: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	go term.answerQueries()
	go term.watch()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it has usually exited
		device.Close()
		term.emulator.Close()
	})
	return term
}

func size(columns, rows int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}
}

// answerQueries sends the program what the emulator says of itself. The emulator blocks until that is read.
func (term *Terminal) answerQueries() {
	_, _ = io.Copy(term.device, term.emulator)
	_, _ = io.Copy(io.Discard, term.emulator)
}

func (term *Terminal) watch() {
	defer close(term.ended)
	buffer := make([]byte, 32<<10)
	for {
		n, err := term.device.Read(buffer)
		if err != nil { // Linux says EIO once nobody has the other end
			_ = term.cmd.Wait() // Exit reads its state
			return
		}
		term.mu.Lock()
		term.raw.Write(buffer[:n])
		_, _ = term.emulator.Write(buffer[:n]) // fails only after the test
		term.mu.Unlock()
		select {
		case term.changed <- struct{}{}:
		default:
		}
	}
}

// Send types keys.
func (term *Terminal) Send(keys ...string) {
	term.t.Helper()
	_, err := io.WriteString(term.device, strings.Join(keys, ""))
	if err != nil {
		term.t.Fatalf("type %q: %v\n%s", keys, err, term.Text())
	}
}

// Resize changes the size of the window, which signals the program.
func (term *Terminal) Resize(columns, rows int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.emulator.Resize(columns, rows)
	err := pty.Setsize(term.device, size(columns, rows))
	if err != nil {
		term.t.Fatalf("resize the terminal: %v", err)
	}
}

// Screen returns the rows that are visible, as plain text without trailing spaces.
func (term *Terminal) Screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.String()
}

// Text is like Screen, but begins with the rows that have scrolled off the top.
func (term *Terminal) Text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var all strings.Builder
	scrolled := term.emulator.Scrollback()
	if scrolled != nil && !term.emulator.IsAltScreen() {
		for _, line := range scrolled.Lines() {
			all.WriteString(strings.TrimRight(line.String(), " ") + "\n")
		}
	}
	return all.String() + term.emulator.String()
}

// Styled is like Screen, but has the escape sequences that set colours and attributes.
func (term *Terminal) Styled() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.Render()
}

// Raw returns every byte that the program has written.
func (term *Terminal) Raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.raw.String()
}

// WaitFor waits until Text has all of the texts at once. The terminal breaks lines that are too long for it.
func (term *Terminal) WaitFor(texts ...string) {
	term.t.Helper()
	term.WaitUntil(`"`+strings.Join(texts, `" and "`)+`"`, func(shown string) bool {
		for _, text := range texts {
			if !strings.Contains(shown, text) {
				return false
			}
		}
		return true
	})
}

// WaitUntil waits until holds is true of Text. If that never happens, the test fails with what was wanted and what is
// shown.
func (term *Terminal) WaitUntil(wanted string, holds func(shown string) bool) {
	term.t.Helper()
	timeout := time.After(patience)
	for !holds(term.Text()) {
		select {
		case <-term.changed:
		case <-term.ended:
			if !holds(term.Text()) {
				term.t.Fatalf(
					"the program ended (%v) without showing %s:\n%s",
					term.cmd.ProcessState,
					wanted,
					term.Text(),
				)
			}
		case <-timeout:
			term.t.Fatalf("the terminal never showed %s:\n%s", wanted, term.Text())
		}
	}
}

// Signal sends one to the program.
func (term *Terminal) Signal(signal os.Signal) {
	term.t.Helper()
	err := term.cmd.Process.Signal(signal)
	if err != nil {
		term.t.Fatalf("send %v: %v", signal, err)
	}
}

// Restored reports whether the terminal's modes are those of a new one, and its main screen is shown.
func (term *Terminal) Restored() bool {
	term.t.Helper()
	fresh, other, err := pty.Open()
	if err != nil {
		term.t.Fatalf("open a pseudo-terminal: %v", err)
	}
	defer fresh.Close()
	defer other.Close()
	want, wantErr := modes.GetState(int(fresh.Fd()))
	got, err := modes.GetState(int(term.device.Fd()))
	err = errors.Join(err, wantErr)
	if err != nil {
		term.t.Fatalf("read the terminal's modes: %v", err)
	}
	term.mu.Lock()
	defer term.mu.Unlock()
	return *got == *want && !term.emulator.IsAltScreen()
}

// Exit waits for the program to end, and returns its exit status, which is -1 if a signal ended it.
func (term *Terminal) Exit() int {
	term.t.Helper()
	select {
	case <-term.ended:
	case <-time.After(patience):
		term.t.Fatalf("the program did not end:\n%s", term.Text())
	}
	return term.cmd.ProcessState.ExitCode()
}
