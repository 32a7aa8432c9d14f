package python

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	pinnedRequirement = regexp.MustCompile(`(?m)^([A-Za-z0-9][\w.-]*(?:\[[\w,.-]+\])?) *== *[\w.!+]+ *(?:#.*|\\)?\r?$`)
	python3Minor      = regexp.MustCompile(`^3\.(\d+)`)
)

// pinnedIn names the packages that have one exact version in the requirements files among pip's arguments.
func (m manifests) pinnedIn(arguments []string) (names []string) {
	for _, file := range arguments {
		names = append(names, lang.Captures(pinnedRequirement, m.tree.Text(m.dir, file))...)
	}
	return lang.Distinct(names)
}

// needsOfPins keeps a project with exact versions to the Pythons that its CI has tested. Those versions seldom build or
// run on a Python that came after them.
func (m manifests) needsOfPins(inCI []string) []lang.Need {
	const oldestUsable = 7
	newest := 0
	for _, version := range inCI {
		match := python3Minor.FindStringSubmatch(version)
		if match != nil {
			minor, _ := strconv.Atoi(match[1]) // these are digits
			newest = max(newest, minor)
		} else if !strings.HasPrefix(version, "pypy") && !strings.HasPrefix(version, "2.") {
			return nil // such as 3.x, which is the latest
		}
	}
	locked, _ := m.locked()
	main, forTests := m.requirementsFiles()
	pinned := m.pinnedIn(slices.Concat(main, forTests))
	if newest < oldestUsable || len(locked)+len(pinned) == 0 {
		return nil
	}
	return []lang.Need{{Tool: pythonTool, Accepts: fmt.Sprintf("<3.%d", newest+1), Source: "the project's CI"}}
}
