package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxProblems = 20

// Report gathers what is wrong with one file, each problem at its line.
type Report struct {
	file string
	// lines says where each setting was, by a path such as stages[2].gate.check.
	lines    map[string]int
	problems []problem
}

// At adds a problem at a setting, or if the file leaves that out, at the nearest that it is part of.
func (r *Report) At(path, format string, args ...any) {
	for path != "" && r.lines[path] == 0 {
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
	r.problems = append(r.problems, problem{max(r.lines[path], 1), fmt.Sprintf(format, args...)})
}

// Err has one line for each problem, and is nil if there is none.
func (r *Report) Err() error {
	problems := slices.SortedStableFunc(slices.Values(r.problems), func(a, b problem) int { return a.line - b.line })
	more := len(problems) - maxProblems
	if more > 0 {
		problems = append(problems[:maxProblems], problem{0, fmt.Sprintf("and %d more", more)})
	}
	var errs []error
	for _, p := range problems {
		errs = append(errs, p.in(r.file))
	}
	return errors.Join(errs...)
}
