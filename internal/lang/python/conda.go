package python

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	condaFile = regexp.MustCompile(`(^|[/_.-])(environments?|envs?|conda\w*|requirements)([/_.-].*)?\.ya?ml$`)
	// condaPackage captures the name in a line such as "conda-forge::numpy>=1.20".
	condaPackage = regexp.MustCompile(`^(?:[\w-]+::)?([A-Za-z][\w.-]*)`)
)

// condaInstall is for a project that lists what its tests need for Conda alone.
func (m manifests) condaInstall() []lang.Step {
	packages, source := m.condaPackages()
	if packages == nil {
		return nil
	}
	line := pip + " " + lang.Quote(packages...)
	return []lang.Step{{Dir: m.dir, Line: line, Source: source, Partly: oneByOne(packages)}}
}

// condaPackages lists, without versions, those of the smallest Conda environment that has pytest. Most have the same
// name on PyPI.
func (m manifests) condaPackages() (smallest []string, source string) {
	for _, file := range m.tree.Own {
		if !lang.Within(m.dir, file) || !condaFile.MatchString(file) {
			continue
		}
		names := readCondaEnvironment(m.tree.Read(file))
		if slices.Contains(names, "pytest") && (smallest == nil || len(names) < len(smallest)) {
			smallest, source = names, file
		}
	}
	return smallest, source
}

// readCondaEnvironment gives nothing for a file of another kind.
func readCondaEnvironment(content []byte) (names []string) {
	var environment struct{ Dependencies []yaml.Node }
	_ = yaml.Unmarshal(content, &environment)
	for _, entry := range environment.Dependencies {
		var ofPip struct{ Pip []string }
		_ = entry.Decode(&ofPip) // most entries are plain lines
		for _, line := range append(ofPip.Pip, entry.Value) {
			match := condaPackage.FindStringSubmatch(line)
			if match != nil && !slices.Contains([]string{"python", "pip", "git"}, match[1]) {
				names = append(names, match[1])
			}
		}
	}
	return lang.Distinct(names)
}
