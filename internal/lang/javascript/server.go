package javascript

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

func languageServer() *lang.LanguageServer {
	return &lang.LanguageServer{
		Program: "typescript-language-server",
		Installation: lang.Installation{
			Name:  "typescript-language-server",
			Probe: "typescript-language-server --version",
			Line:  "npm install -g typescript-language-server@4 typescript@5",
		},
		Line: "exec typescript-language-server --stdio",
		LanguageIDs: map[string]string{
			".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
			".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
		},
		Settings: []string{"[tj]sconfig*.json", "package.json"},
		// Its second server would answer from one file alone while the project loads.
		Options: `{"disableAutomaticTypingAcquisition": true, "tsserver": {"useSyntaxServer": "never"}}`,
		Lazy:    true,
		Reserved: strings.Fields(`break case catch class const continue debugger default delete do else enum export
			extends false finally for function if import in instanceof let new null return super switch this throw
			true try typeof var void while with yield`),
		Diagnose: tsserverDiagnostics,
	}
}

// tsserverDiagnostics asks the compiler behind typescript-language-server, which itself only publishes.
func tsserverDiagnostics(request lang.ServerRequest, uri string) (found []lang.ServerDiagnostic, err error) {
	type fileArguments struct {
		File string `json:"file"`
	}
	type command struct {
		Command   string `json:"command"`
		Arguments []any  `json:"arguments"`
	}
	for _, question := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var response struct {
			Body []struct {
				Start          struct{ Line int }
				Text, Category string
			}
		}
		params := command{"typescript.tsserverRequest", []any{question, fileArguments{uri}}}
		err := request("workspace/executeCommand", params, &response)
		if err != nil {
			return nil, err
		}
		for _, d := range response.Body {
			if d.Category == "error" || d.Category == "warning" {
				found = append(found, lang.ServerDiagnostic{
					Line: d.Start.Line, Warning: d.Category == "warning", Message: d.Text,
				})
			}
		}
	}
	return found, nil
}
