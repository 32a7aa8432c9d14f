package markdown

import (
	"regexp"
	"strings"
)

// plainRules put a look-alike in the place of each character that GitHub, git or CI acts on.
var plainRules = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`@([\w-])`), "＠$1"},
	{regexp.MustCompile(`#(\d)`), "＃$1"},
	{regexp.MustCompile(`(?i)(gh)-(\d)`), "${1}‑$2"},
	{regexp.MustCompile(`(?i)(/(?:issues|pulls?|discussions))/(\d)`), "${1}∕$2"},
	{regexp.MustCompile(`(?i)\[\s*((?:skip|no)[\s_-]+\w+|\w+[\s_-]+skip)\s*\]`), "($1)"},
	{regexp.MustCompile(`\*(NO)_(CI)\*`), "*$1 $2*"},
	// Trailers that mean something have a hyphen, unlike "Note:" and a subject's "parser:".
	{regexp.MustCompile(`(?m)^([\s\pZ]*\w+(?:-\w+)+)\s*:`), "${1}꞉"},
	// git reads no trailer after this line.
	{regexp.MustCompile(`(?m)^---`), "—"},
}

// Plain is s for a title or a commit message, where there is no code span to hide in. It mentions
// nobody, refers to no issue, forges no trailer and skips no CI. Its lines are kept.
func Plain(s string) string {
	s = strings.TrimSpace(postable(s))
	for _, rule := range plainRules {
		// One pass misses a match that shares a character with the one before.
		for rule.pattern.MatchString(s) {
			s = rule.pattern.ReplaceAllString(s, rule.with)
		}
	}
	return s
}
