package scaffold

import (
	"io/fs"
	"strings"
	"testing"
)

func TestAProjectOnlyStartsWhereNothingIsInTheWay(t *testing.T) {
	read := func(path string) ([]byte, error) {
		if path == ".gitignore" {
			return []byte("secret.env\r\n"), nil
		}
		return nil, fs.ErrNotExist
	}
	empty := []string{".github/workflows/ci.yml", ".gitignore", "LICENSE", "README.md"}
	project, err := New("Python", ".", "word-count", empty, read)
	ignored := string(project.Files[".gitignore"])
	if err != nil || !strings.HasPrefix(ignored, "secret.env\n__pycache__/") || project.Files["word_count/__init__.py"] == nil {
		t.Errorf("got %q, %v", ignored, err)
	}
	for _, wrong := range [][3]string{
		{"go", ".", "a"}, {"go", "src", "a"}, {"go", "README.md/x", "a"}, {"go", "../x", "a"}, {"go", "/x", "a"}, {"go", ".github/x", "a"}, {"go", "-x", "a"},
		{"go", "x", "a b"}, {"go", "x", `a"`}, {"java", "x", "a"},
	} {
		_, err := New(wrong[0], wrong[1], wrong[2], append(empty, "src/main.c"), read)
		if err == nil {
			t.Errorf("%q is accepted", wrong)
		}
	}
}
