package model

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
)

// answer is a reply as the server meant it, in any API.
type answer struct {
	text  string
	calls []agent.Call
	// signatures go with the calls of the same index.
	signatures []json.RawMessage
	// cut is set if the reply ran into the limit on output.
	cut  bool
	kept kept
	// model and fingerprint are what the server says has answered.
	model, fingerprint string
}

// kept is a message's Provider: what only the model that wrote it may be sent. It is a stored format.
type kept struct {
	Model  string                     `json:"model"`
	Extras extras                     `json:"extras,omitzero"`
	Calls  map[string]json.RawMessage `json:"calls,omitempty"`
	Items  []json.RawMessage          `json:"items,omitempty"`
	Blocks []block                    `json:"blocks,omitempty"`
}

func keptBy(model string, message agent.Message) (k kept) {
	if message.Provider == nil || json.Unmarshal(message.Provider, &k) != nil || k.Model != model {
		return kept{}
	}
	return k
}

const filteredOut = "The model's server filtered the reply out."

const cutNotice = "\n[This reply ran into the limit on output, so no call in it was made. Write less at a time.]"

func (a answer) message(model string, request agent.Request, used agent.Usage) (agent.Message, error) {
	message := agent.Message{
		Role:  agent.RoleAssistant,
		Text:  withoutThoughts(a.text),
		Calls: slices.Clone(a.calls),
		Usage: used,
	}
	if a.cut {
		message.Text += cutNotice
		message.Calls = nil
	} else if len(a.calls) == 0 {
		message.Text, message.Calls = callsInText(message.Text, request.Tools)
	}
	for i := range message.Calls {
		call := &message.Calls[i]
		call.Tool = toolName(call.Tool, request.Tools)
		if call.ID == "" || slices.ContainsFunc(message.Calls[:i], func(c agent.Call) bool { return c.ID == call.ID }) {
			call.ID = rand.Text()[:plainIDLength]
		}
		if i < len(a.signatures) && a.signatures[i] != nil {
			if a.kept.Calls == nil {
				a.kept.Calls = map[string]json.RawMessage{}
			}
			a.kept.Calls[call.ID] = a.signatures[i]
		}
	}
	// Raw items can only be replayed if they hold the very calls that get results.
	if !slices.Equal(message.Calls, a.calls) ||
		slices.ContainsFunc(a.calls, func(c agent.Call) bool { return validArguments(c.Arguments) != c.Arguments }) {
		a.kept.Items = nil
		a.kept.Blocks = nil
	}
	for i, call := range message.Calls {
		message.Calls[i].Arguments = mendArguments(call.Arguments, toolNamed(request.Tools, call.Tool))
	}
	var err error
	if !reflect.ValueOf(a.kept).IsZero() {
		a.kept.Model = model
		message.Provider, err = json.Marshal(a.kept)
	}
	return message, err
}

// content is a message's text. Servers refuse a message that holds nothing at all.
func content(message agent.Message) string {
	if strings.TrimSpace(message.Text) == "" && len(message.Calls) == 0 {
		return "(no output)"
	}
	return message.Text
}

// validArguments replaces what servers that render history through a template would refuse.
func validArguments(arguments string) string {
	if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !json.Valid([]byte(arguments)) {
		return "{}"
	}
	return arguments
}

func dataURL(image agent.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
