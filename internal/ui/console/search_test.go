package console

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score/scoretest"
	"github.com/huginn-bot/huginn/internal/store"
)

func TestASearchFindsWhatARowShows(t *testing.T) {
	r := newRig(t)
	start := func(title, repo, loop string, number, pull int, events ...run.Event) {
		task := run.Task{Loop: loop, Title: title, Number: number, Repo: run.Repo{ID: int64(len(repo)), Name: repo}}
		id, err := r.Store.Journals.Start(t.Context(), run.NewID(), task, nil)
		must(t, err)
		seq := r.play(id, slices.Concat(scoretest.Prepared(t, "small"), events)...).Seq
		must(t, r.Store.Inbox.Tell(t.Context(), id, "shown", run.Input{Shown: &run.Shown{Seq: seq, Pull: pull}}))
		r.play(id)
	}
	start("Opened", "acme/shop", "fix", 7, 12, slices.Concat(scoretest.Prove(), scoretest.End(run.Completed))...)
	start("Longer", "acme/shop", "review", 123, 0, scoretest.End(run.NotReproduced)...)
	start("Asks (a.*b)", "acme/website", "fix", 12, 0, run.Entered{Stage: "reproduce", Count: 1}, run.Asked{Questions: []string{"Which?"}})
	for query, want := range map[string]string{
		"q=#12": "Asks (a.*b), Opened", "q=PR #12": "Opened", "q=shop#123": "Longer", "q=shop #12": "Opened", "q=#1": "",
		"q=not reproduced": "Longer", "q=PROVEN": "Opened", "q=writing a test": "Asks (a.*b)", "q=(a.*b)": "Asks (a.*b)", "q=O.*d": "", `q=\`: "",
		"repo=Acme/Shop": "Longer, Opened", "repo=acme": "", "loop=fix": "Asks (a.*b), Opened", "loop=review": "Longer",
	} {
		name, value, _ := strings.Cut(query, "=")
		var got []string
		for _, row := range get[RunList](r, "/runs?"+name+"="+url.QueryEscape(value)).Runs {
			got = append(got, row.Title)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s found %q, want %q", query, got, want)
		}
	}
	got := fmt.Sprint(get[store.Choices](r, "/filters"))
	if got != "{[acme/shop acme/website] [fix review]}" {
		t.Errorf("the filters are %s", got)
	}
}

func TestMemoryFindsAFactByAnythingThatItShows(t *testing.T) {
	r := newRig(t)
	first, second := store.Repo{Key: "1", Name: "acme/first"}, store.Repo{Key: "2", Name: "acme/second"}
	must(t, r.Store.Knowledge.Remember(t.Context(), first, store.Fact{ID: "aaaa1111", Kind: store.ToldFact, Text: "Use tabs."}))
	oldest := store.Fact{ID: "bbbb2222", Kind: store.ToldFact, Text: "Prices are cents.", Author: "ann", Source: "#12", Files: []string{"cart.py"}}
	must(t, r.Store.Knowledge.Remember(t.Context(), second, oldest))
	for i := range maxFacts {
		must(t, r.Store.Knowledge.Remember(t.Context(), second, store.Fact{ID: fmt.Sprint(i), Kind: store.CodeFact, Text: "More."}))
	}
	for _, words := range []string{"bbbb2222", "BBBB", "cents prices", "ann", "#12", "cart.py"} {
		known := get[Knowledge](r, "/memory?q="+url.QueryEscape(words))
		if len(known.Facts) != 1 || known.Facts[0].ID != oldest.ID || len(known.Repos) != 2 {
			t.Errorf("%s found %+v", words, known.Facts)
		}
	}
	known := get[Knowledge](r, "/memory?repo=1&q=bbbb2222")
	if len(known.Facts) != 0 || len(known.Matches) != 1 || known.Matches[0].Repo != second {
		t.Errorf("from another repository, the search gave %+v", known)
	}
}

func TestATranscriptIsSearchedAsItIsShown(t *testing.T) {
	r := newRig(t)
	call := agent.Call{ID: "a", Tool: "write_file", Arguments: `{"content": "if a \u003c b {\n\tsay(\"Größe\")"}`}
	id := r.begin("talk",
		run.Said{Message: agent.Message{Role: agent.RoleAssistant, Text: "GRÖSSE or GRÖßE?", Calls: []agent.Call{call}}},
		run.Said{Message: agent.Message{Role: agent.RoleTool, CallID: "a", Text: strings.Repeat("é", 5000) + " far down"}})
	for phrase, want := range map[string]string{
		"größe": "1 GRÖßE, 2 Größe", `say("`: `2 say("`, "a < b": "2 a < b", "FAR DOWN": "3 far down", "working": "0 Working", "write_file": "2 write_file", "u003c": "",
	} {
		var got []string
		found := get[Matches](r, "/runs/"+id+"/search?q="+url.QueryEscape(phrase))
		for _, match := range found.Matches {
			got = append(got, fmt.Sprint(match.Index, " ", match.Found))
		}
		if strings.Join(got, ", ") != want || found.Total != len(got) {
			t.Errorf("%s found %q of %d, want %q", phrase, got, found.Total, want)
		}
	}
}
