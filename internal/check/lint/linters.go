package lint

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// calls plans one start of each language's linter for each project that has some of the files, and one of each of
// the repository's own.
func calls(tree fs.FS, files []string, own []config.Linter) []call {
	var all []call
	for _, linter := range builtIn() {
		byFolder := filesByFolder(linter, tree, files)
		for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
			all = append(all, call{linter.Name, dir, linter.Line(byFolder[dir]), linter.Parse, linter.Excused})
		}
	}
	for _, linter := range own {
		if len(files) > 0 {
			all = append(all, call{linter.Name, ".", linter.Command, parseSARIF, nil})
		}
	}
	return all
}

// builtIn lists each linter once, though languages may share one.
func builtIn() []*lang.Linter {
	var linters []*lang.Linter
	for _, language := range known.Languages() {
		if language.Linter != nil && !slices.Contains(linters, language.Linter) {
			linters = append(linters, language.Linter)
		}
	}
	return linters
}

// languageOf is nil for a file that is not source, or is only a test's input.
func languageOf(file string) *lang.Language {
	if strings.Contains("/"+file, "/testdata/") {
		return nil
	}
	return known.LanguageOf(file)
}

func filesByFolder(linter *lang.Linter, tree fs.FS, files []string) map[string][]string {
	byFolder := map[string][]string{}
	for _, file := range files {
		language := languageOf(file)
		if language == nil || language.Linter != linter {
			continue
		}
		dir, found := ".", true
		if linter.Folder != nil {
			dir, found = linter.Folder(tree, file)
		}
		if found {
			byFolder[dir] = append(byFolder[dir], "./"+strings.TrimPrefix(file, dir+"/"))
		}
	}
	return byFolder
}

// WithoutLinter names the languages of the files for which Huginn has no linter.
func WithoutLinter(files []string) []string {
	var names []string
	for _, file := range files {
		language := languageOf(file)
		if language != nil && language.Linter == nil {
			names = append(names, language.Name)
		}
	}
	return lang.Distinct(names)
}

// CachesDependencies reports whether a linter of the files analyses every dependency, and keeps the result in the
// build cache.
func CachesDependencies(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		language := languageOf(file)
		return language != nil && language.Linter != nil && language.Linter.CachesDependencies
	})
}
