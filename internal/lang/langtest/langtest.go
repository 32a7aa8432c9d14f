// Package langtest holds what the tests of every ecosystem share.
package langtest

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Files is a lang.Source in memory.
type Files map[string]string

// Files lists the paths.
func (f Files) Files() ([]string, error) { return slices.Sorted(maps.Keys(f)), nil }

// ReadFile gives one file's content.
func (f Files) ReadFile(path string) ([]byte, error) {
	content, found := f[path]
	if !found {
		return nil, fs.ErrNotExist
	}
	return []byte(content), nil
}

// Outcomes writes cases in one line, as in "adds: passed; halves: failed assertion".
func Outcomes(cases []lang.Case) string {
	var all []string
	for _, c := range cases {
		all = append(all, strings.TrimSpace(c.Name+": "+string(c.Status)+" "+string(c.Cause)))
	}
	return strings.Join(all, "; ")
}

// Damaged gives copies of a text in which pieces are cut out, repeated or moved. They are the same in every run.
func Damaged(text string, count int) (copies []string) {
	random := rand.New(rand.NewPCG(uint64(len(text)), 1))
	for range count {
		places := []int{random.IntN(len(text) + 1), random.IntN(len(text) + 1), random.IntN(len(text) + 1)}
		slices.Sort(places)
		start, first, second, end := text[:places[0]], text[places[0]:places[1]], text[places[1]:places[2]], text[places[2]:]
		ways := []string{
			start,
			start + second + end,
			start + first + first + second + end,
			start + second + first + end,
		}
		copies = append(copies, ways[random.IntN(len(ways))])
	}
	return copies
}

// Fuzz runs a check on the samples and on damaged copies of them, and with -fuzz on whatever else Go makes of them.
func Fuzz(f *testing.F, check func(t *testing.T, text string), samples ...string) {
	f.Helper()
	for _, sample := range samples {
		f.Add(sample)
		for _, damaged := range Damaged(sample, 100) {
			f.Add(damaged)
		}
	}
	f.Fuzz(check)
}

// RequireEarned fails if a case has passed although the output lacks the word for that, or has failed without a cause.
func RequireEarned(t *testing.T, cases []lang.Case, output, word string) {
	t.Helper()
	for _, c := range cases {
		if (c.Status == lang.Failed) != (c.Cause != "") || c.Status == lang.Passed && !strings.Contains(output, word) {
			t.Errorf("got %+v from %q", c, output)
		}
	}
}

// Reading is what a parser must make of a runner's output. Want is written as by Outcomes.
type Reading struct {
	Output, Want string
	Complete     bool
}

// RequireReadings fails for each output that a parser reads otherwise.
func RequireReadings(t *testing.T, parse func(output string) ([]lang.Case, bool), readings []Reading) {
	t.Helper()
	for _, reading := range readings {
		cases, complete := parse(reading.Output)
		got := Outcomes(cases)
		if got != reading.Want || complete != reading.Complete {
			t.Errorf("%.40q: got %q, complete is %v", reading.Output, got, complete)
		}
	}
}
