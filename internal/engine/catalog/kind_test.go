package catalog_test

import (
	"encoding/json"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

func TestEveryBuiltInLoopDeclaresItsKind(t *testing.T) {
	for _, name := range (catalog.Catalog{}).Loops() {
		l, err := catalog.Catalog{}.Loop(name)
		if err != nil || l.DeclaredKind == "" || loop.KindOf(name) != l.DeclaredKind {
			t.Errorf("%s declares %q and has the kind %q: %v", name, l.DeclaredKind, loop.KindOf(name), err)
		}
	}
}

func TestTheKindOfARepositorysLoop(t *testing.T) {
	for _, test := range []struct {
		name, key string
		want      loop.Kind
		refused   bool
	}{
		{name: "verify", want: loop.KindVerify},
		{name: "verify", key: "kind: verify\n", want: loop.KindVerify},
		{name: "verify", key: "kind: review\n", refused: true},
		{name: "own"},
		{name: "own", key: "kind: verify\n", refused: true},
	} {
		file := "name: " + test.name + "\n" + test.key + "stages: [{id: prove, gate: {check: proof}}]\n"
		l, err := catalog.Catalog{}.Parse(test.name+".yml", []byte(file))
		if test.refused != (err != nil) || err == nil && l.Kind() != test.want {
			t.Errorf("%q has the kind %q: %v", file, l.Kind(), err)
		}
	}
}

func TestALoopFromAJournalHasItsKind(t *testing.T) {
	var pinned loop.Loop
	err := json.Unmarshal([]byte(`{"name": "review", "version": 1, "stages": []}`), &pinned)
	if err != nil || pinned.Kind() != loop.KindReview {
		t.Errorf("its kind is %q: %v", pinned.Kind(), err)
	}
}
