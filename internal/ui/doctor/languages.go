package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// codeTools reports on the language servers and debuggers, and on the parts that each language lacks. Huginn works
// without them, so their absence is no warning.
func (d *Doctor) codeTools(ctx context.Context) {
	canDebug := d.data.Tier() != sandbox.Landlock
	var present, absent, installs []string
	for _, program := range optionalPrograms(canDebug) {
		said, worked, err := d.data.Try(ctx, program.Probe)
		if worked && err == nil {
			present = append(present, strings.TrimSpace(program.Name+" "+versionNumber.FindString(said)))
			continue
		}
		absent = append(absent, program.Name)
		installs = append(installs, program.Line)
	}
	detail := "language servers and debuggers: " + cmp.Or(strings.Join(present, ", "), "none")
	remedy := ""
	if absent != nil {
		detail += "; not working in the sandbox: " + strings.Join(absent, ", ")
		remedy = "They are optional. To give the model more, put them on Huginn's PATH: " +
			strings.Join(installs, "; ") + "."
	}
	if !canDebug {
		detail += "; this tier allows no debugger"
	}
	d.found("languages", OK, detail, remedy)
	for _, gap := range languageGaps() {
		d.found("languages", OK, gap, "")
	}
}

// optionalPrograms lists each language server once, and then each debugger.
func optionalPrograms(withDebuggers bool) []lang.Installation {
	var servers, debuggers []lang.Installation
	for _, language := range known.Languages() {
		if language.Server != nil && !slices.Contains(servers, language.Server.Installation) {
			servers = append(servers, language.Server.Installation)
		}
		if withDebuggers && language.Debugger != nil && !slices.Contains(debuggers, language.Debugger.Installation) {
			debuggers = append(debuggers, language.Debugger.Installation)
		}
	}
	return slices.Concat(servers, debuggers)
}

// languageGaps has one line for each group of languages that lack the same parts.
func languageGaps() []string {
	var gaps []string
	languages := map[string][]string{}
	for _, language := range known.Languages() {
		gap := strings.Join(language.Lacks(), ", no ")
		if gap == "" {
			continue
		}
		if languages[gap] == nil {
			gaps = append(gaps, gap)
		}
		languages[gap] = append(languages[gap], language.Name)
	}
	var lines []string
	for _, gap := range gaps {
		lines = append(lines, "for "+strings.Join(languages[gap], ", ")+" Huginn has no "+gap)
	}
	return lines
}
