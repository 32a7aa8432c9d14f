package project

import (
	"regexp"
	"slices"
	"strings"
)

// context holds what a workflow's expressions can refer to, by dotted names in lower case.
type context map[string]string

// pullRequest is what holds for a pull request's job on Linux.
var pullRequest = context{
	"runner.os":         "Linux",
	"runner.arch":       "X64",
	"runner.temp":       "$TMPDIR",
	"github.workspace":  "$HUGINN_ROOT",
	"github.event_name": "pull_request",
	"github.ref":        "refs/pull/1/merge",
	"github.ref_type":   "branch",
}

var (
	expressionUse   = regexp.MustCompile(`(?s)\$\{\{(.*?)\}\}`)
	expressionToken = regexp.MustCompile(`'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!<>]=|\S`)
)

// fill puts the values of its expressions into a text.
func (c context) fill(text string) string {
	return expressionUse.ReplaceAllStringFunc(text, func(use string) string { return c.evaluate(use[3 : len(use)-2]) })
}

// allows reports whether a step's condition may hold. One that cannot be worked out may.
func (c context) allows(condition string) bool {
	return condition == "" || truthy(c.evaluate(expressionUse.ReplaceAllString(condition, "($1)")))
}

func truthy(value string) bool { return !slices.Contains([]string{"", "false", "0"}, value) }

func (c context) evaluate(expression string) string {
	const maxTokens = 300
	p := evaluation{context: c, tokens: expressionToken.FindAllString(expression, maxTokens)}
	value := p.or()
	if len(p.tokens) > 0 {
		return unknown
	}
	return value
}

// evaluation works through an expression's tokens. Every value is text, and may be unknown.
type evaluation struct {
	context
	tokens []string
}

func (p *evaluation) take(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *evaluation) or() string {
	value := p.and()
	for p.take("||") {
		other := p.and()
		if !truthy(value) {
			value = other
		}
	}
	return value
}

func (p *evaluation) and() string {
	value := p.comparison()
	for p.take("&&") {
		other := p.comparison()
		if value == unknown && truthy(other) {
			continue
		}
		if truthy(value) {
			value = other
		}
	}
	return value
}

func (p *evaluation) comparison() string {
	left := p.operand()
	switch {
	case p.take("=="):
		return compare(left, p.operand(), func(a, b string) bool { return a == b })
	case p.take("!="):
		return compare(left, p.operand(), func(a, b string) bool { return a != b })
	}
	return left
}

func compare(a, b string, holds func(a, b string) bool) string {
	switch {
	case a == unknown || b == unknown:
		return unknown
	case holds(strings.ToLower(a), strings.ToLower(b)):
		return "true"
	}
	return "false"
}

func (p *evaluation) operand() string {
	switch {
	case len(p.tokens) == 0:
		return unknown
	case p.take("!"):
		return compare(p.operand(), "", func(value, _ string) bool { return !truthy(value) })
	case p.take("("):
		value := p.or()
		p.take(")")
		return value
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	if p.take("(") {
		return p.function(strings.ToLower(token))
	}
	return p.value(token)
}

func (p *evaluation) value(token string) string {
	name := strings.ToLower(token)
	value, known := p.context[name]
	switch {
	case known:
		return value
	case len(token) > 1 && token[0] == '\'':
		return strings.ReplaceAll(token[1:len(token)-1], "''", "'")
	case name == "true", name == "false", strings.Trim(name, "0123456789.") == "":
		return name
	case strings.HasPrefix(name, "matrix.") && p.context["matrix"] == "",
		strings.HasPrefix(name, "inputs."),
		name == "null":
		return ""
	}
	return unknown
}

func (p *evaluation) function(name string) string {
	var arguments []string
	for len(p.tokens) > 0 && !p.take(")") {
		arguments = append(arguments, p.or())
		p.take(",")
	}
	tests := map[string]func(a, b string) bool{
		"contains":   strings.Contains,
		"startswith": strings.HasPrefix,
		"endswith":   strings.HasSuffix,
	}
	switch {
	case name == "success", name == "always":
		return "true"
	case name == "failure", name == "cancelled":
		return "false"
	case tests[name] != nil && len(arguments) == 2:
		return compare(arguments[0], arguments[1], tests[name])
	}
	return unknown
}
