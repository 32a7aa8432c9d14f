package ci

import (
	"regexp"
	"slices"
	"strings"
)

var (
	comparison = regexp.MustCompile(`^github\.(\w+)\s*(==|!=)\s*'([^']*)'$`)
	refStart   = regexp.MustCompile(`^startswith\(\s*github\.ref\s*,\s*'([^']*)'\s*\)$`)
)

// mayMeet reports whether a job's condition can hold for the event. It only knows the usual tests of the ref and of the
// event's name, joined by && and ||. Any other test may hold.
func (e event) mayMeet(condition string) bool {
	condition = strings.TrimSpace(condition)
	if strings.Contains(condition, "${{") {
		inner, opens := strings.CutPrefix(condition, "${{")
		inner, closes := strings.CutSuffix(inner, "}}")
		if !opens || !closes ||
			strings.Contains(inner, "${{") { // text around an expression makes it a string, which is true
			return true
		}
		condition = inner
	}
	return e.mayHold(strings.ToLower(condition)) // GitHub compares strings in any letter case
}

func (e event) mayHold(test string) bool {
	test = strings.TrimSpace(test)
	parts := splitOutside(test, "||")
	if len(parts) > 1 {
		return slices.ContainsFunc(parts, e.mayHold)
	}
	parts = splitOutside(test, "&&")
	if len(parts) > 1 {
		return !slices.ContainsFunc(parts, func(part string) bool { return !e.mayHold(part) })
	}
	if strings.HasPrefix(test, "(") && strings.HasSuffix(test, ")") && balanced(test[1:len(test)-1]) {
		return e.mayHold(test[1 : len(test)-1])
	}
	match := comparison.FindStringSubmatch(test)
	if match != nil {
		equal, known := e.equals(match[1], match[3])
		return !known || equal == (match[2] == "==")
	}
	match = refStart.FindStringSubmatch(test)
	if match != nil {
		ref := strings.ToLower(e.ref)
		return strings.HasPrefix(ref, match[1]) || strings.HasPrefix(match[1], ref)
	}
	return test != "false"
}

// equals compares a field of the github context with a value.
func (e event) equals(field, value string) (equal, known bool) {
	branch, isBranch := strings.CutPrefix(e.ref, "refs/heads/")
	switch {
	case field == "event_name":
		return e.name == value, true
	case field == "ref" && isBranch:
		return strings.EqualFold(e.ref, value), true
	case field == "ref" && e.ref == pullRef:
		return false, !strings.HasPrefix(value, pullRef)
	case field == "ref_name" && isBranch:
		return strings.EqualFold(branch, value), true
	case field == "ref_name" && e.ref == pullRef:
		return false, !strings.HasSuffix(value, "/merge")
	case field == "ref_type":
		return value == "branch", true
	}
	return false, false
}

// depths gives the number of open parentheses after each byte. Within a string it is one more.
func depths(s string) []int {
	all := make([]int, len(s))
	depth, quoted := 0, false
	for i := range len(s) {
		switch {
		case s[i] == '\'' && quoted:
			depth, quoted = depth-1, false
		case s[i] == '\'':
			depth, quoted = depth+1, true
		case s[i] == '(' && !quoted:
			depth++
		case s[i] == ')' && !quoted:
			depth--
		}
		all[i] = depth
	}
	return all
}

func balanced(s string) bool { return !slices.Contains(depths(s), -1) }

// splitOutside splits at an operator where that stands outside parentheses and strings.
func splitOutside(s, operator string) (parts []string) {
	start := 0
	for i, depth := range depths(s) {
		if depth == 0 && i >= start && strings.HasPrefix(s[i:], operator) {
			parts = append(parts, s[start:i])
			start = i + len(operator)
		}
	}
	return append(parts, s[start:])
}
