package model

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
)

// The cases in this file are model-written, after public bug reports about servers and gateways.

func TestReportedShapesOfACall(t *testing.T) {
	t.Parallel()
	const x = `{"path":"x"}`
	thinks := func(open, shut string) string {
		return says(open + `{"name":"read","arguments":{"path":"no"}}` + shut + `{"name":"read","arguments":` + x + `}`)
	}
	for name, body := range map[string]string{
		"one call at several indexes":   stream(firstHalf, piece(`"index":1,"id":"a",`, "read", x), piece(`"index":2,"id":"a",`, "read", x)),
		"a new id and the name in each": stream(piece(`"index":0,"id":"a",`, "read", `{"path"`), piece(`"index":0,"id":"b",`, "read", `:"x"}`)),
		"arguments at another index":    stream(piece(`"index":2,"id":"a",`, "read", ""), piece(`"index":1,"id":"a",`, "", x)),
		"the name in pieces":            stream(piece(`"index":0,"id":"a",`, "re", ""), piece(`"index":0,`, "ad", ""), piece(`"index":0,`, "", x)),
		"all arguments so far":          stream(piece(`"index":0,"id":"a",`, "read", `{"pa`), piece(`"index":0,`, "", `{"path":`), piece(`"index":0,`, "", x)),
		"the arguments twice":           stream(wholeCall, piece(`"index":0,`, "", x)),
		"an empty object first":         stream(piece(`"index":0,"id":"a",`, "read", "{}"), piece(`"index":0,`, "", x)),
		"arguments encoded twice":       whole(piece(`"id":"a",`, "read", fmt.Sprintf("%q", x))),
		"one index twice in a chunk":    stream(`"tool_calls":[{"index":0,"id":"a","function":{"name":"read"}},{"index":0,"function":{"arguments":"{\"path\""}}]`, secondHalf),
		"empty finish reasons":          soundWith(`}}]}}]}`, `}}]},"finish_reason":""}]}`),
		"content as typed parts":        stream(`"content":[{"type":"reasoning","summary":[{"text":"Hm."}]},{"type":"text","text":"So."}]`, wholeCall),
		"a cost after the mark":         sound + `data: {"choices":[],"cost":"0"}` + "\n\n",
		"a channel after the name":      whole(piece(`"id":"a",`, "read<|channel|>commentary", x)),
		"a namespace before the name":   whole(piece(`"id":"a",`, "functions.read", x)),
		"only a closing think tag":      thinks("", "</think>"),
		"Magistral's thoughts":          thinks("[THINK]", "[/THINK]"),
		"Gemma's thoughts":              thinks("<thought>", "</thought>"),
		"Gemma's channel":               thinks("<|channel>thought", "<channel|>"),
	} {
		reply, err := ask(t, client(t, config.Model{URL: serve(t, canned{body: body}).url}), "r")
		if err != nil || len(reply.Calls) != 1 || reply.Calls[0].Tool+reply.Calls[0].Arguments != "read"+x {
			t.Errorf("%s: got %+v, %v", name, reply.Calls, err)
		}
	}
}

func TestATagThatIsOnlyMentionedEndsNoThought(t *testing.T) {
	for _, said := range []string{
		"The parser misses `</think>` at the end.",
		"<function=read><parameter=path>a</think>b</parameter></function>",
	} {
		got := withoutThoughts(said)
		if got != said {
			t.Errorf("%q became %q", said, got)
		}
	}
}

func TestReportedEndsThatAreNoReply(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		soundWith("stop", "network_error"): "network_error",
		soundWith("stop", "sensitive"):     filteredOut,
		`{"choices":null,"base_resp":{"status_code":1008,"status_msg":"insufficient balance"}}`:         "insufficient balance",
		`{"choices":[{"message":{"content":"Half a"},"error":{"code":502,"message":"provider gone"}}]}`: "provider gone",
	} {
		reply, err := ask(t, client(t, config.Model{URL: serve(t, canned{body: body}).url}), "r")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %+v, %v", body, reply, err)
		}
	}
}

// Each server takes a tiny request, and gives this error for a long conversation.
func TestReportedErrors(t *testing.T) {
	t.Parallel()
	const overflows, fails, goesOn = "overflows", "fails", "goes on"
	for name, c := range map[string]struct {
		canned
		want string
	}{
		"Bedrock's window":     {canned{status: 400, body: `{"message":"Input is too long for requested model."}`}, overflows},
		"MiniMax's window":     {canned{status: 400, body: `{"error":{"message":"invalid params, context window exceeds limit (2013)"}}`}, overflows},
		"no words at all":      {canned{status: 400}, overflows},
		"Groq's size limit":    {canned{status: 413, body: `{"error":{"message":"Request too large on tokens per minute (TPM): Limit 6000, Requested 14810","code":"rate_limit_exceeded"}}`}, overflows},
		"OpenAI's size limit":  {canned{status: 429, body: `{"error":{"message":"Request too large for gpt-4o on tokens per min (TPM): Limit 3000, Requested 6000."}}`}, overflows},
		"Bedrock's throttle":   {canned{status: 429, body: `{"message":"Too many tokens, please wait before trying again."}`}, fails},
		"Azure's filter":       {canned{status: 400, body: `{"error":{"code":"content_filter","message":"The response was filtered"}}`}, fails},
		"Groq's broken call":   {canned{status: 400, body: `{"error":{"message":"Failed to parse tool call arguments as JSON","code":"tool_use_failed","failed_generation":"prompt is too long"}}`}, goesOn},
		"Ollama's broken call": {canned{status: 500, body: `{"error":"error parsing tool call: raw='ls -R', err=invalid character 'l'"}`}, goesOn},
	} {
		s := routes{completions: func(body string) canned {
			if len(body) > 20_000 {
				return c.canned
			}
			return canned{body: says("fine")}
		}}.serve(t)
		settings := config.Model{URL: s.url}
		if c.want == overflows {
			settings.Patience = time.Minute
		}
		m := client(t, settings).For(t.Context(), "", "run", "plan/1")
		reply, err := m.Reply(t.Context(), after(6000))
		got := fails
		if errors.Is(err, agent.ErrOverflow) {
			got = overflows
		} else if err == nil && strings.Contains(reply.Text, "no call") {
			got = goesOn
		}
		if got != c.want {
			t.Errorf("%s %s: %v", name, got, err)
		}
	}
}

func TestARefusedLimitOnOutputIsLowered(t *testing.T) {
	t.Parallel()
	for _, words := range []string{
		"Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
		"This model's maximum context length is 32768 tokens. However, you requested 35000 tokens.",
	} {
		s := routes{completions: func(body string) canned {
			if strings.Contains(body, `"max_tokens":32000`) {
				return canned{status: 400, body: words}
			}
			return canned{body: says("fine")}
		}}.serve(t)
		m := modelOn(t, s, "deepseek-v3")
		for range 2 {
			_, err := m.Reply(t.Context(), agent.Request{Messages: []agent.Message{user("Go.")}})
			if err != nil {
				t.Errorf("%s: %v", words, err)
			}
		}
		if len(s.sent()) != 3 {
			t.Errorf("%s: two replies took %d requests", words, len(s.sent()))
		}
	}
}

// Each list means $2 and $10 for a million tokens, and each count 1,000 of the prompt, 400 of them cached, and 100 more.
func TestReportedPricesAndCounts(t *testing.T) {
	t.Parallel()
	listing := func(pricing string) string { return `{"data":[{"id":"m","pricing":{` + pricing + `}}]}` }
	perToken := listing(`"prompt":"0.000002","completion":"0.00001"`)
	const cached = `"prompt_tokens_details":{"cached_tokens":400}`
	const usual = `"prompt_tokens":1000,"completion_tokens":100,` + cached
	for name, c := range map[string]struct{ model, list, counted string }{
		"prices for a million":     {"m", listing(`"prompt":2,"completion":10`), usual},
		"prices with a unit":       {"m", listing(`"prompt":0.002,"completion":0.01,"unit":"per_1k_tokens"`), usual},
		"input and output":         {"m", listing(`"input":"0.000002","output":"0.00001"`), usual},
		"a bare list":              {"m", `[{"id":"m","pricing":{"input":2,"output":10}}]`, usual},
		"a routing suffix":         {"m:nitro", perToken, usual},
		"thoughts only in a total": {"m", perToken, `"prompt_tokens":1000,"completion_tokens":10,"total_tokens":1100,` + cached},
		"cached at the top":        {"m", perToken, `"prompt_tokens":1000,"completion_tokens":100,"cached_tokens":400`},
	} {
		reply := strings.Replace(says("x"), "{", `{"usage":{`+c.counted+`},`, 1)
		s := routes{"/v1/models": always(c.list), completions: always(reply)}.serve(t)
		got, err := ask(t, client(t, config.Model{URL: s.url, Name: c.model}), "r")
		used := got.Usage
		if err != nil || math.Abs(used.Cost-0.003) > 1e-9 || used.Total() != 1100 || used.Cached != 400 {
			t.Errorf("%s: got %+v, %v", name, used, err)
		}
	}
}

func TestAPromptIsNeverSmallerThanItsCachedPart(t *testing.T) {
	t.Parallel()
	counted := `{"usage":{"prompt_tokens":50,"completion_tokens":9,"total_tokens":1009,"prompt_tokens_details":{"cached_tokens":950}},`
	s := serve(t, canned{body: strings.Replace(says("x"), "{", counted, 1)})
	reply, err := ask(t, client(t, config.Model{URL: s.url}), "r")
	if err != nil || reply.Usage != (agent.Usage{Prompt: 1000, Cached: 950, Completion: 9}) {
		t.Errorf("got %+v, %v", reply.Usage, err)
	}
}

func TestOllamaUnderAPath(t *testing.T) {
	t.Parallel()
	for name, ownChat := range map[string]canned{"open": {body: ollamaReply}, "closed": {status: 403}} {
		all := routes{"/ollama" + completions: always(whole(wholeCall))}
		for path, route := range ollamaWith(262_144, "") {
			all["/ollama"+path] = route
		}
		all["/ollama/api/chat"] = func(string) canned { return ownChat }
		address := strings.TrimSuffix(all.serve(t).url, "/v1") + "/ollama/v1/"
		reply, err := ask(t, client(t, config.Model{URL: address, Name: "hf.co/a/b"}), "r")
		if err != nil || len(reply.Calls) != 1 || reply.Author.Identity != "d1" {
			t.Errorf("with its own API %s: got %+v, %v", name, reply, err)
		}
	}
}
