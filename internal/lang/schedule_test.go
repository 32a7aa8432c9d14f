package lang

import (
	"testing"
	"time"
)

func TestWhichVersionsWereInUse(t *testing.T) {
	yearly := Tool{Schedule: Schedule{Prefix: "3.", Oldest: 9, Year: 2020, Month: time.October, Months: 12}}
	evenOnly := Tool{Step: 2, Schedule: Schedule{Oldest: 18, Year: 2022, Month: time.April, Months: 12}}
	for _, c := range []struct {
		tool       Tool
		date, want string
	}{
		{yearly, "2015-01-01", "<3.10"},
		{yearly, "2022-11-01", "<3.11"},
		{yearly, "2023-02-01", "<3.12"},
		{evenOnly, "2024-12-31", "<23"},
		{Tool{}, "2024-12-31", ""},
	} {
		when, _ := time.Parse(time.DateOnly, c.date)
		got := c.tool.InUseAt(when)
		if got != c.want {
			t.Errorf("%+v on %s: got %q, want %q", c.tool.Schedule, c.date, got, c.want)
		}
	}
}
