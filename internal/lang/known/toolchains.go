package known

import (
	"path"
	"slices"
	"sync"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Toolchains lists those of all ecosystems.
var Toolchains = sync.OnceValue(func() (all []*lang.Toolchain) {
	for _, ecosystem := range Ecosystems {
		for i := range ecosystem.Toolchains {
			all = append(all, &ecosystem.Toolchains[i])
		}
	}
	return all
})

// Gather joins one list from every toolchain.
func Gather[T any](list func(*lang.Toolchain) []T) (all []T) {
	for _, toolchain := range Toolchains() {
		all = append(all, list(toolchain)...)
	}
	return all
}

// Files joins the patterns of all toolchains.
var Files = sync.OnceValue(func() lang.Files {
	all := lang.Files{SetupKeys: map[string][]string{}}
	for _, toolchain := range Toolchains() {
		own := toolchain.Files
		all.Manifests = append(all.Manifests, own.Manifests...)
		all.Lockfiles = append(all.Lockfiles, own.Lockfiles...)
		all.Settings = append(all.Settings, own.Settings...)
		all.Pins = append(all.Pins, own.Pins...)
		all.Checksums = append(all.Checksums, own.Checksums...)
		all.TypeSettings = append(all.TypeSettings, own.TypeSettings...)
		all.SharedSetup = append(all.SharedSetup, own.SharedSetup...)
		all.Code = append(all.Code, own.Code...)
		all.Tests = append(all.Tests, own.Tests...)
		all.TestSetup = append(all.TestSetup, own.TestSetup...)
		all.Entries = append(all.Entries, own.Entries...)
		all.SourceRoots = append(all.SourceRoots, own.SourceRoots...)
		all.Generated = append(all.Generated, own.Generated...)
		all.Dependencies = append(all.Dependencies, own.Dependencies...)
		all.Installed = append(all.Installed, own.Installed...)
		for name, keys := range own.SetupKeys {
			all.SetupKeys[name] = keys
		}
	}
	return all
})

// Runner finds a runner by its name, or is nil.
func Runner(name string) *lang.Runner {
	for _, toolchain := range Toolchains() {
		for i := range toolchain.Runners {
			if toolchain.Runners[i].Name == name {
				return &toolchain.Runners[i]
			}
		}
	}
	return nil
}

// ToolchainOf finds the toolchain that has a runner, or is nil.
func ToolchainOf(runner string) *lang.Toolchain {
	for _, toolchain := range Toolchains() {
		if slices.ContainsFunc(toolchain.Runners, func(r lang.Runner) bool { return r.Name == runner }) {
			return toolchain
		}
	}
	return nil
}

// RunnerNames lists the values that `runner` may have in the settings.
func RunnerNames() []string {
	return Gather(func(toolchain *lang.Toolchain) (names []string) {
		for _, runner := range toolchain.Runners {
			names = append(names, runner.Name)
		}
		return names
	})
}

// Explain sorts a failed command's output with the first toolchain that recognises it.
func Explain(output string) lang.Problem {
	for _, toolchain := range Toolchains() {
		if toolchain.Explain == nil {
			continue
		}
		problem := toolchain.Explain(output)
		if problem.Kind != lang.Build {
			return problem
		}
	}
	return lang.Problem{Kind: lang.Build, Output: output}
}

// WithCanary adds a failing test to a file in any language that allows it, or is nil.
func WithCanary(file string, content []byte, word string) []byte {
	for _, toolchain := range Toolchains() {
		if toolchain.WithCanary != nil && slices.Contains(toolchain.Files.Code, path.Ext(file)) {
			return toolchain.WithCanary(file, content, word)
		}
	}
	return nil
}
