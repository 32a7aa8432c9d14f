package format

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

type files = sandboxtest.Files

func TestTouched(t *testing.T) {
	const messyGo, cleanGo = "package a\nvar x=2\n", "package a\n\nvar x = 2\n"
	for name, test := range map[string]struct {
		program string
		// written goes on top of base, and formatted is what must then change.
		base, written, formatted files
	}{
		"Go": {
			"gofmt",
			files{"clean.go": "package a\n", "messy.go": "package  a\n", "crlf.go": "package a\r\n", "broken.go": "package a\n"},
			files{"clean.go": messyGo, "messy.go": messyGo, "crlf.go": "package a\r\nvar x=2\r\n", "broken.go": "package a\nvar x=(\n", "-new.go": messyGo, "testdata/a.go": messyGo},
			files{"clean.go": cleanGo, "-new.go": cleanGo},
		},
		"black with its settings": {
			"black",
			files{"pyproject.toml": "[tool.black]\nskip-string-normalization = true\n", "a.py": "x = 'a'\n"},
			files{"a.py": "x='b'\n"},
			files{"a.py": "x = 'b'\n"},
		},
		"ruff with its settings": {
			"ruff",
			files{"ruff.toml": "exclude = ['made.py']\n[format]\nquote-style = 'single'\n"},
			files{"sub/new.py": "x=\"b\"\n", "made.py": "x=1\n"},
			files{"sub/new.py": "x = 'b'\n"},
		},
		"Python in a project that names no formatter": {
			"black", files{"empty.py": ""}, files{"empty.py": "x=1\n", "new.py": "x=1\n"}, nil,
		},
		"rustfmt with the crate's edition and settings": {
			"rustfmt",
			files{"c/Cargo.toml": "[package]\nedition = \"2021\"\n", "c/rustfmt.toml": "hard_tabs = true\n", "c/src/lib.rs": "mod other;\n"},
			files{"c/src/lib.rs": "mod other;\nasync fn f(){g().await;}\n"},
			files{"c/src/lib.rs": "mod other;\nasync fn f() {\n\tg().await;\n}\n"},
		},
		"prettier with its settings": {
			"prettier",
			files{".prettierrc": `{"semi": false}`, ".prettierignore": "made.js\n"},
			files{"a.ts": "let x:number=1;\n", "made.js": "x=1\n"},
			files{"a.ts": "let x: number = 1\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, box := sandboxtest.Open(t, test.base)
			if !box.Has(test.program) {
				t.Fatalf("%s is not on PATH; run `make deps`, and test with `make test`", test.program)
			}
			for path, content := range test.written {
				path = filepath.Join(box.Dir.Host, path)
				must(t, os.MkdirAll(filepath.Dir(path), 0o755))
				must(t, os.WriteFile(path, []byte(content), 0o644))
			}
			must(t, os.Symlink("messy.go", filepath.Join(box.Dir.Host, "link.go")))
			changed, err := Touched(t.Context(), box, append(slices.Sorted(maps.Keys(test.written)), "gone.go", "link.go"), func(path string) ([]byte, error) {
				content, found := test.base[path]
				if found {
					return []byte(content), nil
				}
				return nil, fs.ErrNotExist
			})
			want := slices.Sorted(maps.Keys(test.formatted))
			if err != nil || !slices.Equal(changed, want) {
				t.Errorf("changed %q (%v), want %q", changed, err, want)
			}
			maps.Copy(test.written, test.formatted)
			for path, want := range test.written {
				got, _ := os.ReadFile(filepath.Join(box.Dir.Host, path))
				if string(got) != want {
					t.Errorf("%s holds %q, want %q", path, got, want)
				}
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
