package loop_test

import (
	"reflect"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

func TestLeavingReviewOutLeavesOutNoOtherGate(t *testing.T) {
	fix, err := catalog.Catalog{}.Loop("fix")
	if err != nil {
		t.Fatal(err)
	}
	without := fix.WithoutReview()
	if without.Producer(loop.Findings) != "" || !reflect.DeepEqual(without.Stage(fix.Prover()), fix.Stage("prove")) {
		t.Errorf("the stages are %+v", without.Stages)
	}
	for _, gate := range []loop.Gate{{Check: loop.Check{Name: loop.CheckProof}}, {Check: loop.Check{Command: "make audit"}}, {Mode: "ai+human"}} {
		own := loop.Loop{Stages: []loop.Stage{{ID: "change", Produces: loop.Change}, {ID: "review", Produces: loop.Findings, Gate: gate}}}
		if !reflect.DeepEqual(own.WithoutReview(), own) {
			t.Errorf("the gate %+v was left out", gate)
		}
	}
}
