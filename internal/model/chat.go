package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

// chat is the chat completions API. It gathers one reply.
type chat struct {
	content, reasoning strings.Builder
	// reasoningContent is nil unless the server has sent that field.
	reasoningContent *strings.Builder
	// extras holds the parts that are not text.
	extras   extras
	calls    []*growingCall
	finish   string
	progress progress
}

// growingCall is a call whose arguments are still arriving.
type growingCall struct {
	chatCall
	arguments strings.Builder
}

func (c *chat) sofar() *progress { return &c.progress }

// extras are the parts of an assistant's message that servers want back as they sent them.
type extras struct {
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage   `json:"extra_content,omitempty"`
}

type chatMessage struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []chatCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	extras
}

type chatCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments loose  `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// loose is a string that may have been sent as the JSON that it should hold.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(l)) != nil {
		*l = loose(data)
	}
	return nil
}

type chatRequest struct {
	Model               string                `json:"model"`
	Messages            []chatMessage         `json:"messages"`
	Tools               []openai.Tool         `json:"tools,omitempty"`
	Stream              bool                  `json:"stream,omitempty"`
	StreamOptions       *openai.StreamOptions `json:"stream_options,omitempty"`
	MaxTokens           int                   `json:"max_tokens,omitempty"`
	MaxCompletionTokens int                   `json:"max_completion_tokens,omitempty"`
	Temperature         *float64              `json:"temperature,omitempty"`
	Effort              string                `json:"reasoning_effort,omitempty"`
	CacheControl        json.RawMessage       `json:"cache_control,omitempty"`
}

func (*chat) path() string { return "/chat/completions" }

func (*chat) encode(name string, profile Profile, request agent.Request) ([]byte, error) {
	body := chatRequest{
		Model:       name,
		MaxTokens:   profile.MaxOutput,
		Temperature: profile.Temperature,
		Effort:      profile.Effort,
	}
	if profile.TokenParameter == "max_completion_tokens" {
		body.MaxTokens, body.MaxCompletionTokens = 0, profile.MaxOutput
	}
	if !profile.NoStream {
		body.Stream, body.StreamOptions = true, &openai.StreamOptions{IncludeUsage: true}
	}
	if profile.CacheMarkers {
		body.CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
	}
	for _, tool := range request.Tools {
		function := openai.FunctionDefinition{
			Name:        tool.Name,
			Description: tool.Description,
			Parameters:  tool.Parameters,
		}
		body.Tools = append(body.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: &function})
	}
	for _, message := range request.Messages {
		kept := keptBy(name, message)
		sent := chatMessage{
			Role:    string(message.Role),
			Content: content(message),
			CallID:  message.CallID,
			extras:  kept.Extras,
		}
		for _, call := range message.Calls {
			made := chatCall{ID: call.ID, Type: "function", ExtraContent: kept.Calls[call.ID]}
			made.Function.Name, made.Function.Arguments = call.Tool, loose(validArguments(call.Arguments))
			sent.Calls = append(sent.Calls, made)
		}
		body.Messages = append(body.Messages, sent)
	}
	return json.Marshal(body)
}

// chatPart is a whole message or a piece of one.
type chatPart struct {
	Content json.RawMessage
	Calls   []chatCall `json:"tool_calls"`
	extras
}

func (c *chat) take(data []byte) (string, error) {
	var event struct {
		Choices []struct {
			Delta   chatPart
			Message *chatPart
			Finish  string `json:"finish_reason"`
		}
		Usage *struct {
			openai.Usage
			CacheHits int `json:"prompt_cache_hit_tokens"`
		}
	}
	if json.Unmarshal(data, &event) != nil {
		return "", &outage{reason: "the reply is not a chat completion: " + text.Line(string(data), 200)}
	}
	u := event.Usage
	if u != nil {
		c.progress.counted = usage{u.PromptTokens, u.CacheHits, u.CompletionTokens}
		if u.PromptTokensDetails != nil {
			c.progress.counted.cached = max(u.CacheHits, u.PromptTokensDetails.CachedTokens)
		}
	}
	if len(event.Choices) == 0 {
		return "", nil
	}
	choice := event.Choices[0]
	if choice.Message != nil {
		choice.Delta, choice.Finish = *choice.Message, cmp.Or(choice.Finish, "stop")
	}
	c.finish = cmp.Or(choice.Finish, c.finish)
	c.progress.ended = c.finish != ""
	return c.add(choice.Delta, choice.Message != nil), nil
}

func (c *chat) add(part chatPart, whole bool) string {
	delta := textOf(part.Content)
	c.content.WriteString(delta)
	written := len(delta) + thinkingLength(part.Content) + c.addReasoning(part.extras)
	for _, piece := range part.Calls {
		at := c.continued(piece)
		if whole || at < 0 {
			at = len(c.calls)
			c.calls = append(c.calls, &growingCall{chatCall: piece})
		}
		call := c.calls[at]
		call.ID = cmp.Or(call.ID, piece.ID)
		call.Function.Name = cmp.Or(call.Function.Name, piece.Function.Name)
		call.arguments.WriteString(string(piece.Function.Arguments))
		if piece.ExtraContent != nil {
			call.ExtraContent = piece.ExtraContent
		}
		written += max(len(piece.Function.Arguments), 1)
	}
	c.progress.grow(written)
	return delta
}

// addReasoning gives the length of the thoughts that it adds. A server may send the same ones in several fields.
func (c *chat) addReasoning(part extras) int {
	c.reasoning.WriteString(part.Reasoning)
	length := len(part.Reasoning)
	if part.ReasoningContent != nil {
		if c.reasoningContent == nil {
			c.reasoningContent = new(strings.Builder)
		}
		c.reasoningContent.WriteString(*part.ReasoningContent)
		length = max(length, len(*part.ReasoningContent))
	}
	c.extras.ReasoningDetails = append(c.extras.ReasoningDetails, part.ReasoningDetails...)
	if part.ExtraContent != nil {
		c.extras.ExtraContent = part.ExtraContent
	}
	inDetails := 0
	for _, raw := range part.ReasoningDetails {
		var detail struct{ Text, Summary string }
		_ = json.Unmarshal(raw, &detail) // one of another shape counts as the least
		inDetails += max(len(detail.Text)+len(detail.Summary), 1)
	}
	return max(length, inDetails)
}

// continued finds the call that a streamed piece belongs to, or -1. Servers leave out the index, the id or both.
func (c *chat) continued(piece chatCall) int {
	for i, call := range slices.Backward(c.calls) {
		switch {
		case piece.Index != nil && call.Index != nil && *piece.Index != *call.Index:
		case piece.ID != "" && call.ID != "" && piece.ID != call.ID:
		case piece.Function.Name != "" && call.Function.Name != "" && call.endsBefore(piece):
			return -1
		default:
			return i
		}
	}
	return -1
}

// endsBefore reports whether the call is whole, so that a piece must begin another.
// The quick tests come first, since some servers repeat the name with every piece.
func (c *growingCall) endsBefore(piece chatCall) bool {
	arguments := strings.TrimSpace(c.arguments.String())
	next := strings.TrimSpace(string(piece.Function.Arguments))
	return strings.HasSuffix(arguments, "}") && (next == "" || next[0] == '{') && json.Valid([]byte(arguments))
}

// thinkingLength measures the thoughts in content that is a list of parts.
func thinkingLength(content json.RawMessage) (length int) {
	var parts []struct{ Thinking json.RawMessage }
	_ = json.Unmarshal(content, &parts) // a string has none
	for _, part := range parts {
		length += len(textOf(part.Thinking))
	}
	return length
}

// textOf reads content that is a string or a list of parts.
func textOf(content json.RawMessage) string {
	var parts []struct{ Text string }
	_ = json.Unmarshal(content, &parts)
	joined := plain(content)
	for _, part := range parts {
		joined += part.Text
	}
	return joined
}

func (c *chat) result() (answer, error) {
	switch c.finish {
	case "":
		return answer{}, &outage{reason: "the reply was empty or broke off"}
	case "error", "insufficient_system_resource":
		return answer{}, &outage{reason: "the reply ended with " + c.finish}
	case "content_filter":
		return answer{}, &Failure{"The model's server filtered the reply out."}
	}
	a := answer{text: c.content.String(), cut: c.finish == "length", kept: kept{Extras: c.extras}}
	a.kept.Extras.Reasoning = c.reasoning.String()
	if c.reasoningContent != nil {
		a.kept.Extras.ReasoningContent = new(c.reasoningContent.String())
	}
	for _, call := range c.calls {
		a.calls = append(a.calls, agent.Call{ID: call.ID, Tool: call.Function.Name, Arguments: call.arguments.String()})
		a.signatures = append(a.signatures, call.ExtraContent)
	}
	return a, nil
}
