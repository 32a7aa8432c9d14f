package verb

import (
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/webhook"
)

const bot = "my-app[bot]"

func issueComment(body string) comment {
	return parse(webhook.Event{Name: webhook.IssueComment, Comment: webhook.Comment{Body: body}}, "huginn", bot)
}

func TestWhatACommentMeans(t *testing.T) {
	working := &run.Run{}
	atStage := &run.Run{}
	atStage.Wait = &run.Wait{Approval: &run.ApprovalRequest{Stage: "plan"}}
	toPush := &run.Run{}
	toPush.Release = &run.Release{}
	toPush.Wait = &run.Wait{Approval: &run.ApprovalRequest{Tree: "tree"}}
	interviewing := &run.Run{Interview: run.Interview{Rounds: []run.Round{{}}}}
	interviewing.Loop = loop.Loop{Stages: []loop.Stage{{ID: "spec", Produces: loop.Spec}}}
	interviewing.Entry = &run.Entry{}
	interviewing.Entry.Stage = "spec"

	for name, test := range map[string]struct {
		body      string
		listening *run.Run
		want      meaning
	}{
		"a verb":                              {"@huginn fix", nil, isCommand},
		"the App's own name":                  {"@my-app FIX it", nil, isCommand},
		"a verb after another mention":        {"@huginn hello\n@huginn status", nil, isCommand},
		"a misspelt verb":                     {"@huginn fxi", nil, isMisspelt},
		"no verb":                             {"@huginn dance", nil, isUnknown},
		"a verb during a run":                 {"@huginn fix more", working, isCommand},
		"a remark during a run":               {"Keep the name.", working, isForRun},
		"a misspelt verb during a run":        {"@huginn sto", working, isMisspelt},
		"a sentence that starts like a verb":  {"@huginn top it off", working, isForRun},
		"a verb with words at a stage":        {"@huginn update the second criterion", atStage, isForRun},
		"a bare verb at a stage":              {"@huginn status", atStage, isCommand},
		"a steering verb with words there":    {"@huginn approve it is good", atStage, isCommand},
		"go at a stage":                       {"@huginn go ahead", atStage, goAtApproval},
		"go in an interview":                  {"Go!", interviewing, endsInterview},
		"approve in an interview":             {"@huginn approve", interviewing, endsInterview},
		"an answer in an interview":           {"@huginn build it in Rust", interviewing, isForRun},
		"more work before the push":           {"@huginn fix the name too", toPush, tooLateForWork},
		"a sentence for Huginn before a push": {"@huginn please rename it", toPush, tooLateForWork},
		"approve before the push":             {"@huginn approve", toPush, isCommand},
	} {
		got := issueComment(test.body).meaning(test.listening)
		if got != test.want {
			t.Errorf("%s: the meaning is %d, want %d", name, got, test.want)
		}
	}
}

func TestWhichCommentsConcernHuginn(t *testing.T) {
	for _, test := range []struct {
		body                  string
		needsAnswer, suitsRun bool
	}{
		{"@huginn fix", true, true},
		{"@huginn anything", true, true},
		{"I like @huginn a lot", false, true},
		{"Keep the name.", false, true},
		{"@colleague what do you think?", false, false},
	} {
		c := issueComment(test.body)
		if c.needsAnswer() != test.needsAnswer || c.suitsRun() != test.suitsRun {
			t.Errorf("%q needs an answer: %t, and suits a run: %t", test.body, c.needsAnswer(), c.suitsRun())
		}
	}
}

func TestRequestedChangesCountOnlyOnHuginnsOwnPullRequest(t *testing.T) {
	for author, want := range map[string]bool{bot: true, "colleague": false} {
		c := parse(webhook.Event{
			Name:    webhook.PullRequestReview,
			Thread:  webhook.Thread{Author: webhook.User{Login: author}},
			Comment: webhook.Comment{Body: "Rename it.", State: "changes_requested"},
		}, "huginn", bot)
		got := c.needsAnswer() && c.meaning(nil) == requestsChanges
		if got != want {
			t.Errorf("on a pull request by %s, the review asks for a revision: %t", author, got)
		}
	}
}

func TestOptions(t *testing.T) {
	type options struct {
		base               string
		repeat, candidates int
		words              string
	}
	for words, want := range map[string]options{
		"the parser":                    {words: "the parser"},
		"base=`v1` repeat=20 the race":  {base: "v1", repeat: 20, words: "the race"},
		"candidates=2":                  {candidates: 2},
		"see below\nrepeat=3 is a flag": {words: "see below\nrepeat=3 is a flag"},
		"database=pg fails":             {words: "database=pg fails"},
	} {
		task := run.Task{Request: run.Post{Text: words}}
		err := readOptions(&task)
		got := options{task.Base, task.Repeat, task.Candidates, task.Request.Text}
		if err != nil || got != want {
			t.Errorf("%q: got %+v and %v, want %+v", words, got, err, want)
		}
	}
	for _, words := range []string{"repeat=0", "repeat=201", "repeat=many", "candidates=-1", "candidates=99"} {
		err := readOptions(&run.Task{Request: run.Post{Text: words}})
		if err == nil || !strings.Contains(err.Error(), "takes a number from 1") {
			t.Errorf("%q: got %v", words, err)
		}
	}
}

func TestFirstWord(t *testing.T) {
	for words, want := range map[string][2]string{
		"":                  {"", ""},
		"Audit":             {"audit", ""},
		"`audit`, the docs": {"audit", "the docs"},
		"plan:\nshorter":    {"plan", "shorter"},
	} {
		name, rest := firstWord(run.Post{Text: words})
		if name != want[0] || rest.Text != want[1] {
			t.Errorf("%q: got %q and %q", words, name, rest.Text)
		}
	}
}

func TestTheHelpListsEachVerb(t *testing.T) {
	help := helpText("bot")
	for _, name := range names() {
		if !strings.Contains(help, "| `@bot "+name) && !strings.Contains(help, ", `"+name) {
			t.Errorf("%s is missing from:\n%s", name, help)
		}
	}
	if len(slices.Compact(names())) != len(all()) {
		t.Errorf("a verb is listed twice: %v", names())
	}
}
