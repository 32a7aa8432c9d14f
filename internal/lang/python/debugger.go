package python

import (
	_ "embed"
	"encoding/json"
	"path"
	"path/filepath"

	"github.com/huginn-bot/huginn/internal/lang"
)

//go:embed debug_pytest.py
var debugPytestProgram string

func debugger() *lang.Debugger {
	return &lang.Debugger{
		Program: "debugpy-adapter",
		Installation: lang.Installation{
			Name: "debugpy", Probe: "debugpy-adapter --help >/dev/null", Line: "pipx install debugpy",
		},
		Plan:         planDebugpy,
		TestKeywords: "def|async def|class",
		TestExample:  "tests/test_order.py::TestOrder::test_total",
		MadeUpPrefix: "@",
		Opaque:       `<(?:[\w.<>]+\.)?(\w+) object at 0x[0-9a-f]+>`,
	}
}

// planDebugpy has the project's own Python run the test. The adapter lends it the debugger's modules.
func planDebugpy(target lang.DebugTarget) (lang.DebugPlan, error) {
	type launch struct {
		Python       string            `json:"python"`
		Code         string            `json:"code"`
		Args         []string          `json:"args"`
		Cwd          string            `json:"cwd"`
		Console      string            `json:"console"`
		JustMyCode   bool              `json:"justMyCode"`
		SubProcess   bool              `json:"subProcess"`
		Presentation map[string]string `json:"variablePresentation"`
	}
	file, err := filepath.Rel(target.Dir, target.File)
	if err != nil {
		return lang.DebugPlan{}, err
	}
	return lang.DebugPlan{
		Adapter: []string{"debugpy-adapter"},
		Launch: launch{
			Python:       "python3",
			Code:         debugPytestProgram,
			Args:         []string{"./" + file + "::" + target.Test},
			Cwd:          path.Join(target.Root, target.Dir),
			Console:      "internalConsole",
			JustMyCode:   true,
			Presentation: map[string]string{"all": "inline", "special": "hide", "function": "hide", "class": "hide"},
		},
		// A condition that raises an exception would otherwise count as false, in silence.
		Configuration: []lang.DebugRequest{{
			Command:   "setDebuggerProperty",
			Arguments: json.RawMessage(`{"skipSuspendOnBreakpointException": [], "skipPrintBreakpointException": []}`),
		}},
	}, nil
}
