// Package scaffold writes the first files of a project, with one test that passes.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/text"
)

// templateFor gives the template of that name, or else says which there are.
func templateFor(name string) (*lang.ProjectTemplate, error) {
	var names []string
	for _, language := range known.Languages() {
		if language.Template == nil {
			continue
		}
		if language.Template.Name == name {
			return language.Template, nil
		}
		names = append(names, language.Template.Name)
	}
	return nil, errors.New(text.Unknown("template for the language", name, names))
}

// Project is a new one.
type Project struct {
	Files map[string][]byte
	// Test names its test, as the runner does, and TestFile holds that.
	Test, TestFile string
}

var (
	projectName = regexp.MustCompile(`^[a-z][a-z0-9]*([_-][a-z0-9]+)*$`)
	// A test runner or a set-up would pass over a folder that is hidden, or has a space in it.
	folderName = regexp.MustCompile(`^(\.|\w[\w.-]*(/\w[\w.-]*)*)$`)
	// harmless is what an empty folder may hold.
	harmless = regexp.MustCompile(
		`(?i)^(\.|(readme|licen[cs]e|copying|notice|contributing|code_of_conduct|security|agents)(\.\w+)?$)`,
	)
)

// New gives the files for a folder of a repository that has the existing ones. Read gives one of those.
func New(language, folder, name string, existing []string, read func(path string) ([]byte, error)) (Project, error) {
	folder = path.Clean(folder)
	template, err := templateFor(strings.ToLower(language))
	switch {
	case err != nil:
		return Project{}, err
	case !projectName.MatchString(name) || len(name) > 50:
		return Project{}, errors.New("the name must be lower-case words of letters and digits, joined by - or _")
	case !filepath.IsLocal(folder) || !folderName.MatchString(folder):
		return Project{}, errors.New(`the folder must be "." or a plain path inside the repository`)
	}
	for _, file := range existing {
		inside, within := strings.CutPrefix(file, folder+"/")
		if (within || folder == ".") && !harmless.MatchString(inside) || strings.HasPrefix(folder+"/", file+"/") {
			return Project{}, fmt.Errorf(
				"%s is in the way, and a project only starts in an empty or new folder; choose another",
				file,
			)
		}
	}
	fill := strings.NewReplacer(
		"NAME",
		name,
		"MODULE",
		strings.ReplaceAll(name, "-", "_"),
		"PACKAGE",
		strings.NewReplacer("-", "", "_", "").Replace(name),
	)
	project := Project{Files: map[string][]byte{}, Test: template.Test, TestFile: path.Join(folder, template.TestFile)}
	if template.TestHasPath {
		project.Test = path.Join(folder, template.Test)
	}
	const root = "template"
	err = fs.WalkDir(template.Files, root, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(template.Files, source)
		file := path.Join(folder, fill.Replace(strings.TrimSuffix(strings.TrimPrefix(source, root), ".tmpl")))
		before, _ := read(file)
		if len(before) > 0 { // only .gitignore can be there
			project.Files[file] = fmt.Appendf(nil, "%s\n%s", strings.TrimRight(string(before), "\r\n"), content)
		} else {
			project.Files[file] = []byte(fill.Replace(string(content)))
		}
		return err
	})
	return project, err
}
