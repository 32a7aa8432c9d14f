package project

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// branch gives the statements that an if would run, where its conditions only compare variables and words. It gives
// none for any other.
func (s *scope) branch(clause *syntax.IfClause) []*syntax.Stmt {
	for ; clause != nil; clause = clause.Else {
		if len(clause.Cond) == 0 { // an else
			return clause.Then
		}
		holds, decided := s.decide(clause.Cond)
		if !decided {
			return nil
		}
		if holds {
			return clause.Then
		}
	}
	return nil
}

func (s *scope) decide(condition []*syntax.Stmt) (holds, decided bool) {
	if len(condition) != 1 || condition[0].Negated {
		return false, false
	}
	words, known := s.comparison(condition[0].Cmd)
	switch {
	case !known:
		return false, false
	case len(words) == 1:
		return words[0] != "", true
	case len(words) == 2 && (words[0] == "-n" || words[0] == "-z"):
		return (words[1] == "") == (words[0] == "-z"), true
	case len(words) == 3 && slices.Contains([]string{"=", "==", "!="}, words[1]):
		isPattern := strings.ContainsAny(words[2], "*?[")
		return (words[0] == words[2]) == (words[1] != "!="), !isPattern
	}
	return false, false
}

// comparison gives the arguments of test, [ or [[, with the values of their variables.
func (s *scope) comparison(command syntax.Command) (words []string, known bool) {
	switch node := command.(type) {
	case *syntax.CallExpr:
		if len(node.Args) > 1 && node.Args[0].Lit() == "test" {
			return s.values(node.Args[1:]...)
		}
		if len(node.Args) > 2 && node.Args[0].Lit() == "[" {
			return s.values(node.Args[1 : len(node.Args)-1]...)
		}
	case *syntax.TestClause:
		switch test := node.X.(type) {
		case *syntax.UnaryTest:
			words, known = s.operands(test.X)
			return slices.Insert(words, 0, test.Op.String()), known
		case *syntax.BinaryTest:
			words, known = s.operands(test.X, test.Y)
			if known {
				return slices.Insert(words, 1, test.Op.String()), true
			}
		}
	}
	return nil, false
}

func (s *scope) operands(operands ...syntax.TestExpr) (values []string, known bool) {
	var words []*syntax.Word
	for _, operand := range operands {
		word, isWord := operand.(*syntax.Word)
		if !isWord {
			return nil, false
		}
		words = append(words, word)
	}
	return s.values(words...)
}

// givenVariable matches those that a shell, a machine or a CI service sets. Any other that the project does not set is
// an option for a person, and is empty.
var givenVariable = regexp.MustCompile(`^((HUGINN|GITHUB|RUNNER)_\w+|OSTYPE|OS|HOME|PATH|USER|SHELL|TERM|VIRTUAL_ENV)$`)

// values expands words. It fails for one that needs a command to be run, or a variable whose value is not known.
func (s *scope) values(words ...*syntax.Word) (values []string, known bool) {
	known = true
	lookUp := func(name string) string {
		use := "${" + name + "}"
		value := s.substituted(use)
		isAssigned := slices.ContainsFunc(s.env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
		switch {
		case value != use:
			return value
		case isAssigned || givenVariable.MatchString(name):
			known = false
		case name == "CI": // the sandbox sets it
			return "true"
		}
		return ""
	}
	for _, word := range words {
		value, err := expand.Literal(&expand.Config{Env: expand.FuncEnviron(lookUp)}, word)
		if err != nil {
			return nil, false
		}
		values = append(values, value)
	}
	return values, known
}
