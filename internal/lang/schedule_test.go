package lang

import (
	"testing"
	"time"
)

func TestWhichVersionsWereInUse(t *testing.T) {
	yearly := Schedule{Prefix: "3.", Oldest: 9, Step: 1, Year: 2020, Month: time.October, Months: 12}
	evenOnly := Schedule{Oldest: 18, Step: 2, Year: 2022, Month: time.April, Months: 12}
	for _, c := range []struct {
		schedule   Schedule
		date, want string
	}{
		{yearly, "2015-01-01", "3.9"},
		{yearly, "2022-11-01", "3.10"},
		{yearly, "2023-02-01", "3.11"},
		{evenOnly, "2024-12-31", "22"},
		{Schedule{}, "2024-12-31", ""},
	} {
		when, _ := time.Parse(time.DateOnly, c.date)
		got := c.schedule.InUseAt(when)
		if got != c.want {
			t.Errorf("%+v on %s: got %q, want %q", c.schedule, c.date, got, c.want)
		}
	}
}
