package role

import "testing"

func TestBuiltInRulesKnowEachLanguage(t *testing.T) {
	for code, want := range map[string]string{
		`t.Skip("later")`:                "skipped-test",
		"@pytest.mark.xfail":             "skipped-test",
		`it.only("adds", () => {})`:      "skipped-test",
		"#[ignore]":                      "skipped-test",
		"@Disabled void adds() {}":       "skipped-test",
		"TEST(Sum, DISABLED_Adds) {}":    "skipped-test",
		"fn add() { todo!() }":           "placeholder",
		"a()\n  // ... Rest of the code": "placeholder",
		"@IgnoreCase int skip = 1;":      "",
	} {
		got := ""
		for _, rule := range Rules(nil) {
			if rule.Pattern.MatchString(code) {
				got += rule.Name
			}
		}
		if got != want {
			t.Errorf("%s: got the rule %q, want %q", code, got, want)
		}
	}
}
