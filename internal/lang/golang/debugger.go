package golang

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

func debugger() *lang.Debugger {
	return &lang.Debugger{
		Program: "dlv",
		Installation: lang.Installation{
			Name: "Delve", Probe: "dlv version", Line: "go install github.com/go-delve/delve/cmd/dlv@latest",
		},
		Plan:         planDelve,
		TestKeywords: "func",
		TestExample:  "TestTotal/sub_test",
		Greeting:     "Type 'dlv help'",
		MadeUpPrefix: "~",
	}
}

// planDelve builds the test with only the module's own packages unoptimised. Delve would build all of them so,
// the standard library too, and find none in the cache.
func planDelve(target lang.DebugTarget) (lang.DebugPlan, error) {
	type launch struct {
		Mode       string   `json:"mode"`
		Program    string   `json:"program"`
		Args       []string `json:"args"`
		Cwd        string   `json:"cwd"`
		OutputMode string   `json:"outputMode"`
	}
	folder := path.Join(target.Root, path.Dir(target.File))
	program := path.Join(target.Scratch, ".debug.test")
	parts := strings.Split(strings.ReplaceAll(target.Test, " ", "_"), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return lang.DebugPlan{
		Build: []string{
			"go", "test", "-c", "-vet=off", "-trimpath=false", "-gcflags=./...=-N -l", "-o", program, folder,
		},
		// It is better to try with a Go that is newer than Delve than to refuse.
		Adapter: []string{"sh", "-c", `exec dlv dap --check-go-version=false --client-addr "$HUGINN_PEER"`},
		Dials:   true,
		Launch:  launch{"exec", program, []string{"-test.v", "-test.run", strings.Join(parts, "/")}, folder, "remote"},
	}, nil
}
