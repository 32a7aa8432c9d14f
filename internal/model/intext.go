package model

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
)

// thoughtTags open and close the thoughts that a server has left in the text.
var thoughtTags = [][2]string{
	{"<think>", "</think>"},
	{"<thought>", "</thought>"},
	{"<mm:think>", "</mm:think>"},
	{"[THINK]", "[/THINK]"},
	{"<|channel>thought", "<channel|>"},
}

// withoutThoughts drops leading thoughts. Some templates open them themselves, and a cut reply never closes them.
func withoutThoughts(text string) string {
	for _, tags := range thoughtTags {
		if strings.HasPrefix(strings.TrimSpace(text), tags[0]) {
			_, rest, _ := strings.Cut(text, tags[1])
			return strings.TrimSpace(rest)
		}
	}
	thoughts, rest, closed := strings.Cut(text, "</think>")
	quoted := strings.HasSuffix(thoughts, "`") && strings.HasPrefix(rest, "`")
	if closed && !quoted && !otherTag.MatchString(thoughts) {
		return strings.TrimSpace(rest)
	}
	return text
}

var (
	otherTag     = regexp.MustCompile(`<think>|<tool_call>|<function=`)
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
			calls = append(calls, xmlCall(rest[at[2]:at[3]], body, closed, tools))
			rest = after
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

// toolName is a call's name without the parts of gpt-oss's own format that servers leave on it.
func toolName(written string, tools []agent.ToolSpec) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(written, "functions."), "<|")
	name = strings.TrimSpace(name)
	if toolNamed(tools, name) != nil {
		return name
	}
	return cmp.Or(written, "unnamed")
}

// xmlCall reads <parameter=NAME> elements, whose types only the tool's schema tells.
func xmlCall(name, body string, closed bool, tools []agent.ToolSpec) agent.Call {
	if !closed || strings.HasPrefix(strings.TrimSpace(body), "{") {
		return agent.Call{Tool: name, Arguments: cmp.Or(strings.TrimSpace(body), "{")}
	}
	var wanted schema
	tool := toolNamed(tools, name)
	if tool != nil {
		_ = json.Unmarshal(tool.Parameters, &wanted)
	}
	arguments := map[string]json.RawMessage{}
	for _, parameter := range xmlParameter.FindAllStringSubmatch(body, -1) {
		key, value := parameter[1], json.RawMessage(parameter[2])
		if wanted.Properties[key].allows("string") || !json.Valid(value) {
			value, _ = json.Marshal(parameter[2])
		}
		arguments[key] = value
	}
	return agent.Call{Tool: name, Arguments: string(encoded(arguments))}
}
