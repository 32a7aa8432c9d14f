package stage

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/tool"
	"github.com/huginn-bot/huginn/internal/tool/mcp"
)

// moreTools are those that need more than a checkout. Each is only there where it can work.
func (w *Worker) moreTools(ctx context.Context, d *desk) (listed, granted []agent.Tool) {
	if w.Name == "" {
		listed = append(listed, w.delegate(d))
	}
	if w.Context.SourceFiles > 0 {
		listed = append(listed, tool.RepoMap(d.workspace, w.Site.MapCache()))
	}
	return listed, append(w.skillTools(), w.Servers.Tools(ctx, w.Stage().Role)...)
}

// workingTools are those that the role lists, and those that the operator grants it. There is no way to call any other.
func (d *desk) workingTools(profile model.Profile) ([]agent.Tool, error) {
	return d.kit.Tools(slices.Concat(d.role.ToolsFor(profile), d.granted)...)
}

// repeatable says whether a call that a crash cut short is made again. The desk is as the journal has it, so only a
// call that runs a program can have done harm: it may be what killed the worker.
func (w *Worker) repeatable(call agent.Call) bool {
	runsProgram := slices.Contains([]string{"run_command", "debug", recipeTool}, call.Tool) || mcp.Named(call.Tool)
	return !runsProgram || w.Entry.Parked
}
