package model

import (
	"encoding/json"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/huginn-bot/huginn/agent"
)

// extras are the parts of an assistant's message that servers want back as they sent them.
type extras struct {
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage   `json:"extra_content,omitempty"`
}

type chatMessage struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
	Calls   []chatCall      `json:"tool_calls,omitempty"`
	CallID  string          `json:"tool_call_id,omitempty"`
	extras
}

type chatCall struct {
	Index    *number `json:"index,omitempty"`
	ID       loose   `json:"id"`
	Type     string  `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments loose  `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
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

func (*chat) address(h *host) string { return h.url + "/chat/completions" }

func (*chat) encode(name string, profile Profile, request agent.Request) ([]byte, error) {
	body := chatRequest{
		Model:       name,
		MaxTokens:   profile.MaxOutput,
		Temperature: profile.Temperature,
		Effort:      profile.Effort,
	}
	if profile.TokenParameter == "max_completion_tokens" {
		body.MaxTokens = 0
		body.MaxCompletionTokens = profile.MaxOutput
	}
	if !profile.NoStream {
		body.Stream = true
		body.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	var shared []string
	if profile.CacheMarkers {
		body.CacheControl = json.RawMessage(cacheMarker)
		shared = sharedTexts(request.Messages)
	}
	body.Tools = functions(request.Tools)
	sendsReasoning := false
	for _, message := range alternating(request.Messages) {
		if message.Role == agent.RoleAssistant {
			shared = nil
		}
		kept := keptBy(name, message)
		sent := chatMessage{
			Role:    string(message.Role),
			Content: chatContent(message, shared),
			CallID:  message.CallID,
			extras:  kept.Extras,
		}
		// DeepSeek wants the field in every reply, those that Huginn has put in included.
		sendsReasoning = sendsReasoning || sent.ReasoningContent != nil
		if sendsReasoning && message.Role == agent.RoleAssistant && sent.ReasoningContent == nil {
			sent.ReasoningContent = new("")
		}
		sent.ReasoningDetails = mergeDetails(sent.ReasoningDetails) // journals of earlier versions hold the pieces
		for _, call := range message.Calls {
			made := chatCall{ID: loose(call.ID), Type: "function", ExtraContent: kept.Calls[call.ID]}
			made.Function.Name = call.Tool
			made.Function.Arguments = loose(validArguments(call.Arguments))
			sent.Calls = append(sent.Calls, made)
		}
		body.Messages = append(body.Messages, sent)
	}
	return json.Marshal(body)
}

type contentPart struct {
	Type         string                      `json:"type"`
	Text         string                      `json:"text,omitempty"`
	Image        *openai.ChatMessageImageURL `json:"image_url,omitempty"`
	CacheControl json.RawMessage             `json:"cache_control,omitempty"`
}

const cacheMarker = `{"type":"ephemeral"}`

// chatContent is a string, or a list of parts if the message has images or begins with a shared text.
// Each shared text is marked for the cache.
func chatContent(message agent.Message, shared []string) json.RawMessage {
	var parts []contentPart
	rest := content(message)
	for _, start := range shared {
		after, found := strings.CutPrefix(rest, start)
		if found && (after == "" || strings.HasPrefix(after, "\n\n")) {
			parts = append(parts, contentPart{Type: "text", Text: start, CacheControl: json.RawMessage(cacheMarker)})
			rest = strings.TrimPrefix(after, "\n\n")
		}
	}
	if len(parts)+len(message.Images) == 0 {
		return encoded(rest)
	}
	if rest != "" {
		parts = append(parts, contentPart{Type: "text", Text: rest})
	}
	for _, image := range message.Images {
		parts = append(parts, contentPart{Type: "image_url", Image: &openai.ChatMessageImageURL{URL: dataURL(image)}})
	}
	return encoded(parts)
}

// sharedTexts are those of the first opening messages, with which other stages start too. With the request's own marker,
// they use the four that Claude allows.
func sharedTexts(messages []agent.Message) (texts []string) {
	for _, message := range messages[:min(len(messages), 3)] {
		if message.Role == agent.RoleAssistant || message.Text == "" {
			break
		}
		texts = append(texts, message.Text)
	}
	return texts
}

func functions(tools []agent.ToolSpec) (all []openai.Tool) {
	for _, tool := range tools {
		function := openai.FunctionDefinition{
			Name:        tool.Name,
			Description: tool.Description,
			Parameters:  tool.Parameters,
		}
		all = append(all, openai.Tool{Type: openai.ToolTypeFunction, Function: &function})
	}
	return all
}
