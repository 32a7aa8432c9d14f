package model

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
)

// canned is one answer of a server. A body that starts with "data:" or ":" is a stream.
type canned struct {
	status int
	body   string
	stall  bool
	// contentType is sent instead of the right one. With reset, the connection breaks after the body.
	contentType string
	reset       bool
}

type server struct {
	url string

	mu     sync.Mutex
	bodies []string
}

func (s *server) sent() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bodies
}

// serve gives its answers in turn, and then the last one for ever.
func serve(t *testing.T, answers ...canned) *server {
	t.Helper()
	s := new(server)
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.bodies = append(s.bodies, r.URL.Path+" "+r.Header.Get("Authorization")+" "+string(body))
		answer := answers[min(len(s.bodies), len(answers))-1]
		s.mu.Unlock()
		if strings.HasPrefix(answer.body, "data:") || strings.HasPrefix(answer.body, ":") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		if answer.contentType != "" {
			w.Header().Set("Content-Type", answer.contentType)
		}
		w.WriteHeader(cmp.Or(answer.status, http.StatusOK))
		fmt.Fprint(w, answer.body)
		if answer.reset {
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
		if answer.stall {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	}))
	t.Cleanup(mock.Close)
	s.url = mock.URL + "/v1"
	return s
}

func client(t *testing.T, settings config.Model) *Client {
	t.Helper()
	settings.Name, settings.Timeout, settings.Stall = cmp.Or(
		settings.Name,
		"plain",
	), time.Minute, cmp.Or(
		settings.Stall,
		time.Minute,
	)
	c, err := New(settings, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var tools = []agent.ToolSpec{
	{
		Name:       "read",
		Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"},"to":{"type":"integer"}}}`),
	},
}

func ask(t *testing.T, c *Client, run string, history ...agent.Message) (agent.Message, error) {
	t.Helper()
	messages := append([]agent.Message{{Role: agent.RoleUser, Text: "Go."}}, history...)
	return c.For(t.Context(), "", run, "plan/1").Reply(t.Context(), agent.Request{Messages: messages, Tools: tools})
}

func whole(message string) string {
	return `{"choices":[{"message":{` + message + `},"finish_reason":"stop"}]}`
}

func stream(deltas ...string) (events string) {
	for _, delta := range deltas {
		events += `data: {"choices":[{"delta":{` + delta + "}}]}\n\n"
	}
	return events + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
}

func says(text string) string { return whole(fmt.Sprintf(`"content":%q`, text)) }

const readCall = `"id":"a","function":{"name":"read","arguments":"{\"path\":\"x\"}"}`

// Each server's reply must give the same call, and what it wants back must be in the next request.
func TestServersAndTheirQuirks(t *testing.T) {
	t.Parallel()
	calls := `"tool_calls":[{` + readCall + `}]`
	for name, c := range map[string]struct{ model, reply, back string }{
		"OpenAI keys deltas by index":         {"gpt-4.1", stream(`"tool_calls":[{"index":0,"id":"a","function":{"name":"read","arguments":"{\"pa"}}]`, `"tool_calls":[{"index":0,"function":{"arguments":"th\":\"x\"}"}}]`), `"include_usage":true`},
		"Azure sends chunks without choices":  {"", "data: {\"choices\":[]}\n\n" + stream(calls), `"type":"function"`},
		"Anthropic needs a cap":               {"claude-opus", whole(calls), `"max_tokens":32000`},
		"Gemini sends its signature alone":    {"", stream(`"tool_calls":[{"id":"","function":{"name":"read","arguments":"{\"path\":\"x\"}"}}]`, `"tool_calls":[{"extra_content":{"google":{"thought_signature":"s1"}}}]`), `"extra_content":{"google":{"thought_signature":"s1"}}`},
		"OpenRouter keeps alive and reasons":  {"anthropic/claude-x", strings.Repeat(": wait\n\n", 200) + stream(`"reasoning_details":[{"data":"r1"}]`, calls), `"reasoning_details":[{"data":"r1"}]`},
		"OpenRouter caches by a marker":       {"anthropic/claude-x", whole(calls), `"cache_control":{"type":"ephemeral"}`},
		"DeepSeek wants even empty reasoning": {"deepseek-chat", whole(`"reasoning_content":"",` + calls), `"reasoning_content":""`},
		"vLLM and Ollama call it reasoning":   {"", stream(`"reasoning":"hm"`, `"reasoning":"m"`, calls), `"reasoning":"hmm"`},
		"llama.cpp sends an object":           {"", whole(`"tool_calls":[{"function":{"name":"read","arguments":{"path":"x"}}}]`), `"arguments":"{\"path\":\"x\"}"`},
		"a call is left in the text":          {"qwen3:1.7b", says("<think>{\"name\":\"no\"}</think><tool_call>{\"name\":\"read\",\"arguments\":{\"path\":\"x\"}}</tool_call>"), `"temperature":0.2`},
		"a call is left as XML":               {"", says("<function=read>\n<parameter=path>\nx\n</parameter>\n</function>"), `"name":"read"`},
		"a call is fenced":                    {"", says("<think>So.</think>\n```json\n{\"name\": \"read\", \"arguments\": {\"path\":\"x\"}}\n```"), `"content":"(no output)"`},
		"the Responses API": {
			"gpt-5.5", `data: {"type":"response.completed","response":{"status":"completed","output":[{"type":"reasoning","encrypted_content":"e1"},` +
				`{"type":"function_call","call_id":"a","name":"read","arguments":"{\"path\":\"x\"}"}]}}` + "\n\n", `{"type":"reasoning","encrypted_content":"e1"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, canned{body: c.reply})
			model := client(t, config.Model{URL: s.url, Name: c.model})
			reply, err := ask(t, model, "r")
			if err != nil || len(reply.Calls) != 1 || reply.Calls[0].ID == "" ||
				reply.Calls[0].Tool+reply.Calls[0].Arguments != `read{"path":"x"}` ||
				reply.Usage.Total() == 0 {
				t.Fatalf("got %+v, %v", reply, err)
			}
			_, err = ask(
				t,
				model,
				"r",
				reply,
				agent.Message{Role: agent.RoleTool, CallID: reply.Calls[0].ID},
			)
			if err != nil ||
				!strings.Contains(s.sent()[1], c.back) {
				t.Errorf("%s is not in %s (%v)", c.back, s.sent()[1], err)
			}
			if !strings.Contains(c.back, "temperature") && strings.Contains(s.sent()[0], "temperature") {
				t.Error("a temperature was sent unasked")
			}
		})
	}
}

func TestBrokenCallsAreNeverRunOrReplayed(t *testing.T) {
	t.Parallel()
	s := serve(
		t,
		canned{body: strings.Replace(whole(`"tool_calls":[{`+readCall+`}]`), "stop", "length", 1)},
		canned{body: says(`<tool_call>{"name":"read","arguments":{"path":"cut sh`)},
	)
	c := client(t, config.Model{URL: s.url})
	reply, err := ask(
		t,
		c,
		"r",
	)
	if err != nil || reply.Calls != nil ||
		!strings.Contains(reply.Text, "limit on output") {
		t.Errorf("got %+v, %v", reply, err)
	}
	broken, _ := ask(t, c, "r")
	_, err = ask(
		t,
		c,
		"r",
		broken,
	)
	if err != nil || len(broken.Calls) != 1 ||
		!strings.Contains(s.sent()[2], `"arguments":"{}"`) {
		t.Errorf("got %+v, %v, and sent %s", broken, err, s.sent()[2])
	}
}

func TestErrorsAreSorted(t *testing.T) {
	t.Parallel()
	const overflows, passes = "overflow", "passes"
	for _, c := range []struct {
		canned
		want string
	}{
		{canned{status: 400, body: `{"error":{"code":"context_length_exceeded"}}`}, overflows},
		{canned{status: 400, body: `{"error":{"message":"prompt is too long: 9 tokens"}}`}, overflows},
		{canned{status: 400, body: `[{"error":{"message":"The input token count exceeds"}}]`}, overflows},
		{canned{status: 400, body: `{"object":"error","message":"This model's maximum context length is 8"}`}, overflows},
		{canned{status: 500, body: `{"error":{"type":"exceed_context_size_error"}}`}, overflows},
		{canned{status: 401}, "HUGINN_MODEL_API_KEY"},
		{canned{status: 402}, "out of credit"},
		{canned{status: 404}, "HUGINN_MODEL_URL"},
		{canned{status: 429, body: `{"error":{"code":"insufficient_quota"}}`}, "out of credit"},
		{canned{status: 400, body: `{"error":{"code":"content_filter","message":"filtered"}}`}, "filtered"},
		{canned{status: 400, body: `{"error":{"message":"Provider returned error","metadata":{"provider_name":"Google","raw":"{\"error\":{\"message\":\"bad signature\"}}"}}}`}, "Google said: bad signature"},
		{canned{status: 429, body: `{"error":{"message":"Your input token count per minute is used up"}}`}, passes},
		{canned{status: 408}, passes},
		{canned{status: 409}, passes},
		{canned{status: 429}, passes},
		{canned{status: 503, body: "<html>"}, passes},
		{canned{body: `{"id":"x","error":{"code":502,"message":"upstream"}}`}, passes},
		{canned{body: ": wait\n\ndata: {\"id\":\"x\",\"error\":{\"message\":\"gone\"}}\n\n"}, passes},
		{canned{body: "data: {\"choices\":[{\"delta\":{\"content\":\"cut\"}}]}\n\n"}, passes},
		{canned{body: strings.Replace(says("x"), "stop", "insufficient_system_resource", 1)}, passes},
		{canned{body: "data: {\"choices\":[]}\n\n", stall: true}, passes},
	} {
		settings := config.Model{URL: serve(t, c.canned).url, APIKey: "first", Patience: time.Minute}
		if c.stall {
			settings.Stall = 50 * time.Millisecond
		}
		fallback := serve(t, canned{body: says("fine")})
		settings.Fallback = config.Fallback{URL: fallback.url, Name: "other", APIKey: "second"}
		reply, err := ask(t, client(t, settings), "r")
		failure, lasting := errors.AsType[*Failure](err)
		switch {
		case c.want == overflows && errors.Is(err, agent.ErrOverflow):
		case c.want == passes && reply.Text == "fine" && strings.Contains(fallback.sent()[0], `Bearer second {"model":"other"`):
		case lasting && strings.Contains(failure.Reason, c.want):
		default:
			t.Errorf("%+v gave %+v, %v", c, reply, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	for want, got := range map[time.Duration]time.Duration{
		250 * time.Millisecond: retryAfter(http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"9"}}, nil),
		9 * time.Second:        retryAfter(http.Header{"Retry-After": {"9"}}, nil),
		time.Hour:              retryAfter(http.Header{"Retry-After": {time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}}, nil).Round(time.Hour),
		3 * time.Second:        retryAfter(nil, []byte(`{"retryDelay": "3s"}`)),
	} {
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	s := serve(t, canned{status: 429, body: `{"retryDelay": "3600s"}`})
	_, err := ask(
		t,
		client(t, config.Model{URL: s.url, Patience: time.Minute}),
		"r",
	)
	if !errors.As(err, new(*Failure)) ||
		len(s.sent()) != 1 {
		t.Errorf("a wait beyond all patience gave %v after %d requests", err, len(s.sent()))
	}
}

func TestRunsAreDealtToPeersAndStayThere(t *testing.T) {
	t.Parallel()
	a, b, dead := serve(t, canned{body: says("a")}), serve(t, canned{body: says("b")}), serve(t, canned{status: 503})
	c, got := client(t, config.Model{URL: a.url, Peers: []string{b.url, dead.url}, Patience: time.Minute}), ""
	for _, run := range strings.Fields("1 2 1 2 3 3") {
		reply, _ := ask(t, c, run)
		got += reply.Text
	}
	if got != "ababaa" || len(dead.sent()) != 1 {
		t.Errorf("the hosts were %q, and the dead one was asked %d times", got, len(dead.sent()))
	}
}

func TestOwnProfilesRolesAndPrices(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "profiles.yml")
	profile := "\uFEFF- match: cheap\r\n  no_stream: true\r\n  temperature: 0\r\n  token_parameter: max_completion_tokens\r\n  max_output: 7\r\n  input_price: 2\r\n  cached_price: 1\r\n  output_price: 10\r\n"
	err := os.WriteFile(file, []byte(profile), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	s := serve(
		t,
		canned{
			body: strings.Replace(
				says("x"),
				"{",
				`{"usage":{"prompt_tokens":1000000,"completion_tokens":100000,"prompt_cache_hit_tokens":500000},`,
				1,
			),
		},
	)
	c := client(t, config.Model{URL: s.url, Profiles: file, Roles: config.Roles{Summary: "cheap-1"}})
	reply, err := c.For(t.Context(), "summary", "r", "compact/1").Reply(t.Context(), agent.Request{})
	want := `{"model":"cheap-1","messages":null,"max_completion_tokens":7,"temperature":0}`
	if err != nil || reply.Usage.Cost != 2.5 || !strings.HasSuffix(s.sent()[0], want) {
		t.Errorf("got %+v, %v, and sent %s", reply, err, s.sent())
	}
}

func FuzzReply(f *testing.F) {
	f.Add(says("<tool_call>{\"name\":\"read\",\"arguments\":{}}"))
	f.Add(says("<function=read><parameter=to>3</parameter></function>{\"name\":"))
	f.Add(whole(`"tool_calls":[{` + readCall + `},{` + readCall + `}]`))
	f.Fuzz(func(t *testing.T, body string) {
		api := new(chat)
		_, _ = api.take([]byte(body))
		answer, err := api.result()
		if err != nil {
			return
		}
		message, err := answer.message("m", agent.Request{Tools: tools}, agent.Usage{})
		_, encodeErr := api.encode("m", Profile{}, agent.Request{Messages: []agent.Message{message}})
		if err != nil || encodeErr != nil {
			t.Errorf("%+v cannot be replayed: %v, %v", message, err, encodeErr)
		}
	})
}
