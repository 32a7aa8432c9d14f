// Package policy reads a shell command and says whether it is safe, dangerous or unknown.
//
// It is a second line behind the sandbox. It cannot see what a script or a test does.
package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Class is a judgement of a command. That of a whole command is the gravest of its parts'.
type Class int

// The classes.
const (
	// Safe only reads, or runs the project's own builds and tests.
	Safe Class = iota
	Unknown
	// Dangerous has no place in work on a checkout.
	Dangerous
)

const (
	maxBytes = 100_000
	maxDepth = 8
	// maxBrackets keeps the parser's stack small.
	maxBrackets = 10_000
)

// Classify judges a command, and unless it is safe, says why. Allowed are further safe commands, by their first words.
func Classify(command string, allowed []string) (Class, string) {
	r := reader{allowed: allowed}
	r.script(command, 0)
	return r.class, r.why
}

type reader struct {
	allowed []string
	class   Class
	why     string
}

func (r *reader) find(class Class, format string, args ...any) {
	if class > r.class {
		r.class, r.why = class, fmt.Sprintf(format, args...)
	}
}

func (r *reader) script(source string, depth int) {
	if len(source) > maxBytes || depth > maxDepth ||
		strings.Count(source, "(")+strings.Count(source, "{") > maxBrackets {
		r.find(Unknown, "it is too large to check")
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		r.find(Unknown, "it does not parse as a shell command")
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			for _, assign := range node.Assigns {
				r.variable(assign.Name.Value)
			}
			words := make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i] = literal(word)
			}
			r.call(words, depth)
		case *syntax.DeclClause:
			r.find(Unknown, "it sets variables")
		case *syntax.Redirect:
			r.redirect(node)
		case *syntax.FuncDecl:
			r.function(node)
		}
		return true
	})
}

// computed stands for a word whose value is only known when it runs.
const computed = "\x00"

func literal(word *syntax.Word) string {
	fixed := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			fixed = fixed && node.Param != nil && node.Param.Value == "HOME" && node.Exp == nil
		case *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			fixed = false
		}
		return fixed
	})
	if !fixed || slices.ContainsFunc(word.Parts, expandsToMany) {
		return computed
	}
	fields, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=~")}, word)
	if err != nil || len(fields) != 1 {
		return computed
	}
	return fields[0]
}

func expandsToMany(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.Contains(lit.Value, "{") &&
		(strings.Contains(lit.Value, ",") || strings.Contains(lit.Value, ".."))
}

func (r *reader) variable(name string) {
	if !slices.Contains(rules().HarmlessVariables, name) {
		r.find(Unknown, "it sets %s", name)
	}
}

func (r *reader) redirect(redirect *syntax.Redirect) {
	target := literal(redirect.Word)
	switch {
	case redirect.Op == syntax.Hdoc, redirect.Op == syntax.DashHdoc, redirect.Op == syntax.WordHdoc:
	case strings.HasPrefix(target, "/dev/tcp/"), strings.HasPrefix(target, "/dev/udp/"):
		r.find(Dangerous, "it opens a network connection, and the sandbox has no network")
	case redirect.Op == syntax.RdrIn,
		target == "/dev/null",
		strings.HasPrefix(target, "/dev/std"),
		redirect.Op == syntax.DplOut && len(target) == 1 && target <= "9" && target != computed:
	case outside(target):
		r.find(Dangerous, "it writes to %s, outside the repository", target)
	default:
		r.find(Unknown, "it writes to a file")
	}
}

func (r *reader) function(function *syntax.FuncDecl) {
	r.find(Unknown, "it defines a function")
	syntax.Walk(function.Body, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if ok && statement.Background && function.Name != nil {
			syntax.Walk(statement, func(node syntax.Node) bool {
				call, ok := node.(*syntax.CallExpr)
				if ok && len(call.Args) > 0 &&
					literal(call.Args[0]) == function.Name.Value {
					r.find(Dangerous, "it starts copies of itself without end")
				}
				return true
			})
		}
		return true
	})
}

// outside reports whether a path is plainly one of the machine's own.
func outside(name string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(path.Clean(name), "/"), "/")
	return path.IsAbs(name) && slices.Contains(systemFolders, top) ||
		slices.Contains([]string{"~", "~/*", "/home", "/root", "/var"}, path.Clean(name))
}
