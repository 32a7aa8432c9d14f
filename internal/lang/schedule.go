package lang

import (
	"fmt"
	"time"
)

// Schedule tells when a tool's lines of releases came out.
type Schedule struct {
	// Oldest is the last number of the oldest line with which Huginn can run tests, and Prefix what comes before it.
	// Step is what each later line adds to it.
	Prefix       string
	Oldest, Step int
	// Year and Month are when that line came out, and Months is the time from one line to the next.
	Year   int
	Month  time.Month
	Months int
}

// InUseAt is the newest line that projects used at a time, as in "3.11". It is empty if there is no schedule.
func (s Schedule) InUseAt(when time.Time) string {
	// Packages take a while to support a new line.
	const monthsToAdopt = 4
	if s.Months == 0 {
		return ""
	}
	months := (when.Year()-s.Year)*12 + int(when.Month()-s.Month) - monthsToAdopt
	return fmt.Sprint(s.Prefix, s.Oldest+max(months, 0)/s.Months*s.Step)
}

// TimeVariable is a Machine.Dated for a package manager that reads the time itself from a variable.
func TimeVariable(name string) func(time.Time) string {
	return func(when time.Time) string { return name + "=" + when.UTC().Format(time.RFC3339) }
}
