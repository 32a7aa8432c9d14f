package proof

import (
	"context"
	"errors"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Prover proves changes to one repository.
type Prover struct {
	Mirror *gitops.Mirror
	// Dir is where it makes its checkouts, which it removes again.
	Dir string
	// Results is a folder in which the base's test results are kept for later proofs.
	Results string
	// Open puts a box round a checkout, with its dependencies ready. It is called again whenever the checkout
	// has moved to another commit. With base, the checkout holds the base and nothing else.
	// A *sandbox.SetupError from it is the environment's fault.
	Open     func(ctx context.Context, workspace *gitops.Workspace, base bool) (*sandbox.Box, error)
	Settings config.Repository
	// Progress, if set, is told in a few words what starts to run.
	Progress func(doing string)
}

// Repro names tests that should fail at the base.
type Repro struct {
	Base string `json:"base"`
	// Commit holds the tests. Only Files are taken from it, and put on the base.
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
	Tests  []string `json:"tests"`
	// Repeat, if set, is for an intermittent bug: one failure in so many runs is red, and green needs them all.
	Repeat int `json:"repeat,omitempty"`
}

// Red is the outcome of running a Repro. It is a stored format.
type Red struct {
	Repro
	// Verdict is empty if the tests were red. Otherwise it is NotReproduced or Environment, and Reason
	// tells the author of the tests what happened, with the output that they need.
	Verdict Verdict `json:"verdict,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Failure string  `json:"failure,omitempty"`
	Runs    []Run   `json:"runs,omitempty"`
}

// Red runs the tests at the base.
func (p Prover) Red(ctx context.Context, repro Repro) (Red, error) {
	return Red{}, errors.ErrUnsupported
}

// Claim is a change and what is to be shown about it.
type Claim struct {
	Base, Head string
	// Red is what was seen to fail. Without it, the proof finds the changed tests itself.
	Red *Red
	// HarmlessOnly asks for no more than that no test is harmed.
	HarmlessOnly bool
	// Repeat is as in Repro, for tests that the proof finds itself.
	Repeat int
}

// Prove judges a claim. An error is Huginn's own trouble: whatever the repository does ends in a verdict.
func (p Prover) Prove(ctx context.Context, claim Claim) (Proof, error) {
	return Proof{}, errors.ErrUnsupported
}

// Doubts runs further tests, written without sight of the change, at the base and at head. It remarks on
// those that fail at both. A reason instead tells the author why the tests could not be run.
func (p Prover) Doubts(ctx context.Context, tests Repro, head string) (remarks []Remark, reason string, err error) {
	return nil, "", errors.ErrUnsupported
}

// Refreeze returns what a file that was frozen as frozen may hold instead of now: all of frozen, or,
// where tests share the file with source, now with the test items as they were. Nil is an absent file.
func Refreeze(path string, frozen, now []byte) []byte {
	return frozen
}
