package run

import (
	"reflect"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

func TestARecipeReadsBackAsItWasWritten(t *testing.T) {
	values := []string{"on", "1", "null", "~", "a: b", "# c", " d ", "e\nf\n", "<&>", "*", "[g", "'\"", "é😀", "\t"}
	for _, value := range values {
		recipe := Recipe{Setup: []string{"echo " + value}, Env: map[string]string{"NAME": value}}
		var read Recipe
		err := config.Decode("recipe", []byte(recipe.YAML()), &read)
		if err != nil || !reflect.DeepEqual(read, recipe) {
			t.Errorf("%q came back as %q from:\n%s%v", value, read.Env["NAME"], recipe.YAML(), err)
		}
	}
}

func TestARecipeOverrulesNoSetting(t *testing.T) {
	own := config.Repository{
		Env:      map[string]string{"A": "own"},
		Services: []config.Service{{Name: "db", Command: "own"}},
	}
	recipe := Recipe{
		Setup:    []string{"make deps"},
		Env:      map[string]string{"A": "found", "B": "found"},
		Services: []config.Service{{Name: "db", Command: "found"}, {Name: "queue", Command: "found"}},
	}
	want := config.Repository{
		Setup:    []string{"make deps"},
		Env:      map[string]string{"A": "own", "B": "found"},
		Services: []config.Service{{Name: "db", Command: "own"}, {Name: "queue", Command: "found"}},
	}
	got := recipe.AddTo(own)
	if !reflect.DeepEqual(got, want) || len(own.Env) != 1 || recipe.Env["A"] != "found" {
		t.Errorf("got %+v from %+v", got, own)
	}
}

func TestASearchLeavesNoTraceInALoopWithAStageOfTheSameName(t *testing.T) {
	own := loop.Loop{Stages: []loop.Stage{{ID: EnvironmentStage, Title: "Its own", MaxEntries: 1}}}
	r := new(Run)
	for _, event := range []Event{
		Started{}, SearchBegan{}, Entered{Stage: EnvironmentStage, Count: 1},
		Left{Ending: loop.Halted, Setback: Setback{Cause: Stuck}}, Prepared{Loop: own},
	} {
		event.apply(r)
	}
	next, _ := r.Loop.Next(r.Progress())
	r.Entering(next).apply(r)
	if r.Stage().Title != "Its own" || r.Setback.Cause != "" {
		t.Errorf("the run is in %+v after %+v", r.Stage(), r.Setback)
	}
}
