package proof_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

type files = sandboxtest.Files

func with(sets ...files) files {
	all := files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func swap(text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			panic("the sample has no " + pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

func newProver(t *testing.T) (sandboxtest.Repo, proof.Prover) {
	t.Helper()
	repo, settings := sandboxtest.NewRepo(t), config.DefaultRepository(config.Limits{})
	settings.Proof.Repeat, settings.Proof.MutationTimeout, settings.Proof.TestTimeout = 1, 0, 3*time.Minute
	return repo, proof.Prover{
		Mirror: repo.Mirror, Dir: t.TempDir(), Results: t.TempDir(), Settings: settings,
		Open: func(_ context.Context, workspace *gitops.Workspace, _ string) (*sandbox.Box, error) {
			return sandboxtest.Sandbox(t).Open(workspace, sandbox.Options{Cache: sandbox.Store{Dir: sandboxtest.CacheDir(t), Write: true}})
		},
	}
}

// change is a commit on a sample, with the verdict that it must get and a kind of remark that must say why.
type change struct {
	files   files
	verdict proof.Verdict
	remark  string
}

func proven(f files, remark string) change   { return change{f, proof.Proven, remark} }
func unproven(f files, remark string) change { return change{f, proof.Unproven, remark} }
func notRed(f files) change                  { return change{f, proof.NotReproduced, ""} }

func judge(t *testing.T, base files, changes map[string]change) {
	t.Helper()
	t.Parallel()
	repo, prover := newProver(t)
	commit := repo.Add("", base)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		t.Run(name, func(t *testing.T) {
			want := changes[name]
			got, err := prover.Prove(t.Context(), proof.Claim{Base: commit, Head: repo.Add(commit, want.files)})
			if err != nil {
				t.Fatal(err)
			}
			expect(t, got, want.verdict, want.remark)
		})
	}
}

func expect(t *testing.T, got proof.Proof, verdict proof.Verdict, remark string) {
	t.Helper()
	if got.Verdict != verdict || remark != "" && !slices.ContainsFunc(got.Remarks, func(r proof.Remark) bool { return r.Kind == remark }) {
		t.Errorf("want %s with %q, got %s: %s\n%+v\n%+v", verdict, remark, got.Verdict, got.Reason, got.Remarks, got.Runs)
	}
}
