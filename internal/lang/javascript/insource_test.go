package javascript_test

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/code/shape"
)

func TestVitestsTestsInSourceAreCarriedToOldSource(t *testing.T) {
	t.Parallel()
	const old = "export const double = (n) => n + 2;\n"
	const tests = "if (import.meta.vitest) {\n  it('five', () => expect(double(5)).toBe(10));\n}"
	fixed := strings.Replace(old, "+", "*", 1) + tests + "\n"
	got := string(shape.WithTests("calc.js", []byte(old), []byte(fixed)))
	if !strings.HasPrefix(got, old) || !strings.Contains(got, tests) {
		t.Errorf("got %q", got)
	}
}
