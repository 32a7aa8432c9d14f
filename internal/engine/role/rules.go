package role

import (
	"regexp"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
)

// written are the arguments in which a model writes code.
var written = []string{"content", "new", "text"}

var builtInRules = []agent.Rule{{
	Name: "skipped-test", Arguments: written,
	Pattern:  regexp.MustCompile(`\b[tb]\.Skip(f|Now)?\(|pytest\.(mark\.)?(skip|xfail)\b|unittest\.skip\b|\b(it|test|describe)\.(skip|only)\(|#\[ignore`),
	Reminder: "It skips a test. A skipped test is not a passing one, and newly skipped tests fail the proof. Mend the code instead, or give up and say why. If the skip was there before, repeat your call.",
}, {
	Name: "placeholder", Arguments: written,
	Pattern:  regexp.MustCompile(`(?im)^\s*(//|#|/\*)\s*(\.\.\.\s*)?(rest of (the )?(code|file|function)|existing code|(remaining|other) \w+ unchanged|TODO:? implement)|\b(todo|unimplemented)!\(\)`),
	Reminder: "It holds a placeholder where code should be. What you write is saved exactly as it is: write the code out, or edit only the lines that change.",
}}

// Rules are the built-in dormant rules and a repository's own, whose patterns were checked when they were read.
func Rules(own []config.Rule) []agent.Rule {
	rules := append([]agent.Rule{}, builtInRules...)
	for _, rule := range own {
		if pattern, err := regexp.Compile(rule.Pattern); err == nil {
			rules = append(rules, agent.Rule{Name: rule.Name, Pattern: pattern, Reminder: rule.Reminder, Times: rule.Times})
		}
	}
	return rules
}
