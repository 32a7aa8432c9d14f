//go:build slow

package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestAChargeIsRefutedOrReproduced(t *testing.T) {
	t.Parallel()
	test := "from ranges import width\n\n\ndef test_sign():\n    assert width(0, 1) == %d\n"
	uphold := Call(
		"finish",
		`{"summary": "It is so.", "files": ["test_sign.py"], "tests": ["test_sign.py::test_sign"]}`,
	)
	w := Start(t, Sample(nil), script{
		"review": {
			Findings(
				finding("P0", "ranges.py", 5, "Imagined crash", ""),
				finding("P1", "ranges.py", 6, "The width is negative", ""),
			),
		},
		"refute/1": {With("refute", "reason", "It cannot happen.")},
		"refute/2": {
			Write("test_sign.py", fmt.Sprintf(test, -1)),
			uphold,
			Write("test_sign.py", fmt.Sprintf(test, 1)),
			uphold,
		},
	}, nil)
	number := w.OpenPull(
		colleague,
		standin.Proposal{
			Branch: "sign",
			Files:  files{"ranges.py": strings.Replace(Source, "high - low", "low - high", 1)},
		},
	)
	w.Ends(1, run.Done)
	holds(t, lastShown(t, w, "refute/2"), "shows no wrong behaviour")
	holds(t, w.Shown(number).Text(), "The width is negative", "Reproduced", "assert -1 == 1")
	lacks(t, w.Shown(number).Text(), "Imagined crash")

	// An old test can be the evidence, and then its file is not shown.
	w.Model.Answer(script{
		"review": {Findings(finding("P1", "ranges.py", 6, "The width is a sum", ""))},
		"refute": {
			Call(
				"finish",
				`{"summary": "It is so.", "files": ["test_ranges.py"], "tests": ["test_ranges.py::test_width"]}`,
			),
		},
	}.Play)
	number = w.OpenPull(
		colleague,
		standin.Proposal{
			Branch: "sum",
			Files:  files{"ranges.py": strings.Replace(Source, "high - low", "low + high", 1)},
		},
	)
	w.Ends(2, run.Done)
	holds(t, w.Shown(number).Text(), "Reproduced", "assert 7 == 3")
	lacks(t, w.Shown(number).Text(), "test_lower")
}
