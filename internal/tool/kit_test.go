package tool

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

type (
	files = sandboxtest.Files
	args  = map[string]any
)

// testKit is a kit in a real workspace and sandbox, called as a model calls it.
type testKit struct {
	*Kit
	t       *testing.T
	history []agent.Message
}

func open(t *testing.T, content files) *testKit {
	t.Helper()
	t.Parallel()
	workspace, box := sandboxtest.Open(t, content)
	d := &testKit{Kit: NewKit(Options{Box: box, Workspace: workspace}, nil), t: t}
	t.Cleanup(func() { d.Close() })
	return d
}

func (d *testKit) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *testKit) call(name string, arguments args) (said string, refused bool) {
	d.t.Helper()
	tools, err := d.Tools(name)
	d.must(err)
	if len(tools) == 0 {
		d.t.Fatalf("%s is not offered", name)
	}
	encoded, err := json.Marshal(arguments)
	d.must(err)
	result, err := tools[0].Call(d.t.Context(), string(encoded))
	said, refused = result.Text, agent.Refused(err)
	if refused {
		said, err = err.Error(), nil
	}
	d.must(err)
	if len(said) > maxResultBytes || !utf8.ValidString(said) || strings.ContainsAny(said, "\x00\x1b") {
		d.t.Errorf("%s said what cannot be stored: %.200q", name, said)
	}
	d.history = append(d.history, agent.Message{Note: result.Note})
	return said, refused
}

func (d *testKit) expect(refusal bool, name string, arguments args, parts []string) string {
	d.t.Helper()
	said, refused := d.call(name, arguments)
	if refused != refusal {
		d.t.Errorf("%s %.200v: refused is %v: %.500s", name, arguments, refused, said)
	}
	for _, part := range parts {
		if !strings.Contains(said, part) {
			d.t.Errorf("%s %.200v lacks %q: %.500s", name, arguments, part, said)
		}
	}
	return said
}

func (d *testKit) does(name string, arguments args, parts ...string) string {
	d.t.Helper()
	return d.expect(false, name, arguments, parts)
}

func (d *testKit) refuses(name string, arguments args, parts ...string) string {
	d.t.Helper()
	return d.expect(true, name, arguments, parts)
}

// anchors reads a file, and gives each line's anchor by its number.
func (d *testKit) anchors(path string) []string {
	d.t.Helper()
	return append([]string{""}, regexp.MustCompile(`(?m)^\d+[a-z]+\b`).FindAllString(d.does("read_file", args{"path": path}), -1)...)
}

func (d *testKit) host(path string) string { return filepath.Join(d.options.Box.Dir.Host, path) }

// holds checks a file's content, which is sandboxtest.Deleted if nothing is at its path.
func (d *testKit) holds(path, want string) {
	d.t.Helper()
	content, err := os.ReadFile(d.host(path))
	if os.IsNotExist(err) {
		content, err = []byte(sandboxtest.Deleted), nil
	}
	if err != nil || string(content) != want {
		d.t.Errorf("%s holds %q (%v), want %q", path, content, err, want)
	}
}

func replacing(path, anchor, text string) args {
	return args{"path": path, "edits": []args{{"op": "replace", "from": anchor, "text": text}}}
}

func TestAResumedKitKnowsWhatTheFirstDid(t *testing.T) {
	d := open(t, files{"a.txt": "a\nb\nc\n"})
	at := d.anchors("a.txt")
	d.does("edit_file", replacing("a.txt", at[1], "x\ny"))
	d.does("rename_file", args{"path": "a.txt", "to": "new/b.txt"})
	d.Kit = NewKit(d.options, d.history)
	d.refuses("edit_file", replacing("new/b.txt", at[1], "z"), "stale")
	if !d.Wrote("a.txt") || !d.Wrote("new/b.txt") || d.Wrote("other") || d.Touched() {
		t.Errorf("written: %v", d.written)
	}
	d.does("edit_file", replacing("new/b.txt", at[3], "z"))
	d.holds("new/b.txt", "x\ny\nb\nz\n")
}
