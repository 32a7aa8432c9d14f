package repl

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
)

const (
	ctrlC                = "\x03"
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	// typingPause is the silence after which a key is no longer part of what was being typed.
	typingPause = time.Second
)

// key is one press, as the terminal sends it, or one paste.
type key struct {
	text   string
	pasted bool
	// at is when it came, which may be long before it is looked at.
	at time.Time
}

// keyboard reads a terminal in raw mode, from its first use on. So Ctrl-C is a key, and no signal reaches the
// database or the sandbox.
type keyboard struct {
	in     *os.File
	screen *screen

	keys   chan key
	cooked *term.State
	// ahead is what was typed during a turn, for the next prompt, and typed is when.
	ahead []key
	typed time.Time
	// unspelt is the rest of the last answer's word with its Enter, and spelt is when the rest got that short.
	unspelt string
	spelt   time.Time
}

func (k *keyboard) open() (err error) {
	if k.keys != nil {
		return nil
	}
	k.cooked, err = term.MakeRaw(int(k.in.Fd()))
	if err != nil {
		return err
	}
	k.screen.setRaw(true)
	k.keys = make(chan key, 4096)
	go func() {
		defer close(k.keys)
		for in := bufio.NewReader(k.in); ; {
			pressed, err := readKey(in)
			if err != nil {
				return
			}
			pressed.at = time.Now()
			k.keys <- pressed
		}
	}()
	time.Sleep(20 * time.Millisecond) // for what was typed before, so that it is known as that
	return nil
}

func (k *keyboard) close() {
	if k != nil && k.cooked != nil {
		k.screen.setRaw(false)
		_ = term.Restore(int(k.in.Fd()), k.cooked) // it only fails if the terminal is gone
	}
}

// readKey keeps an escape sequence whole, so that the A of an arrow key approves nothing.
func readKey(in *bufio.Reader) (key, error) {
	r, _, err := in.ReadRune()
	if err != nil || r != '\x1b' {
		return key{text: string(r)}, err
	}
	sequence := "\x1b"
	for {
		r, _, err = in.ReadRune()
		if err != nil {
			return key{}, err
		} else if r < ' ' { // Escape was pressed by itself
			return key{}, in.UnreadRune()
		}
		sequence += string(r)
		if len(sequence) == 2 && r != '[' && r != 'O' || len(sequence) > 2 && r >= '@' || len(sequence) > 32 {
			break
		}
	}
	if sequence != pasteStart {
		return key{text: sequence}, nil
	}
	var pasted strings.Builder
	for err == nil && !strings.HasSuffix(pasted.String(), pasteEnd) {
		sequence, err = in.ReadString('~')
		pasted.WriteString(sequence)
	}
	return key{text: strings.TrimSuffix(pasted.String(), pasteEnd), pasted: true}, err
}

// writes is false for the keys that only move or edit.
func (k key) writes() bool {
	return k.pasted || k.text != "" && !strings.ContainsFunc(k.text, unicode.IsControl)
}

// trails reports whether a key only finishes the last answer. One key is enough for that, but people type "yes" and
// Enter.
func (k *keyboard) trails(pressed key) bool {
	rest, spells := strings.CutPrefix(k.unspelt, pressed.text)
	trails := k.unspelt != "" && pressed.at.Sub(k.spelt) < typingPause && (spells || pressed.text == "\r")
	k.unspelt = ""
	if trails && spells {
		k.unspelt = rest
		k.spelt = pressed.at
	}
	return trails
}

// keep puts a key aside for the next prompt.
func (k *keyboard) keep(pressed key) {
	if k.trails(pressed) {
		return
	}
	k.ahead = append(k.ahead, pressed)
	if pressed.writes() {
		k.typed = pressed.at
	}
}

// watch calls interrupt on Ctrl-C, until stop is called.
func (k *keyboard) watch(interrupt func()) (stop func()) {
	if k == nil || k.keys == nil {
		return func() {}
	}
	stopping := make(chan struct{})
	go func() {
		for keys := k.keys; ; {
			select {
			case <-stopping:
				return
			case pressed, open := <-keys:
				if !open {
					keys = nil
				} else if pressed.text != ctrlC {
					k.keep(pressed)
					continue
				}
				k.ahead = nil
				interrupt()
			}
		}
	}()
	return func() { stopping <- struct{}{} }
}

// choose waits for one of the keys, and gives zero once settled says that the question has been answered elsewhere.
// Nothing that was typed before the question counts as an answer, and nor does a letter inside a sentence.
func (k *keyboard) choose(ctx context.Context, question, keys string, settled func() (bool, error)) (rune, error) {
	err := k.open()
	if err != nil {
		return 0, err
	}
	for range len(k.keys) {
		pressed := <-k.keys
		if pressed.text == ctrlC {
			return 0, context.Canceled
		}
		k.keep(pressed)
	}
	if !k.typed.IsZero() {
		k.screen.line(dim, "What you are typing is kept for the next prompt. Pause for a second, then answer.")
		k.typed = time.Now()
	}
	k.screen.ask(question)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for strayed := (time.Time{}); ; {
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case <-poll.C:
			done, err := settled()
			if err != nil {
				k.screen.answered("")
				return 0, err
			} else if done {
				k.screen.answered("answered elsewhere")
				return 0, nil
			}
		case pressed, open := <-k.keys:
			switch {
			case !open, pressed.text == ctrlC:
				k.ahead = nil
				k.screen.answered("^C")
				return 0, context.Canceled
			case pressed.at.Sub(k.typed) < typingPause:
				k.keep(pressed)
			case k.trails(pressed), !pressed.writes():
			case pressed.at.Sub(strayed) < typingPause:
				strayed = pressed.at
			case pressed.pasted || len(pressed.text) != 1 || !strings.Contains(keys, pressed.text):
				strayed = pressed.at
				k.screen.line(dim, "That is no answer. Pause for a second, then press one key.")
				k.screen.ask(question)
			default:
				k.typed = time.Time{}
				k.spelt = pressed.at
				k.unspelt = map[string]string{"y": "es", "n": "o"}[pressed.text] + "\r"
				k.screen.answered(pressed.text)
				return rune(pressed.text[0]), nil
			}
		}
	}
}

// next waits for a key, and begins with those that were typed ahead.
func (k *keyboard) next(ctx context.Context) (pressed key, err error) {
	k.typed = (time.Time{})
	if len(k.ahead) > 0 {
		pressed = k.ahead[0]
		k.ahead = k.ahead[1:]
		return pressed, nil
	}
	select {
	case <-ctx.Done():
		return key{}, context.Cause(ctx)
	case pressed, open := <-k.keys:
		if !open {
			return key{}, io.EOF
		} else if k.trails(pressed) {
			return key{}, nil
		}
		return pressed, nil
	}
}
