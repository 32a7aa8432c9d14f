package python

import (
	"github.com/huginn-bot/huginn/internal/lang"
)

func formatters() []*lang.Formatter {
	black := &lang.Formatter{
		Program:    "black",
		OwnCopyIn:  ".venv/bin",
		Extensions: []string{".py", ".pyi"},
		Signs: []lang.Sign{
			{Files: []string{"pyproject.toml"}, Content: `(?m)^\[tool\.black\]`},
			lang.HookSign("black"),
		},
		Arguments: func(file string, _ func(lang.Sign) []string) ([]string, string) {
			return []string{"--quiet", "--stdin-filename", "./" + file, "-"}, ""
		},
	}
	ruff := &lang.Formatter{
		Program:    "ruff",
		OwnCopyIn:  ".venv/bin",
		Extensions: []string{".py", ".pyi"},
		Signs: []lang.Sign{
			{Files: []string{"pyproject.toml"}, Content: `(?m)^\[tool\.ruff[].]`},
			{Files: []string{"ruff.toml", ".ruff.toml"}},
			lang.HookSign("ruff-format"),
		},
		Arguments: func(file string, _ func(lang.Sign) []string) ([]string, string) {
			return []string{"format", "--no-cache", "--force-exclude", "--stdin-filename", "./" + file}, ""
		},
	}
	return []*lang.Formatter{black, ruff}
}
