package run

import (
	"cmp"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// Withheld is the run's latest commits, which are only pushed once a writer has seen them all.
type Withheld struct {
	// Parent is the commit that they go on top of. IDs are theirs, oldest first.
	Parent string
	IDs    []string
	// Reasons are sentences that say why a writer has to look.
	Reasons []string
}

// Release is the run's last step: to have its withheld commits approved, and to push them.
type Release struct {
	// Ending is what the run comes to once they are pushed.
	Ending   Setback
	Approved bool
}

// withhold notes a commit that has not been pushed. The run's head is still its parent.
func (r *Run) withhold(id string, reasons []string) {
	if r.Withheld == nil {
		r.Withheld = &Withheld{Parent: r.Work.Head}
	}
	r.Withheld.IDs = append(r.Withheld.IDs, id)
	for _, reason := range reasons {
		if !slices.Contains(r.Withheld.Reasons, reason) {
			r.Withheld.Reasons = append(r.Withheld.Reasons, reason)
		}
	}
}

// PushedWork is the work as the branch has it, which is all that a later run can build on.
func (r *Run) PushedWork() Work {
	if r.Withheld == nil {
		return r.Work
	}
	return r.pushedWork
}

// AwaitsRelease reports whether the run has done its work, and waits for a writer to let it push.
func (r *Run) AwaitsRelease() bool { return r.Release != nil && r.Wait != nil }

// HasOutsideText reports whether the model may have been told the words of someone without write access.
func (r *Run) HasOutsideText() bool {
	if slices.ContainsFunc(r.Links(), Link.hasOutsideText) {
		return true
	}
	posts := slices.Clone(r.Task.Posts)
	if r.Work.Routine && len(posts) > 0 { // Huginn wrote that issue itself
		posts = posts[1:]
	}
	posts = append(posts, r.Task.Discussion()...)
	for _, remark := range r.Talk {
		posts = append(posts, remark.Post)
	}
	// An issue without a body still has its author's title.
	return slices.ContainsFunc(posts, func(post Post) bool { return post != Post{} && !post.Writer })
}

// ReleaseAsked parks the run, whose work is over, until writers approve or reject its withheld commits.
type ReleaseAsked struct {
	Approval ApprovalRequest `json:"held"`
	Ending   Setback         `json:"ending"`
}

func (e ReleaseAsked) apply(r *Run) {
	r.Release = &Release{Ending: e.Ending}
	r.Work.Unfinished = e.Ending.Cause != Completed
	r.Wait = &Wait{Seq: r.Seq, Since: r.Updated, Approval: &e.Approval, Files: map[string]bool{}}
	r.rested = r.Seq
}

// Released says that the remote has taken the withheld commits.
type Released struct {
	// IDs are theirs on the remote. They are new ones where the remote has made the commits again, to sign them.
	IDs []string `json:"ids"`
	// Head is the branch's. It is a later commit than those if people have pushed meanwhile.
	Head string `json:"head"`
	// Base is as in Committed.
	Base string `json:"base,omitempty"`
}

func (e Released) apply(r *Run) {
	for i, id := range r.Withheld.IDs {
		r.Work.rename(id, e.IDs[i])
	}
	r.Withheld = nil
	r.Packs = nil
	r.Patch = ""
	r.Cleared = e.Head
	r.Work.Base = cmp.Or(e.Base, r.Work.Base)
	if e.Head != r.Work.Head { // it also holds people's commits
		r.Work.Head = e.Head
		r.Shared = true
		if r.Release.Ending.Cause == Completed { // the proof was of other files
			r.proveAgain()
		}
	}
	r.pushedWork = r.Work
}

// proveAgain sends a run that is between two stages back to its proof.
func (r *Run) proveAgain() {
	prover := r.Loop.Prover()
	if prover != "" {
		r.Release = nil
		r.Visits = append(r.Visits, loop.Visit{Stage: prover, Ending: loop.Again})
		r.Granted.Visits = len(r.Visits)
	}
}

// rename gives a commit another id wherever the work names it. Its files are the same, so all that is known of it
// holds.
func (w *Work) rename(old, id string) {
	names := []*string{&w.Head, &w.Scaffold}
	for i := range w.Commits {
		names = append(names, &w.Commits[i].ID)
	}
	if w.Review != nil {
		names = append(names, &w.Review.Commit)
	}
	if w.Proof != nil {
		names = append(names, &w.Proof.Base, &w.Proof.Head)
		for i := range w.Proof.Runs {
			names = append(names, &w.Proof.Runs[i].Commit)
		}
	}
	if w.Red != nil {
		names = append(names, &w.Red.Base, &w.Red.Commit)
		for i := range w.Red.Runs {
			names = append(names, &w.Red.Runs[i].Commit)
		}
	}
	for _, name := range names {
		if *name == old {
			*name = id
		}
	}
}
