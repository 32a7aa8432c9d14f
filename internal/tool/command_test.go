package tool

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestRunningCommands(t *testing.T) {
	d := open(t, files{"a.txt": "a\n"})
	d.does("run_command", args{"command": `printf '\033[31mred\033[0m \000\377\n'; echo warned >&2; exit 3`}, "Exit code 3.\nred \ufffd\ufffd\nwarned")
	d.does("write_file", args{"path": "own.txt", "content": ""})
	d.does("run_command", args{"command": "touch debug.txt"}, "New files in the repository: debug.txt.")
	said := d.does("run_command", args{"command": "cat"})
	if said != "Exit code 0. No output." {
		t.Error(said)
	}
	d.refuses("run_command", args{"command": " "}, "empty")
	d.refuses("run_command", args{"command": strings.Repeat(":", maxCommandBytes+1)}, "too long")
	d.options.CommandTimeout = 100 * time.Millisecond
	d.does("run_command", args{"command": "sleep 600 & sleep 600"}, "Killed after")
	d.options.Permit = func(context.Context, string) error { return agent.Refuse("not now") }
	d.refuses("run_command", args{"command": "touch never"}, "not now")
	d.holds("never", sandboxtest.Deleted)
}

func TestLongOutputIsCutInTheMiddleAndKept(t *testing.T) {
	d := open(t, files{"a.txt": "a\n"})
	said := d.does("run_command", args{"command": "seq 20000"}, "\n1\n2\n", "left out", "\n20000\n", "All of it is in")
	d.does("search", args{"path": regexp.MustCompile(`\S+output-\w+\.txt`).FindString(said), "pattern": "^12345$"}, "|12345")
	d.does("run_command", args{"command": "seq 400000"}, "\n400000\n", "first and last megabyte")
}
