package model

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/packages/param"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	// Reading and writing the cache cost these multiples of the input price.
	anthropicCacheRead, anthropicCacheWrite = 0.1, 1.25
	// anthropicMaxOutput is for a model of which nothing is known, since the API requires a limit.
	anthropicMaxOutput = 8000
	// leastThinking is the smallest budget that the API takes.
	leastThinking = 1024
)

// isAnthropicURL knows Anthropic's own host, and the path under which Azure, Bedrock and others serve its API.
func isAnthropicURL(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	return parsed.Hostname() == "api.anthropic.com" ||
		strings.HasSuffix(strings.TrimSuffix(parsed.Path, "/v1"), "/anthropic")
}

func signForAnthropic(request *http.Request, key string) {
	request.Header.Set("Anthropic-Version", "2023-06-01")
	switch {
	case key == "":
	case strings.HasPrefix(request.URL.Hostname(), "bedrock-mantle."):
		request.Header.Set("Authorization", "Bearer "+key)
	default:
		request.Header.Set("X-Api-Key", key)
	}
}

func (q *inquiry) anthropic(ctx context.Context) facts {
	var info struct {
		Window       int `json:"max_input_tokens"`
		MaxOutput    int `json:"max_tokens"`
		Capabilities struct {
			Images struct{ Supported *bool } `json:"image_input"`
		}
	}
	q.ask(ctx, q.host.root()+"/v1/models/"+url.PathEscape(q.name), nil, &info)
	return facts{
		api:       apiAnthropic,
		window:    info.Window,
		maxOutput: info.MaxOutput,
		noImages:  isFalse(info.Capabilities.Images.Supported),
	}
}

// messages is Anthropic's Messages API. It gathers one reply.
type messages struct {
	reply    anthropic.Message
	progress progress
}

// block is a part of a reply. Thoughts must go back unchanged and in their places. It is a stored format.
type block struct {
	Type string `json:"type"`
	// Text is a text, a thought, or a thought's encrypted data.
	Text      string `json:"text,omitempty"`
	Signature string `json:"signature,omitempty"`
	// Call is the position of a call among the message's calls.
	Call int `json:"call,omitempty"`
}

func (m *messages) sofar() *progress { return &m.progress }

func (*messages) address(h *host) string { return h.root() + "/v1/messages" }

func (*messages) encode(name string, profile Profile, request agent.Request) ([]byte, error) {
	body := anthropic.MessageNewParams{Model: name, MaxTokens: int64(profile.MaxOutput)}
	if !profile.NoStream {
		body.SetExtraFields(map[string]any{"stream": true})
	}
	askToThink(&body, profile)
	for _, tool := range request.Tools {
		offered := anthropic.ToolParam{
			Name:        tool.Name,
			Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Parameters),
		}
		body.Tools = append(body.Tools, anthropic.ToolUnionParam{OfTool: &offered})
	}
	for _, message := range request.Messages {
		last := len(body.Messages) - 1
		switch {
		case message.Role == agent.RoleSystem:
			body.System = append(body.System, anthropic.TextBlockParam{Text: content(message)})
		case message.Role == agent.RoleAssistant:
			body.Messages = append(body.Messages, anthropic.NewAssistantMessage(replyBlocks(name, message)...))
		case last >= 0 && body.Messages[last].Role == anthropic.MessageParamRoleUser:
			body.Messages[last].Content = append(body.Messages[last].Content, userBlocks(message)...)
		default:
			body.Messages = append(body.Messages, anthropic.NewUserMessage(userBlocks(message)...))
		}
	}
	// A request without tools, such as one for a summary, is not continued. Writing it to the cache would only cost more.
	if len(request.Tools) > 0 {
		markForCache(&body)
	}
	return body.MarshalJSON()
}

func askToThink(body *anthropic.MessageNewParams, profile Profile) {
	budget := body.MaxTokens / 2
	switch {
	case profile.Thinking == "adaptive":
		body.Thinking.OfAdaptive = new(anthropic.ThinkingConfigAdaptiveParam)
	case profile.Thinking == "budget" && budget >= leastThinking:
		body.Thinking = anthropic.ThinkingConfigParamOfEnabled(budget)
	case profile.Temperature != nil: // it is refused beside thinking
		body.Temperature = anthropic.Float(*profile.Temperature)
	}
	if profile.Thinking == "off" {
		body.Thinking.OfDisabled = new(anthropic.NewThinkingConfigDisabledParam())
	}
	body.OutputConfig.Effort = anthropic.OutputConfigEffort(profile.Effort)
}

func userBlocks(message agent.Message) (blocks []anthropic.ContentBlockParamUnion) {
	if message.Role == agent.RoleTool {
		return append(blocks, anthropic.NewToolResultBlock(message.CallID, content(message), message.Refused))
	}
	for _, image := range message.Images {
		blocks = append(
			blocks,
			anthropic.NewImageBlockBase64(image.MediaType, base64.StdEncoding.EncodeToString(image.Data)),
		)
	}
	return append(blocks, anthropic.NewTextBlock(content(message)))
}

func replyBlocks(name string, message agent.Message) (blocks []anthropic.ContentBlockParamUnion) {
	parts := keptBy(name, message).Blocks
	if parts == nil {
		parts = []block{{Type: "text", Text: message.Text}}
		for i := range message.Calls {
			parts = append(parts, block{Type: "tool_use", Call: i})
		}
	}
	answered := false
	for _, part := range parts {
		switch {
		case part.Type == "thinking":
			blocks = append(blocks, anthropic.NewThinkingBlock(part.Signature, part.Text))
		case part.Type == "redacted_thinking":
			blocks = append(blocks, anthropic.NewRedactedThinkingBlock(part.Text))
		case part.Type == "text" && strings.TrimSpace(part.Text) != "":
			blocks = append(blocks, anthropic.NewTextBlock(part.Text))
			answered = true
		case part.Type == "tool_use" && part.Call < len(message.Calls):
			call := message.Calls[part.Call]
			blocks = append(
				blocks,
				anthropic.NewToolUseBlock(call.ID, json.RawMessage(validArguments(call.Arguments)), call.Tool),
			)
			answered = true
		}
	}
	if !answered { // a message may not be empty, nor end in a thought
		blocks = append(blocks, anthropic.NewTextBlock(content(agent.Message{})))
	}
	return blocks
}

// markForCache uses the four markers that a request may have: after the tools and the system text, after the first
// block, which stages share, and at the ends of this request and of the one before it. A first request has none
// before it, and marks its second block, which neighbouring stages share.
func markForCache(body *anthropic.MessageNewParams) {
	marker := anthropic.NewCacheControlEphemeralParam()
	if len(body.System) > 0 {
		body.System[len(body.System)-1].CacheControl = marker
	}
	if len(body.Messages) == 0 {
		return
	}
	opening := body.Messages[0].Content
	marked := []anthropic.ContentBlockParamUnion{opening[0]}
	if len(body.Messages) == 1 && len(opening) > 2 {
		marked = append(marked, opening[1])
	}
	for _, message := range slices.Backward(body.Messages) {
		if message.Role == anthropic.MessageParamRoleUser && len(marked) < 3 {
			marked = append(marked, message.Content[len(message.Content)-1])
		}
	}
	for _, block := range marked {
		control := block.GetCacheControl()
		if control != nil {
			*control = marker
		}
	}
}

func (m *messages) take(data []byte) (string, error) {
	if string(data) == endMark {
		return "", nil
	}
	added, err := m.add(data)
	if err != nil {
		return "", &outage{reason: "the reply is not a message: " + text.Line(err.Error(), 200)}
	}
	counted := m.reply.Usage
	m.progress.ended = m.reply.StopReason != ""
	m.progress.counted = usage{
		prompt:       int(counted.InputTokens + counted.CacheReadInputTokens + counted.CacheCreationInputTokens),
		cached:       int(counted.CacheReadInputTokens),
		cacheWritten: int(counted.CacheCreationInputTokens),
		completion:   int(counted.OutputTokens),
	}
	return added, nil
}

// add takes a whole message or an event, and returns the text that it adds.
func (m *messages) add(data []byte) (string, error) {
	var kind struct{ Type string }
	err := json.Unmarshal(data, &kind)
	if err != nil {
		return "", err
	}
	switch kind.Type {
	case "message":
		err := m.reply.UnmarshalJSON(data)
		return m.answer().text, err
	case "ping", "content_block_stop", "message_stop":
		return "", nil // they add nothing, and the SDK fails on the end of a call that was cut
	}
	var event anthropic.MessageStreamEventUnion
	err = event.UnmarshalJSON(data)
	if err != nil {
		return "", err
	}
	if event.Usage.InputTokens > 0 { // gateways only know the prompt's size at the end
		counted := &m.reply.Usage
		counted.InputTokens = event.Usage.InputTokens
		counted.CacheReadInputTokens = max(counted.CacheReadInputTokens, event.Usage.CacheReadInputTokens)
		counted.CacheCreationInputTokens = max(counted.CacheCreationInputTokens, event.Usage.CacheCreationInputTokens)
	}
	m.progress.grow(len(event.Delta.Text) + len(event.Delta.Thinking) + len(event.Delta.PartialJSON))
	return event.Delta.Text, m.reply.Accumulate(event)
}

func (m *messages) result() (answer, error) {
	a := m.answer()
	switch m.reply.StopReason {
	case "":
		return answer{}, errBrokeOff
	case anthropic.StopReasonRefusal:
		return answer{}, &Failure{Reason: filteredOut}
	case anthropic.StopReasonMaxTokens, "model_context_window_exceeded":
		a.cut = true
		a.kept.Blocks = nil // a thought may lack its signature
	}
	return a, nil
}

func (m *messages) answer() answer {
	a := answer{model: m.reply.Model}
	var blocks []block
	thought := false
	for _, part := range m.reply.Content {
		switch part.Type {
		case "text":
			a.text += part.Text
			blocks = append(blocks, block{Type: part.Type, Text: part.Text})
		case "tool_use":
			blocks = append(blocks, block{Type: part.Type, Call: len(a.calls)})
			a.calls = append(a.calls, agent.Call{ID: part.ID, Tool: part.Name, Arguments: string(part.Input)})
		case "thinking", "redacted_thinking":
			thought = true
			blocks = append(
				blocks,
				block{Type: part.Type, Text: cmp.Or(part.Thinking, part.Data), Signature: part.Signature},
			)
		}
	}
	if thought {
		a.kept.Blocks = blocks
	}
	return a
}
