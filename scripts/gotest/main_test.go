package main

import (
	"os"
	"strings"
	"testing"
)

const sample = `package sample

import ("fmt"; "os/exec"; "testing")

func TestQuiet(t *testing.T) { t.Log("chatter"); fmt.Println("The moon is NOT TESTED.") }

func TestInASubprocess(t *testing.T) {
	if exec.Command("/bin/sh", "program").Run() != nil {
		t.Error("the program is broken")
	}
}
`

func TestNoResultIsCachedAndNoGapIsHidden(t *testing.T) {
	t.Chdir(t.TempDir())
	save := func(name, content string) {
		err := os.WriteFile(name, []byte(content), 0o644)
		if err != nil {
			t.Fatal(err)
		}
	}
	save("go.mod", "module sample\n")
	save("sample_test.go", sample)
	for _, step := range []struct {
		file, content, shown string
		passes               bool
	}{
		{"program", "exit 0", "sample: The moon is NOT TESTED.", true},
		{"program", "exit 1", "the program is broken", false},
		{"sample_test.go", "package sample\nvar _ = missing", "undefined: missing", false},
	} {
		save(step.file, step.content)
		var out strings.Builder
		err := run(t.Context(), &out, []string{"-vet=off", "./..."})
		if (err == nil) != step.passes || !strings.Contains(out.String(), step.shown) || strings.Contains(out.String(), "chatter") {
			t.Errorf("with %q: %v\n%s", step.content, err, &out)
		}
	}
}
