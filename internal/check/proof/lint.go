package proof

import (
	"context"
	"sync"

	"github.com/huginn-bot/huginn/internal/check/lint"
	"github.com/huginn-bot/huginn/internal/text"
)

func (t *trial) lint(ctx context.Context) error {
	introduced, troubles, err := t.introduced(ctx, paths(t.change.files))
	var bugs, style []string
	for _, d := range introduced {
		if d.Bug {
			bugs = append(bugs, d.String())
		} else {
			style = append(style, d.String())
		}
	}
	t.block("lint_bug", "Linters find likely bugs that the change introduced.", bugs, "")
	t.note("lint_style", "Linters remark on the style of the change.", style, "")
	for _, language := range lint.WithoutLinter(paths(t.change.files)) {
		troubles = append(troubles, language+": Huginn has no linter for it, beyond any in the `linters` setting")
	}
	t.note("lint_missing", "These linters did not run.", troubles, "")
	return err
}

// introduced lints the head, and compares it with the base if anything is found.
func (l *lab) introduced(ctx context.Context, files []string) (introduced []lint.Diagnostic, troubles []string, err error) {
	var reports [2]lint.Report
	run := func(v version) (lint.Report, error) {
		c, err := l.open(ctx, v)
		if err != nil {
			return lint.Report{}, err
		}
		return lint.Run(ctx, c.box, lint.Request{Files: files, Own: l.Settings.Linters, Timeout: l.Settings.Proof.TestTimeout})
	}
	atBase := sync.OnceValues(func() (lint.Report, error) { return run(l.baseVersion()) })
	atHead := func() (lint.Report, error) { return run(l.headVersion()) }
	// Some linters analyse every dependency, and only the base may leave that in the cache for later runs.
	if lint.CachesDependencies(files) {
		_, _ = atBase() // its error only matters if it is compared
	}
	for i, v := range []version{l.headVersion(), l.baseVersion()} {
		reports[i], err = []func() (lint.Report, error){atHead, atBase}[i]()
		if err != nil {
			return nil, nil, err
		}
		for _, pass := range reports[i].Passes {
			count := 0
			for _, d := range reports[i].Diagnostics {
				if d.Linter == pass.Linter {
					count++
				}
			}
			if pass.Trouble == "" {
				l.rows = append(
					l.rows,
					Run{What: pass.Linter, Commit: v.name, Command: pass.Command, Outcome: text.Plural(count, "diagnostic"), Times: 1, Took: pass.Took},
				)
			} else if i == 0 {
				troubles = append(troubles, pass.Linter+": "+pass.Trouble)
			}
		}
		if len(reports[i].Diagnostics) == 0 {
			break
		}
	}
	return lint.Introduced(reports[1].Diagnostics, reports[0].Diagnostics), troubles, nil
}

// Diagnostics returns what linters say of the files at head, and did not say at the base.
// Where they cannot run, there is none.
func (p Prover) Diagnostics(ctx context.Context, base, head string, files []string) ([]lint.Diagnostic, error) {
	lab, err := p.newLab(ctx, base, head)
	if err != nil {
		return nil, err
	}
	defer lab.close()
	introduced, _, err := lab.introduced(ctx, files)
	_, broken := asEnvironment(err)
	if broken {
		return nil, nil
	}
	return introduced, err
}
