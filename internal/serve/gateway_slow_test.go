//go:build slow

package serve_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin/chattest"
)

// restart replaces a process that has been killed, as if minutes had passed.
func (m *team) restart() {
	m.t.Helper()
	_ = m.Service.End(syscall.SIGKILL)
	m.Wait("the chat to notice", func() bool { return m.chat.Listeners() == 0 })
	m.chat.Forget()
	m.SkipLeases()
	m.Exec(`UPDATE gateway_listeners SET lease_until = now()`)
	m.serve()
}

func TestAWorkerThatIsKilledAfterEachPostRepeatsNothing(t *testing.T) {
	eachChatService(t, func(t *testing.T, chat *chattest.Service) {
		m := newTeam(t, chat, withCISecrets(""), Honest(nil)).serve()
		m.link(chatMaintainer)
		m.quiet(0)

		// The service has taken the request, and the worker dies before it can store the answer.
		taken, killed := make(chan struct{}), make(chan struct{})
		die := func() {
			taken <- struct{}{}
			<-killed
		}
		chat.AfterPost(func(chattest.Message) { die() })
		var opened atomic.Int32
		m.Hub.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			serve.ServeHTTP(w, r)
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/issues") && opened.Add(1) == 1 {
				die()
			}
		})
		crash := func(after string) {
			m.Wait(after, func() bool {
				select {
				case <-taken:
					return true
				default:
					return false
				}
			})
			_ = m.Service.End(syscall.SIGKILL)
			killed <- struct{}{}
			m.restart()
		}

		m.report("@bot fix")
		crash("the issue")
		crash("the status")
		crash("the request for approval")
		held := m.awaitButton(chat.Bugs, "Approve")
		chat.Press(held, chatMaintainer, "Approve")
		crash("the end")
		m.quiet(2)

		m.Proven(2)
		same(t, "issues", opened.Load(), 1)
		same(t, "decisions", m.Count(`SELECT count(*) FROM inbox WHERE input LIKE '%"decision"%'`), 1)
		same(t, "messages", len(chat.Posted(chat.Bugs)), 3)
		same(t, "requests for approval", len(m.saying(chat.Bugs, "has been pushed")), 1)
		same(t, "ends", len(m.saying(chat.Bugs, "Merging the pull request")), 1)
		if chat.Name != "Telegram" { // which cannot say what id the status has got
			holds(t, chat.Posted(chat.Bugs)[0].Text, "Proven.")
		}
	})
}

func TestNoRequestIsLostOrRepeatedAcrossReconnectsAndProcesses(t *testing.T) {
	eachChatService(t, func(t *testing.T, chat *chattest.Service) {
		m := newTeam(t, chat, Sample(nil), nil).serve()
		m.link(chatMaintainer)
		answered := func(count int) {
			t.Helper()
			m.Wait("an answer", func() bool { return len(m.saying(chat.Bugs, "in your own words")) >= count })
			m.quiet(0)
			same(t, "answers", len(chat.Posted(chat.Bugs)), count)
		}

		t.Log("a message comes twice, and the service limits the rate")
		chat.Limit(2)
		first := chat.Say(chat.Bugs, chatMaintainer, "@bot help")
		chat.Repeat(first)
		answered(1)

		t.Log("the connection is cut")
		chat.Drop()
		chat.Say(chat.Bugs, chatMaintainer, "@bot help")
		answered(2)

		t.Log("nothing runs for longer than the service retries")
		Must(t, m.Service.End(syscall.SIGTERM))
		m.Wait("the chat to notice", func() bool { return chat.Listeners() == 0 })
		chat.Say(chat.Bugs, chatMaintainer, "@bot help")
		chat.Reply(first, chatMaintainer, "@bot help")
		chat.Forget()
		m.serve()
		answered(4)

		t.Log("of two processes one listens, and the other takes over")
		m.Worker()
		chat.Say(chat.Bugs, chatMaintainer, "@bot help")
		answered(5)
		m.listening()
		same(t, "listeners", chat.Listeners(), 1)
		_ = m.Service.End(syscall.SIGKILL)
		chat.Say(chat.Bugs, chatMaintainer, "@bot help")
		answered(6)
	})
}

func TestARunFromGitHubReachesItsRequesterDirectly(t *testing.T) {
	eachChatService(t, func(t *testing.T, chat *chattest.Service) {
		asking := Honest(nil)
		asking["reproduce"] = slices.Insert(asking["reproduce"], 0, Call("ask", `{"questions": ["Is the bound inclusive?"]}`))
		m := newTeam(t, chat, withCISecrets(""), asking).serve()
		m.link(chatMaintainer)
		direct := chat.Direct(chatMaintainer)

		m.Ask("@huginn fix")
		chat.Reply(m.awaitIn(direct, "Is the bound inclusive?"), chatMaintainer, "change nothing about that, it is")
		chat.Press(m.awaitButton(direct, "Approve"), chatMaintainer, "Approve")
		m.awaitIn(direct, "Merging the pull request")
		m.quiet(1)
		m.Proven(1)
		holds(t, lastShown(t, m.World, "implement"), "change nothing about that")
		same(t, "messages in the channel", len(chat.Posted(chat.Bugs)), 0)

		t.Log("a private repository stays out of a service in which it has no channel")
		Must(t, m.Service.End(syscall.SIGTERM))
		m.Env["HUGINN_"+strings.ToUpper(chat.Name)+"_CHANNELS"] = chat.Bugs + "=example/other"
		before := len(chat.Posted(direct))
		m.serve().Ask("@huginn fix")
		m.Ends(2, run.Waiting)
		m.quiet(2)
		same(t, "direct messages", len(chat.Posted(direct)), before)
	})
}

func TestDirectMessagesFollowARenamedRepository(t *testing.T) {
	t.Parallel()
	chat := chattest.Slack(t)
	asking := Honest(nil)
	asking["reproduce"] = slices.Insert(asking["reproduce"], 0,
		Call("ask", `{"questions": ["Is the bound inclusive?"]}`), Call("ask", `{"questions": ["Is the lower one too?"]}`))
	m := newTeam(t, chat, withCISecrets(""), asking)
	m.Env["HUGINN_SLACK_CHANNELS"] = chat.Bugs + "=example/intervals," + chat.Bugs + "=example/ranges"
	m.serve().link(chatMaintainer)
	direct := chat.Direct(chatMaintainer)

	m.Ask("@huginn fix")
	question := m.awaitIn(direct, "Is the bound inclusive?")
	m.Rename("intervals")
	chat.Reply(question, chatMaintainer, "change nothing about that, it is")
	m.awaitIn(direct, "Is the lower one too?")
}

func TestAThreadFollowsAnIssueThatTwoWritersMustApprove(t *testing.T) {
	t.Parallel()
	chat := chattest.Slack(t)
	m := newTeam(t, chat, withCISecrets("countersign: true\n"), Honest(nil)).serve()
	m.link(chatMaintainer)
	m.link(chatColleague)
	m.OpenIssue(stranger, "clamp lets large values through", "clamp(9, 0, 5) gives 9.")

	thread := chat.Say(chat.Bugs, chatMaintainer, "@bot fix #3")
	held := m.awaitButton(chat.Bugs, "Approve")
	chat.Reply(thread, chatMaintainer, "@bot approve")
	m.await("press Approve or Reject")
	chat.Press(held, chatMaintainer, "Approve")
	m.await("has approved")
	m.quiet(1)
	chat.Press(held, chatMaintainer, "Approve")
	m.await("You have approved this")
	same(t, "the branch", m.Tip("huginn/issue-3"), "")

	t.Log("a rejection ends it, and the old button is not for what a retry holds back")
	chat.Press(held, chatColleague, "Reject")
	m.await("colleague rejected the change")
	chat.Reply(thread, chatMaintainer, "@bot status")
	m.Wait("the end once more", func() bool { return len(m.saying(chat.Bugs, "colleague rejected the change")) == 2 })
	chat.Reply(thread, chatMaintainer, "@bot retry")
	m.Wait("the second request", func() bool { return len(m.saying(chat.Bugs, "has been pushed")) == 2 })
	chat.Press(held, chatColleague, "Approve")
	m.await("no longer works")

	t.Log("a channel whose tie is gone is told no more")
	m.quiet(1)
	Must(t, m.Service.End(syscall.SIGTERM))
	m.Env["HUGINN_SLACK_CHANNELS"] = chat.Bugs + "=example/other"
	m.serve()
	m.Comment(3, maintainer, "@huginn approve")
	m.Comment(3, colleague, "@huginn approve")
	m.Proven(1)
	m.quiet(1)
	same(t, "messages of the end", len(m.saying(chat.Bugs, "pull request")), 0)
}

func TestAThreadKeepsToItsCapAndItsWorkersAndCanBeStopped(t *testing.T) {
	t.Parallel()
	chat := chattest.Telegram(t)
	m := newTeam(t, chat, Sample(nil), script{"answer": {Call("ask", `{"questions": ["Which function?"]}`)}})
	operators := filepath.Join(m.Folder(), "huginn.yml")
	const settings = "caps: {thread_runs: 1}\nworker_labels: [big]\nrepositories: [{match: [example/ranges], worker: big}]\n"
	Must(t, os.WriteFile(operators, []byte(settings), 0o600))
	m.serve().link(chatMaintainer) // the cap would also hold back the second reply on GitHub
	Must(t, m.Service.End(syscall.SIGTERM))
	m.Env["HUGINN_CONFIG"] = operators
	m.serve()

	thread := m.report("@bot ask what is wrong?")
	m.await("Which function?")
	same(t, "labelled runs", m.Count(`SELECT count(*) FROM runs WHERE worker_label = 'big'`), 1)
	chat.Reply(thread, chatMaintainer, "@bot ask and why?")
	m.await("limit of 1 runs a day on one thread")
	chat.Reply(thread, chatMaintainer, "@bot remember that I am right")
	chat.Reply(thread, chatMaintainer, "@bot stop")
	m.await("in a comment on GitHub")
	m.await("maintainer ended the run")
	m.Ends(1, run.Cancelled)

	t.Log("notifications can be turned off")
	direct := chat.Direct(chatMaintainer)
	chat.Say(direct, chatMaintainer, "notify off")
	m.awaitIn(direct, "I will not tell you")
	m.Ask("@huginn fix")
	m.Wait("the fix to start", func() bool { return m.Count(`SELECT count(*) FROM runs`) == 2 })
	same(t, "runs that a chat follows", m.Count(`SELECT count(*) FROM gateway_watches`), 1)
}
