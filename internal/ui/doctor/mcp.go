package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/tool/mcp"
)

// servers tries the MCP servers. Runs go on without one, so its fault is a warning.
func (d *Doctor) servers(ctx context.Context) {
	for _, server := range d.Settings.MCP {
		connection, err := mcp.Connect(ctx, server)
		if err != nil {
			d.found(
				"mcp",
				Warning,
				server.Name+": "+text.Line(err.Error(), 300),
				"Mend its command or url under mcp. A program gets only PATH, HOME and the variables listed there.",
			)
			continue
		}
		connection.Close()
		offered := connection.Names()
		absent := slices.DeleteFunc(
			slices.Clone(server.Tools),
			func(name string) bool { return slices.Contains(offered, name) },
		)
		if len(absent) > 0 {
			d.found(
				"mcp",
				Warning,
				server.Name+" does not offer "+strings.Join(absent, ", "),
				"Mend the names under its tools.",
			)
			continue
		}
		unlisted := connection.Unlisted()
		if len(unlisted) > 0 {
			said := server.Name + " has tools that may change something, which are not offered: " + text.Line(
				strings.Join(unlisted, ", "),
				300,
			)
			d.found("mcp", Warning, said, "List all that roles may use under its tools.")
			continue
		}
		d.found("mcp", OK, server.Name+": "+text.Line(strings.Join(offered, ", "), 300), "")
	}
}
