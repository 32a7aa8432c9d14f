package tool

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestEveryWayOfWritingKeepsEndingsBOMAndMode(t *testing.T) {
	d := open(t, files{"run": "\ufeffa\r\nb\r\nc"})
	d.must(os.Chmod(d.host("run"), 0o775))
	d.does("edit_file", replacing("run", d.anchors("run")[2], "one\n"))
	d.holds("run", "\ufeffa\r\none\r\nc")
	d.does("replace_text", args{"path": "run", "old": "a\none", "new": "a\ntwo"})
	d.holds("run", "\ufeffa\r\ntwo\r\nc")
	d.does("write_file", args{"path": "run", "content": "a\nthree\nc\n"}, "stay as they were")
	d.holds("run", "\ufeffa\r\nthree\r\nc")
	info, err := os.Stat(d.host("run"))
	if err != nil || info.Mode().Perm() != 0o775 {
		t.Errorf("got %v, %v", info, err)
	}
	left, _ := filepath.Glob(d.host(".huginn-*"))
	if left != nil {
		t.Errorf("%v were left behind", left)
	}
}

func TestAStaleAnchorRefusesTheWholeCall(t *testing.T) {
	d := open(t, files{"a.txt": "1\n2\n3\n4\n5\n6\n7\n", "latin.txt": "caf\xe9\n"})
	at := d.anchors("a.txt")
	d.does("run_command", args{"command": "sed -i s/7/seven/ a.txt"})
	d.refuses("edit_file", args{"path": "a.txt", "edits": []args{{"op": "delete", "from": at[1]}, {"op": "delete", "from": at[7]}}}, "nothing was changed", "|seven")
	d.refuses("edit_file", args{"path": "a.txt", "edits": []args{{"op": "delete", "from": 1}}}, at[1]+"|1")
	d.refuses("edit_file", replacing("a.txt", at[1], "1"), "the same as the old")
	d.holds("a.txt", "1\n2\n3\n4\n5\n6\nseven\n")
	d.refuses("edit_file", replacing("latin.txt", d.anchors("latin.txt")[1], "caf\ufffd!"), "would damage")
}

func TestAnEditThatBreaksParsingIsRefused(t *testing.T) {
	sources := files{
		"a.go": "package a\n\nvar x = f(1)\n", "a.py": "x = f(1)\n", "a.ts": "const x: number = f(1);\n", "a.tsx": "const x = <a>{f(1)}</a>;\n",
		"a.js": "const x = f(1);\n", "a.rs": "fn g() { f(1); }\n", "A.java": "class A { int x = f(1); }\n", "a.c": "int g() { return f(1); }\n",
		"a.cpp": "auto x = n::f(1);\n", "a.rb": "x = f(1)\n",
	}
	d := open(t, sources)
	for path, source := range sources {
		d.refuses("replace_text", args{"path": path, "old": "(1)", "new": "((1)"}, "would not parse")
		d.holds(path, source)
		d.does("replace_text", args{"path": path, "old": "(1)", "new": "(2)"})
		_, refused := d.call("replace_text", args{"path": path, "old": "(2)", "new": "((2)", "insist": true})
		exact := path == "a.go" || path == "a.py"
		if refused != exact {
			t.Errorf("insisting on %s: refused is %v", path, refused)
		}
	}
	d.refuses("write_file", args{"path": "a.py", "content": "if x:\ny = 1\n"}, "line 2")
	d.refuses("write_file", args{"path": "new.go", "content": "package a\nvar = (\n"}, `"insist"`)
	d.does("write_file", args{"path": "new.go", "content": "package a\nvar = (\n", "insist": true})
	d.does("replace_text", args{"path": "new.go", "old": "var =", "new": "var x ="}, "still does not parse")
}

// uses are all the calls that take a path.
func uses(path string) map[string][]args {
	return map[string][]args{
		"read_file": {{"path": path}}, "list_files": {{"path": path}}, "search": {{"path": path, "pattern": "."}},
		"write_file": {{"path": path, "content": "x"}}, "replace_text": {{"path": path, "old": "a", "new": "b"}}, "edit_file": {replacing(path, "1aa", "x")},
		"delete_file": {{"path": path}}, "rename_file": {{"path": path, "to": "moved"}, {"path": "a.txt", "to": path}},
	}
}

func TestNoToolLeavesTheWorkspace(t *testing.T) {
	d := open(t, files{"a.txt": "a\n"})
	outside, err := os.MkdirTemp("/var/tmp", "huginn") // to the tools, /tmp is their own scratch folder
	d.must(err)
	t.Cleanup(func() { d.must(os.RemoveAll(outside)) })
	secret := filepath.Join(outside, "secret")
	d.must(os.WriteFile(secret, []byte("canary"), 0o600))
	relative, err := filepath.Rel(d.host(""), secret)
	d.must(err)
	for link, target := range map[string]string{"file": secret, "folder": outside, "up": filepath.Dir(relative), "loop": "loop", "own": ".git"} {
		d.must(os.Symlink(target, d.host(link)))
	}
	for _, path := range []string{secret, relative, "folder/secret", "folder/new", "up/secret", "none/../folder/secret", "loop/x", ".git/config", "sub/.GIT/x", "own/config", "a\x00b"} {
		for name, calls := range uses(path) {
			for _, arguments := range calls {
				said := d.refuses(name, arguments)
				if strings.Contains(said, "canary") {
					t.Errorf("%s %v said %s", name, arguments, said)
				}
			}
		}
	}
	d.refuses("read_file", args{"path": "file"}, "outside the repository")
	d.refuses("write_file", args{"path": "file", "content": "x"}, "outside the repository")
	d.does("search", args{"pattern": "canary"}, "No line matches")
	d.does("run_command", args{"command": "cat file"}, "Exit code 1.")
	d.does("delete_file", args{"path": "file"})
	entries, _ := os.ReadDir(outside)
	content, _ := os.ReadFile(secret)
	if string(content) != "canary" || len(entries) != 1 {
		t.Errorf("the folder outside has %v, and %q", entries, content)
	}
}

func TestTheGuardSeesTheRealPathOfEveryChange(t *testing.T) {
	d := open(t, files{"a.txt": "a\n", "ci/job.yml": "a\n"})
	d.options.Guard = func(path string, _, _ []byte) error {
		if strings.HasPrefix(path, "ci/") {
			return errors.New("it is protected")
		}
		return nil
	}
	d.must(os.Symlink("ci", d.host("alias")))
	for _, folder := range []string{"ci", "./x/../ci/", "alias", d.options.Box.Dir.Inside + "/ci"} {
		path := folder + "/job.yml"
		d.refuses("edit_file", replacing(path, d.anchors(path)[1], "b"), "protected")
		d.refuses("replace_text", args{"path": path, "old": "a", "new": "b"}, "protected")
		d.refuses("write_file", args{"path": folder + "/new.yml", "content": ""}, "protected")
		d.refuses("delete_file", args{"path": path}, "protected")
		d.refuses("rename_file", args{"path": path, "to": "b.txt"}, "protected")
		d.refuses("rename_file", args{"path": "a.txt", "to": folder + "/new.yml"}, "protected")
	}
	changes, err := d.options.Workspace.Changes(t.Context())
	if err != nil || len(changes) != 1 || d.Touched() {
		t.Errorf("beside the link, something changed: %v, %v", changes, err)
	}
	d.does("write_file", args{"path": d.scratch + "/ci/job.yml", "content": "a"})
}

func TestCreatingMovingAndDeleting(t *testing.T) {
	d := open(t, files{"a.txt": "a\n", "deep/er/b.txt": "b\n", ".gitignore": "*.log\n"})
	d.does("write_file", args{"path": "x.log", "content": "x"}, "git ignores")
	d.refuses("write_file", args{"path": "deep", "content": "x"}, "is a folder")
	d.refuses("write_file", args{"path": "a.txt/b", "content": "x"}, "not a directory")
	for _, folder := range []string{"new/", "new/."} {
		d.refuses("write_file", args{"path": folder, "content": "x"}, "names a folder")
		d.refuses("rename_file", args{"path": "a.txt", "to": folder}, "names a folder")
	}
	d.refuses("rename_file", args{"path": "a.txt", "to": "deep/er/b.txt"}, "already exists")
	d.refuses("rename_file", args{"path": "a.txt", "to": d.scratch + "/a.txt"}, "out of the repository")
	d.refuses("delete_file", args{"path": "b.txt"}, "Did you mean deep/er/b.txt?")
	d.does("delete_file", args{"path": "deep/er/b.txt"})
	d.holds("deep", sandboxtest.Deleted)
	d.holds("a.txt", "a\n")
}
