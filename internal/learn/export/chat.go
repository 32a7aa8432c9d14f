package export

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// example is one line of a file.
type example struct {
	Messages []message `json:"messages"`
	Tools    []tool    `json:"tools,omitempty"`
	Metadata *labels   `json:"metadata,omitempty"`
}

type message struct {
	Role    agent.Role `json:"role"`
	Content string     `json:"content"`
	Calls   []call     `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	// Weight is 1 for a reply to learn from, and 0 for one that is only context. Other messages have none.
	Weight *int `json:"weight,omitempty"`
}

type call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type tool struct {
	Type     string   `json:"type"`
	Function run.Tool `json:"function"`
}

// examples show the model what it saw, so each shortening of the conversation begins another. Each reply counts in one
// of them.
func (c conversation) examples(mask masking) (examples []example) {
	var tools []tool
	for _, offered := range c.Tools {
		offered.Description = mask.text(offered.Description)
		offered.Parameters = json.RawMessage(mask.json(string(offered.Parameters)))
		tools = append(tools, tool{"function", offered})
	}
	fresh := 0
	for i := c.Inherited; i <= len(c.Messages); i++ {
		switch {
		case i == len(c.Messages) || c.Messages[i].Role == agent.RoleCompaction:
			messages := chat(agent.Visible(c.Messages[:i]), fresh, mask)
			if len(messages) > 0 {
				examples = append(examples, example{Messages: messages, Tools: tools})
			}
			fresh = 0
		case c.Messages[i].Role == agent.RoleAssistant:
			fresh++
		}
	}
	return examples
}

// chat ends with the last reply to learn from: one of the last so many, of which no call was refused.
func chat(shown []agent.Message, fresh int, mask masking) (messages []message) {
	var replies []int
	for i, m := range shown {
		if m.Role == agent.RoleAssistant {
			replies = append(replies, i)
		}
	}
	end := 0
	for i, m := range shown {
		switch m.Role {
		case agent.RoleSystem, agent.RoleUser:
			messages = append(messages, message{Role: m.Role, Content: mask.text(m.Text)})
		case agent.RoleAssistant:
			turn, sound := turnOf(m, shown[i+1:], mask)
			if sound && slices.Contains(replies[len(replies)-fresh:], i) {
				*turn[0].Weight, end = 1, len(messages)+1
			}
			messages = append(messages, turn...)
		}
	}
	return messages[:end]
}

// turnOf is a reply with its answers. A call whose arguments are no JSON object is left out, since trainers parse them.
func turnOf(reply agent.Message, later []agent.Message, mask masking) (turn []message, sound bool) {
	turn = []message{{Role: reply.Role, Content: mask.text(reply.Text), Weight: new(0)}}
	sound = true
	for i, made := range reply.Calls {
		answer := agent.Message{Text: "The stage has ended."}
		if i < len(later) && later[i].Role == agent.RoleTool {
			answer = later[i]
		}
		arguments := cmp.Or(strings.TrimSpace(made.Arguments), "{}")
		parses := arguments[0] == '{' && json.Valid([]byte(arguments))
		sound = sound && parses && !answer.Refused
		if parses {
			next := call{ID: made.ID, Type: "function"}
			next.Function.Name = mask.text(made.Tool)
			next.Function.Arguments = mask.json(arguments)
			turn[0].Calls = append(turn[0].Calls, next)
			turn = append(turn, message{Role: agent.RoleTool, Content: mask.text(answer.Text), CallID: made.ID})
		}
	}
	if turn[0].Content == "" && turn[0].Calls == nil {
		return nil, false
	}
	return turn, sound
}
