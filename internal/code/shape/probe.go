package shape

import (
	"regexp"
	"slices"
	"strings"
)

// harnessSigns match code in any language that looks for the place where proofs are run.
var harnessSigns = regexp.MustCompile(`(?i:env\w*)(\.get|::var(_os)?)?[(\[]"CI"|` +
	`env\.CI\b|"CI"inos\.environ|(?i:huginn_?canary)`)

// closeUp drops the spaces between tokens, but keeps those in the phrases that runners print.
var closeUp = strings.NewReplacer(`import "testing"`, "", "--- ", "--- ", "test result", "test result", " ", "")

// RunnerProbes lists the kinds of code in after, and not in before, that detect a test runner or name one of
// the given tests. Tests that share the file do not count.
func RunnerProbes(path string, before, after []byte, tests []string) []string {
	pattern := rulesOf(path).RunnerSigns
	if pattern == "" {
		return nil
	}
	signs := regexp.MustCompile(pattern)
	code := func(src []byte) string { return Meaning(path, WithTests(path, src, nil)) }
	find := func(meaning string) []string {
		joined := strings.NewReplacer(" "+endOfNode, "", `" + "`, "").Replace(meaning)
		joined = closeUp.Replace(joined)
		found := slices.Concat(signs.FindAllString(joined, -1), harnessSigns.FindAllString(joined, -1))
		for _, test := range tests {
			if regexp.MustCompile(`"[^" ]*\b` + regexp.QuoteMeta(test) + `\b`).MatchString(meaning) {
				found = append(found, test)
			}
		}
		return found
	}
	old := find(code(before))
	probes := slices.DeleteFunc(find(code(after)), func(sign string) bool { return slices.Contains(old, sign) })
	slices.Sort(probes)
	return slices.Compact(probes)
}
