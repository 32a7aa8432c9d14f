package openai_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/agent/openai"
)

func ExampleNew() {
	// This takes the place of a server such as Ollama.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices": [{"delta": {"content": "Thought"}}]}`+"\n\n")
		fmt.Fprint(w, `data: {"choices": [{"delta": {"content": " and memory."}, "finish_reason": "stop"}]}`+"\n\n")
	}))
	defer server.Close()

	model, err := openai.New(server.URL+"/v1", "qwen3", "")
	if err != nil {
		log.Fatal(err)
	}
	a := agent.Agent{Model: model, OnDelta: func(text string) { fmt.Printf("%q\n", text) }}
	_, err = a.Run(context.Background(), nil, agent.Message{Role: agent.RoleUser, Text: "What do the ravens' names mean?"})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// "Thought"
	// " and memory."
}
