package ptytest_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/ui/ptytest"
)

func TestAProgramHasARealTerminal(t *testing.T) {
	const script = `stty size; printf 'gone\r\033[K\033[31mname?\033[m '; read -r name; stty size; echo "hello $name"; seq 101 130; exit 3`
	term := ptytest.Start(t, exec.Command("sh", "-c", script), 80, 24)
	term.WaitFor("24 80", "name?")
	if strings.Contains(term.Screen(), "gone") || !strings.Contains(term.Raw(), "gone") || !strings.Contains(term.Styled(), "\x1b[31m") {
		t.Errorf("the screen is %q, after the output %q", term.Styled(), term.Raw())
	}

	term.Resize(60, 10)
	term.Send("raven", ptytest.Enter)
	term.WaitFor("10 60", "hello raven", "130")
	if strings.Contains(term.Screen(), "hello") {
		t.Errorf("the greeting did not scroll away:\n%s", term.Screen())
	}
	status := term.Exit()
	if status != 3 {
		t.Errorf("exit status %d, want 3", status)
	}
}

func TestATerminalThatIsLeftChangedIsNoticed(t *testing.T) {
	for script, want := range map[string]bool{"true": true, "stty raw": false, `printf '\033[?1049h'`: false} {
		term := ptytest.Start(t, exec.Command("sh", "-c", script), 80, 24)
		term.Exit()
		if term.Restored() != want {
			t.Errorf("after %s, it is restored: %t", script, !want)
		}
	}
}
