package cmake

import (
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	// missingName matches what GCC, Clang and the linkers say of a name or a signature that is not there.
	missingName = regexp.MustCompile(`(?m)error: (?:` + strings.Join([]string{
		`'([^'\n]+)' (?:undeclared|was not declared|has not been declared|is not a member of)`,
		`'([^'\n]+)' (?:in (?:namespace )?'[^'\n]+' )?does not name a`,
		`(?:.* has )?no (?:member|type|template|non-static data member) named '([^'\n]+)'`,
		`(?:unknown type name|use of undeclared identifier|call to undeclared function) '([^'\n]+)'`,
		`(?:implicit declaration of function|too (?:many|few) arguments to function) '([^'\n]+)'`,
		`no matching (?:member )?function for call to '([^'\n]+)'`,
		`undefined symbol: (.+)`,
	}, "|") + ")|undefined reference to [`']([^'\n]+)'")
	missingFile = regexp.MustCompile(`fatal error: (?:(\S+): No such file or directory|'(\S+)' file not found)|` +
		`Cannot find source file:\s+(\S+)`)
	missingTool = regexp.MustCompile(`ld\S*: (?:error: )?(?:cannot find|unable to find library) |` +
		`Killed signal terminated program|No CMAKE_\w+_COMPILER could be found|@(?:GLIBC|GLIBCXX|CXXABI)_\d`)
	firstError  = regexp.MustCompile(`(?m)^\S+\.(?:c|cc|cpp|cxx|h|hh|hpp|hxx):\d+:\d+: error: (.*)`)
	syntaxError = regexp.MustCompile(`^(?:expected |stray |missing terminating |unterminated )`)

	plainQuotes  = strings.NewReplacer("‘", "'", "’", "'")
	templateArgs = regexp.MustCompile(`<[^<>]*>|\[abi:\w+\]`)
	lastWord     = regexp.MustCompile(`(\w+)\W*$`)
)

// explain sorts the errors of a compiler or a linker.
func explain(output string) lang.Problem {
	plain := plainQuotes.Replace(output)
	p := lang.Problem{Kind: lang.Build, Output: output}
	for _, name := range lang.Captures(missingName, plain) {
		p.Missing = append(p.Missing, bareName(name))
	}
	p.Missing = lang.Distinct(append(p.Missing, lang.Captures(missingFile, plain)...))
	first := firstError.FindStringSubmatch(plain)
	switch {
	case missingTool.MatchString(plain):
		p.Kind, p.Missing = lang.Environment, nil
	case len(p.Missing) > 0:
		p.Kind = lang.MissingName
	case first != nil && syntaxError.MatchString(first[1]):
		p.Kind = lang.Syntax
	}
	return p
}

// bareName turns "int shop::Cart<int>::total(bool) const" into "total".
func bareName(name string) string {
	for templateArgs.MatchString(name) {
		name = templateArgs.ReplaceAllString(name, "")
	}
	beforeArguments, _, _ := strings.Cut(name, "(")
	match := lastWord.FindStringSubmatch(beforeArguments)
	if match != nil {
		return match[1]
	}
	return name
}

// configureProblem sorts a failure of CMake itself. Most often a dependency is not there.
func configureProblem(ran lang.Ran) lang.Problem {
	p := lang.Problem{Kind: lang.Environment, Output: ran.Output}
	at := strings.Index(ran.Output, "CMake Error")
	if at >= 0 {
		p.Output = ran.Output[at:]
	}
	missing := lang.Captures(missingFile, p.Output)
	switch {
	case ran.TimedOut:
		p.Kind = lang.TimedOut
	case strings.Contains(p.Output, "Parse error."):
		p.Kind = lang.Syntax
	case len(missing) > 0:
		p.Kind, p.Missing = lang.MissingName, missing
	}
	return p
}
