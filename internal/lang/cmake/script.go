package cmake

import (
	"regexp"
	"strings"
)

// call is one command of a CMake script. Variables in its arguments are left as they are written.
type call struct {
	// name is in lower case.
	name string
	args []string
	// start and end are its place in the script.
	start, end int
}

// arg is the argument at an index, or empty.
func (c call) arg(index int) string {
	if index >= len(c.args) {
		return ""
	}
	return c.args[index]
}

var (
	openingBracket = regexp.MustCompile(`^\[(=*)\[`)
	commandStart   = regexp.MustCompile(`^([A-Za-z_]\w*)[ \t]*\(`)
	quotedArgument = regexp.MustCompile(`^"((?s:[^"\\]|\\.)*)"`)
	bareArgument   = regexp.MustCompile(`^(?:[^\s()#"\\]|\\.)+`)
	escaped        = regexp.MustCompile(`\\(\W)`)
)

// parseScript lists a script's commands without evaluating any. It passes over what it cannot read.
func parseScript(script string) (calls []call) {
	var current call
	depth := 0
	for at := 0; at < len(script); {
		rest := script[at:]
		length := 1
		switch {
		case rest[0] == '#':
			length = commentLength(rest)
		case depth == 0:
			match := commandStart.FindStringSubmatch(rest)
			if match != nil {
				current = call{name: strings.ToLower(match[1]), start: at}
				depth, length = 1, len(match[0])
			}
		case rest[0] == '(':
			depth++
		case rest[0] == ')':
			depth--
			if depth == 0 {
				current.end = at + 1
				calls = append(calls, current)
			}
		default:
			value, taken := argument(rest)
			if taken > 0 {
				current.args = append(current.args, value)
				length = taken
			}
		}
		at += length
	}
	return calls
}

func commentLength(text string) int {
	_, length := bracketed(text[1:])
	if length > 0 {
		return 1 + length
	}
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}

// argument reads the argument at the start of a text. Its length is zero if there is none.
func argument(text string) (value string, length int) {
	value, length = bracketed(text)
	if length > 0 {
		return value, length
	}
	match := quotedArgument.FindStringSubmatch(text)
	if match != nil {
		return escaped.ReplaceAllString(match[1], "$1"), len(match[0])
	}
	bare := bareArgument.FindString(text)
	return escaped.ReplaceAllString(bare, "$1"), len(bare)
}

// bracketed reads text of the form [==[value]==].
func bracketed(text string) (value string, length int) {
	match := openingBracket.FindStringSubmatch(text)
	if match == nil {
		return "", 0
	}
	value, after, _ := strings.Cut(text[len(match[0]):], "]"+match[1]+"]")
	return value, len(text) - len(after)
}
