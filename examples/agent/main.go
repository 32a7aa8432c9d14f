// Agent answers a question with a tool of its own: go run . http://127.0.0.1:11434/v1 qwen3 "Is /etc/hosts big?"
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/agent/openai"
)

func fileSize(_ context.Context, in struct {
	Path string `json:"path" jsonschema:"the file to measure"`
}) (agent.Result, error) {
	info, err := os.Stat(in.Path)
	if err != nil {
		return agent.Result{}, agent.Refuse("%v", err) // the model reads this, and tries again
	}
	return agent.Result{Text: fmt.Sprint(info.Size(), " bytes")}, nil
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: [API_KEY=key] agent URL MODEL QUESTION")
	}
	model, err := openai.New(os.Args[1], os.Args[2], os.Getenv("API_KEY"))
	if err != nil {
		log.Fatal(err)
	}
	a := agent.Agent{
		Model:    model,
		Tools:    []agent.Tool{agent.NewTool("file_size", "Gives a file's size.", fileSize)},
		MaxSteps: 10,
	}
	messages, err := a.Run(context.Background(), nil, agent.Message{Role: agent.RoleUser, Text: os.Args[3]})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(messages[len(messages)-1].Text)
}
