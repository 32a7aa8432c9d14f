package credential

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// ruleSet is gitleaks' configuration. Its own detector is not used, since that compiles every rule at once and links
// in readers for a dozen kinds of archive.
type ruleSet struct {
	Allowlist allowlist
	Rules     []rule
}

// furtherRules cover what a test's output shows, and a file seldom does.
const furtherRules = `
[[rules]]
id = "private-key"
regex = '''-----BEGIN[ A-Z0-9_-]{0,100}PRIVATE KEY(?: BLOCK)?-----(?:[\s\S]{0,16}?[A-Za-z0-9+/=]{40,})+''' # one that was cut short
keywords = ["-----begin"]

[[rules]]
id = "password-in-url"
regex = '''://[^\s/:@"'\\]*:([^\s/@"'\\$%{<][^\s/@"'\\]{7,})@'''
entropy = 3
keywords = ["://"]
`

// rules are read on first use, so that a command which posts nothing does not pay for them.
var rules = sync.OnceValue(func() (set ruleSet) {
	err := toml.Unmarshal([]byte(gitleaks.DefaultConfig+furtherRules), &set)
	if err != nil {
		panic("the built-in rules for credentials cannot be read: " + err.Error())
	}
	return set
})

// pattern is a regular expression that is compiled on first use. Most are never needed.
type pattern struct {
	source   string
	compiled func() *regexp.Regexp
}

// A rule expects a key to end as in a file of settings. In output and prose, one with a shape of its own may end at
// punctuation too. A rule that goes by the name before a value would then match ordinary code.
const (
	endInFile  = `(?:[\x60'"\s;]|\\[nr]|$)`
	endInProse = `(?:[\x60'"\s;,:)\]}<>&*|\\]|[.!?](?:\s|$)|$)`
	goesByName = `[\w.-]{0,50}?`
)

func (p *pattern) UnmarshalText(text []byte) error {
	source := string(text)
	if !strings.Contains(source, goesByName) {
		source = strings.Replace(source, endInFile, endInProse, 1)
	}
	p.source = source
	p.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	return nil
}

// spansLines reports whether the pattern is written to match across several lines.
func (p pattern) spansLines() bool {
	return slices.ContainsFunc(
		[]string{`[\s\S`, `[\r\n]`, `(?s`},
		func(sign string) bool { return strings.Contains(p.source, sign) },
	)
}

func anyMatches(patterns []pattern, s string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.compiled().MatchString(s) })
}

// rule describes one kind of credential.
type rule struct {
	ID string
	// Regex is only tried near one of the Keywords. Path, if set, limits it to some files.
	Regex, Path *pattern
	Keywords    []string
	// SecretGroup is the group that holds the value. By default that is the first which matched, or else the whole
	// match.
	SecretGroup int
	// Entropy is what a value must exceed, in bits for each character.
	Entropy    float64
	Allowlists []allowlist
}

// candidate is a match that has yet to pass the allowlists.
type candidate struct{ path, line, match, value string }

// find gives the values that the rule finds. Lower is content in lower case.
func (r rule) find(path, content, lower string, common allowlist) (values []string) {
	if r.Regex == nil || r.Path != nil && !r.Path.compiled().MatchString(path) {
		return nil
	}
	for _, passage := range r.passages(content, lower) {
		for _, groups := range r.Regex.compiled().FindAllStringSubmatchIndex(passage, -1) {
			start, end := groups[0], groups[1]
			c := candidate{
				path:  path,
				line:  passage[lineStart(passage, start):lineEnd(passage, end-1)],
				match: passage[start:end],
				value: r.value(passage, groups),
			}
			allowed := common.allows(c) ||
				slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.allows(c) })
			if !allowed && entropy(c.value) > r.Entropy {
				values = append(values, c.value)
			}
		}
	}
	return values
}

// passages are the parts of content that are worth the rule's slow search: each line with a keyword, and the next.
func (r rule) passages(content, lower string) (passages []string) {
	hasKeyword := func(s string) bool {
		return slices.ContainsFunc(r.Keywords, func(keyword string) bool { return strings.Contains(s, keyword) })
	}
	if !hasKeyword(lower) {
		return nil
	} else if r.Regex.spansLines() {
		return []string{content}
	}
	for start := 0; start < len(content); {
		end := lineEnd(content, start)
		if hasKeyword(lower[start:end]) {
			passages = append(passages, content[start:lineEnd(content, end)])
		}
		start = end
	}
	return passages
}

func (r rule) value(passage string, groups []int) string {
	for group := max(r.SecretGroup, 1); 2*group < len(groups); group++ {
		start, end := groups[2*group], groups[2*group+1]
		if start < end {
			return passage[start:end]
		}
	}
	return strings.TrimSpace(passage[groups[0]:groups[1]])
}

func lineStart(s string, at int) int { return strings.LastIndexByte(s[:at], '\n') + 1 }

// lineEnd is where the line after the one at a position starts.
func lineEnd(s string, at int) int {
	length := strings.IndexByte(s[at:], '\n')
	if length < 0 {
		return len(s)
	}
	return at + length + 1
}

// entropy is Shannon's, in bits for each byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(s))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

// allowlist describes matches that are no credentials.
type allowlist struct {
	// Condition is "AND" if both a path and a regular expression must match. Otherwise any one part is enough.
	Condition      string
	Paths, Regexes []pattern
	// RegexTarget is "match" or "line". By default, Regexes are tried on the value.
	RegexTarget string
	Stopwords   []string
}

func (a allowlist) coversPath(path string) bool { return path != "" && anyMatches(a.Paths, path) }

func (a allowlist) allows(c candidate) bool {
	target := c.value
	switch a.RegexTarget {
	case "match":
		target = c.match
	case "line":
		target = c.line
	}
	if a.Condition == "AND" {
		return a.coversPath(c.path) && anyMatches(a.Regexes, target)
	}
	value := strings.ToLower(c.value)
	hasStopword := slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(value, word) })
	return hasStopword || a.coversPath(c.path) || anyMatches(a.Regexes, target)
}
