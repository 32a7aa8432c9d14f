package model

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
)

// routes answer by a request's path, from its body. Any other path is not found.
type routes map[string]func(body string) canned

func always(body string) func(string) canned {
	return func(string) canned { return canned{body: body} }
}

func (all routes) serve(t *testing.T) *server {
	t.Helper()
	s := new(server)
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route := all[r.URL.Path]
		if route == nil {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.bodies = append(s.bodies, r.URL.Path+" "+r.Header.Get("X-Api-Key")+" "+string(body))
		answer := route(string(body))
		w.WriteHeader(max(answer.status, http.StatusOK))
		fmt.Fprint(w, answer.body)
	}))
	t.Cleanup(mock.Close)
	s.url = mock.URL + "/v1"
	return s
}

func (s *server) last() string { return s.sent()[len(s.sent())-1] }

func holds(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s is not in %s", part, got)
		}
	}
}

const completions = "/v1/chat/completions"

func user(text string) agent.Message { return agent.Message{Role: agent.RoleUser, Text: text} }

// round is a reply with calls, and their results.
func round(result string, ids ...string) []agent.Message {
	all := []agent.Message{{Role: agent.RoleAssistant}}
	for _, id := range ids {
		all[0].Calls = append(all[0].Calls, agent.Call{ID: id, Tool: "read", Arguments: "{}"})
		all = append(all, agent.Message{Role: agent.RoleTool, CallID: id, Text: result})
	}
	return all
}

// after is a request whose conversation has one result of so many tokens.
func after(tokens int) agent.Request {
	return agent.Request{
		Messages: append([]agent.Message{user("Go.")}, round(strings.Repeat("word", tokens), "call_1")...),
		Tools:    tools,
	}
}

func modelOn(t *testing.T, s *server, name string) Model {
	return client(t, config.Model{URL: s.url, Name: name, Patience: time.Minute}).For(t.Context(), "", "run", "plan/1")
}

func TestAFullWindowIsRecognisedInAnyWords(t *testing.T) {
	t.Parallel()
	for name, full := range map[string]canned{
		"400":      {status: 400, body: `{"error":"Zu lang."}`},
		"413":      {status: 413, body: `<html>Zu lang.</html>`},
		"500":      {status: 500, body: `{"error":"Zu lang."}`},
		"streamed": {body: "event: error\ndata: {\"error\":{\"message\":\"Zu lang.\"}}\n\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := modelOn(t, routes{completions: func(body string) canned {
				if len(body) > 20_000 {
					return full
				}
				return canned{body: says("fine")}
			}}.serve(t), "")
			_, err := m.Reply(t.Context(), after(6000))
			if !errors.Is(err, agent.ErrOverflow) || !errors.As(err, new(*Failure)) ||
				!strings.Contains(err.Error(), "Zu lang.") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestOtherRefusalsAreNoFullWindow(t *testing.T) {
	t.Parallel()
	fine, bad, down := canned{body: says("fine")}, canned{status: 400, body: "bad"}, canned{status: 500}
	for name, c := range map[string]struct {
		answers  []canned
		requests []agent.Request
		fails    bool
	}{
		"a first request":              {[]canned{bad, fine}, []agent.Request{{Messages: []agent.Message{user(strings.Repeat("word", 9000))}}}, true},
		"every request, however small": {[]canned{bad}, []agent.Request{after(9000)}, true},
		"a small one":                  {[]canned{bad, bad, bad, fine}, []agent.Request{after(100)}, true},
		"smaller than one that fit":    {[]canned{fine, bad, bad, bad, fine}, []agent.Request{after(9000), after(5000)}, true},
		"a stray refusal":              {[]canned{bad, fine}, []agent.Request{after(9000)}, false},
		"an outage that passes soon":   {[]canned{down, down, down, fine}, []agent.Request{after(9000)}, false},
	} {
		s := serve(t, c.answers...)
		m := modelOn(t, s, "")
		var err error
		for _, request := range c.requests {
			_, err = m.Reply(t.Context(), request)
		}
		if errors.Is(err, agent.ErrOverflow) || (err != nil) != c.fails ||
			!c.fails && !strings.Contains(s.last(), "call_1") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAStrictServerGetsThePlainFormFromThenOn(t *testing.T) {
	t.Parallel()
	s := routes{completions: func(body string) canned {
		if strings.Contains(body, "call_1") || strings.Count(body, `"tool_calls"`) != 2 {
			return canned{status: 400}
		}
		return canned{body: says("fine")}
	}}.serve(t)
	m, request := modelOn(
		t,
		s,
		"",
	), agent.Request{
		Messages: append([]agent.Message{user("Go.")}, round("x", "call_1", "call_2")...),
	}
	for _, sent := range []int{3, 4} {
		_, err := m.Reply(t.Context(), request)
		if err != nil || len(s.sent()) != sent || request.Messages[1].Calls[0].ID != "call_1" {
			t.Errorf("%d requests: %v", len(s.sent()), err)
		}
	}
}

func TestRolesAlternate(t *testing.T) {
	system, reply := agent.Message{
		Role: agent.RoleSystem,
		Text: "s",
	}, agent.Message{
		Role: agent.RoleAssistant,
		Text: "a",
	}
	history := append([]agent.Message{system, user("1"), user("2")}, round("r", "x", "y")...)
	history = append(history, user("nudge"), user("comment"), reply, reply, system)
	var got []string
	for _, message := range alternating(form{}.write(history, Profile{SingleCalls: true})) {
		got = append(got, fmt.Sprint(message.Role, ":", message.Text, len(message.Calls)))
	}
	want := "system:s0|user:1\n\n20|assistant:1|tool:r0|assistant:1|tool:r0|assistant:" + afterResults + "0|user:nudge\n\ncomment0|" +
		"assistant:a0|user:" + afterReply + "0|assistant:a0|user:s0"
	if strings.Join(got, "|") != want || history[1].Text != "1" {
		t.Errorf("got %q", got)
	}
}

func TestImagesGoToTheModelsThatTakeThem(t *testing.T) {
	t.Parallel()
	shown := user("See.")
	shown.Images = []agent.Image{{MediaType: "image/png", Data: []byte("png")}}
	request := agent.Request{Messages: []agent.Message{shown}}
	for api, want := range map[string]string{
		apiChat:      `{"type":"image_url","image_url":{"url":"data:image/png;base64,cG5n"}}`,
		apiResponses: `{"type":"input_image","image_url":"data:image/png;base64,cG5n"}`,
		apiAnthropic: `{"data":"cG5n","media_type":"image/png","type":"base64"}`,
		apiOllama:    `"images":["cG5n"]`,
	} {
		sent, _ := newDialect(api).encode("m", Profile{}, request)
		holds(t, string(sent), want)
	}
	picky := func(status int) func(string) canned {
		return func(body string) canned {
			if strings.Contains(body, "cG5n") && status != 0 {
				return canned{status: status}
			}
			return canned{body: says("fine")}
		}
	}
	for name, all := range map[string]routes{
		"takes them": {completions: picky(0)},
		"400":        {completions: picky(400)},
		"404":        {completions: picky(404)},
		"lists none": {completions: picky(0), "/v1/models": always(`{"data":[{"id":"plain","architecture":{"input_modalities":["text"]}}]}`)},
	} {
		s, leftOut := all.serve(t), name != "takes them"
		reply, err := modelOn(t, s, "").Reply(t.Context(), request)
		if err != nil || reply.ImagesLeftOut != leftOut || strings.Contains(s.last(), "1 image left out") != leftOut {
			t.Errorf("%s: got %+v, %v, after %s", name, reply, err, s.last())
		}
	}
}

// cutting is a server that reads only so many tokens of a prompt, and does not say so.
func cutting(window int) routes {
	return routes{completions: func(body string) canned {
		counted := fmt.Sprintf(`{"usage":{"prompt_tokens":%d,"completion_tokens":1},`, min(len(body)/4, window))
		return canned{body: strings.Replace(whole(piece("", "read_file", "{}")), "{", counted, 1)}
	}}
}

func TestASilentCutIsMeasuredAndNeverWorkedWith(t *testing.T) {
	t.Parallel()
	_, err := modelOn(t, cutting(4096).serve(t), "").Reply(t.Context(), after(7000))
	if !errors.Is(err, errTooSmall) || !strings.Contains(err.Error(), "4,096") {
		t.Errorf("a small window gave %v", err)
	}
	m := modelOn(t, cutting(16_000).serve(t), "")
	for i, tokens := range []int{15_000, 16_200, 19_000} {
		_, err := m.Reply(t.Context(), after(tokens))
		if errors.Is(err, agent.ErrOverflow) != (i == 2) {
			t.Errorf("%d tokens gave %v", tokens, err)
		}
	}
	for window, wanted := range map[int]string{4096: "its window is 4,096 tokens", 50_000: "128,000 tokens are assumed"} {
		trial := client(t, config.Model{URL: cutting(window).serve(t).url}).Try(t.Context())[0]
		if !strings.Contains(trial.WindowText(), wanted) || (trial.Err != nil) != (window == 4096) {
			t.Errorf("the trial gave %+v", trial)
		}
	}
}

func TestCountsThatLeaveOutTheCacheAreNoCut(t *testing.T) {
	t.Parallel()
	all := cutting(1_000_000)
	honest, cached := all[completions], cutting(2000)[completions]
	all[completions] = func(body string) canned {
		if strings.Contains(body, "Go.") {
			return cached(body)
		}
		return honest(body)
	}
	s := all.serve(t)
	m := modelOn(t, s, "")
	for _, tokens := range []int{7000, 8000, 9000} {
		_, err := m.Reply(t.Context(), after(tokens))
		if err != nil {
			t.Error(err)
		}
	}
	if len(s.sent()) != 4 {
		t.Errorf("three replies took %d requests", len(s.sent()))
	}
}
