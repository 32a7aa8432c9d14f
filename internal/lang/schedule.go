package lang

import (
	"fmt"
	"time"
)

// Schedule tells when a tool's lines of releases came out.
type Schedule struct {
	// Oldest is the last number of the oldest line with which Huginn can run tests, and Prefix what comes before it.
	Prefix string
	Oldest int
	// Year and Month are when that line came out, and Months is the time from one line to the next.
	Year   int
	Month  time.Month
	Months int
}

// InUseAt is the range of versions that projects used at a time, as in "<3.11". It is empty if that is not known.
func (t Tool) InUseAt(when time.Time) string {
	// Packages take a while to support a new line.
	const monthsToAdopt = 4
	s := t.Schedule
	if s.Months == 0 {
		return ""
	}
	months := (when.Year()-s.Year)*12 + int(when.Month()-s.Month) - monthsToAdopt
	newest := s.Oldest + max(months, 0)/s.Months*max(t.Step, 1)
	return fmt.Sprintf("<%s%d", s.Prefix, newest+1)
}
