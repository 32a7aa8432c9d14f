package golang

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	systemCall = regexp.MustCompile(`\b(syscall|unix)\.[A-Z]`)
	// synchronises matches code that starts a goroutine, or guards what goroutines share.
	synchronises = regexp.MustCompile(`\bgo (func\b|[\w.]+\()|\.R?(Lock|Unlock)\(\)|\b(sync|atomic)\.[A-Z]`)
)

// raceInSource matches the write of a data race, if its file does not end in _test.go.
const raceInSource = `(?i)write at 0x.*\n.*\n\s+\S*([^t]|[^s]t|[^e]st|[^t]est|[^_]test)\.go:`

// releaseChecks builds a package for Windows if it makes new system calls, and looks for a race if it has locks or
// goroutines.
func releaseChecks(tree *lang.Tree, edits []lang.Edit) (steps []lang.Step) {
	for _, edit := range edits {
		module := tree.Nearest(path.Dir(edit.File), "go.mod")
		if path.Ext(edit.File) != ".go" || !tree.Has(module, "go.mod") || !tree.Has(edit.File) {
			continue
		}
		pattern := lang.Quote("./" + lang.Relative(module, path.Dir(edit.File)))
		mayNotPort := systemCall.MatchString(edit.Lines) || callsSystemFile(tree, edit)
		if mayNotPort && supportsWindows(tree) && !isReleasedWithoutWindows(tree, path.Dir(edit.File)) {
			line := "GOOS=windows " + plainBuild + " " + pattern
			steps = append(steps, lang.RegressionCheck(module, line, `undefined|unknown field|cannot use`))
		}
		if synchronises.MatchString(edit.Lines) || editsUnderReadLock(tree, edit) || writesSharedVariable(tree, edit) {
			line := "go test -race -short -vet=off -count=1 -timeout 20s " + pattern
			steps = append(steps, lang.RegressionCheck(module, line, raceInSource))
		}
	}
	return steps
}

var (
	function   = regexp.MustCompile(`(?ms)^func .*?^}`)
	assignment = regexp.MustCompile(`(?m)^\s*\w+\.\S+(\+\+|--| [-+]?= .*)$`)
)

// editsUnderReadLock reports whether a changed line writes to a field, in a function that takes a read lock.
func editsUnderReadLock(tree *lang.Tree, edit lang.Edit) bool {
	writes := assignment.FindAllString(edit.Lines, -1)
	return slices.ContainsFunc(function.FindAllString(tree.Text(edit.File), -1), func(body string) bool {
		holds := func(write string) bool { return strings.Contains(body, strings.TrimSpace(write)) }
		return strings.Contains(body, ".RLock()") && slices.ContainsFunc(writes, holds)
	})
}

var (
	packageVariable = regexp.MustCompile(`(?m)^var (\w+)`)
	variableWrite   = regexp.MustCompile(`(?m)^\s+(\w+)(?:\[.*\])?(?:\+\+|--| [-+]?= )`)
	concurrentTest  = regexp.MustCompile(`\bgo func\b|\.Parallel\(\)|\.Go\(func`)
)

// writesSharedVariable reports whether a changed line writes to a variable of a package whose tests run concurrently.
func writesSharedVariable(tree *lang.Tree, edit lang.Edit) bool {
	variables := lang.Captures(packageVariable, tree.Text(edit.File))
	isShared := func(name string) bool { return slices.Contains(variables, name) }
	isConcurrent := func(file string) bool {
		return path.Dir(file) == path.Dir(edit.File) && strings.HasSuffix(file, "_test.go") &&
			concurrentTest.MatchString(tree.Text(file))
	}
	return slices.ContainsFunc(lang.Captures(variableWrite, edit.Lines), isShared) &&
		slices.ContainsFunc(tree.Own, isConcurrent)
}

var (
	systemFile   = regexp.MustCompile(`_(linux|unix|posix)\.go$`)
	functionName = regexp.MustCompile(`(?m)^func (?:\([^)]*\) )?(\w+)`)
)

// callsSystemFile reports whether a changed line calls a function of its package that is written for Linux.
func callsSystemFile(tree *lang.Tree, edit lang.Edit) bool {
	isCalled := func(name string) bool { return strings.Contains(edit.Lines, name+"(") }
	return slices.ContainsFunc(tree.Own, func(file string) bool {
		return path.Dir(file) == path.Dir(edit.File) && systemFile.MatchString(file) &&
			slices.ContainsFunc(lang.Captures(functionName, tree.Text(file)), isCalled)
	})
}

var releaseSettings = []string{".goreleaser.yml", ".goreleaser.yaml"}

// isReleasedWithoutWindows reports whether a folder holds a program that is only built for other systems.
func isReleasedWithoutWindows(tree *lang.Tree, dir string) bool {
	var settings struct {
		Builds []struct {
			Main string
			Goos []string
		}
	}
	for _, file := range releaseSettings {
		_ = yaml.Unmarshal(tree.Read(file), &settings) // one that cannot be read excuses nothing
	}
	var systems []string
	for _, build := range settings.Builds {
		if path.Clean(build.Main) == dir {
			systems = append(systems, build.Goos...)
		}
	}
	return len(systems) > 0 && !slices.Contains(systems, "windows")
}

// namesWindows passes over comments.
var namesWindows = regexp.MustCompile(`(?m)^[^#\n]*windows`)

// supportsWindows goes by the project's files, its CI and its releases, since any code may compile there by chance.
func supportsWindows(tree *lang.Tree) bool {
	listsWindows := func(file string) bool { return namesWindows.MatchString(tree.Text(file)) }
	isForWindows := func(file string) bool { return strings.HasSuffix(file, "_windows.go") }
	settings := slices.Concat(releaseSettings, tree.Glob(".github/workflows/*"))
	return slices.ContainsFunc(tree.Own, isForWindows) || slices.ContainsFunc(settings, listsWindows)
}
