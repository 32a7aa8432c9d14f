package model

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
)

func TestTheWindowIsAskedFor(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]int{
		`"max_model_len":9000`:            9000,
		`"context_length":8000`:           8000,
		`"owned_by":"llamacpp"`:           7000,
		`"owned_by":"organization_owner"`: 6000,
		`"x":1`:                           assumedWindow,
	} {
		s := routes{
			"/v1/models":     always(`{"data":[{"id":"other","max_model_len":1},{"id":"plain",` + entry + `}]}`),
			"/props":         always(`{"default_generation_settings":{"n_ctx":7000}}`),
			"/api/v0/models": always(`{"data":[{"id":"plain","loaded_context_length":6000}]}`),
		}.serve(t)
		for configured, want := range map[int]int{0: want, 7500: min(want, 7500)} {
			got := client(
				t,
				config.Model{URL: s.url, Context: configured},
			).For(t.Context(), "", "r", "plan/1").
				Profile.Window
			if got != want {
				t.Errorf("%s with a setting of %d: got %d", entry, configured, got)
			}
		}
	}
}

const ollamaReply = `{"message":{"thinking":"Hm."}}
{"message":{"tool_calls":[{"id":"call_a","function":{"name":"read","arguments":{"path":"x"}}}]}}
{"message":{},"done":true,"done_reason":"stop","prompt_eval_count":50,"eval_count":9}
`

// ollamaWith has a model that is not loaded.
func ollamaWith(trained int, parameters string) routes {
	return routes{
		"/v1/models": always(`{"data":[{"id":"hf.co/a/b:latest","owned_by":"a"}]}`),
		"/api/tags":  always(`{"models":[{"name":"hf.co/a/b:latest","digest":"d1"}]}`),
		"/api/ps":    always(`{"models":[]}`),
		"/api/show": always(
			fmt.Sprintf(
				`{"parameters":%q,"model_info":{"general.architecture":"x","x.context_length":%d}}`,
				parameters,
				trained,
			),
		),
		"/api/chat": always(ollamaReply),
	}
}

func TestOllamaIsGivenItsWindow(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		trained          int
		parameters       string
		configured, want int
	}{
		{262_144, "", 0, 32_768},
		{262_144, "stop x\nnum_ctx    65536", 0, 65_536},
		{262_144, "num_ctx 65536", 20_000, 20_000},
		{8192, "", 64_000, 8192},
	} {
		s := ollamaWith(c.trained, c.parameters).serve(t)
		models := client(t, config.Model{URL: s.url, Name: "hf.co/a/b", Context: c.configured})
		reply, err := ask(t, models, "r")
		if err != nil || reply.Author.Identity != "d1" || reply.Usage.Total() != 59 {
			t.Fatalf("got %+v, %v", reply, err)
		}
		_, _ = ask(t, models, "r", reply, agent.Message{Role: agent.RoleTool, CallID: "call_a", Text: "1"})
		holds(t, s.last(), fmt.Sprintf(`"num_ctx":%d`, c.want), `"truncate":false,"shift":false`, `"thinking":"Hm."`,
			`"arguments":{"path":"x"}`, `"tool_name":"read"`)
		got := models.For(t.Context(), "", "r", "plan/1").Profile.Window
		if got != c.want {
			t.Errorf("%+v: the window is %d", c, got)
		}
	}
}

func TestOllamaWithTooSmallAWindowIsRefused(t *testing.T) {
	t.Parallel()
	behindProxy := ollamaWith(262_144, "")
	delete(behindProxy, "/api/chat")
	behindProxy["/api/ps"] = always(`{"models":[{"name":"hf.co/a/b:latest","context_length":4096}]}`)
	for _, all := range []routes{ollamaWith(4096, ""), behindProxy} {
		_, err := ask(t, client(t, config.Model{URL: all.serve(t).url, Name: "hf.co/a/b"}), "r")
		if !errors.Is(err, errTooSmall) {
			t.Errorf("got %v", err)
		}
	}
}

func TestOllamaMayBeSilentWhileItWritesACall(t *testing.T) {
	t.Parallel()
	first, rest, _ := strings.Cut(ollamaReply, "\n")
	for api, halves := range map[string][2]string{
		apiOllama: {first, rest},
		apiChat:   {`data: {"system_fingerprint":"fp_ollama","choices":[{"delta":{"content":"So."}}]}` + "\n\n", sound},
	} {
		mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, halves[0])
			_ = http.NewResponseController(w).Flush()
			time.Sleep(200 * time.Millisecond)
			fmt.Fprint(w, halves[1])
		}))
		t.Cleanup(mock.Close)
		m := client(t, config.Model{URL: mock.URL, Stall: 20 * time.Millisecond}).Unasked()
		m.Profile.API = api
		reply, err := m.Reply(t.Context(), after(1))
		if err != nil || len(reply.Calls) != 1 {
			t.Errorf("%s: got %+v, %v", api, reply, err)
		}
	}
}

func TestAReplacedModelIsNoticedBeforeARun(t *testing.T) {
	t.Parallel()
	all, asked := ollamaWith(9000, ""), 0
	all["/api/tags"] = func(string) canned {
		asked++
		return canned{body: fmt.Sprintf(`{"models":[{"name":"plain:latest","digest":"d%d"}]}`, asked)}
	}
	c := client(t, config.Model{URL: all.serve(t).url})
	before, now := c.ListedIdentity(t.Context()), c.ListedIdentity(t.Context())
	asking, err := c.Identity(t.Context())
	if before == "" || before == now || asking != now || err != nil {
		t.Errorf("got %q, %q and %q: %v", before, now, asking, err)
	}
}

func TestIdentities(t *testing.T) {
	for want, reply := range map[string]answer{
		"":             {model: "m", fingerprint: ollamaFingerprint},
		"fp_1":         {model: "m", fingerprint: "fp_1"},
		"other fp_1":   {model: "other", fingerprint: "fp_1"},
		"m-2025-04-14": {model: "m-2025-04-14", fingerprint: "fp_1"},
	} {
		got := identity(target{name: "m"}, reply)
		if got != want {
			t.Errorf("%+v gave %q", reply, got)
		}
	}
}

func TestPricesAndLimitsComeFromTheServer(t *testing.T) {
	t.Parallel()
	listing := always(
		`{"data":[{"id":"anthropic/claude-x","context_length":200000,"top_provider":{"max_completion_tokens":8192},` +
			`"pricing":{"prompt":"0.000002","completion":"0.00001","input_cache_read":"0.000001"}}]}`,
	)
	for charged, want := range map[string]float64{
		``:            0.25,
		`"cost":0.7,`: 0.7,
		`"cost":0.1,"is_byok":true,"cost_details":{"upstream_inference_cost":2},`: 2.1,
	} {
		counted := `{"usage":{` + charged + `"prompt_tokens":100000,"completion_tokens":10000,"prompt_tokens_details":{"cached_tokens":50000}},`
		s := routes{"/v1/models": listing, completions: always(strings.Replace(says("x"), "{", counted, 1))}.serve(t)
		reply, err := ask(
			t,
			client(t, config.Model{URL: s.url, Name: "anthropic/claude-x"}),
			"r",
			user("Shared."),
			user("Also."),
			user("Own."),
		)
		if err != nil || math.Abs(reply.Usage.Cost-want) > 1e-9 || reply.Usage.Cached != 50_000 {
			t.Errorf("%s: got %+v, %v", charged, reply.Usage, err)
		}
		holds(
			t,
			s.last(),
			`"max_tokens":8192`,
			`{"type":"text","text":"Also.","cache_control":{"type":"ephemeral"}},{"type":"text","text":"Own."}`,
		)
	}
}

func TestTheOutputLimitFitsTheWindow(t *testing.T) {
	for prompt, want := range map[int]int{3000: 32_000, 24_000: 8000, 33_000: 5000} {
		got := (Profile{Window: 40_000, MaxOutput: 32_000}).outputLimit(prompt)
		if got != want {
			t.Errorf("after %d tokens it is %d", prompt, got)
		}
	}
}

func TestLlamaCppGivesItsWindowBehindAnthropicsAPI(t *testing.T) {
	t.Parallel()
	s := routes{
		"/v1/models": always(`{"data":[{"id":"plain","owned_by":"llamacpp"}]}`),
		"/props":     always(`{"default_generation_settings":{"n_ctx":9000}}`),
	}.serve(t)
	profiles := filepath.Join(t.TempDir(), "profiles.yml")
	err := os.WriteFile(profiles, []byte("- {match: plain, api: anthropic}\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	got := client(t, config.Model{URL: s.url, Profiles: profiles}).For(t.Context(), "", "r", "plan/1").Profile
	if got.Window != 9000 || got.API != apiAnthropic {
		t.Errorf("got %+v", got)
	}
}
