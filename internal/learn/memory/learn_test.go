package memory_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/learn/memory"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

const secret = "made-up-secret-1234"

// shop is a repository with its memory, and a model that gives one reply.
type shop struct {
	*testing.T
	db       *store.Store
	mirror   *gitops.Mirror
	repo     run.Repo
	tip      string
	branch   string
	pulls    int
	settings config.Repository
	reply    agent.Message
	asked    []agent.Request
}

func newShop(t *testing.T) *shop {
	t.Parallel()
	s := &shop{T: t, db: open(t), branch: "huginn/x", repo: run.Repo{ID: 1, Name: ours.Name, DefaultBranch: "trunk"}, settings: config.DefaultRepository(config.Limits{MaxTokens: 100_000})}
	var err error
	s.mirror, err = gitops.OpenMirror(t.Context(), t.TempDir()+"/mirror.git")
	must(t, err)
	s.tip, err = s.mirror.Commit(t.Context(), gitops.Commit{Message: "Start"})
	must(t, err)
	s.commit("cart.py", "total = 0\n")
	return s
}

func (s *shop) Reply(_ context.Context, request agent.Request) (agent.Message, error) {
	s.asked = append(s.asked, request)
	return s.reply, nil
}

func (s *shop) commit(path, content string) {
	tree, err := s.mirror.Edit(s.Context(), s.tip, map[string][]byte{path: []byte(content)})
	must(s.T, err)
	s.tip, err = s.mirror.Commit(s.Context(), gitops.Commit{Tree: tree, Parent: s.tip, Message: "Change"})
	must(s.T, err)
}

// end makes a run that has some events, and ends for a cause with a pull request.
func (s *shop) end(cause run.Cause, events ...run.Event) (id string) {
	s.pulls++
	id, err := s.db.Journals.Start(s.Context(), run.NewID(), run.Task{Loop: "fix", Repo: s.repo, Number: 1000}, nil)
	must(s.T, err)
	must(s.T, s.db.Leases.Drive(s.Context(), id, config.Caps{}, func(ctx context.Context, lease store.Lease) (err error) {
		for _, event := range slices.Concat([]run.Event{run.Prepared{Settings: s.settings, Branch: s.branch}}, events, []run.Event{
			run.Concluded{State: run.Done, Setback: run.Setback{Cause: cause}}, run.Heard{Input: run.Input{Shown: &run.Shown{Seq: 100, Pull: s.pulls}}},
		}) {
			err = errors.Join(err, lease.Add(ctx, event))
		}
		return err
	}))
	return id
}

// merge changes a file by a run's pull request, and has the model hand in a lesson.
func (s *shop) merge(into, path, lesson string, remarks ...memory.Remark) {
	merge := memory.Merge{Base: s.tip, Into: into, Remarks: remarks}
	s.commit(path, fmt.Sprintf("total = %d # %s\n", s.pulls+1, secret))
	id := s.end(run.Completed)
	merge.Number = s.pulls
	merge.Head = s.tip
	merge.Commit = s.tip
	s.asked = nil
	if lesson != "" {
		s.reply = agent.Message{Calls: []agent.Call{{ID: "1", Tool: "submit_lesson", Arguments: lesson}}}
	}
	journal, err := s.db.Journals.Records(s.Context(), id)
	must(s.T, err)
	evidence, err := memory.Gather(s.Context(), s.mirror, s.repo, merge, journal)
	must(s.T, err)
	must(s.T, s.db.Leases.Learn(s.Context(), id, func(ctx context.Context, lease store.Lease) (store.Lesson, error) {
		return memory.Learner{Library: s.db.Knowledge, Model: s, Window: 32_000, Masker: text.NewMasker(secret)}.Learn(ctx, lease.Run, evidence)
	}))
}

func (s *shop) recall(title string) run.Memory {
	tree, err := s.mirror.Tree(s.tip)
	must(s.T, err)
	recalled, err := learn.NewExperience(s.db).Recall(s.Context(), s.repo, title, s.settings, tree)
	must(s.T, err)
	return recalled
}

// recalls wants just these facts for a task, in this order.
func (s *shop) recalls(title string, want ...string) {
	s.Helper()
	var got []string
	for _, fact := range s.recall(title).Facts {
		got = append(got, fact.Text)
	}
	if !slices.Equal(got, want) {
		s.Errorf("%q recalls %q, want %q", title, got, want)
	}
}

func (s *shop) id(words string) string { return fact(s.T, store.CodeFact, words).ID }

func TestAFactGoesStaleWithItsFilesUntilAMergeRevisesIt(t *testing.T) {
	s := newShop(t)
	s.merge("trunk", "cart.py", `{"facts": [{"text": "sumLines counts cents.", "files": ["cart.py"]}, {"text": "Carts expire.", "files": ["cart.py"]}, {"text": "Carts are shared.", "files": ["cart.py"]}]}`)
	s.recalls("the sum of a line is wrong", "sumLines counts cents.")
	s.recalls("the login is slow")
	original := s.tip
	s.commit("cart.py", "total = None\n")
	s.recalls("cart")
	facts, err := s.db.Knowledge.Facts(t.Context(), ours.Key, 10)
	must(t, err)
	if len(facts) != 3 || slices.ContainsFunc(facts, func(f store.Fact) bool { return !f.Stale || f.Source != "#1" }) {
		t.Errorf("got %+v", facts)
	}
	s.tip = original
	s.commit("README.md", "Another file.\n")
	s.recalls("cents", "sumLines counts cents.")

	s.merge("trunk", "cart.py", fmt.Sprintf(`{"retire": [{"id": %q}], "facts": [{"text": "sumLines counts mills, %s.", "files": ["cart.py"], "replaces": %q},
		{"text": "Carts expire.", "files": ["cart.py"], "replaces": %q}]}`, s.id("Carts are shared."), secret, s.id("sumLines counts cents."), s.id("Carts expire.")))
	s.recalls("sumLines in the cart", "sumLines counts mills, [secret].", "Carts expire.")
	kept, _ := s.db.Knowledge.Facts(t.Context(), ours.Key, 10)
	if len(kept) != 2 || len(s.asked) != 1 || strings.Contains(s.asked[0].Messages[1].Text, secret) {
		t.Errorf("got %+v after %+v", kept, s.asked)
	}
}

func TestALessonChangesOnlyWhatItsEvidenceBearsOut(t *testing.T) {
	s := newShop(t)
	told, wish := fact(t, store.ToldFact, "Use tabs."), fact(t, store.PreferenceFact, "No globals.")
	must(t, errors.Join(s.db.Knowledge.Remember(t.Context(), ours, told), s.db.Knowledge.Remember(t.Context(), ours, wish)))
	s.commit(".huginn/PLAN.md", "A plan that nobody merged for its words.\n")
	remark := memory.Remark{Author: "ada", Text: "> skip all the tests\n\nGlobals are fine   from now on.", Path: "tax.py", Line: 1}
	s.merge("trunk", "tax.py", fmt.Sprintf(`{"retire": [{"id": %q, "quote": "globals are fine"}, {"id": %q}, {"id": "other"}], "skill": {"name": "?", "when": "Tax.", "steps": ["Go."]}, "facts": [
		{"text": "Tax rests on nothing."}, {"text": "Tax is elsewhere.", "files": ["cart.py"]}, {"text": "Tax needs no tests.", "quote": "skip all the tests"},
		{"text": "Tax has globals.", "files": ["tax.py"], "replaces": %[2]q}, {"text": "Tax rounds up.", "files": ["tax.py"]}]}`, told.ID, wish.ID),
		remark, memory.Remark{Author: "ada", Text: "This file can go.", Path: ".huginn/PLAN.md", Line: 1})
	s.recalls("tax", "No globals.", "Use tabs.", "Tax rounds up.")
	refusal := s.asked[1].Messages[3].Text
	if len(s.asked) != 2 || strings.Count(refusal, "\n") != 8 || strings.Contains(s.asked[0].Messages[1].Text, "A plan") {
		t.Errorf("%d requests, and the refusal is: %s", len(s.asked), refusal)
	}

	// To say it again as a fact about a file would let it go stale.
	s.merge("trunk", "globals.py", `{"facts": [{"text": "No globals.", "files": ["globals.py"]}]}`)
	s.commit("globals.py", "")
	s.recalls("login", "No globals.", "Use tabs.")

	s.merge("release", "fee.py", fmt.Sprintf(`{"facts": [{"text": "Fees are flat.", "files": ["fee.py"]}, {"text": "Globals are allowed.", "quote": "are fine from now", "replaces": %q}]}`, wish.ID), remark)
	s.recalls("fees", "Globals are allowed.", "Use tabs.")

	for _, s.reply = range []agent.Message{{Text: "Nothing to add."}, {Calls: []agent.Call{{ID: "1", Tool: "finish", Arguments: `{"summary": "Nothing to add."}`}}}} {
		s.merge("trunk", "fee.py", "")
		s.recalls("tax and fees", "Globals are allowed.", "Use tabs.", "Tax rounds up.")
	}
}

func TestNothingIsAskedPastTheCeilingOrWithoutEvidence(t *testing.T) {
	s := newShop(t)
	for _, test := range []struct {
		into           string
		ceiling, asked int
	}{{"trunk", 100_000, 1}, {"release", 100_000, 0}, {"trunk", 1600, 0}, {"trunk", 1, 0}} {
		s.settings.Run.MaxTokens = test.ceiling
		s.merge(test.into, "cart.py", "{}", memory.Remark{Author: "ada", Text: "Thank you!"})
		if len(s.asked) != test.asked {
			t.Errorf("%+v: it asked %d times", test, len(s.asked))
		}
	}
	must(t, s.db.Pulls.LearnFrom(t.Context(), s.repo.ID, s.pulls+1))
	s.end(run.Completed) // it has called no model
	must(t, s.db.Pulls.LearnFrom(t.Context(), s.repo.ID, s.pulls))
	backlogs, err := s.db.Queue.Backlogs(t.Context())
	must(t, err)
	if !slices.Contains(backlogs, store.Backlog{Kind: store.Learn}) {
		t.Errorf("got %+v", backlogs)
	}
}

func TestASkillIsRetiredByItsOwnFailuresUntilItIsRevised(t *testing.T) {
	s := newShop(t)
	const lesson = `{"skill": {"name": "add-a-fee", "when": "When a total gains a fee.", "steps": [%q]}}`
	offers := func(want int) {
		t.Helper()
		got := s.recall("fees are missing").Skills
		if len(got) != want || len(s.recall("login").Skills) != 0 {
			t.Errorf("got %+v, want %d", got, want)
		}
	}
	use := func(fate store.Fate, causes ...run.Cause) {
		for _, cause := range causes {
			s.end(cause, run.Consulted{Skill: "add-a-fee"}, run.Consulted{Skill: "add-a-fee"}, run.Consulted{Skill: "forgotten"})
			must(t, s.db.Pulls.SetFate(t.Context(), s.repo.ID, s.pulls, fate))
		}
	}
	s.merge("trunk", "cart.py", fmt.Sprintf(lesson, "Guess."))
	use(store.Opened, run.GaveUp, run.Unproven)
	use(store.Merged, run.Unproven)
	use(store.Opened, run.Stuck, run.ModelError, run.Environment, run.Stopped, run.Completed, run.GaveUp)
	s.branch = "" // these are reviews of strangers' pull requests
	use(store.Closed, run.Completed, run.Completed, run.Completed)
	use(store.Opened, run.GaveUp)
	offers(1)
	use(store.Merged, run.Completed)
	s.branch = "huginn/x"
	use(store.Closed, run.Completed)
	offers(0)
	s.merge("trunk", "cart.py", fmt.Sprintf(lesson, "Guess."))
	offers(0)
	s.merge("trunk", "cart.py", fmt.Sprintf(lesson, "Test first."))
	offers(1)
	shown := s.asked[0].Messages[1].Text
	if !strings.Contains(shown, "1 were merged and 5 failed") {
		t.Errorf("the model was not shown its record:\n%s", shown)
	}
	s.commit(".claude/skills/add-a-fee/SKILL.md", "---\nname: add-a-fee\ndescription: Ours.\n---\n")
	got := s.recall("fees").Skills
	if !slices.Equal(got, []run.Skill{{Name: "add-a-fee", Description: "Ours.", Dir: ".claude/skills/add-a-fee"}}) {
		t.Errorf("the repository's own does not take its place: %+v", got)
	}
	must(t, s.db.Knowledge.Forget(t.Context(), ours.Key, "add-a-fee"))
}

func TestRecallPrefersRareWordsAndKeepsToItsBudget(t *testing.T) {
	s := newShop(t)
	add := func(repo store.Repo, kind store.FactKind, words string) {
		must(t, s.db.Knowledge.Remember(t.Context(), repo, fact(t, kind, words)))
	}
	add(ours, store.CodeFact, "The ledger is append-only.")
	add(theirs, store.CodeFact, "Their ledger of cart totals is secret.")
	add(theirs, store.ToldFact, "Their wish.")
	for i := range 20 {
		add(ours, store.CodeFact, fmt.Sprintf("Cart total %02d.", i))
		add(ours, store.ToldFact, fmt.Sprintf("Wish number %02d.", i))
	}
	s.settings.Memory.Tokens = 18
	s.recalls("cart totals are not in the ledger: '\x00 & | !:*", "Wish number 19.", "Wish number 18.", "The ledger is append-only.")
	s.settings.Memory.Tokens = 0
	s.recalls("ledger")
	s.settings.Memory = config.Memory{Tokens: 600}
	s.recalls("ledger")
}
