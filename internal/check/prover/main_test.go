package prover_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/check/prover/provertest"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	sandbox.Helper()
	os.Exit(m.Run())
}

type (
	files  = sandboxtest.Files
	change = provertest.Change
)

var expect = provertest.Expect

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

func newProver(t *testing.T) (sandboxtest.Repo, prover.Prover) {
	t.Helper()
	repo := sandboxtest.NewRepo(t)
	return repo, provertest.NewProver(t, repo)
}

func proven(f files, remark string) change {
	return change{Files: f, Verdict: proof.Proven, Remark: remark}
}

func unproven(f files, remark string) change {
	return change{Files: f, Verdict: proof.Unproven, Remark: remark}
}

func changed(f files) change {
	return change{Files: f, Verdict: proof.BehaviourChanged, Remark: proof.ExpectationsKind}
}

func notRed(f files) change { return change{Files: f, Verdict: proof.NotReproduced} }

func judge(t *testing.T, base files, changes map[string]change) {
	t.Helper()
	t.Parallel()
	provertest.Judge(t, base, changes)
}
