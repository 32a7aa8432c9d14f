package setup

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/sandbox"
)

// pins are the files in which projects pin a toolchain, each with the program that it is about.
var pins = [][2]string{
	{".python-version", "python3"}, {".nvmrc", "node"}, {".node-version", "node"}, {"rust-toolchain.toml", "rustc"}, {"rust-toolchain", "rustc"},
}

var versionNumber = regexp.MustCompile(`\d+(\.\d+)*`)

func (r recipe) pinsToolchain() bool {
	return slices.ContainsFunc(pins, func(pin [2]string) bool { return r.Inputs[pin[0]] != "" })
}

// mismatches names the pinned toolchains that the box does not offer. Where a version manager has them, it picks them itself.
func mismatches(ctx context.Context, box *sandbox.Box) (notes []string) {
	tree, err := os.OpenRoot(box.Dir.Host)
	if err != nil {
		return nil
	}
	defer tree.Close()
	for _, pin := range pins {
		file, program := pin[0], pin[1]
		content, _ := tree.ReadFile(file)
		wanted := versionNumber.FindString(string(content))
		if wanted == "" {
			continue
		}
		var said strings.Builder
		result, err := box.Run(ctx, sandbox.Command{Args: []string{program, "--version"}, Stdout: &said, Timeout: time.Minute})
		if found := versionNumber.FindString(said.String()); err != nil || result.ExitCode != 0 {
			notes = append(notes, fmt.Sprintf("%s pins %s %s, which is not installed.", file, program, wanted))
		} else if !strings.HasPrefix(found+".", wanted+".") {
			notes = append(notes, fmt.Sprintf("%s pins %s %s, but %s was used.", file, program, wanted, found))
		}
	}
	return notes
}
