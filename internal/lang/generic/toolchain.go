package generic

import (
	"context"
	"path"
	"regexp"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/junit"
)

// The runners that take any command.
const (
	// JUnit reads the XML reports that the command writes.
	JUnit = "junit"
	// Exit takes the command for one test.
	Exit = "exit"
)

func toolchains() []lang.Toolchain {
	return []lang.Toolchain{
		{
			Name: "other",
			Files: lang.Files{
				Manifests: []string{
					"Gemfile",
					"*.gemspec",
					"composer.json",
					"*.csproj",
					"mix.exs",
					"Package.swift",
					"deno.json",
				},
				Lockfiles: []string{"*.lock", "*-lock.json", "*-lock.yaml"},
				Code:      []string{".cs", ".rb", ".php", ".sh", ".bats"},
				Tests:     []string{"*Test.cs", "*Tests.cs", "*_spec.rb", "*_test.rb", "test.sh", "*_test.sh"},
			},
			Machine: lang.Machine{
				Programs:  []string{"ruby", "make", "git"},
				Variables: []string{"RBENV_ROOT", "RBENV_VERSION"},
			},
			Runners: []lang.Runner{
				{
					Name: JUnit, NeedsReport: true, Run: runJUnit,
					Naming: junit.Naming("classname.name, as in its JUnit report"),
				},
				{Name: Exit, Naming: exitNaming, Run: runExit},
			},
			Find:    findUnsupported,
			Compile: parseScripts,
		},
	}
}

var shellScript = regexp.MustCompile(`^#!\S*(?:/|env )(sh|bash)\b`)

// parseScripts has each shell script parsed by the shell that it names.
func parseScripts(tree *lang.Tree, files []string) (steps []lang.Step) {
	for _, file := range files {
		for _, shell := range lang.Captures(shellScript, tree.Text(file)) {
			steps = append(
				steps,
				lang.Step{
					Dir:    ".",
					Line:   shell + " -n " + lang.Quote("./"+file),
					Source: lang.Default,
					Faults: `(?i)syntax error`,
				},
			)
		}
	}
	return steps
}

// findUnsupported names the projects for which there is no toolchain.
func findUnsupported(tree *lang.Tree, _ lang.Declared) []lang.Part {
	for _, name := range []string{"Gemfile", "composer.json", "mix.exs", "Package.swift", "deno.json", "meson.build", "build.sbt"} {
		if tree.Has(name) {
			note := "Huginn does not know the toolchain of " + name + ". If it has tests, give their commands in the settings."
			return []lang.Part{{Dir: ".", Notes: []string{note}}}
		}
	}
	return nil
}

// ExitName is the name of the one test that a command stands for.
const ExitName = "all"

var exitNaming = lang.Naming{
	Example:  ExitName + " (the command has only an exit code, so it counts as one test)",
	StandsIn: true,
}

func runExit(ctx context.Context, j *lang.Job) error {
	j.Show(lang.Call{})
	call := lang.Call{}
	if !j.Whole() {
		call.Limit = j.HangAfter()
	}
	ran, err := j.Start(ctx, call)
	if err != nil {
		return err
	}
	if ran.TimedOut && j.Whole() {
		j.Broke(ran, "")
		return nil
	}
	j.ExitCase(ran, ExitName, "")
	for i := range j.Result.Cases {
		j.Result.Cases[i].Package = j.Result.Command
	}
	return nil
}

// runJUnit always runs the whole command, since there is no common way to select tests.
func runJUnit(ctx context.Context, j *lang.Job) error {
	for _, stale := range reports(j) {
		err := j.Tree.Remove(stale)
		if err != nil {
			return err
		}
	}
	err := plantCanaries(j)
	if err != nil {
		return err
	}
	j.Show(lang.Call{})
	ran, err := j.Start(ctx, lang.Call{})
	if err != nil {
		return err
	}
	written := reports(j)
	for _, file := range written {
		cases, err := junit.Parse(lang.Read(j.Tree, file))
		j.Result.Add(cases...)
		if err != nil {
			j.Problem(lang.Problem{Kind: lang.Incomplete, Output: file + " is not valid XML: " + err.Error()})
		}
	}
	if len(written) == 0 || ran.TimedOut {
		j.Broke(ran, "")
	}
	return nil
}

func reports(j *lang.Job) []string {
	pattern := path.Join(j.Suite.Dir, j.Suite.Report)
	files, _ := doublestar.Glob(j.Tree.FS(), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return files
}

// plantCanaries extends the test files whose language is known.
func plantCanaries(j *lang.Job) error {
	if !j.Canary {
		return nil
	}
	j.CanaryMayBeAbsent = true
	for _, file := range j.Own(j.Hints) {
		word := lang.RandomName()
		extended := j.WithCanary(file, lang.Read(j.Tree, file), word)
		if extended == nil {
			continue
		}
		j.Canaries = append(j.Canaries, word)
		err := j.Overwrite(file, extended)
		if err != nil {
			return err
		}
	}
	return nil
}
