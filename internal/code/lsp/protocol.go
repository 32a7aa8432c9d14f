package lsp

import (
	"encoding/json"
	"strings"
)

// These are the parts of the Language Server Protocol that are used.

// position counts lines from 0, and characters in UTF-16 units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct{ Start, End position }

type location struct {
	URI   string
	Range span
}

type textEdit struct {
	Range   span
	NewText string
}

type workspaceEdit struct {
	Changes         map[string][]textEdit
	DocumentChanges []struct {
		// Kind is set if a file is to be created, moved or deleted.
		Kind         string
		TextDocument textDocument
		Edits        []textEdit
	}
}

type textDocument struct {
	URI        string  `json:"uri"`
	LanguageID string  `json:"languageId,omitempty"`
	Version    int     `json:"version,omitempty"`
	Text       *string `json:"text,omitempty"`
}

// about is the parameters of every message about a document.
type about struct {
	TextDocument   textDocument      `json:"textDocument"`
	ContentChanges []contentChange   `json:"contentChanges,omitempty"`
	Position       *position         `json:"position,omitempty"`
	Context        *referenceContext `json:"context,omitempty"`
	NewName        string            `json:"newName,omitempty"`
}

type contentChange struct {
	Text string `json:"text"`
}

type referenceContext struct {
	IncludeDeclaration bool `json:"includeDeclaration"`
}

type folder struct {
	URI  string `json:"uri"`
	Name string `json:"name"`
}

type initializeParams struct {
	// ProcessID stays null, since a server would look for it in vain and exit.
	ProcessID        *int            `json:"processId"`
	RootURI          string          `json:"rootUri"`
	WorkspaceFolders []folder        `json:"workspaceFolders"`
	Capabilities     json.RawMessage `json:"capabilities"`
	Options          json.RawMessage `json:"initializationOptions"`
}

type diagnostic struct {
	Range    span
	Severity int
	Message  string
}

const (
	severityError   = 1
	severityWarning = 2
)

// The errors after which a request is sent again.
const (
	codeContentModified = -32801
	codeServerCancelled = -32802
)

// oneOrMany is a list, of which a single member may be sent bare.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && string(data) != "null" {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// markup is a string, or an object that holds one.
type markup string

func (m *markup) UnmarshalJSON(data []byte) error {
	var content struct{ Value string }
	err := json.Unmarshal(data, &content)
	if err != nil {
		err = json.Unmarshal(data, &content.Value)
	}
	*m = markup(strings.TrimSpace(content.Value))
	return err
}
