package golang

import (
	"embed"

	"github.com/huginn-bot/huginn/internal/lang"
)

//go:embed all:template
var templateFiles embed.FS

const pitfalls = `Go: errors that are dropped or shadowed; writes to a nil map; a typed nil in an interface; ` +
	`slices that share an array after append; goroutines that never end; locks and files that some ` +
	`path does not release; bytes taken for runes; integer overflow and truncating division.`

func languages() []lang.Language {
	return []lang.Language{{
		Name:       "Go",
		Extensions: []string{".go"},
		Grammar:    lang.Grammar{Scan: scanSymbols, Errors: syntaxErrors},
		Structure:  structure(),
		Linter:     linter(),
		Formatters: []*lang.Formatter{{Program: "gofmt", Extensions: []string{".go"}}},
		Server:     languageServer(),
		Debugger:   debugger(),
		Pitfalls:   pitfalls,
		SkipSigns:  `\b[tb]\.Skip(f|Now)?\(`,
		Template: &lang.ProjectTemplate{
			Name: "go", Files: templateFiles, Test: "TestVersion", TestFile: "version_test.go",
		},
		Policy: lang.CommandPolicy{
			Safe: []string{"go build", "go doc", "go list", "go test", "go version", "go vet", "gofmt"},
			UnsafeFlags: map[string][]string{
				"go":    {"-exec", "--exec", "-toolexec", "--toolexec", "-vettool", "--vettool"},
				"gofmt": {"-w"},
			},
			HarmlessVariables: []string{"GOMAXPROCS", "CGO_ENABLED"},
		},
	}}
}

func languageServer() *lang.LanguageServer {
	return &lang.LanguageServer{
		Program: "gopls",
		Installation: lang.Installation{
			Name: "gopls", Probe: "gopls version", Line: "go install golang.org/x/tools/gopls@latest",
		},
		Line:        "exec gopls",
		LanguageIDs: map[string]string{".go": "go"},
		Settings:    []string{"go.mod", "go.sum", "go.work", "modules.txt"},
		Options: `{
			"pullDiagnostics": true, "diagnosticsTrigger": "Save", "linksInHover": false, "staticcheck": false
		}`,
	}
}
