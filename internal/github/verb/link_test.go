package verb

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/intent"
)

func TestLintIsNoSlipOfTheVerbLink(t *testing.T) {
	got := read("@huginn lint", "huginn", "huginn[bot]", false)
	if got.Kind != intent.Sentence {
		t.Errorf("it is read as %+v", got)
	}
}
