//go:build slow

package serve_test

import (
	"syscall"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin/chattest"
)

func TestAThreadOutlastsAWrongNumberAndARename(t *testing.T) {
	t.Parallel()
	chat := chattest.Slack(t)
	m := newTeam(t, chat, Sample(nil), script{"reproduce": {Call("ask", `{"questions": ["Which function?"]}`)}})
	m.serve().link(chatMaintainer)
	m.OpenIssue(maintainer, "clamp lets large values through", "clamp(9, 0, 5) gives 9.")

	thread := chat.Say(chat.Bugs, chatMaintainer, "@bot fix example/other#1")
	m.await("in a channel that is tied to it")
	chat.Reply(thread, chatMaintainer, "@bot review #1")
	m.await("is for pull requests")
	chat.Reply(thread, chatMaintainer, "@bot fix issue #2")
	holds(t, m.await("Which function?").Text, "example/ranges#2")
	m.quiet(1)

	Must(t, m.Service.End(syscall.SIGTERM))
	m.Rename("spans")
	m.Env["HUGINN_SLACK_CHANNELS"] = chat.Bugs + "=example/gone," + chat.Bugs + "=example/spans"
	m.serve()
	chat.Reply(thread, chatMaintainer, "@bot stop")
	m.await("maintainer ended the run")
}

func TestAThreadIsToldThatNoWorkerCanTakeItsRun(t *testing.T) {
	t.Parallel()
	chat := chattest.Slack(t)
	m := newTeam(t, chat, Sample(nil), nil)
	configure(t, m.World, "repositories: {match: example/*, worker: gpu}")
	m.serve().link(chatMaintainer)

	thread := m.report("@bot fix the bound")
	m.await("Waiting for a worker with the label gpu")
	chat.Reply(thread, chatMaintainer, "@bot stop")
	m.Wait("the run to be stopped", func() bool { return m.Count(`SELECT count(*) FROM runs WHERE state = 'cancelled'`) == 1 })
	same(t, "messages", len(chat.Posted(chat.Bugs)), 1)
}
