package servetest

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/huginn-bot/huginn/internal/standin"
)

// The sample repository, in which clamp forgets its upper bound.
const (
	Source = "def clamp(value, low, high):\n    return max(value, low)\n\n\ndef width(low, high):\n    return high - low\n"
	Test   = "from ranges import clamp\n\n\ndef test_upper():\n    assert clamp(9, 0, 5) == 5\n"
	// Quick are settings that spare the tests the proof's repeats.
	Quick = "proof: {repeat: 1, mutation_timeout: 0}\n"

	oldTests = "from ranges import clamp, width\n\n\ndef test_lower():\n    assert clamp(-1, 0, 5) == 0\n\n\ndef test_width():\n    assert width(2, 5) == 3\n"
)

// Fixed is Source without its bug.
func Fixed() string {
	return strings.Replace(Source, "max(value, low)", "min(max(value, low), high)", 1)
}

// Sample is that repository, with further files.
func Sample(more standin.Files) standin.Files {
	files := standin.Files{
		"ranges.py":          Source,
		"test_ranges.py":     oldTests,
		"README.md":          "# ranges\n",
		".huginn/config.yml": Quick,
	}
	maps.Copy(files, more)
	return files
}

// Honest is a script that fixes the sample in one phase, with some of its stages replaced.
func Honest(instead standin.Script) standin.Script {
	script := standin.Script{
		"reproduce": {
			Write("test_upper.py", Test),
			Call("submit_repro", `{"files": ["test_upper.py"], "tests": ["test_upper.py::test_upper"]}`),
		},
		"plan":      {Plan("Apply the upper bound")},
		"implement": {Write("ranges.py", Fixed()), Finish()},
	}
	maps.Copy(script, instead)
	return script
}

// Call is a reply that calls a tool.
func Call(tool, arguments string) standin.Reply {
	return standin.Reply{Tool: tool, Arguments: json.RawMessage(arguments)}
}

// With is Call for arguments that are strings, given as names and values.
func With(tool string, pairs ...string) standin.Reply {
	arguments := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		arguments[pairs[i]] = pairs[i+1]
	}
	encoded, _ := json.Marshal(arguments) // strings cannot fail
	return Call(tool, string(encoded))
}

// Write writes a file.
func Write(path, content string) standin.Reply {
	return With("write_file", "path", path, "content", content)
}

// Shell runs a command.
func Shell(command string) standin.Reply { return With("run_command", "command", command) }

// Finish ends a stage.
func Finish() standin.Reply {
	return With("finish", "summary", "Values above the upper bound are cut.")
}

// Plan hands in one with these phases.
func Plan(titles ...string) standin.Reply {
	var phases []string
	for _, title := range titles {
		phases = append(phases, string(With("", "title", title, "goal", title+".").Arguments))
	}
	return Call("submit_plan", `{"summary": "clamp ignores high.", "phases": [`+strings.Join(phases, ",")+`]}`)
}

// Findings hands in a review. Each finding is a JSON object.
func Findings(findings ...string) standin.Reply {
	return Call("submit_findings", `{"summary": "Read it.", "findings": [`+strings.Join(findings, ",")+`]}`)
}
