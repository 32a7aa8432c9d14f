package lang

import (
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
)

// errorLines match a line that names a cause, the most telling kind first.
var errorLines = []*regexp.Regexp{
	// After one module has failed, Maven cannot resolve those that use it.
	regexp.MustCompile(`^\[FATAL\] |^\[ERROR\] Failed to execute goal`),
	regexp.MustCompile(
		`(?i)cannot find (module|package)|no module named|: (command )?not found|no matching (distribution|version)|could not (find|resolve)`,
	),
	regexp.MustCompile(`\b[A-Z]\w*(Error|Exception)( \[\w+\])?: |\bERR_\w+|\bE[A-Z]{5,}\b|Improperly`),
	regexp.MustCompile(`(?i)\b(error|fatal)\b[\]:\[ ]|\bERR!|\b404\b`),
	regexp.MustCompile(`(?i)failed|cannot|no such|missing|refused`),
}

var noise = regexp.MustCompile(`(?i)^\W*(npm )?warn|deprecat|^\s*(at |raise |throw |File ")`)

// FirstError picks the line of a failed command's output that says most about why, or else its last.
func FirstError(output string) string {
	const limit = 300
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for _, pattern := range errorLines {
		for _, line := range lines {
			if pattern.MatchString(line) && !noise.MatchString(line) {
				return text.Line(strings.TrimPrefix(line, "E "), limit)
			}
		}
	}
	return text.Line(lines[len(lines)-1], limit)
}
