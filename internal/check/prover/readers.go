package prover

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
)

// findReaders gives the tests that fail with changed data, such as a script or a golden file. It runs the tests that
// are named after the data, then those that import it, then the nearest that mention it, then all of the nearest, then
// those beside any test code that mentions it, and then the whole suite.
func (l *lab) findReaders(ctx context.Context, changed *change, files []string) (cases, error) {
	data := slices.DeleteFunc(slices.Clone(files), isTestByName)
	all, err := changed.head.Files()
	if err != nil || len(data) == 0 {
		return nil, err
	}
	found, err := l.findNamedAfter(ctx, changed.sampleNames(data))
	if err != nil || len(found) > 0 {
		return found, err
	}
	var mentioning, nearest []string
	for _, file := range data {
		for _, test := range testsAbove(all, file) {
			content, _ := changed.head.ReadFile(test)
			nearest = append(nearest, test)
			if strings.Contains(string(content), stem(file)) || mentions(string(content), path.Base(path.Dir(file))) > 0 {
				mentioning = append(mentioning, test)
			}
		}
	}
	distant, err := changed.testsBesideMentions(ctx, all, data)
	if err != nil {
		return nil, err
	}
	importing, err := changed.testsImporting(ctx, data)
	if err != nil {
		return nil, err
	}
	circles := slices.DeleteFunc(
		[][]string{importing, lang.Distinct(mentioning), lang.Distinct(nearest), distant},
		func(tests []string) bool { return len(tests) == 0 },
	)
	for _, tests := range append(slices.CompactFunc(circles, slices.Equal), nil) {
		ran, err := l.runReaching(ctx, "tests of the changed data", l.headVersion(), lang.Request{Files: tests})
		if err != nil {
			return nil, err
		}
		if len(ran.cases()) == 0 && len(ran.problems()) > 0 {
			reason := "The tests beside the changed data do not run." + because(ran.trouble())
			return nil, brokenEnvironment{reason: reason}
		}
		found, err := l.newlyFailing(ctx, ran.cases().with(lang.Failed))
		if err != nil || len(found) > 0 {
			return found, err
		}
	}
	return nil, nil
}

// testsImporting is for tests that lie in a shared helper, which each user runs with its own implementation.
func (c *change) testsImporting(ctx context.Context, data []string) ([]string, error) {
	var imports []string
	for _, file := range data {
		if project.IsCode(file) && path.Dir(file) != "." {
			module := strings.TrimSuffix(file, path.Ext(file))
			imports = append(imports, "/"+path.Dir(file)+`"`, strings.ReplaceAll(module, "/", "."))
		}
	}
	found, err := c.mirror.Grep(ctx, c.to, imports, false)
	return slices.DeleteFunc(found, func(file string) bool { return !isTestByName(file) }), err
}

// testsBesideMentions is for data that lies apart from its tests. A helper in their folder may be what loads it.
func (c *change) testsBesideMentions(ctx context.Context, all, data []string) ([]string, error) {
	folders := map[string]bool{}
	for _, file := range data {
		mentioning, err := c.mirror.Grep(ctx, c.to, []string{stem(file)}, true)
		if err != nil {
			return nil, err
		}
		for _, test := range mentioning {
			content, _ := c.head.ReadFile(test)
			if isTestCode(test) && mentions(string(content), path.Base(path.Dir(file))) > 0 {
				folders[path.Dir(test)] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(file string) bool {
		return !folders[path.Dir(file)] || !isTestCode(file) || slices.Contains(data, file)
	}), nil
}

func isTestByName(file string) bool {
	return project.IsNamedLikeTest(file) && project.Classify(file) == project.TestCode
}

var (
	plainName = regexp.MustCompile(`^\w[\w.-]{3,}$`)
	// commonName is that of a file which every sample's folder has.
	commonName = regexp.MustCompile(`^_*(main|index|input|output|expected|config)_*$`)
)

// sampleNames gives what tests of some data would be called after: its folder if that is new, or else its file.
func (c *change) sampleNames(data []string) (words []string) {
	for _, file := range data {
		name := stem(file)
		if !c.atBase.HasFolder(path.Dir(file)) {
			words = append(words, path.Base(path.Dir(file)))
		}
		if !commonName.MatchString(name) {
			words = append(words, name)
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return !plainName.MatchString(word) })
}

// findNamedAfter gives the newly failing tests that have one of the words in their names, as generated tests do.
func (l *lab) findNamedAfter(ctx context.Context, words []string) (cases, error) {
	whole := l.plan
	l.plan = plan{ranFiles: map[int]map[string]bool{}, ranTests: map[int]map[string]bool{}}
	for _, suite := range whole.suites {
		narrow := known.Runner(suite.Runner).Matching
		if narrow != nil && len(words) > 0 {
			l.suites = append(l.suites, narrow(suite, lang.Distinct(words)))
		}
	}
	var ran results
	var err error
	if l.suites != nil {
		ran, err = l.run(ctx, "tests named after the changed data", l.headVersion(), lang.Request{})
	}
	l.plan = whole
	if err != nil {
		return nil, err
	}
	return l.newlyFailing(ctx, ran.cases().with(lang.Failed))
}

// testsAbove lists the other files of tests in the nearest folder, from a file's own upwards, that has any. Code that
// is not named like a test may be more data, so it only counts where no file is.
func testsAbove(all []string, file string) []string {
	isTestCode := func(other string) bool { return project.Classify(other) == project.TestCode }
	for _, isTest := range []func(string) bool{isTestByName, isTestCode} {
		for _, dir := range lang.FoldersAbove(file) {
			tests := slices.DeleteFunc(slices.Clone(all), func(other string) bool {
				return path.Dir(other) != dir || other == file || !isTest(other)
			})
			if len(tests) > 0 {
				return tests
			}
		}
	}
	return nil
}
