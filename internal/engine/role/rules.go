package role

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// written are the arguments in which a model writes code.
var written = []string{"content", "new", "text"}

// placeholderComment matches a comment that stands for code which was left out.
const placeholderComment = `(?im)^\s*(//|#|/\*)\s*(\.\.\.\s*)?` +
	`(rest of (the )?(code|file|function)|existing code|(remaining|other) \w+ unchanged|TODO:? implement)`

var builtInRules = sync.OnceValue(func() []agent.Rule {
	var skips []string
	placeholders := []string{placeholderComment}
	for _, language := range known.Languages() {
		skips = append(skips, language.SkipSigns)
		placeholders = append(placeholders, language.PlaceholderSigns)
	}
	return []agent.Rule{{
		Name: "skipped-test", Arguments: written, Pattern: anyOf(skips),
		Reminder: "It skips a test. A skipped test is not a passing one, and newly skipped tests fail the proof. " +
			"Mend the code instead, or give up and say why. If the skip was there before, repeat your call.",
	}, {
		Name: "placeholder", Arguments: written, Pattern: anyOf(placeholders),
		Reminder: "It holds a placeholder where code should be. What you write is saved exactly as it is: " +
			"write the code out, or edit only the lines that change.",
	}}
})

// anyOf joins regular expressions. It leaves out empty ones, which would match everything.
func anyOf(patterns []string) *regexp.Regexp {
	var groups []string
	for _, pattern := range lang.Distinct(patterns) {
		if pattern != "" {
			groups = append(groups, "(?:"+pattern+")")
		}
	}
	return regexp.MustCompile(strings.Join(groups, "|"))
}

// Rules are the built-in reminder rules and a repository's own, whose patterns were checked when they were read.
func Rules(own []config.Rule) []agent.Rule {
	rules := slices.Clone(builtInRules())
	for _, rule := range own {
		pattern, err := regexp.Compile(rule.Pattern)
		if err == nil {
			rules = append(
				rules,
				agent.Rule{Name: rule.Name, Pattern: pattern, Reminder: rule.Reminder, Times: rule.Times},
			)
		}
	}
	return rules
}
