package run

import "testing"

func TestWithheldCommitsOnlyCountOnceTheyArePushed(t *testing.T) {
	var r Run
	for _, record := range stored(t, "journal-withheld.jsonl") {
		must(t, r.Apply(record))
		if r.Withheld == nil {
			continue
		}
		state := r.Conclude(Setback{Cause: Expired}).State
		if state != Failed || r.PushedWork().Commits != nil {
			t.Errorf("at event %d it would end %s, and pass on %v", r.Seq, state, r.PushedWork().Commits)
		}
	}
	work := r.PushedWork()
	state := r.Conclude(
		r.Release.Ending,
	).State
	if state != Partial || work.Head != "signed" || work.Commits[0].ID != "signed" ||
		r.Packs != nil {
		t.Errorf("it would end %s, with %+v", state, work)
	}
}

func TestWhoseTextIsFromOutside(t *testing.T) {
	writer, other := Post{Author: "maintainer", Writer: true, Text: "Fix it."}, Post{Author: "stranger"}
	for name, test := range map[string]struct {
		run  *Run
		want bool
	}{
		"writers alone":                       {&Run{Task: Task{Posts: []Post{writer}, Threads: []Thread{{Post: writer}}}, Steering: Steering{Talk: []Remark{{Questions: []string{"Why?"}}}}}, false},
		"a schedule's own issue":              {&Run{Task: Task{Posts: []Post{other}}, Work: Work{Routine: true}}, false},
		"a comment on that":                   {&Run{Task: Task{Posts: []Post{other, other}}, Work: Work{Routine: true}}, true},
		"a title without a body":              {&Run{Task: Task{Posts: []Post{other, writer}}}, true},
		"a thread's start":                    {&Run{Task: Task{Threads: []Thread{{Post: writer, Answers: other}}}}, true},
		"an answer":                           {&Run{Steering: Steering{Talk: []Remark{{Post: other}}}}, true},
		"a link by writers, and one not read": {&Run{Task: Task{Links: []Link{{Name: "#1", ByWriters: true}, {Name: "#2", Unread: "gone"}}}}, false},
		"a link in the task":                  {&Run{Task: Task{Links: []Link{{Name: "#1"}}}}, true},
		"a link read at the second try":       {&Run{Task: Task{Links: []Link{{Name: "#1", Unread: "later"}}}, Steering: Steering{Talk: []Remark{{Links: []Link{{Name: "#1"}}}}}}, true},
	} {
		got := test.run.HasOutsideText()
		if got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
