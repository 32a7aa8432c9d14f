package result

import (
	"context"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// finishing is the arguments of finish, for a change and for a tester's cases alike, since their stages share one list
// of tools.
type finishing struct {
	Summary string   `json:"summary" jsonschema:"What you did and why, in a sentence or two. It goes into any commit."`
	Files   []string `json:"files,omitempty" jsonschema:"New files that a command made and that belong to the change, or the test files that your stage asks for."`
	Tests   []string `json:"tests,omitempty" jsonschema:"Only if your stage asks for them: tests, as their runner names them."`
}

const finishDescription = "End the stage, and hand in your work."

func (t *Tools) finish() agent.Tool {
	if len(t.run.Task.Threads) == 0 || t.run.Revision != nil {
		return closing(
			t.run,
			"finish",
			finishDescription,
			func(ctx context.Context, a finishing) (run.Result, error) { return t.finished(ctx, a, nil) },
		)
	}
	type arguments struct {
		finishing
		Replies []string `json:"replies,omitempty" jsonschema:"A short answer to each review comment, in their order."`
	}
	return closing(t.run, "finish", finishDescription, func(ctx context.Context, a arguments) (run.Result, error) {
		return t.finished(ctx, a.finishing, a.Replies)
	})
}

func (t *Tools) finished(ctx context.Context, a finishing, replies []string) (run.Result, error) {
	// After this, nobody could be told that a lockfile has not followed its manifest.
	err := t.checkout.UpdateLockfiles(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := t.checkout.Workspace.Changes(ctx)
	if err != nil {
		return nil, err
	}
	result := run.Finished{Summary: role.Prose(a.Summary), Files: t.checkout.TidyPaths(a.Files)}
	for _, reply := range replies {
		result.Replies = append(result.Replies, role.Prose(reply))
	}
	marked := t.checkout.Unresolved()
	if len(marked) > 0 {
		return nil, agent.Refuse("Conflict markers are left in %s.", strings.Join(marked, ", "))
	}
	var unnamed []string
	for _, change := range changes {
		if !t.checkout.Belongs(change, result.Files) {
			unnamed = append(unnamed, change.Path)
		}
	}
	doubt := ""
	if len(unnamed) > 0 {
		doubt = fmt.Sprintf(
			`These new files will not be committed unless you name them in "files": %s.`,
			text.Line(strings.Join(unnamed, ", "), 1000),
		)
	} else if len(changes) == 0 && t.run.Phase() > 0 {
		doubt = "Nothing has changed in the work tree."
	}
	if doubt != "" && !t.warned {
		t.warned = true
		return nil, agent.Refuse("%s If that is right, call finish again.", doubt)
	}
	result.RewordsTest, err = t.rewordsTest(ctx, changes, result.Files)
	return result, err
}

func (t *Tools) redoTest() agent.Tool {
	return closing(
		t.run,
		"redo_test",
		"Go back to correct the frozen test, because it asks for the wrong thing.",
		func(_ context.Context, a reason) (run.Result, error) {
			if strings.TrimSpace(a.Reason) == "" {
				return nil, agent.Refuse("Say what is wrong with the test.")
			}
			return run.Disputed{Reason: role.Prose(a.Reason)}, nil
		},
	)
}
