package lsp

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

type server = lang.LanguageServer

// serverOf is nil if no server reads the file.
func serverOf(file string) *server {
	language := known.LanguageOf(file)
	if language == nil || language.Server == nil || !language.Server.Reads(file) {
		return nil
	}
	return language.Server
}

// noServerFor says why no server reads a file.
func noServerFor(file string) string {
	language := known.LanguageOf(file)
	if language != nil && language.Server == nil {
		return "Huginn has none for " + language.Name
	}
	served := known.LanguagesWith(func(language *lang.Language) bool { return language.Server != nil })
	return "there are servers only for " + strings.Join(served, ", ")
}

// isSetting reports whether a server reads a file only when it starts.
func isSetting(kind *server, file string) bool {
	return slices.ContainsFunc(kind.Settings, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(file))
		return matched
	})
}

// capabilities claims to watch files, so that no server does, and offers no way to create, move or delete one.
var capabilities = json.RawMessage(`{
	"workspace": {"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": {"dynamicRegistration": true}},
	"textDocument": {"hover": {"contentFormat": ["plaintext"]}, "diagnostic": {"dynamicRegistration": true}, "publishDiagnostics": {}},
	"experimental": {"serverStatusNotification": true}
}`)
