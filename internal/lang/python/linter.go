package python

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

func linter() *lang.Linter {
	return &lang.Linter{Name: "ruff", Program: "ruff", Line: ruffLine, Parse: parseRuff, Excused: ruffExcused}
}

func ruffLine(files []string) string {
	return "ruff check --no-cache --no-fix --force-exclude --output-format=json " + text.Shell(files...)
}

// ruffBugs are undefined names, wrong format strings, misplaced statements and the like, but nothing merely unused.
var ruffBugs = regexp.MustCompile(
	`^(|invalid-syntax|E9\d+|F5[02]\d|F6\d\d|F7\d\d|F82\d|PLE\d+|B0(02|06|12|15|16|23))$`,
)

// hidesTest matches the complaint that a test never runs, since a later one has its name.
var hidesTest = regexp.MustCompile("^Redefinition of unused `test")

var installsGettext = regexp.MustCompile(`gettext\.install\(|(?s:gettext\.translation\(.*\.install\()`)

// ruffExcused allows for gettext, which can make _ a builtin.
func ruffExcused(tree fs.FS) (messages []string) {
	_ = fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path.Ext(file) != ".py" {
			return nil //nolint:nilerr // what cannot be read installs nothing
		}
		content, _ := fs.ReadFile(tree, file)
		if !installsGettext.Match(content) {
			return nil
		}
		messages = []string{"Undefined name `_`"}
		return fs.SkipAll
	})
	return messages
}

func parseRuff(stdout, _ []byte) (found []lang.Complaint, err error) {
	var report []struct {
		Code, Filename, Message string
		Location                struct{ Row int }
	}
	err = json.Unmarshal(stdout, &report)
	for _, said := range report {
		found = append(found, lang.Complaint{
			Rule: said.Code, Path: said.Filename, Line: said.Location.Row, Message: said.Message,
			Bug: ruffBugs.MatchString(said.Code) || hidesTest.MatchString(said.Message),
		})
	}
	return found, err
}
