package format

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// formatters lists each formatter once, though languages may share one.
func formatters() []*lang.Formatter {
	var all []*lang.Formatter
	for _, language := range known.Languages() {
		for _, formatter := range language.Formatters {
			if !slices.Contains(all, formatter) {
				all = append(all, formatter)
			}
		}
	}
	return all
}

// candidate is a formatter that is installed and fits a file.
type candidate struct {
	*lang.Formatter
	program    string
	configured bool
}

// candidates gives the formatters that the project names for a file or, if it names none, all that fit.
// Files under testdata are a test's input, and never formatted.
func (p project) candidates(name string) []candidate {
	var all []candidate
	for _, f := range formatters() {
		if slices.Contains(f.Extensions, path.Ext(name)) && !slices.Contains(strings.Split(name, "/"), "testdata") {
			isShown := func(s lang.Sign) bool { return p.match(s, name) != nil }
			configured := f.Signs == nil || slices.ContainsFunc(f.Signs, isShown)
			all = append(all, candidate{f, p.program(f, name), configured})
		}
	}
	anyConfigured := slices.ContainsFunc(all, func(c candidate) bool { return c.configured })
	return slices.DeleteFunc(all, func(c candidate) bool { return c.program == "" || anyConfigured && !c.configured })
}

// program prefers the project's own copy, since versions format differently. It is empty if there is none.
func (p project) program(f *lang.Formatter, name string) string {
	for _, dir := range lang.FoldersAbove(name) {
		own := path.Join(dir, f.OwnCopyIn, f.Program)
		_, err := p.root.Lstat(own)
		if err == nil && f.OwnCopyIn != "" && !strings.Contains(dir, "=") {
			return path.Join(p.box.Dir.Inside, own)
		}
	}
	if p.box.Has(f.Program) {
		return f.Program
	}
	return ""
}

// match gives the submatches of the nearest file that shows the sign.
func (p project) match(s lang.Sign, name string) []string {
	for _, dir := range lang.FoldersAbove(name) {
		for _, file := range s.Files {
			content, ok := p.read(path.Join(dir, file))
			if ok {
				found := regexp.MustCompile(s.Content).FindStringSubmatch(string(content))
				if found != nil {
					return found
				}
			}
		}
	}
	return nil
}
