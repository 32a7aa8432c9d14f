package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/agent"
)

const window = 8000

// narrow is a model with a window of its own, which counts a token for three bytes. It plays its replies, and then
// ends.
type narrow struct {
	replies  []agent.Message
	refusals int
	last     []agent.Message
}

func (n *narrow) Reply(_ context.Context, request agent.Request) (agent.Message, error) {
	size := 0
	for _, message := range request.Messages {
		size += len(message.Text)
		for _, call := range message.Calls {
			size += len(call.Arguments)
		}
	}
	if size/3 > window {
		n.refusals++
		return agent.Message{}, agent.ErrOverflow
	}
	n.last = request.Messages
	reply := say("done")
	if len(n.replies) > 0 {
		reply, n.replies = n.replies[0], n.replies[1:]
	}
	reply.Usage.Prompt = size / 3
	return reply, nil
}

// reader has a tool that gives so many numbered lines.
func reader(model agent.Model, known int) agent.Agent {
	type arguments struct {
		Lines int `json:"lines"`
	}
	a := newAgent(model)
	a.Window = known
	a.Summarizer = playing(agent.Message{Text: "My notes."})
	a.Tools = append(a.Tools, agent.NewTool("read", "", func(_ context.Context, a arguments) (agent.Result, error) {
		var lines []string
		for n := range a.Lines {
			lines = append(lines, fmt.Sprintf("line %d of %d, größer als nötig", n+1, a.Lines))
		}
		return agent.Result{Text: strings.Join(lines, "\n")}, nil
	}))
	return a
}

func reads(lengths ...int) (reply agent.Message) {
	reply.Role = agent.RoleAssistant
	for _, lines := range lengths {
		reply.Calls = append(reply.Calls, call("read", fmt.Sprintf(`{"lines": %d}`, lines)).Calls...)
	}
	return reply
}

func TestResultsFitBeforeTheyAreSent(t *testing.T) {
	for name, lengths := range map[string][]int{
		"one huge result":     {20, 3000},
		"eight reads at once": {300, 301, 302, 20, 304, 305, 306, 307},
	} {
		for _, known := range []int{window, 0, 4 * window} {
			model := &narrow{replies: []agent.Message{reads(lengths...)}}
			_, err := reader(model, known).Run(t.Context(), nil, task)
			if err != nil {
				t.Fatalf("%s, in a window taken for %d: %v", name, known, err)
			}
			if known == window && model.refusals > 0 {
				t.Errorf("%s: %d requests were too large for a window that was known", name, model.refusals)
			}
			for i, result := range model.last[2:] {
				lines := lengths[i]
				ends := strings.HasPrefix(result.Text, "line 1 of") &&
					strings.Contains(result.Text, fmt.Sprint("line ", lines))
				if !ends || !utf8.ValidString(result.Text) ||
					strings.Contains(result.Text, "left out") != (lines > 20) {
					t.Errorf("%s, in a window taken for %d: %d lines became\n%s", name, known, lines, result.Text)
				}
			}
		}
	}
}

func TestWhatWasCutStaysAsItWasSentAndCanBeReadAgain(t *testing.T) {
	first := &narrow{replies: []agent.Message{reads(500, 501, 502)}}
	history, err := reader(first, window).Run(t.Context(), nil, task)
	if err != nil {
		t.Fatal(err)
	}
	second := &narrow{replies: []agent.Message{reads(40)}}
	_, err = reader(second, window).Run(t.Context(), history[:len(history)-2])
	if err != nil {
		t.Fatal(err)
	}
	same := func(a, b agent.Message) bool { return a.Text == b.Text }
	if !slices.EqualFunc(first.last, second.last[:len(first.last)], same) {
		t.Error("the next request does not extend the last")
	}
	if strings.Contains(second.last[len(second.last)-1].Text, "left out") {
		t.Error("a later result was cut, although it fits")
	}
}

func TestAChatThatHasOverflowedTakesItsNextTurn(t *testing.T) {
	huge := strings.Repeat("word ", 10*window)
	for name, turn := range map[string][]agent.Message{
		"by a result":  {reads(1), {Role: agent.RoleTool, CallID: "id", Text: huge}},
		"by its reply": {say(huge), {Role: agent.RoleTool, CallID: "id", Text: "Written."}},
		"by many calls": append(
			[]agent.Message{reads(slices.Repeat([]int{1}, 200)...)},
			slices.Repeat([]agent.Message{{Role: agent.RoleTool, CallID: "id", Text: huge[:1000]}}, 200)...),
	} {
		model := &narrow{}
		a := reader(model, window)
		next := agent.Message{Role: agent.RoleUser, Text: "Go on."}
		a.Restate = func(context.Context) (string, error) { return next.Text, nil }
		_, err := a.Run(t.Context(), append([]agent.Message{task}, turn...), next)
		if err != nil || model.refusals > 0 || !strings.HasSuffix(model.last[len(model.last)-1].Text, next.Text) {
			t.Errorf("%s: %v after %d refusals", name, err, model.refusals)
		}
	}
}

func TestATaskThatCannotFitIsSentOnlyOnce(t *testing.T) {
	model := &narrow{}
	_, err := reader(
		model,
		window,
	).Run(t.Context(), nil, agent.Message{Role: agent.RoleUser, Text: strings.Repeat("a", 4*window)})
	if !errors.Is(err, agent.ErrOverflow) || model.refusals != 1 {
		t.Errorf("%v after %d refusals", err, model.refusals)
	}
}

func TestARareToolIsOnlyDescribedOnceItIsAskedFor(t *testing.T) {
	for name, c := range map[string]struct {
		first         agent.Message
		told, offered string
	}{
		"by name":       {call("load_tools", `{"names": ["read"]}`), "You now have read.", "echo load_tools read"},
		"called unseen": {reads(1), "line 1 of 1", "echo load_tools read"},
		"a wrong name":  {call("load_tools", `{"names": ["patch"]}`), "from: read.", "echo load_tools"},
	} {
		model := playing(c.first, say("done"))
		a := reader(model, 0)
		a.Tools[1] = agent.OnDemand(a.Tools[1], "give lines")
		_, err := a.Run(t.Context(), nil, task)
		if err != nil {
			t.Fatal(err)
		}
		before := model.requests[0].Tools
		if len(before) != 2 || !strings.Contains(before[1].Description, "read (give lines)") {
			t.Errorf("%s: at first it was offered %v", name, before)
		}
		var after []string
		for _, spec := range model.requests[1].Tools {
			after = append(after, spec.Name)
		}
		if strings.Join(after, " ") != c.offered || !strings.Contains(model.last(), c.told) {
			t.Errorf("%s: it was offered %v after %s", name, after, model.last())
		}
	}
}
