package jvm

import (
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	// compilerError matches the place of an error, as Maven, javac and Kotlin's compiler write it.
	compilerError = regexp.MustCompile(
		`(?m)^(?:\[ERROR\] (?:file://)?(/.+?\.(?:java|kt)):|\s*(/.+?\.java):\d+: error|e: (?:file://)?(/.+?\.kt):)`)
	missingName = regexp.MustCompile(strings.Join([]string{
		`symbol\s*:\s+(?:method|class|variable|static|constructor|interface) (?:<[^>\n]*>)?(\w+)`,
		`(?:method|constructor) (\w+) in \w+ \S+ cannot be applied to given types`,
		`no suitable (?:method|constructor) found for (\w+)`,
		`Unresolved reference:? '?(\w+)`,
		`No parameter with name '(\w+)' found`,
		`Cannot find a parameter with this name: (\w+)`,
		`Too many arguments for [^\n(]*?(\w+)\(`,
	}, "|"))
	missingPackage = regexp.MustCompile(`package ([\w.]+) does not exist`)
	syntaxError    = regexp.MustCompile(
		`(?m)(?:'.+'|<identifier>|or (?:enum|record)) expected|illegal start of|reached end of file while parsing|` +
			`unclosed (?:string|comment|character)|not a statement|Syntax error|: Expecting `)
	notInstalled = regexp.MustCompile(strings.Join([]string{
		`(?:in|for) offline mode|Could not resolve (?:all|dependencies)|could not be resolved|Non-resolvable`,
		`(?:release version|invalid (?:target|source) release:) \S+`,
		`(?:Source|Target) option \S+ is no longer supported`,
		`Unsupported class file major version|UnsupportedClassVersionError`,
		`No matching toolchains|Cannot find a Java installation`,
	}, "|"))
)

// explain sorts the output of a build that failed, without knowing the project.
func explain(output string) lang.Problem {
	return explainFor(output, func(string) bool { return true })
}

// explainFor sorts the output of a build that failed. It asks whether a package that is missing would be the project's.
func explainFor(output string, owns func(name string) bool) lang.Problem {
	problem := lang.Problem{Kind: lang.Build, Output: output}
	first := compilerError.FindStringIndex(output)
	if first == nil {
		if notInstalled.MatchString(output) {
			problem.Kind = lang.Environment
		}
		return problem
	}
	problem.Output = output[first[0]:]
	problem.Missing = lang.Captures(missingName, output)
	for _, name := range lang.Captures(missingPackage, output) {
		// The compiler takes the Outer of Outer.Inner for a package if it does not know that class.
		isClass := name[0] >= 'A' && name[0] <= 'Z'
		if !isClass && !owns(name) {
			return lang.Problem{Kind: lang.Environment, Missing: []string{name}, Output: problem.Output}
		}
		problem.Missing = append(problem.Missing, name)
	}
	switch {
	case syntaxError.MatchString(problem.Output):
		problem.Kind, problem.Missing = lang.Syntax, nil
	case len(problem.Missing) > 0:
		problem.Kind, problem.Missing = lang.MissingName, lang.Distinct(problem.Missing)
	}
	return problem
}

var assertionError = regexp.MustCompile(
	`^\s*[\w.$]*(?:Assertion\w*|ComparisonFailure|MultipleFailures\w*|opentest4j\.\w+|` +
		`mockito\.exceptions\.verification\.[\w.]+|ConditionNotSatisfiedError|SpockComparisonFailure|PowerAssert\w*)\b`)

// causeOf tells a failed assertion from any other exception, by its stack trace.
func causeOf(trace string) lang.Cause {
	if assertionError.MatchString(trace) {
		return lang.Assertion
	}
	return lang.Panic
}
