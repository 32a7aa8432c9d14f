package javascript

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/huginn-bot/huginn/internal/lang"
)

// selection is what a job runs: some files, or else the whole suite.
type selection struct {
	whole bool
	files []string
}

func (s selection) empty() bool { return !s.whole && len(s.files) == 0 }

// selectFiles finds the files that hold the requested tests.
func selectFiles(ctx context.Context, j *lang.Job) (selection, error) {
	if j.Whole() {
		return selection{whole: true}, nil
	}
	wanted := slices.Clone(j.Files)
	var named []string
	for _, test := range j.Tests {
		file, _, _ := strings.Cut(strings.TrimPrefix(strings.ReplaceAll(test, " › ", nest), "./"), nest)
		if j.Exists(file) {
			named = append(named, file)
		} else {
			wanted = append(wanted, j.Hints...)
		}
	}
	checksTypes := j.Runner.Name == "vitest"
	wanted = slices.DeleteFunc(j.Own(wanted), func(file string) bool {
		return !files.HasTest(file) || strings.Contains(file, ".test-d.") && !checksTypes
	})
	if len(wanted) == 0 || len(j.Suite.Build) == 0 || len(j.Suite.Targets) == 0 {
		return selection{files: j.Own(append(wanted, named...))}, nil
	}
	// Where the suite runs what a build has made of its tests, their sources cannot be run themselves.
	targets, err := targetFiles(ctx, j)
	runnable := slices.DeleteFunc(
		slices.Clone(wanted),
		func(file string) bool { return !slices.Contains(targets, file) },
	)
	if len(runnable) == 0 && len(targets) > 0 && mayBeBuiltFrom(targets, wanted) {
		return selection{whole: len(named) == 0, files: j.Own(named)}, err
	}
	return selection{files: j.Own(append(wanted, named...))}, err
}

// mayBeBuiltFrom is false for targets that are just other tests: files of the same kind, by other names, in the same
// folder of tests as a source.
func mayBeBuiltFrom(targets, sources []string) bool {
	isSibling := false
	for _, source := range sources {
		for _, target := range targets {
			if path.Base(target) == path.Base(source) {
				return true
			}
			sharesTests := lang.InTests(path.Dir(target)) && lang.Within(testFolder(target), source)
			isSibling = isSibling || sharesTests && path.Ext(target) == path.Ext(source)
		}
	}
	return !isSibling
}

// testFolder is the outermost folder of tests that holds a file.
func testFolder(file string) string {
	dir := path.Dir(file)
	for lang.InTests(path.Dir(dir)) {
		dir = path.Dir(dir)
	}
	return dir
}

// titlePattern matches the last titles of the requested tests, and the planted ones. It is empty where whole files must
// run.
func titlePattern(j *lang.Job) string {
	if len(j.Tests) == 0 || len(j.Files) > 0 || choosesTitles.MatchString(j.Suite.Command) {
		return ""
	}
	titles := slices.Clone(j.Canaries)
	for _, test := range j.Tests {
		parts := strings.Split(test, nest)
		if len(parts) < 2 || !j.Exists(parts[0]) || strings.Contains(test, " › ") {
			return ""
		}
		// A name has lost its control characters, and whatever varies from run to run.
		titles = append(titles, unprintable.ReplaceAllString(regexp.QuoteMeta(parts[len(parts)-1]), "[^]*"))
	}
	return "(" + strings.Join(titles, "|") + ")"
}

var (
	choosesTitles = regexp.MustCompile(` (-t|--testNamePattern|--test-name-pattern)\b`)
	unprintable   = regexp.MustCompile(`[^ -~]+`)
)

// withMatching is for the runners that take a pattern for their tests' names.
func withMatching(runner lang.Runner) lang.Runner {
	runner.Matching = func(suite lang.Suite, words []string) lang.Suite {
		var patterns []string
		for _, word := range words {
			patterns = append(patterns, regexp.QuoteMeta(word))
		}
		suite.Command += " " + lang.Quote("-t", strings.Join(patterns, "|"))
		return suite
	}
	return runner
}

// dropUnselected takes out the tests that a pattern has passed over, which the runner calls skipped.
func dropUnselected(j *lang.Job) {
	j.Result.Cases = slices.DeleteFunc(j.Result.Cases, func(c lang.Case) bool {
		c.Name, c.Naming = lang.Steady(c.Name), &naming
		isPlanted := slices.ContainsFunc(j.Canaries, func(word string) bool { return strings.Contains(c.Name, word) })
		return c.Status == lang.Skipped && !isPlanted && !slices.ContainsFunc(j.Tests, c.Matches)
	})
}

// words are the runner's arguments for a selection.
func (s selection) words(j *lang.Job) (words []string) {
	paths := s.files
	switch {
	case !s.whole:
	case len(j.Suite.Scope) > 0:
		for _, scope := range j.Suite.Scope {
			paths = append(paths, path.Join(j.Suite.Dir, scope))
		}
	case len(j.Suite.Only) > 0:
		paths = affectedPaths(j)
	default:
		return j.Suite.Targets
	}
	for _, file := range paths {
		words = append(words, lang.Quote(j.Local(file)))
	}
	return words
}

// affectedPaths are the members that a change can affect, and the tests that belong to no member.
func affectedPaths(j *lang.Job) []string {
	paths := j.Walk(files.HasTest, "package.json")
	for _, member := range j.Suite.Only {
		paths = append(paths, member.Dir)
	}
	return paths
}

// targetFiles lists the files that the suite's own arguments stand for: as the shell expands them, and then the runner.
func targetFiles(ctx context.Context, j *lang.Job) (found []string, err error) {
	ran, err := j.Shell(ctx, lang.Exports(j.Suite.Env)+`printf '%s\n' `+strings.Join(j.Suite.Targets, " "), 0)
	if err != nil {
		return nil, err
	}
	for pattern := range strings.SplitSeq(strings.TrimSpace(ran.Output), "\n") {
		pattern = path.Join(j.Suite.Dir, extendedGlob.ReplaceAllStringFunc(pattern, asBraces))
		info, err := j.Tree.Stat(pattern)
		if err == nil && info.IsDir() {
			pattern += "/**"
		} else if err != nil && j.Exists(pattern+".js") {
			pattern += ".js"
		}
		matches, _ := doublestar.Glob(j.Tree.FS(), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		found = append(found, slices.DeleteFunc(matches, func(file string) bool {
			return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), lang.Foreign) &&
				strings.Contains(pattern, "**") ||
				!isRunnable(file)
		})...)
	}
	return lang.Distinct(found), nil
}

var extendedGlob = regexp.MustCompile(`[?@+]\([\w|.]+\)`)

func asBraces(group string) string {
	choices := strings.ReplaceAll(group[2:len(group)-1], "|", ",")
	if group[0] == '?' {
		choices += ","
	}
	return "{" + choices + "}"
}

func isRunnable(file string) bool {
	return slices.Contains(files.Code, path.Ext(file)) && !strings.HasSuffix(file, ".d.ts") &&
		!strings.Contains(file, ".test-d.")
}
