package project

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	justAssignment = regexp.MustCompile(`^(export\s+)?([\w-]+)\s*:=\s*(.*?)\s*$`)
	justRecipe     = regexp.MustCompile(`^@?([\w-]+)((?:\s+[*+$]*[\w-]+(?:=(?:"[^"]*"|'[^']*'|\S+))?)*)\s*:([^=].*)?$`)
	justParameter  = regexp.MustCompile(`([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?`)
	justUse        = regexp.MustCompile(`\{\{\s*(.*?)\s*\}\}`)
	justString     = regexp.MustCompile(`^(?:"([^"]*)"|'([^']*)')$`)
	justDependency = regexp.MustCompile(`\(\s*([\w-]+)[^)]*\)|([\w-]+)`)
)

// just gives the scripts of the recipe that a call of just names.
func just(tree *lang.Tree, c lang.Command) ([]lang.Script, bool) {
	names := []string{"justfile", "Justfile", ".justfile"}
	dir := tree.Nearest(c.Dir, names...)
	for _, name := range names {
		if tree.Has(dir, name) {
			return justScripts(tree, path.Join(dir, name), c.Arg(1))
		}
	}
	return nil, false
}

func justScripts(tree *lang.Tree, file, recipe string) (scripts []lang.Script, found bool) {
	script := lang.Script{Dir: path.Dir(file), Name: recipe, Source: file + ", recipe " + recipe}
	values := map[string]string{}
	var body []string
	inRecipe := false
	for line := range strings.SplitSeq(continuation.ReplaceAllString(tree.Text(file), " "), "\n") {
		if line == "" || line[0] == ' ' || line[0] == '\t' {
			if inRecipe {
				body = append(body, strings.TrimLeft(line, "@- \t"))
			}
			continue
		}
		header := justRecipe.FindStringSubmatch(line)
		inRecipe = header != nil && header[1] == recipe && !found
		if inRecipe {
			found = true
			for _, parameter := range justParameter.FindAllStringSubmatch(header[2], -1) {
				values[parameter[1]] = justValue(parameter[2])
			}
			dependencies, _, _ := strings.Cut(header[3], "#")
			for _, dependency := range lang.Captures(justDependency, dependencies) {
				body = append(body, "just "+dependency)
			}
			continue
		}
		match := justAssignment.FindStringSubmatch(line)
		if match != nil {
			values[match[2]] = justValue(match[3])
			if match[1] != "" && assignment.MatchString(match[2]+"=") {
				script.Env = append(script.Env, match[2]+"="+doubleQuoted(values[match[2]]))
			}
		}
	}
	text := justUse.ReplaceAllStringFunc(strings.Join(body, "\n"), func(use string) string {
		value, known := values[justUse.FindStringSubmatch(use)[1]]
		if known {
			return value
		}
		return unknown
	})
	// Each line has a shell of its own, unless the recipe is one script.
	lines := []string{text}
	if !strings.Contains(text, "#!") {
		lines = strings.Split(text, "\n")
	}
	for _, line := range lines {
		script.Text = line
		scripts = append(scripts, script)
	}
	return scripts, found
}

func justValue(written string) string {
	if written != "" && !justString.MatchString(written) {
		return unknown
	}
	return strings.Join(lang.Captures(justString, written), "")
}
