package project

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Limits on what one script may stand for. Scripts can call one another without end.
const (
	maxDepth      = 12
	maxCommands   = 500
	maxScriptSize = 256 << 10
)

// unknown stands in shell text for a value that only the project's CI or task runner could work out.
const unknown = "${HUGINN_UNKNOWN}"

// command is one that stands for no others.
type command struct {
	lang.Command
	// ownRunner is set if it runs tests with a program of the project's own, and so builds nothing for later commands.
	ownRunner bool
	role      lang.Role
	// toolchain is set if one knows the command, and suite if it runs tests.
	toolchain *lang.Toolchain
	suite     lang.Suite
	// optional is set if its job goes on when it fails.
	optional bool
}

// scope is what a script passes on to its commands.
type scope struct {
	dir, source string
	env         []string
	// role, if set, comes from the name of a script, such as lint or deploy.
	role  lang.Role
	depth int
}

// expander turns scripts into the plain commands that they would run, without running anything.
type expander struct {
	tree      *lang.Tree
	makefiles map[string]*makefile
	// budget is how many more commands the script at hand may stand for.
	budget int
}

func newExpander(tree *lang.Tree) *expander {
	return &expander{tree: tree, makefiles: map[string]*makefile{}}
}

func (e *expander) expand(script lang.Script) []command {
	e.budget = maxCommands
	return e.script(script, scope{dir: "."})
}

func (e *expander) script(script lang.Script, outer scope) []command {
	s := scope{
		dir:    path.Clean(cmp.Or(script.Dir, outer.dir)),
		source: cmp.Or(script.Source, outer.source),
		env: slices.Concat(
			outer.env,
			script.Env,
		),
		role:  max(outer.role, roleOfName(script.Name)),
		depth: outer.depth + 1,
	}
	if s.depth > maxDepth || len(script.Text) > maxScriptSize || !filepath.IsLocal(s.dir) {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script.Text), "")
	if err != nil {
		return []command{{Command: s.command(script.Text), role: lang.Unusable}}
	}
	commands := e.statements(file.Stmts, &s)
	markOwnRunners(script.Name, commands)
	return commands
}

// command leaves out the variables whose values are unknown. An argument that is just one of them is then unknown too,
// since it would be passed empty.
func (s *scope) command(words ...string) lang.Command {
	c := lang.Command{Dir: s.dir, Words: slices.Clone(words), Source: s.source}
	for _, assignment := range s.env {
		if !strings.Contains(assignment, unknown) {
			c.Env = append(c.Env, assignment)
			continue
		}
		name, _, _ := strings.Cut(assignment, "=")
		for i, word := range c.Words {
			if word == `"$`+name+`"` || word == `"${`+name+`}"` {
				c.Words[i] = unknown
			}
		}
	}
	return c
}

func (e *expander) statements(statements []*syntax.Stmt, s *scope) (commands []command) {
	for _, statement := range statements {
		e.budget--
		if e.budget < 0 {
			break
		}
		commands = append(commands, e.statement(statement, s)...)
	}
	return commands
}

func (e *expander) statement(statement *syntax.Stmt, s *scope) []command {
	if statement.Background {
		return []command{{Command: s.command(printed(statement)), role: lang.Unusable}}
	}
	if statement.Negated {
		return e.negated(statement, s)
	}
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return e.call(statement, node, s)
	case *syntax.DeclClause:
		s.assign(node.Args)
		return nil
	case *syntax.FuncDecl, nil:
		return nil
	case *syntax.TimeClause:
		if node.Stmt != nil {
			return e.statement(node.Stmt, s)
		}
	case *syntax.Block:
		return e.statements(node.Stmts, s)
	case *syntax.Subshell:
		return e.statements(node.Stmts, new(*s))
	case *syntax.ForClause:
		unrolled := e.unroll(node, s)
		if has(unrolled, lang.Tests) {
			return unrolled
		}
	case *syntax.IfClause:
		taken := e.statements(s.branch(node), new(*s))
		if has(taken, lang.Tests) {
			return taken
		}
	case *syntax.BinaryCmd:
		return e.pair(statement, node, s)
	}
	return e.compound(statement, s)
}

// negated keeps a command that has to fail as it is written.
func (e *expander) negated(statement *syntax.Stmt, s *scope) []command {
	plain := *statement
	plain.Negated = false
	role := gravest(e.statement(&plain, new(*s)))
	if role == lang.Tests {
		role = lang.Unusable
	}
	return []command{{Command: s.command(printed(statement)), role: role}}
}

func (e *expander) pair(statement *syntax.Stmt, node *syntax.BinaryCmd, s *scope) []command {
	if node.Op == syntax.AndStmt {
		return e.statements([]*syntax.Stmt{node.X, node.Y}, s)
	}
	// What follows a test runner in a pipe only formats its output, and what follows "||" only handles its failure.
	first := e.statement(node.X, s)
	if has(first, lang.Tests) || node.Op == syntax.OrStmt && has(first, lang.Installs) {
		return first
	}
	return e.compound(statement, s)
}

// unroll gives the commands of a loop over plain words, once for each word. Of any other loop it gives none.
func (e *expander) unroll(loop *syntax.ForClause, s *scope) (commands []command) {
	items, overWords := loop.Loop.(*syntax.WordIter)
	if !overWords {
		return nil
	}
	var body []string
	for _, statement := range loop.Do {
		body = append(body, printed(statement))
	}
	use := regexp.MustCompile(
		`\$(` + regexp.QuoteMeta(items.Name.Value) + `\b|\{` + regexp.QuoteMeta(items.Name.Value) + `\})`,
	)
	for _, item := range items.Items {
		word := item.Lit()
		if word == "" || strings.ContainsAny(word, "*?[") {
			return nil
		}
		commands = append(
			commands,
			e.script(lang.Script{Text: use.ReplaceAllLiteralString(strings.Join(body, "\n"), word)}, *s)...)
	}
	return commands
}

// compound keeps a loop, a condition or a pipe as one command, whose role is the gravest of those within it.
func (e *expander) compound(statement *syntax.Stmt, s *scope) []command {
	whole := command{Command: s.command(printed(statement)), role: lang.Needless}
	syntax.Walk(statement, func(node syntax.Node) bool {
		inner, isStatement := node.(*syntax.Stmt)
		if !isStatement || inner == statement {
			return true
		}
		for _, c := range e.statements([]*syntax.Stmt{inner}, new(*s)) {
			whole.role = max(whole.role, c.role)
		}
		return false
	})
	switch {
	case whole.role == lang.Tests: // there is no place to add the runner's arguments
		whole.role = lang.Unusable
	case whole.role == lang.Needless && len(statement.Redirs) > 0:
		whole.role = lang.Builds
	}
	return []command{whole}
}

func (s *scope) assign(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Naked || assignment.Array != nil || assignment.Append {
			continue
		}
		value := ""
		if assignment.Value != nil {
			value = printed(assignment.Value)
		}
		s.env = append(slices.Clip(s.env), assignment.Name.Value+"="+value)
	}
}

var (
	allArguments = regexp.MustCompile(`^"?\$(\{?[@*1-9]\}?|\{[@*1]:?-\})"?$`)
	variable     = regexp.MustCompile(`\$\{(\w+)\}|\$(\w+)`)
	assignment   = regexp.MustCompile(`^[A-Za-z_]\w*=`)
)

func (e *expander) call(statement *syntax.Stmt, call *syntax.CallExpr, outer *scope) []command {
	if len(call.Args) == 0 {
		outer.assign(call.Assigns)
		return nil
	}
	s := *outer
	s.assign(call.Assigns)
	var words []string
	for _, word := range call.Args {
		written := printed(word)
		if !allArguments.MatchString(written) {
			words = append(words, written)
		}
	}
	if len(words) == 0 {
		return nil
	}
	program := s.substituted(words[0])
	if program != words[0] {
		words[0] = program
		return e.script(lang.Script{Text: strings.Join(words, " ")}, s)
	}
	c := s.command(words...)
	if c.Is("cd", "pushd") {
		outer.changeDir(c.Arg(1))
		return nil
	}
	commands, expanded := e.inner(c, s)
	// Where tests or an install send their output does not matter. A bare "numpy>=1" sends it somewhere too.
	writes := len(statement.Redirs) > 0 && !has(commands, lang.Tests) && !has(commands, lang.Installs)
	if expanded && !writes {
		return commands
	}
	plain := e.classify(c, s.role)
	if writes && plain.role != lang.Tests && plain.role != lang.Installs {
		plain.Words = []string{printed(statement)}
		plain.role = max(plain.role, gravest(commands), lang.Builds)
	}
	if strings.Contains(printed(statement), "GITHUB_") && plain.role != lang.Tests {
		plain.role = max(plain.role, lang.Unusable)
	}
	return []command{plain}
}

// substituted puts in the variables whose values are known.
func (s *scope) substituted(word string) string {
	return variable.ReplaceAllStringFunc(word, func(use string) string {
		for _, assigned := range slices.Backward(s.env) {
			value, found := strings.CutPrefix(assigned, strings.Trim(use, "${}")+"=")
			if found && !strings.ContainsAny(value, "$`") {
				return strings.Trim(lang.Unquote(value), `"'`)
			}
		}
		return use
	})
}

// changeDir follows a cd whose target is known and in the repository.
func (s *scope) changeDir(target string) {
	target = strings.ReplaceAll(s.substituted(target), `"`, "")
	below, fromRoot := strings.CutPrefix(target, "$HUGINN_ROOT")
	dir := path.Join(s.dir, target)
	switch {
	case fromRoot && filepath.IsLocal("./"+below):
		s.dir = path.Clean("./" + below)
	case !strings.ContainsAny(target, "$`") && !path.IsAbs(target) && filepath.IsLocal(dir):
		s.dir = dir
	}
}

// inner gives the commands that a task runner, a script or a wrapper stands for.
func (e *expander) inner(c lang.Command, s scope) (commands []command, expanded bool) {
	// Toolchains come first, since a wrapper that one of them knows may be a shell script.
	var scripts []lang.Script
	for _, toolchain := range known.Toolchains() {
		if !expanded && toolchain.Expand != nil {
			scripts, expanded = toolchain.Expand(e.tree, c)
		}
	}
	isTask := false
	if !expanded {
		scripts, isTask = e.task(c)
		expanded = isTask
	}
	if !expanded {
		scripts, expanded = unwrap(c)
	}
	for _, script := range scripts {
		commands = append(commands, e.script(script, s)...)
	}
	// A target or a script that only builds is best left to its own program, which knows every rule of it.
	if isTask && gravest(commands) <= lang.Checks {
		role := max(s.role, lang.Builds)
		if !has(commands, lang.Builds) {
			role = max(role, gravest(commands))
		}
		return []command{{Command: c, role: role}}, true
	}
	return commands, expanded
}

// task reads what make, just or a shell would do.
func (e *expander) task(c lang.Command) ([]lang.Script, bool) {
	switch {
	case c.Is("make", "gmake"):
		return e.make(c)
	case c.Is("just"):
		return just(e.tree, c)
	}
	file := c.Arg(0)
	if c.Is("sh", "bash", "dash") {
		file = lang.Command{Words: lang.Options{Valued: "-o"}.Skip(c.Words[1:])}.Arg(0)
	} else if !strings.Contains(file, "/") || !shellScript.Match(e.tree.Read(c.Dir, file)) {
		return nil, false
	}
	if !e.tree.Has(c.Dir, file) {
		return nil, false
	}
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	source := path.Join(c.Dir, file)
	text := ownFolder.ReplaceAllLiteralString(e.tree.Text(source), path.Join("$HUGINN_ROOT", path.Dir(source)))
	return []lang.Script{{Text: text, Name: name, Source: source}}, true
}

// ownFolder matches the ways in which a script asks where it lies.
var ownFolder = regexp.MustCompile("(\\$\\(|`) *dirname (-- )?\"?\\$\\{?(0|BASH_SOURCE(\\[0\\])?)\\}?\"? *[)`]")

var shellScript = regexp.MustCompile(`^#!.*\b(ba|da)?sh\b`)

// unwrap takes away the programs that only start another.
func unwrap(c lang.Command) ([]lang.Script, bool) {
	if len(c.Words) < 2 {
		return nil, false
	}
	rest := c.Words[1:]
	switch {
	case c.Is("sh -c", "bash -c") && len(rest) == 2 && !strings.ContainsAny(rest[1], "$`"):
		return c.Instead(c.Arg(2))
	case c.Is("env", "exec", "nice", "xvfb-run"):
		return c.Instead(lang.Options{Valued: "-u -n -s"}.Skip(rest)...)
	case c.Is("timeout"):
		limited := (lang.Options{Valued: "-k -s"}).Skip(rest)
		if len(limited) > 1 {
			return c.Instead(limited[1:]...)
		}
	}
	return nil, false
}

func printed(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // writing to memory cannot fail
	return strings.TrimSpace(text.String())
}

func has(commands []command, role lang.Role) bool {
	return slices.ContainsFunc(commands, func(c command) bool { return c.role == role })
}

func gravest(commands []command) (role lang.Role) {
	for _, c := range commands {
		role = max(role, c.role)
	}
	return role
}
