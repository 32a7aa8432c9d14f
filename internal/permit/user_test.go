package permit

import (
	"errors"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
)

func TestWhatAUserMaySeeAndSteer(t *testing.T) {
	const clone, written, read, other = 0, 1, 2, 3
	ann := SignedIn(store.Person{Login: "ann", Rights: []store.Right{{Repo: written, Name: "a/Shop", Write: true}, {Repo: read, Name: "a/docs"}}})
	for name, test := range map[string]struct {
		user User
		want [4]string
	}{
		"nobody":       {User{}, [4]string{"hidden", "hidden", "hidden", "hidden"}},
		"the operator": {Operator("The console"), [4]string{"steers", "steers", "steers", "steers"}},
		"a person":     {ann, [4]string{clone: "hidden", written: "steers", read: "sees", other: "hidden"}},
	} {
		for repo, want := range test.want {
			err, got := test.user.CheckWrite(int64(repo)), "steers"
			if errors.Is(err, store.ErrNotFound) {
				got = "hidden"
			} else if err != nil {
				got = "sees"
			}
			if got != want || test.user.Scope().Has(int64(repo)) != (want != "hidden") {
				t.Errorf("%s, repository %d: %s, want %s", name, repo, got, want)
			}
		}
	}
	if ann.CheckWriteByName("A/shop") != nil || ann.CheckWriteByName("a/docs") == nil || (User{}).WritesAny() {
		t.Error("the rights by name are not those by id")
	}

	wait := &run.Wait{Approval: &run.ApprovalRequest{Approvals: 2}, Approvers: []string{"bob"}}
	says(t, "a second writer", ann.WhyNoApproval(wait), "")
	wait.Approvers = []string{"ann"}
	says(t, "the same writer again", ann.WhyNoApproval(wait), "another writer")
	wait.Approvers = []string{"Ann"}
	says(t, "the same writer in other letters", ann.WhyNoApproval(wait), "another writer")
}
