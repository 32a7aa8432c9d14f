package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/huginn-bot/huginn/internal/text"
)

// ReadResults reads a folder of results, its results.jsonl, or a report of SWE-bench's harness.
func ReadResults(path string) (results []Result, err error) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		results, err = folder(path).all()
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s holds no results; name a folder that was given as --out", path)
		}
		return results, err
	}
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	var report struct {
		Submitted []string `json:"submitted_ids"`
		Resolved  []string `json:"resolved_ids"`
		Broken    []string `json:"infra_failure_ids"`
	}
	if json.Unmarshal(data, &report) != nil || report.Submitted == nil {
		return decode(path, data, func(r Result) (string, error) { return r.ID, nil })
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(report.Submitted))) {
		result := Result{Prediction: Prediction{ID: id}, Grade: Grade{Status: Unresolved}}
		if slices.Contains(report.Resolved, id) {
			result.Grade.Status = Resolved
		} else if slices.Contains(report.Broken, id) {
			result.Grade.Status = Ungraded
		}
		results = append(results, result)
	}
	return results, nil
}

// Comparison holds two sets of results against each other, task by task.
type Comparison struct {
	// Pairs counts the tasks that count on both sides, and LeftOut the others.
	Pairs   int      `json:"pairs"`
	LeftOut int      `json:"left_out"`
	Both    int      `json:"both"`
	Neither int      `json:"neither"`
	OnlyA   []string `json:"only_a"`
	OnlyB   []string `json:"only_b"`
	// ChiSquared is McNemar's, with the correction for continuity. P is two-sided, and Exact if it is the binomial's.
	ChiSquared float64 `json:"chi_squared"`
	P          float64 `json:"p"`
	Exact      bool    `json:"exact"`
	// A and B add up the paired results.
	A Summary `json:"a"`
	B Summary `json:"b"`
}

// Compare pairs results by task.
func Compare(a, b []Result) (Comparison, error) {
	c, others := Comparison{OnlyA: []string{}, OnlyB: []string{}}, map[string]Result{}
	for _, result := range b {
		others[result.ID] = result
	}
	var pairedA, pairedB []Result
	for _, one := range a {
		other := others[one.ID]
		delete(others, one.ID)
		edited := one.Task != other.Task && one.Task != "" && other.Task != ""
		switch {
		case edited || !one.Counts() || !other.Counts():
			c.LeftOut++
			continue
		case one.Resolved() && other.Resolved():
			c.Both++
		case one.Resolved():
			c.OnlyA = append(c.OnlyA, one.ID)
		case other.Resolved():
			c.OnlyB = append(c.OnlyB, one.ID)
		default:
			c.Neither++
		}
		pairedA = append(pairedA, one)
		pairedB = append(pairedB, other)
	}
	c.Pairs = len(pairedA)
	c.LeftOut += len(others)
	if c.Pairs == 0 {
		return c, errors.New("no task is graded in both results")
	}
	c.A = Summarize(pairedA)
	c.B = Summarize(pairedB)
	c.ChiSquared, c.P, c.Exact = mcNemar(len(c.OnlyA), len(c.OnlyB))
	return c, nil
}

// mcNemar tests whether two counts of discordant pairs differ by more than chance.
func mcNemar(a, b int) (chiSquared, p float64, exact bool) {
	const fewest = 25 // below it, χ² is a poor stand-in for the binomial
	n := a + b
	if n > 0 {
		chiSquared = math.Pow(float64(max(a-b, b-a, 1)-1), 2) / float64(n)
	}
	if n >= fewest {
		return chiSquared, math.Erfc(math.Sqrt(chiSquared / 2)), false
	}
	for k, term := 0, math.Pow(0.5, float64(n)); k <= min(a, b); k++ {
		p = p + 2*term
		term = term * float64(n-k) / float64(k+1)
	}
	return chiSquared, min(p, 1), true
}

func (c Comparison) String() string {
	said := fmt.Sprintf(
		"%15s%14s%14s\n%-15s%14d%14d\n%-15s%14d%14d\n\n",
		"",
		"B resolved",
		"B did not",
		"A resolved",
		c.Both,
		len(c.OnlyA),
		"A did not",
		len(c.OnlyB),
		c.Neither,
	)
	said += fmt.Sprintf("Of %s, A resolves %d and B %d.", text.Plural(c.Pairs, "task"), c.A.Resolved, c.B.Resolved)
	if c.A.Proven+c.B.Proven > 0 {
		said += fmt.Sprintf(` False "proven": %d and %d.`, len(c.A.FalseProven), len(c.B.FalseProven))
	}
	if c.LeftOut > 0 {
		said += fmt.Sprintf(" Left out, for lack of a grade of the same task on both sides: %d.", c.LeftOut)
	}
	p := "p"
	if c.Exact {
		p = "exact p"
	}
	return fmt.Sprintf("%s\nMcNemar: χ² = %.2f, %s = %.3g. %s", said, c.ChiSquared, p, c.P, c.verdict())
}

func (c Comparison) verdict() string {
	switch {
	case c.A.Resolved == c.B.Resolved:
		return "Neither is ahead."
	case c.P >= 0.05:
		return "Chance could explain the difference."
	case c.A.Resolved > c.B.Resolved:
		return "A is better, at the 5% level."
	}
	return "B is better, at the 5% level."
}
