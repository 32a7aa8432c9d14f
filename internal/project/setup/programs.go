package setup

import (
	"context"
	"regexp"
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
)

var autotools = lang.Tool{Package: "autoconf", With: []string{"automake", "libtool"}}

// buildPrograms are those that a dependency may call while it is compiled, and that no manifest declares.
var buildPrograms = map[string]lang.Tool{
	"autoreconf": autotools,
	"autoconf":   autotools,
	"aclocal":    autotools,
	"libtoolize": autotools,
	"bison":      {Package: "bison"},
	"flex":       {Package: "flex"},
	"nasm":       {Package: "nasm"},
	"ninja":      {Package: "ninja"},
	"protoc":     {Package: "libprotobuf"},
	"swig":       {Package: "swig"},
}

// absentProgram matches what a shell, make or Python says of one.
var absentProgram = regexp.MustCompile(
	`(\w+): (?:(?:command )?not found|No such file or directory)|No such file or directory: '(\w+)'|command '(\w+)' failed: No such`,
)

// lackedTool gives the tool whose program an install could not find.
func lackedTool(output string) (lang.Tool, bool) {
	for _, match := range absentProgram.FindAllStringSubmatch(output, -1) {
		tool, isKnown := buildPrograms[match[1]+match[2]+match[3]]
		if isKnown {
			return tool, true
		}
	}
	return lang.Tool{}, false
}

// shellWithTools runs an install, and runs it again after adding each build program that it lacks.
func (s *session) shellWithTools(ctx context.Context, dir, line string) (said string, worked bool, err error) {
	for {
		said, worked, err = s.shell(ctx, dir, line, s.network)
		tool, isLacked := lackedTool(said)
		if err != nil || worked || !isLacked || !s.sandbox.Has(toolManager) || slices.Contains(s.added, tool.Package) {
			return said, worked, err
		}
		s.added = append(s.added, tool.Package)
		installed, err := s.installTool(ctx, tool, []string{tool.Package})
		if err != nil || !installed {
			return said, false, err
		}
	}
}
