package run

import (
	"os/exec"
	"strings"
	"testing"
)

// The linter only sees direct imports, and a parser could come in through any package below these.
func TestJournalsAndLoopsLinkNoParser(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "../loop").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range strings.Fields(string(listed)) {
		if strings.Contains(name, "tree-sitter") {
			t.Errorf("reading a journal or a loop links %s", name)
		}
	}
}
