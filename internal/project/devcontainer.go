package project

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/huginn-bot/huginn/internal/lang"
)

// readDevContainer gives the commands with which a dev container is made ready, if there is one.
func readDevContainer(e *expander) []job {
	for _, file := range []string{".devcontainer/devcontainer.json", ".devcontainer.json"} {
		if !e.tree.Has(file) {
			continue
		}
		var container struct{ OnCreateCommand, UpdateContentCommand, PostCreateCommand json.RawMessage }
		plain, err := hujson.Standardize(slices.Clone(e.tree.Read(file)))
		if err == nil {
			err = json.Unmarshal(plain, &container)
		}
		e.tree.Complain(file, err)
		found := job{declaration: declaration{source: file}, setsUp: true}
		for _, written := range []json.RawMessage{container.OnCreateCommand, container.UpdateContentCommand, container.PostCreateCommand} {
			for _, line := range containerLines(written) {
				found.commands = append(found.commands, e.expand(lang.Script{Text: line, Source: file})...)
			}
		}
		return []job{found}
	}
	return nil
}

// containerLines reads a shell line, a list of words, or several of either by name.
func containerLines(written json.RawMessage) (lines []string) {
	var line string
	var words []string
	var named map[string]json.RawMessage
	switch {
	case json.Unmarshal(written, &line) == nil:
		return []string{line}
	case json.Unmarshal(written, &words) == nil:
		return []string{lang.Quote(words...)}
	case json.Unmarshal(written, &named) == nil:
		for _, name := range slices.Sorted(maps.Keys(named)) {
			lines = append(lines, containerLines(named[name])...)
		}
	}
	return lines
}
