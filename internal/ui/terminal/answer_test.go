package terminal

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

func TestOnlyAYesAllowsACommand(t *testing.T) {
	waiting := &run.Run{Steering: run.Steering{Wait: &run.Wait{Approval: &run.ApprovalRequest{Command: "make deploy"}}}}
	for said, want := range map[string]bool{"y\n": true, " Yes\n": true, "\n": false, "no\n": false, "you must not\n": false} {
		got := meaning(waiting, "", said).Decision
		if got == nil || got.Approved != want {
			t.Errorf("%q means %+v", said, got)
		}
	}
}
