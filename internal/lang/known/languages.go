package known

import (
	"path"
	"strings"
	"sync"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Languages lists the languages of all ecosystems.
func Languages() []*lang.Language { return languageIndex().all }

// LanguageOf tells a file's language from its name. It is nil for a file in none of them.
func LanguageOf(file string) *lang.Language {
	index := languageIndex()
	language := index.byFileName[path.Base(file)]
	if language != nil {
		return language
	}
	return index.byExtension[strings.ToLower(path.Ext(file))]
}

// LanguageNamed is nil if there is no language of that name.
func LanguageNamed(name string) *lang.Language {
	for _, language := range Languages() {
		if language.Name == name {
			return language
		}
	}
	return nil
}

type indexedLanguages struct {
	all                     []*lang.Language
	byExtension, byFileName map[string]*lang.Language
}

var languageIndex = sync.OnceValue(func() *indexedLanguages {
	index := &indexedLanguages{byExtension: map[string]*lang.Language{}, byFileName: map[string]*lang.Language{}}
	for _, ecosystem := range Ecosystems {
		for i := range ecosystem.Languages {
			language := &ecosystem.Languages[i]
			index.all = append(index.all, language)
			for _, extension := range language.Extensions {
				index.byExtension[extension] = language
			}
			for _, name := range language.FileNames {
				index.byFileName[name] = language
			}
		}
	}
	return index
})

// LanguagesWith names the languages that have some part.
func LanguagesWith(has func(*lang.Language) bool) []string {
	var names []string
	for _, language := range Languages() {
		if has(language) {
			names = append(names, language.Name)
		}
	}
	return names
}

// LanguagePrograms names the linters, formatters, language servers and debuggers of all languages.
func LanguagePrograms() []string {
	var names []string
	for _, language := range Languages() {
		names = append(names, language.Programs()...)
	}
	return lang.Distinct(names)
}

// LibraryFolders are the names of the folders that hold other people's source, in any language.
var LibraryFolders = sync.OnceValue(func() []string {
	var names []string
	for _, language := range Languages() {
		names = append(names, language.LibraryFolders...)
	}
	return lang.Distinct(names)
})
