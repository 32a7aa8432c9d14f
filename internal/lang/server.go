package lang

import "path"

// LanguageServer is what differs from one server of the Language Server Protocol to the next.
type LanguageServer struct {
	Program      string
	Installation Installation
	// Line is the shell line that starts it.
	Line string
	// LanguageIDs gives the protocol's name for each extension that it reads.
	LanguageIDs map[string]string
	// Settings are patterns for the names of the files that it reads only when it starts.
	Settings []string
	// Options are its initializationOptions, in JSON.
	Options string
	// Loaded, if set, recognises the notification before which its answers are incomplete. Failure is set if the
	// server says there that it cannot load the project.
	Loaded func(method string, params []byte) (done bool, failure string)
	// Lazy is set if it may overlook a file that is neither open nor imported by one that is.
	Lazy bool
	// Reserved are the words that it would take for a new name, though the language does not.
	Reserved []string
	// Caveat says what its diagnostics leave out, where that is much.
	Caveat string
	// Diagnose, if set, asks for a document's errors and warnings in another way than the protocol's own.
	Diagnose func(request ServerRequest, uri string) ([]ServerDiagnostic, error)
}

func (s *LanguageServer) String() string { return s.Program }

// Reads reports whether a file is source that the server knows.
func (s *LanguageServer) Reads(file string) bool { return s.LanguageIDs[path.Ext(file)] != "" }

// ServerRequest sends a request to a language server, and decodes its answer into result.
type ServerRequest func(method string, params, result any) error

// ServerDiagnostic is an error or a warning about a line, counted from 1.
type ServerDiagnostic struct {
	Line    int
	Warning bool
	Message string
}
