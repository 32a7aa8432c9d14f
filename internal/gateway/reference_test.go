package gateway

import "testing"

func TestWhichIssueACommandIsAbout(t *testing.T) {
	for words, want := range map[string]reference{
		"#12":                    {"", 12},
		"issue #12, please":      {"", 12},
		"the Pull Request #12":   {"", 12},
		"acme/shop#12":           {"acme/shop", 12},
		"acme/shop #12":          {"acme/shop", 12},
		"acme/shop.js issue #12": {"acme/shop.js", 12},
		"<https://github.com/acme/lib/pull/12/files>": {"acme/lib", 12},
		"the crash, which is like #12":                {},
		"#12ab":                                       {},
		"acme/shop":                                   {},
	} {
		got := referenceAtStart(words)
		if got != want {
			t.Errorf("%q: got %+v, want %+v", words, got, want)
		}
	}
}
