package javascript

import "testing"

func TestWhichTargetsMayBeBuiltFromATest(t *testing.T) {
	for _, c := range []struct {
		target, source string
		want           bool
	}{
		{"dist/test/a.js", "test/b.ts", true},
		{"test/out/a.js", "test/b.ts", true},
		{"test/out/b.js", "test/src/b.js", true},
		{"build/tests.js", "test/b.js", true},
		{"test/a.js", "test/cache/b.js", false},
		{"test/fetch/a.js", "test/cache/b.js", false},
	} {
		got := mayBeBuiltFrom([]string{c.target}, []string{c.source})
		if got != c.want {
			t.Errorf("%s from %s: got %v", c.target, c.source, got)
		}
	}
}
