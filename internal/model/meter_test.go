package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
)

// pieces are the ways in which a reply grows by about one token.
var pieces = map[string]string{
	"text":              `{"choices":[{"delta":{"content":"word"}}]}`,
	"reasoning":         `{"choices":[{"delta":{"reasoning":"word"}}]}`,
	"reasoning_content": `{"choices":[{"delta":{"reasoning_content":"word"}}]}`,
	"arguments":         `{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"read","arguments":"word"}}]}}]}`,
	"responses":         `{"type":"response.reasoning_summary_text.delta","delta":"word"}`,
}

// converse runs an agent with a ceiling, and gives what it lost.
func converse(t *testing.T, speaker Model, ceiling int) (said []agent.Message, lost []agent.Usage, err error) {
	t.Helper()
	a := agent.Agent{Model: speaker, MaxTokens: ceiling}
	a.OnLoss = func(_ context.Context, used agent.Usage) error {
		lost = append(lost, used)
		return nil
	}
	said, err = a.Run(t.Context(), nil, agent.Message{Role: agent.RoleUser, Text: "Go."})
	return said, lost, err
}

func TestAnEndlessReplyStopsAtTheCeilingAndIsCounted(t *testing.T) {
	for kind, piece := range pieces {
		endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for r.Method == http.MethodPost && r.Context().Err() == nil {
				fmt.Fprintf(w, "data: %s\n\n", piece)
			}
		}))
		t.Cleanup(endless.Close)
		speaker := client(t, config.Model{URL: endless.URL, Context: 100_000}).For(t.Context(), "", "run", "plan/1")
		if kind == "responses" {
			speaker.Profile.API = kind
		}
		_, lost, err := converse(t, speaker, 1000)
		if !errors.Is(err, agent.ErrTokenLimit) || len(lost) != 1 || lost[0].Total() != 1001 {
			t.Errorf("%s: lost %v: %v", kind, lost, err)
		}
	}
}

func TestAnAttemptThatBreaksOffCountsAndARefusedOneDoesNot(t *testing.T) {
	cut := canned{body: strings.Repeat("data: "+pieces["text"]+"\n\n", 600)}
	speak := func(answers ...canned) Model {
		settings := config.Model{URL: serve(t, answers...).url, Peers: []string{serve(t, answers[1:]...).url}, Patience: time.Minute}
		return client(t, settings).For(t.Context(), "", "run", "plan/1")
	}
	_, lost, err := converse(t, speak(cut, cut), 1000)
	if !errors.Is(err, agent.ErrTokenLimit) || len(lost) != 2 || lost[0].Total()+lost[1].Total() != 1001 {
		t.Errorf("two cut replies lost %v: %v", lost, err)
	}
	_, lost, err = converse(t, speak(canned{status: 503}, canned{body: whole(`"content":"Done."`)}), 1000)
	if err != nil || lost != nil {
		t.Errorf("a refusal lost %v: %v", lost, err)
	}
}

func TestAWholeReplyIsKeptThoughItPassesTheCeiling(t *testing.T) {
	long := serve(t, canned{body: whole(`"content":"` + strings.Repeat("word", 2000) + `"`)})
	said, lost, err := converse(t, client(t, config.Model{URL: long.url}).For(t.Context(), "", "run", "plan/1"), 1000)
	if err != nil || lost != nil || said[1].Usage.Completion != 2000 {
		t.Errorf("lost %v: %v", lost, err)
	}
}

func TestAPieceCostsTheSameHoweverLongTheReplyIs(t *testing.T) {
	allocated := func(piece string, count int) uint64 {
		var before, after runtime.MemStats
		var reply chat
		event := []byte(strings.Replace(piece, "word", strings.Repeat("word", 25), 1))
		runtime.ReadMemStats(&before)
		for range count {
			_, err := reply.take(event)
			if err != nil {
				t.Fatal(err)
			}
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, kind := range []string{"text", "reasoning", "reasoning_content", "arguments"} {
		short, long := allocated(pieces[kind], 500), allocated(pieces[kind], 5000)
		if long > 20*short {
			t.Errorf("%s: ten times the pieces take %d times the memory", kind, long/short)
		}
	}
}

func TestThoughtsAreMeasuredInEveryForm(t *testing.T) {
	var reply chat
	details := extras{ReasoningDetails: []json.RawMessage{[]byte(`{"type":"reasoning.text","text":"two words"}`)}}
	inDetails := reply.addReasoning(details)
	inParts := thinkingLength([]byte(`[{"type":"thinking","thinking":[{"type":"text","text":"two words"}]}]`))
	if inDetails != 9 || inParts != 9 {
		t.Errorf("measured %d and %d", inDetails, inParts)
	}
}
