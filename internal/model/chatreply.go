package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

// chat is the chat completions API. It gathers one reply.
type chat struct {
	chatMessageSoFar
	finish string
	// marked is set once the stream's end mark has come.
	marked bool
	// other is the last event that had no list of choices.
	other              string
	model, fingerprint string
	progress           progress
}

type chatMessageSoFar struct {
	content, reasoning strings.Builder
	// reasoningContent is nil unless the server has sent that field.
	reasoningContent *strings.Builder
	// extras holds the parts that are not text.
	extras extras
	calls  growingCalls
}

func (c *chat) sofar() *progress { return &c.progress }

// chatPart is a whole message or a piece of one.
type chatPart struct {
	Content json.RawMessage
	Calls   []chatCall `json:"tool_calls"`
	extras
}

func (c *chat) take(data []byte) (string, error) {
	if string(data) == endMark {
		c.marked = true
		return "", nil
	}
	var event struct {
		Choices []struct {
			Delta   *chatPart
			Message *chatPart
			Finish  string `json:"finish_reason"`
			Error   json.RawMessage
		}
		Usage       chatUsage
		Model       string
		Fingerprint string `json:"system_fingerprint"`
	}
	err := json.Unmarshal(data, &event)
	if !harmless(err) {
		return "", &outage{reason: "the reply is not a chat completion: " + text.Line(string(data), 200)}
	}
	c.model = cmp.Or(event.Model, c.model)
	c.fingerprint = cmp.Or(event.Fingerprint, c.fingerprint)
	c.progress.silent = c.fingerprint == ollamaFingerprint
	if event.Usage.Prompt+event.Usage.Completion > 0 {
		c.progress.counted = event.Usage.counted()
	}
	if event.Choices == nil {
		c.other = text.Line(string(data), 300)
	}
	if len(event.Choices) == 0 {
		return "", nil
	}
	choice := event.Choices[0]
	if holdsError(choice.Error) {
		return "", refusal(http.StatusOK, nil, errorEvent(choice.Error))
	}
	if choice.Finish != "" && choice.Finish != "null" {
		c.finish = strings.ToLower(choice.Finish)
	}
	var delta string
	switch {
	case choice.Delta != nil && (choice.Message == nil || c.finish == "" || c.progress.tokens > 0):
		delta = c.add(*choice.Delta, false) // a message beside it only repeats what has come
	case choice.Message != nil:
		c.finish = cmp.Or(c.finish, "stop")
		delta = c.replace(*choice.Message)
	}
	c.progress.ended = c.finish != ""
	return delta, nil
}

// harmless reports whether a decoding error leaves the message itself whole, as an odd type in any other field does.
func harmless(err error) bool {
	odd, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err == nil
	}
	field := strings.ToLower(odd.Field)
	return field != "" && (!strings.HasPrefix(field, "choices") || strings.Contains(field, "reason"))
}

// replace takes a whole message, which some gateways send after its pieces. It returns the text that is new.
func (c *chat) replace(message chatPart) string {
	if textOf(message.Content) == "" && len(message.Calls) == 0 && c.progress.tokens > 0 {
		return ""
	}
	shown := c.content.String()
	c.chatMessageSoFar = chatMessageSoFar{}
	c.progress.tokens = 0
	return strings.TrimPrefix(c.add(message, true), shown)
}

func (c *chat) add(part chatPart, whole bool) string {
	delta := textOf(part.Content)
	c.content.WriteString(delta)
	written := len(delta) + thinkingLength(part.Content) + c.addReasoning(part.extras)
	for _, piece := range part.Calls {
		if whole {
			c.calls.begin(piece)
		} else {
			c.calls.add(piece)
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
	a := answer{text: c.content.String(), kept: kept{Extras: c.extras}, model: c.model, fingerprint: c.fingerprint}
	calls := c.calls.distinct()
	switch c.finish {
	case "":
		if c.progress.tokens == 0 && c.other != "" { // some servers put an error into a form of their own
			return answer{}, &outage{reason: "the reply holds no message: " + c.other, unexplained: true}
		}
		// A proxy also sends the end mark when the server behind it has gone, so the calls must be whole too.
		unfinished := slices.ContainsFunc(calls, func(call *growingCall) bool { return !call.whole() })
		if !c.marked || unfinished || a.text == "" && len(calls) == 0 {
			return answer{}, errBrokeOff
		}
		c.progress.ended = true
	case "error", "abort", "cancelled", "timeout", "insufficient_system_resource", "network_error":
		return answer{}, &outage{reason: "the reply ended with " + c.finish}
	case "content_filter", "sensitive", "safety", "recitation":
		return answer{}, &Failure{Reason: filteredOut}
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		a.cut = true
	}
	a.kept.Extras.Reasoning = c.reasoning.String()
	a.kept.Extras.ReasoningDetails = mergeDetails(c.extras.ReasoningDetails)
	if c.reasoningContent != nil {
		a.kept.Extras.ReasoningContent = new(c.reasoningContent.String())
	}
	for _, call := range calls {
		a.calls = append(
			a.calls,
			agent.Call{ID: string(call.ID), Tool: call.Function.Name, Arguments: call.arguments.String()},
		)
		a.signatures = append(a.signatures, call.ExtraContent)
	}
	return a, nil
}
