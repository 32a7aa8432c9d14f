package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/huginn-bot/huginn/agent"
)

// clerk is a Model that needs no server: it asks for the stock of ink, and repeats what it is told.
// The package agent/openai gives real ones.
type clerk struct{}

func (clerk) Reply(_ context.Context, request agent.Request) (agent.Message, error) {
	last := request.Messages[len(request.Messages)-1]
	if last.Role == agent.RoleTool {
		return agent.Message{Text: "We have " + last.Text + "."}, nil
	}
	return agent.Message{Calls: []agent.Call{{ID: "1", Tool: "stock", Arguments: `{"item": "ink"}`}}}, nil
}

type stockArguments struct {
	Item string `json:"item" jsonschema:"what to count"`
}

var stock = agent.NewTool("stock", "Counts an item in the warehouse.", func(_ context.Context, in stockArguments) (agent.Result, error) {
	if in.Item != "ink" {
		return agent.Result{}, agent.Refuse("We do not sell %s.", in.Item)
	}
	return agent.Result{Text: "12 bottles"}, nil
})

func Example() {
	a := agent.Agent{Model: clerk{}, Tools: []agent.Tool{stock}, MaxSteps: 5}
	messages, err := a.Run(context.Background(), nil, agent.Message{Role: agent.RoleUser, Text: "How much ink is left?"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(messages[len(messages)-1].Text)
	// Output: We have 12 bottles.
}

// The saved messages are all that another process needs to go on. The tool is not called a second time.
func ExampleAgent_Run_resume() {
	var saved [][]byte
	a := agent.Agent{Model: clerk{}, Tools: []agent.Tool{stock}, MaxSteps: 1, Record: func(_ context.Context, message agent.Message) error {
		line, err := json.Marshal(message)
		saved = append(saved, line)
		return err
	}}
	_, err := a.Run(context.Background(), nil, agent.Message{Role: agent.RoleUser, Text: "How much ink is left?"})
	fmt.Println("out of steps:", errors.Is(err, agent.ErrStepLimit))

	history := make([]agent.Message, len(saved))
	for i, line := range saved {
		err := json.Unmarshal(line, &history[i])
		if err != nil {
			log.Fatal(err)
		}
	}
	a.MaxSteps = 5
	messages, err := a.Run(context.Background(), history)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(messages)-len(history), "more:", messages[len(messages)-1].Text)
	// Output:
	// out of steps: true
	// 1 more: We have 12 bottles.
}

// The schema comes from the struct, and arguments that do not fit it go back to the model as a refusal.
func ExampleNewTool() {
	fmt.Println(string(stock.Spec().Parameters))
	_, err := stock.Call(context.Background(), `{"item": 7}`)
	fmt.Println(agent.Refused(err), err)
	// Output:
	// {"type":"object","properties":{"item":{"type":"string","description":"what to count"}},"required":["item"]}
	// true stock was not called: "item" cannot be a JSON number. Its arguments are a JSON object with: item.
}
