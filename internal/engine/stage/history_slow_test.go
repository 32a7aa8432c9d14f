//go:build slow

package stage_test

import (
	"testing"
)

func TestThePlannerIsShownTheCommitThatIntroducedTheBug(t *testing.T) {
	f, commits := withHistory(t, fixScript(nil), fixed, buggy, buggy)
	f.begin(f.task("fix"))
	f.drive()
	f.wantTold("plan/1", "-    return min(max(value, low), high)")
	found := f.Work.History.Commit
	if found == nil || found.ID != commits[1] || found.Pull != 4 {
		t.Errorf("got %+v", f.Work.History)
	}
}
