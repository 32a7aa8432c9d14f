package python

import (
	"encoding/json"
	"regexp"

	"github.com/huginn-bot/huginn/internal/lang"
)

func languageServer() *lang.LanguageServer {
	return &lang.LanguageServer{
		Program: "pyright-langserver",
		Installation: lang.Installation{
			Name:  "pyright",
			Probe: "command -v pyright-langserver >/dev/null && node --version >/dev/null",
			Line:  "npm install -g pyright",
		},
		Line:        "exec pyright-langserver --stdio",
		LanguageIDs: map[string]string{".py": "python", ".pyi": "python"},
		Settings:    []string{"pyrightconfig.json", "pyproject.toml"},
		Options:     `{}`,
		Loaded:      pyrightLoaded,
	}
}

var pyrightFileCount = regexp.MustCompile(`^(Found \d+|No) source file`)

func pyrightLoaded(method string, params []byte) (done bool, failure string) {
	var logged struct{ Message string }
	if method != "window/logMessage" || json.Unmarshal(params, &logged) != nil {
		return false, ""
	}
	return pyrightFileCount.MatchString(logged.Message), ""
}
