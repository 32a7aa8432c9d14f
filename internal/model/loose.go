package model

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
)

// withoutThoughts drops a leading think block. Some templates open it themselves, and a cut reply never closes it.
func withoutThoughts(text string) string {
	thoughts, rest, closed := strings.Cut(text, "</think>")
	opened := strings.HasPrefix(strings.TrimSpace(text), "<think>")
	if opened || closed && !strings.Contains(thoughts, "<tool_call>") && !strings.Contains(thoughts, "<think>") {
		return strings.TrimSpace(rest)
	}
	return text
}

var (
	callStart    = regexp.MustCompile(`<function=([\w-]+)>|<tool_call>\s*\{|\{\s*"name"\s*:`)
	callName     = regexp.MustCompile(`"name"\s*:\s*"([\w-]+)"`)
	xmlParameter = regexp.MustCompile(`(?s)<parameter=([\w-]+)>\n?(.*?)\n?</parameter>`)
	callWrapping = regexp.MustCompile("</?tool_call>|```(json)?")
)

// callsInText finds the calls that a server left in the text, and returns the text without them.
// Bare JSON only counts if it names a tool and has arguments, since it may be just an example.
func callsInText(text string, tools []agent.ToolSpec) (string, []agent.Call) {
	var calls []agent.Call
	var prose strings.Builder
	for rest := text; len(tools) > 0; {
		at := callStart.FindStringSubmatchIndex(rest)
		if at == nil {
			if calls == nil {
				break
			}
			return strings.TrimSpace(callWrapping.ReplaceAllString(prose.String()+rest, "")), calls
		}
		prose.WriteString(rest[:at[0]])
		if at[2] >= 0 {
			body, after, closed := strings.Cut(rest[at[1]:], "</function>")
			calls, rest = append(calls, xmlCall(rest[at[2]:at[3]], body, closed, tools)), after
			continue
		}
		tagged, object := rest[at[0]] == '<', rest[at[0]+strings.IndexByte(rest[at[0]:], '{'):]
		var call struct {
			Name                  string
			Arguments, Parameters loose
		}
		decoder := json.NewDecoder(strings.NewReader(object))
		err := decoder.Decode(&call)
		name := callName.FindStringSubmatch(object)
		if err != nil && name != nil {
			call.Name, call.Arguments = name[1], loose(object) // so that the model hears what is wrong with it
		}
		end := len(object)
		if err == nil {
			end = int(decoder.InputOffset())
		}
		arguments := cmp.Or(call.Arguments, call.Parameters)
		if tagged || arguments != "" && toolNamed(tools, call.Name) != nil {
			calls = append(calls, agent.Call{Tool: call.Name, Arguments: string(arguments)})
		} else {
			prose.WriteString(object[:end])
		}
		rest = object[end:]
	}
	return text, nil
}

func toolNamed(tools []agent.ToolSpec, name string) *agent.ToolSpec {
	i := slices.IndexFunc(tools, func(tool agent.ToolSpec) bool { return tool.Name == name })
	if i >= 0 {
		return &tools[i]
	}
	return nil
}

// xmlCall reads <parameter=NAME> elements, whose types only the tool's schema tells.
func xmlCall(name, body string, closed bool, tools []agent.ToolSpec) agent.Call {
	if !closed || strings.HasPrefix(strings.TrimSpace(body), "{") {
		return agent.Call{Tool: name, Arguments: cmp.Or(strings.TrimSpace(body), "{")}
	}
	var schema struct {
		Properties map[string]struct{ Type string }
	}
	tool := toolNamed(tools, name)
	if tool != nil {
		_ = json.Unmarshal(tool.Parameters, &schema)
	}
	arguments := map[string]json.RawMessage{}
	for _, parameter := range xmlParameter.FindAllStringSubmatch(body, -1) {
		key, value := parameter[1], json.RawMessage(parameter[2])
		if schema.Properties[key].Type == "string" || !json.Valid(value) {
			value, _ = json.Marshal(parameter[2])
		}
		arguments[key] = value
	}
	encoded, _ := json.Marshal(arguments) // each value is valid
	return agent.Call{Tool: name, Arguments: string(encoded)}
}
