package project

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// makefile is as much of one as it takes to see which commands a target runs.
type makefile struct {
	file      string
	variables map[string]string
	exported  []string
	rules     map[string]*makeRule
	first     string
	included  []string
}

type makeRule struct {
	prerequisites, recipe []string
	// variables hold for this target alone.
	variables map[string]string
	exported  []string
}

var (
	makeAssignment = regexp.MustCompile(`^(?:override\s+)?(export\s+)?([\w.-]+)\s*([:?+!]*=)\s*(.*)$`)
	makeTargets    = regexp.MustCompile(`^([^\s:=#][^:=#]*?)\s*::?\s*(.*)$`)
	makeCondition  = regexp.MustCompile(`^(?:else\s+)?if(n?)(?:eq\s*\((.*),\s*([^,]*)\)|def\s+(\S+))`)
	continuation   = regexp.MustCompile(`\\\n[ \t]*`)
)

// make gives the scripts of the targets that a call of make names.
func (e *expander) make(c lang.Command) (scripts []lang.Script, found bool) {
	dir := path.Join(append([]string{c.Dir}, c.Values("-C", "--directory")...)...)
	read := e.makefile(dir, append(c.Values("-f", "--file"), "GNUmakefile", "makefile", "Makefile"))
	if read == nil {
		return nil, false
	}
	m := *read
	m.variables = maps.Clone(read.variables)
	_, words := lang.Options{Valued: "-C -f --directory --file"}.Split(c.Words[1:])
	var targets []string
	for _, word := range words {
		name, value, assigns := strings.Cut(lang.Unquote(word), "=")
		if assigns {
			m.variables[name] = value
			m.exported = append(slices.Clip(m.exported), name)
		} else if strings.Trim(word, "0123456789") != "" {
			targets = append(targets, name)
		}
	}
	if targets == nil {
		targets = []string{m.first}
	}
	for _, target := range targets {
		if m.rules[target] == nil {
			return nil, false
		}
		scripts = append(scripts, m.scripts(dir, target)...)
	}
	return scripts, true
}

func (e *expander) makefile(dir string, names []string) *makefile {
	for _, name := range names {
		file := path.Join(dir, name)
		if e.makefiles[file] == nil && e.tree.Has(file) {
			m := &makefile{
				file:      file,
				rules:     map[string]*makeRule{},
				variables: map[string]string{"MAKE": "make", "CURDIR": "$$PWD", "PWD": "$$PWD", "RM": "rm -f"},
			}
			m.read(e.tree, dir, file)
			e.makefiles[file] = m
		}
		m := e.makefiles[file]
		if m != nil {
			return m
		}
	}
	return nil
}

func (m *makefile) read(tree *lang.Tree, dir, file string) {
	if slices.Contains(m.included, file) {
		return
	}
	m.included = append(m.included, file)
	var current []*makeRule
	var conditions makeConditions
	for line := range strings.SplitSeq(continuation.ReplaceAllString(tree.Text(file), " "), "\n") {
		recipe, isRecipe := strings.CutPrefix(line, "\t")
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		keyword, rest, _ := strings.Cut(line, " ")
		switch {
		case !isRecipe && conditions.step(m, keyword, line), conditions.skipping():
		case isRecipe && current != nil:
			for _, rule := range current {
				rule.recipe = append(rule.recipe, recipe)
			}
		case line == "":
		case makeAssignment.MatchString(line):
			current = nil
			m.exported = append(m.exported, m.assign(m.variables, line)...)
		case keyword == "export":
			m.exported = append(m.exported, strings.Fields(rest)...)
		case strings.TrimPrefix(keyword, "-") == "include":
			for _, included := range strings.Fields(m.expand(rest, nil)) {
				m.read(tree, dir, path.Join(dir, included))
			}
		default:
			current = m.addRules(line)
		}
	}
}

// assign applies an assignment to a set of variables, and lists its name if it exports that.
func (m *makefile) assign(variables map[string]string, line string) (exported []string) {
	match := makeAssignment.FindStringSubmatch(line)
	name, operator, value := match[2], match[3], match[4]
	old, defined := m.variables[name]
	switch {
	case operator == "?=" && defined:
	case operator == "+=":
		variables[name] = strings.TrimSpace(old + " " + value)
	case operator == "!=":
		variables[name] = "$(shell " + value + ")"
	case operator == ":=":
		variables[name] = strings.ReplaceAll(m.expand(value, nil), "$", "$$")
	default:
		variables[name] = value
	}
	if match[1] != "" {
		return []string{name}
	}
	return nil
}

func (m *makefile) addRules(line string) (rules []*makeRule) {
	match := makeTargets.FindStringSubmatch(line)
	if match == nil {
		return nil
	}
	for _, target := range strings.Fields(m.expand(match[1], nil)) {
		if m.rules[target] == nil {
			m.rules[target] = &makeRule{variables: map[string]string{}}
		}
		if m.first == "" && !strings.HasPrefix(target, ".") {
			m.first = target
		}
		rule := m.rules[target]
		rules = append(rules, rule)
		if makeAssignment.MatchString(match[2]) {
			rule.exported = append(rule.exported, m.assign(rule.variables, match[2])...)
			continue
		}
		prerequisites, recipe, inline := strings.Cut(match[2], ";")
		rule.prerequisites = append(rule.prerequisites, strings.Fields(m.expand(prerequisites, nil))...)
		if inline {
			rule.recipe = append(rule.recipe, recipe)
		}
	}
	return rules
}

// scripts are a target's prerequisites, as further calls of make, and then each line of its recipe.
func (m *makefile) scripts(dir, target string) (scripts []lang.Script) {
	rule := m.rules[target]
	own := map[string]string{
		"@": target,
		"<": cmp.Or(append(slices.Clone(rule.prerequisites), "")...),
		"^": strings.Join(rule.prerequisites, " "),
	}
	maps.Copy(own, rule.variables)
	var env, passedOn []string
	for _, name := range slices.Concat(m.exported, rule.exported) {
		if assignment.MatchString(name + "=") {
			env = append(env, name+"="+doubleQuoted(m.expand("$("+name+")", own)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rule.variables)) {
		passedOn = append(passedOn, name+"="+m.expand("$("+name+")", own))
	}
	script := lang.Script{Dir: dir, Env: env, Name: target, Source: m.file + ", target " + target}
	for _, prerequisite := range rule.prerequisites {
		if m.rules[prerequisite] != nil {
			script.Text = lang.Quote(slices.Concat([]string{"make", prerequisite}, passedOn)...)
			scripts = append(scripts, script)
		}
	}
	for _, line := range rule.recipe {
		script.Text = strings.TrimLeft(m.expand(line, own), "@-+ \t")
		scripts = append(scripts, script)
	}
	return scripts
}

var plainValue = regexp.MustCompile(`^[\w@%+=:,./-]*$`)

// doubleQuoted makes one shell word of a value in which variables still count.
func doubleQuoted(value string) string {
	switch {
	case plainValue.MatchString(value):
		return value
	case strings.Contains(value, "$("):
		return `"` + value + `"`
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`").Replace(value) + `"`
}

// expand turns make's text into the shell's. Of the functions, it knows only `shell` and `foreach`.
func (m *makefile) expand(text string, own map[string]string) string {
	budget := 1000
	return m.expandWithin(text, own, &budget)
}

func (m *makefile) expandWithin(text string, own map[string]string, budget *int) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found || after == "" {
			return out.String()
		}
		*budget--
		if *budget < 0 || out.Len() > maxScriptSize {
			return unknown
		}
		var name string
		name, text = makeReference(after)
		command, isShell := strings.CutPrefix(name, "shell ")
		loop, isLoop := strings.CutPrefix(name, "foreach ")
		switch {
		case isLoop:
			out.WriteString(m.foreach(loop, own, budget))
		case name == "$":
			out.WriteString("$")
		case isShell:
			out.WriteString("$(" + m.expandWithin(command, own, budget) + ")")
		case strings.ContainsAny(name, " :$"):
			out.WriteString(unknown)
		case name == "HOME", name == "PATH":
			out.WriteString("${" + name + "}")
		default:
			out.WriteString(m.expandWithin(cmp.Or(own[name], m.variables[name]), own, budget))
		}
	}
}

// foreach expands "variable,list,text".
func (m *makefile) foreach(arguments string, own map[string]string, budget *int) string {
	parts := strings.SplitN(arguments, ",", 3)
	if len(parts) < 3 {
		return unknown
	}
	list := m.expandWithin(parts[1], own, budget)
	if strings.Contains(list, "$") {
		return unknown
	}
	inner := map[string]string{}
	maps.Copy(inner, own)
	var expanded []string
	for word := range strings.FieldsSeq(list) {
		*budget--
		if *budget < 0 {
			return unknown
		}
		inner[strings.TrimSpace(parts[0])] = word
		expanded = append(expanded, m.expandWithin(parts[2], inner, budget))
	}
	return strings.Join(expanded, " ")
}

// makeReference splits what follows a dollar sign into the name that it refers to, and the rest.
func makeReference(text string) (name, rest string) {
	if text[0] != '(' && text[0] != '{' {
		return text[:1], text[1:]
	}
	depth := 0
	for i, r := range text {
		switch r {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
		}
		if depth == 0 {
			return text[1:i], text[i+1:]
		}
	}
	return text[1:], ""
}

// makeConditions holds one entry for each open `if` or `define`.
type makeConditions []makeBranch

type makeBranch struct{ active, taken bool }

func (c makeConditions) skipping() bool {
	return slices.ContainsFunc(c, func(open makeBranch) bool { return !open.active })
}

// step applies a line if it is a directive, and reports whether it is one.
func (c *makeConditions) step(m *makefile, keyword, line string) bool {
	last := len(*c) - 1
	keyword, _, _ = strings.Cut(keyword, "(")
	switch keyword {
	case "ifeq", "ifneq", "ifdef", "ifndef", "define":
		holds := m.holds(line)
		*c = append(*c, makeBranch{holds, holds})
	case "else":
		if last >= 0 {
			open := &(*c)[last]
			open.active = !open.taken && (line == "else" || m.holds(line))
			open.taken = open.taken || open.active
		}
	case "endif", "endef":
		*c = (*c)[:max(last, 0)]
	default:
		return false
	}
	return true
}

func (m *makefile) holds(condition string) bool {
	match := makeCondition.FindStringSubmatch(condition)
	if match == nil {
		return false
	}
	negated := match[1] != ""
	if match[4] != "" {
		return (m.variables[match[4]] != "") != negated
	}
	return (m.expand(match[2], nil) == m.expand(match[3], nil)) != negated
}
