package python

import (
	"embed"

	"github.com/huginn-bot/huginn/internal/lang"
)

//go:embed all:template
var templateFiles embed.FS

const pitfalls = `Python: mutable default arguments; an iterator used twice; a test for truth where 0, "" or an ` +
	`empty list is a valid value; an except that hides other errors; closures over a loop's variable;` +
	` naive beside aware datetimes; a coroutine that is never awaited.`

func languages() []lang.Language {
	return []lang.Language{{
		Name:           "Python",
		Extensions:     []string{".py", ".pyi"},
		LibraryFolders: []string{"venv"},
		Grammar:        grammar(),
		Structure:      structure(),
		Linter:         linter(),
		Formatters:     formatters(),
		Server:         languageServer(),
		Debugger:       debugger(),
		Pitfalls:       pitfalls,
		SkipSigns:      `pytest\.(mark\.)?(skip|xfail)\b|unittest\.skip\b`,
		Template: &lang.ProjectTemplate{
			Name: "python", Files: templateFiles,
			Test: "tests/test_version.py::test_version", TestFile: "tests/test_version.py", TestHasPath: true,
		},
		Policy: lang.CommandPolicy{
			Safe:              []string{"pytest", "python -m pytest", "python3 -m pytest", "ruff check"},
			HarmlessVariables: []string{"PYTHONHASHSEED"},
		},
	}}
}
