package tool

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestSeveralFilesAreWrittenWholeOrNotAtAll(t *testing.T) {
	d := open(t, files{"a.go": "package a\n", "old/gone.txt": "gone\n", "frozen.txt": "ice\n", "plain": "file\n"})
	d.must(os.Chmod(d.host("old/gone.txt"), 0o755))
	d.options.Guard = func(path string, _, _ []byte) error {
		if path == "frozen.txt" {
			return errors.New("it is frozen")
		}
		return nil
	}
	good := func() map[string][]byte {
		return map[string][]byte{"a.go": []byte("package b\n"), "new/empty.txt": {}, "old/gone.txt": nil}
	}
	for path, want := range map[string]string{
		"frozen.txt": "it is frozen", "z.go": "would not parse", "../out": "outside", "./a.go": "a.go", "plain/below": "plain/below",
	} {
		bad := good()
		bad[path] = []byte("}{\n")
		err := d.Write(t.Context(), bad)
		if !agent.Refused(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
		changes, err := d.Changes(t.Context())
		if len(changes) != 1 || err != nil || d.Touched() { // the mode
			t.Errorf("%s left %v (%v)", path, changes, err)
		}
		d.holds("new", sandboxtest.Deleted)
		d.holds("old/gone.txt", "gone\n")
	}
	all := good()
	all["plain"], all["plain/below"] = nil, []byte("below\n")
	d.must(d.Write(t.Context(), all))
	d.holds("a.go", "package b\n")
	d.holds("new/empty.txt", "")
	d.holds("plain/below", "below\n")
	d.holds("old", sandboxtest.Deleted)
	if !d.Touched() || !d.Wrote("new/empty.txt") || !d.Wrote("old/gone.txt") {
		t.Errorf("written: %v", d.written)
	}
}

func TestToolsMadeElsewhereAreHandedOutByName(t *testing.T) {
	d := open(t, files{"a.txt": "a\n"})
	d.options.More = []agent.Tool{agent.NewTool("shout", "", func(ctx context.Context, _ struct{}) (agent.Result, error) {
		return agent.Result{Text: strings.Repeat("\x1b[31mloud ", maxResultBytes)}, d.Write(ctx, map[string][]byte{"b.txt": []byte("b\n")})
	})}
	d.does("shout", args{}, "loud")
	if !NewKit(d.options, d.history).Wrote("b.txt") {
		t.Error("a resumed kit does not know what was written")
	}
	tools, err := d.Tools("shout", "unheard_of", "search")
	if err != nil || len(tools) != 2 {
		t.Errorf("%d tools (%v)", len(tools), err)
	}
}
