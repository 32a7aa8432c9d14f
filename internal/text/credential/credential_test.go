package credential

import (
	"slices"
	"strings"
	"testing"
)

// The values are made up, and are joined here so that no scanner takes this file for a leak.
const (
	payment = "sk_" + "live_" + "7Qm2xVb9TzLk4Rw8NcYd3Hs6"
	cloud   = "AK" + "IA" + "Q7XM2VB5TZLK4RW3"
	random  = "q8Zr2Lx7" + "Vb4Nw9Ks" + "3Jd6Ty1H"
	keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7Qm2xVb9TzLk4"
	armour  = "-----BEGIN " + "PRIVATE KEY-----"
)

func TestKnownShapesAreMasked(t *testing.T) {
	for text, want := range map[string]string{
		"E   AssertionError: {'payment_key': '" + payment + "'}": "E   AssertionError: {'payment_key': '[secret]'}",
		"Config(key=" + payment + ", debug=True)":                "Config(key=[secret], debug=True)",
		"İt printed " + payment + ".":                            "İt printed [secret].",
		"id " + cloud + "\n":                                     "id [secret]\n",
		"api_key =\n  '" + random + "'\nlater: " + random:        "api_key =\n  '[secret]'\nlater: [secret]",
		"postgres://shop:" + random + "@db/shop":                 "postgres://shop:[secret]@db/shop",

		armour + "\n" + keyLine + "\nrun(code)\n-----END PRIVATE KEY-----":           armour + "\n[secret]\nrun(code)\n-----END PRIVATE KEY-----",
		"E  " + armour + "\nE  " + keyLine + "\nE  x" + keyLine + "\n[9 more lines]": "E  " + armour + "\nE  [secret]\nE  [secret]\n[9 more lines]",
	} {
		got := Mask(text)
		if got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"", "sorted(rows, key=operator.itemgetter(1))", "token = tokenizer.next_token", "password: ${{ secrets.PASSWORD }}",
		"postgres://postgres:postgres@localhost/test", "AKIA" + "IOSFODNN7EXAMPLE", "the key is in commit 4020e16f3528784d580bf1cb3147c6b118d6a077",
		"tests/test_api.py::test_access_token_expires",
	} {
		found := Find(text)
		if found != nil {
			t.Errorf("%q holds %v", text, found)
		}
	}
}

func TestAPathDecidesWhichRulesApply(t *testing.T) {
	line := `password = "` + "x7k2m9qa" + `"`
	for path, want := range map[string]int{"main.tf": 1, "notes.txt": 0} {
		found := FindInFile(path, line)
		if len(found) != want {
			t.Errorf("in %s it found %v", path, found)
		}
	}
	found := FindInFile("logo.svg", payment)
	if found != nil {
		t.Errorf("in a picture it found %v", found)
	}
}

// Rules are compiled on first use, so a new release of them that Huginn cannot read has to fail here.
func TestEveryRuleCanBeUsed(t *testing.T) {
	set, widened := rules(), 0
	patterns := slices.Concat(set.Allowlist.Paths, set.Allowlist.Regexes)
	for _, r := range set.Rules {
		if r.Path != nil {
			patterns = append(patterns, *r.Path)
		}
		for _, a := range r.Allowlists {
			patterns = slices.Concat(patterns, a.Paths, a.Regexes)
		}
		if r.Regex == nil {
			continue
		}
		patterns = append(patterns, *r.Regex)
		keywords := strings.Join(r.Keywords, "")
		if keywords == "" || keywords != strings.ToLower(keywords) {
			t.Errorf("%s has the keywords %q", r.ID, r.Keywords)
		}
		if strings.Contains(r.Regex.source, endInProse) {
			widened++
		}
	}
	for _, p := range patterns {
		p.compiled()
	}
	if len(set.Rules) < 200 || widened < 30 || len(set.Allowlist.Regexes) == 0 {
		t.Errorf("there are %d rules, of which %d were widened, and %d common exceptions", len(set.Rules), widened, len(set.Allowlist.Regexes))
	}
}

func BenchmarkMask(b *testing.B) {
	text := strings.Repeat("def total(items):\n    rows = sorted(items, key=price)\n    return sum(row.amount for row in rows)\n\n", 10_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Mask(text)
	}
}
