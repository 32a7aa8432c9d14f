package python

import (
	"encoding/json"
	"regexp"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

func ruffLine(files []string) string {
	return "ruff check --no-cache --no-fix --force-exclude --output-format=json " + text.Shell(files...)
}

// ruffBugs are undefined names, wrong format strings, misplaced statements and the like, but nothing merely unused.
var ruffBugs = regexp.MustCompile(
	`^(|invalid-syntax|E9\d+|F5[02]\d|F6\d\d|F7\d\d|F82\d|PLE\d+|B0(02|06|12|15|16|23))$`,
)

// gettextName is the complaint about a name that gettext may install as a builtin.
const gettextName = "Undefined name `_`"

func parseRuff(stdout, _ []byte) (found []lang.Complaint, err error) {
	var report []struct {
		Code, Filename, Message string
		Location                struct{ Row int }
	}
	err = json.Unmarshal(stdout, &report)
	for _, said := range report {
		found = append(found, lang.Complaint{
			Rule: said.Code, Path: said.Filename, Line: said.Location.Row, Message: said.Message,
			Bug: ruffBugs.MatchString(said.Code) && said.Message != gettextName,
		})
	}
	return found, err
}
