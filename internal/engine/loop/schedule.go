package loop

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a small image has no zones of its own

	"github.com/robfig/cron/v3"
)

// Schedule says when a loop runs without being asked.
type Schedule struct {
	Cron     string `yaml:"cron" json:"cron" required:"true"`
	TimeZone string `yaml:"time_zone" json:"time_zone,omitempty"`
	// Label, if set, gives the loop the oldest open issue that has it, and has had no run.
	Label string `yaml:"label" json:"label,omitempty"`
}

// Next is the first time after a moment at which it fires.
func (s Schedule) Next(after time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(cmp.Or(s.TimeZone, "UTC"))
	if err != nil || s.TimeZone == "Local" { // workers must agree
		return time.Time{}, fmt.Errorf("there is no time zone %q; write one such as Europe/Oslo or UTC", s.TimeZone)
	}
	line := strings.TrimSpace(s.Cron)
	if strings.Contains(line, "TZ=") || strings.HasPrefix(line, "@every") {
		return time.Time{}, errors.New(`cron takes five fields, such as "0 3 * * 1-5", and the zone goes in time_zone`)
	}
	times, err := cron.ParseStandard(line)
	if err != nil {
		return time.Time{}, fmt.Errorf(
			`cron takes minute, hour, day, month and weekday (Sunday is 0), such as "0 3 * * 1-5": %w`,
			err,
		)
	}
	next := times.Next(after.In(zone))
	// When the clocks go back, an hour comes twice. Only a line for every hour fires in both.
	const wallClock = "2006-01-02 15:04"
	fields := strings.Fields(line)
	if len(fields) == 5 && !strings.HasPrefix(fields[1], "*") {
		for !next.IsZero() && next.Format(wallClock) <= after.In(zone).Format(wallClock) {
			next = times.Next(next)
		}
	}
	if next.IsZero() {
		return next, errors.New("this cron line names a day that never comes")
	}
	return next, nil
}
