package terminal

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/review"
)

const madeUpKey = "sk_" + "live_" + "7Qm2xVb9TzLk4Rw8NcYd3Hs6"

func TestJSONHoldsNoCredential(t *testing.T) {
	var out strings.Builder
	err := JSON(&out, review.Finding{Title: "A key is in the source", Body: "It is \"" + madeUpKey + "\"."})
	if err != nil || !strings.Contains(out.String(), `"It is \"[secret]\"."`) {
		t.Errorf("got %s and %v", &out, err)
	}
}

func TestAnExportedSkillHoldsNoCredential(t *testing.T) {
	var learnt store.Skill
	learnt.Name = "pay"
	learnt.Description = "Tests payments."
	learnt.Body = "Use " + madeUpKey + " for that."
	dir := t.TempDir()
	err := (Printer{io.Discard}).ExportSkills([]Known{{Skills: []store.Skill{learnt}}}, dir)
	if err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(filepath.Join(dir, "pay", "SKILL.md"))
	if err != nil || !strings.Contains(string(written), "Use [secret] for that.") {
		t.Errorf("got %s and %v", written, err)
	}
}
