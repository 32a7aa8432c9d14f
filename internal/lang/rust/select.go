package rust

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var noSuchTarget = regexp.MustCompile(`(?m)^error: no (\w+ )?targets? `)

// selected gives the words that choose a suite's packages and targets.
func selected(suite lang.Suite) []string {
	if len(suite.Scope) > 0 {
		words, _ := lang.Options{
			Valued:  targetOptions,
			Dropped: "--workspace --exclude -p --package",
		}.Split(
			suite.Targets,
		)
		for _, crate := range suite.Scope {
			words = append(words, lang.Quote("--package="+crate))
		}
		return words
	}
	words := slices.Clone(suite.Targets)
	if len(words) == 0 {
		words = []string{"--workspace"}
	}
	// A feature may be one that only a member that is left out has.
	namesFeatures := strings.Contains(suite.Command, "--features") || strings.Contains(suite.Command, " -F")
	if len(suite.Only) == 0 || namesFeatures || !slices.Contains(words, "--workspace") {
		return words
	}
	// --package would refuse a member whose name is also that of a dependency.
	for _, member := range suite.Packages {
		if !slices.ContainsFunc(suite.Only, func(affected lang.Package) bool { return affected.Dir == member.Dir }) {
			words = append(words, lang.Quote("--exclude="+member.Name))
		}
	}
	return words
}

// narrowed puts the targets of some test programs, as Cargo named them when they ran, in place of those that a
// selection has. It is nil if Cargo cannot be asked for just those.
func narrowed(selection, programs []string) []string {
	var targets []string
	for _, program := range programs {
		name, file, _ := strings.Cut(program, " ")
		name = path.Base(name)
		switch {
		case name == "Doc-tests":
			targets = append(targets, "--doc")
		case file == "src/lib.rs":
			targets = append(targets, "--lib")
		case strings.HasPrefix(file, "tests/"): // a program has an underscore for each hyphen of its target
			targets = append(targets, lang.Quote("--test="+strings.ReplaceAll(name, "_", "[_-]")))
		default:
			return nil
		}
	}
	targets = lang.Distinct(targets)
	if len(targets) == 0 || len(targets) > 1 && slices.Contains(targets, "--doc") {
		return nil
	}
	packages, _ := lang.Options{
		Valued:  targetOptions,
		Dropped: "--test --bin --example --lib --bins --tests --doc --examples",
	}.Split(
		selection,
	)
	return append(packages, targets...)
}
