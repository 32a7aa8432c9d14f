package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	noxFunction = regexp.MustCompile(`(?m)^def (\w+)\(`)
	noxCall     = regexp.MustCompile(`\b\w+\.(install|run|run_install|run_always)\(`)
	noxToken    = regexp.MustCompile(`#.*|\w?"[^"\n]*"|\w?'[^'\n]*'|[\w.]+|\S`)
	noxVariable = regexp.MustCompile(`["'](\w+)["']:["']([^"']*)["']`)
)

// expandNox gives the calls of one session whose arguments are written out. It runs no Python.
func expandNox(tree *lang.Tree, c lang.Command) ([]lang.Script, bool) {
	file := path.Join(c.Dir, "noxfile.py")
	source := tree.Text(file)
	wanted := c.Values("-s", "-e", "--session", "--sessions")
	if wanted == nil {
		wanted = []string{"tests", "test", "unit", "pytest"}
	}
	for _, session := range wanted {
		session = session[:strings.IndexAny(session+"-", "-(")]
		body := functionBody(source, session)
		if body != "" {
			return []lang.Script{
				{Dir: c.Dir, Name: session, Source: file + ", session " + session, Text: noxLines(body)},
			}, true
		}
	}
	return nil, false
}

func functionBody(source, name string) string {
	functions := noxFunction.FindAllStringSubmatchIndex(source, -1)
	for i, place := range functions {
		if source[place[2]:place[3]] != name {
			continue
		}
		if i+1 < len(functions) {
			return source[place[1]:functions[i+1][0]]
		}
		return source[place[1]:]
	}
	return ""
}

func noxLines(body string) string {
	const maxCalls, maxCallSize = 50, 4000
	var lines []string
	for _, place := range noxCall.FindAllStringSubmatchIndex(body, maxCalls) {
		installs := body[place[2]:place[3]] == "install"
		var env, words []string
		for _, argument := range callArguments(body[place[1]:min(len(body), place[1]+maxCallSize)]) {
			literal := len(argument) > 1 && strings.ContainsRune(`"'`, rune(argument[0])) &&
				strings.Count(argument, argument[:1]) == 2
			switch {
			case literal && strings.HasSuffix(argument, argument[:1]):
				words = append(words, argument[1:len(argument)-1])
			case strings.HasPrefix(argument, "env="):
				for _, match := range noxVariable.FindAllStringSubmatch(argument, -1) {
					env = append(env, match[1]+"="+lang.Quote(match[2]))
				}
			case len(words) > 0 && slices.Contains([]string{"-r", "-c", "-e", "-m", "-k"}, words[len(words)-1]):
				words = words[:len(words)-1] // its value is computed
			}
		}
		if installs && len(words) > 0 {
			words = append([]string{"pip", "install"}, words...)
		}
		if len(words) > 0 {
			lines = append(lines, strings.Join(append(env, lang.Quote(words...)), " "))
		}
	}
	return strings.Join(lines, "\n")
}

// callArguments splits the text after a call's opening bracket, and takes out the spaces between tokens.
func callArguments(text string) []string {
	arguments, depth := []string{""}, 0
	for _, token := range noxToken.FindAllString(text, -1) {
		switch {
		case token[0] == '#':
			continue
		case token == "," && depth == 0:
			arguments = append(arguments, "")
			continue
		case strings.Contains("([{", token):
			depth++
		case strings.Contains(")]}", token):
			depth--
		}
		if depth < 0 {
			break
		}
		arguments[len(arguments)-1] += token
	}
	return arguments
}
