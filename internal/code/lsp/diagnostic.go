package lsp

import (
	"cmp"
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Diagnostic is an error or a warning about a line, counted from 1.
type Diagnostic = lang.ServerDiagnostic

// Diagnostics gives what is wrong in a file as it is now, in the order of its lines. Hints are left out.
//
// They are always asked for. Of those that a server publishes unasked, nobody can tell when the last has come.
func (s *Servers) Diagnostics(ctx context.Context, file string) ([]Diagnostic, error) {
	return ask(ctx, s, file, func(ctx context.Context, s *session) ([]Diagnostic, error) {
		doc, err := s.show(ctx, file)
		if err != nil {
			return nil, err
		}
		diagnose := s.kind.Diagnose
		if diagnose == nil {
			diagnose = pullDiagnostics
		}
		request := func(method string, params, result any) error { return s.call(ctx, method, params, result) }
		all, err := diagnose(request, s.uri(doc.path))
		for i, d := range all {
			all[i].Line = max(d.Line, 1)
			all[i].Message = s.plain(d.Message)
		}
		slices.SortFunc(all, func(a, b Diagnostic) int {
			return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
		})
		return slices.Compact(all), err
	})
}

// Caveat says what the diagnostics of a file leave out, where that is much.
func Caveat(file string) string { return cmp.Or(serverOf(file), new(server)).Caveat }

func pullDiagnostics(request lang.ServerRequest, uri string) ([]Diagnostic, error) {
	var report struct{ Items []diagnostic }
	err := request("textDocument/diagnostic", about{TextDocument: textDocument{URI: uri}}, &report)
	var found []Diagnostic
	for _, d := range report.Items {
		if d.Severity <= severityWarning {
			found = append(found, Diagnostic{
				Line: d.Range.Start.Line + 1, Warning: d.Severity == severityWarning, Message: d.Message,
			})
		}
	}
	return found, err
}
