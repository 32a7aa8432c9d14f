package cmake

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/huginn-bot/huginn/internal/lang"
)

// recipe is what a suite's command says: how to configure, and which tests to run. The command is the line that
// a person would type. The runner takes it apart, so that it can build in a folder that outlasts the tree.
type recipe struct {
	// source is the folder of the top CMakeLists.txt, from the suite's.
	source string
	// configure and ctest hold shell words, without those that name folders.
	configure, ctest []string
}

const (
	buildType  = "CMAKE_BUILD_TYPE"
	debugBuild = "-D" + buildType + "=Debug"
)

var configureOptions = lang.Options{
	Valued:  "-S -B -C -D -U -G -T -A --preset --toolchain --install-prefix --log-level",
	Dropped: "-S -B -G -T -A --fresh --install-prefix",
}

// The options by which ctest chooses tests.
var (
	includeOptions = []string{"-R", "--tests-regex", "-L", "--label-regex"}
	excludeOptions = []string{"-E", "--exclude-regex", "-LE", "--label-exclude"}
)

func (r recipe) line() string {
	return r.configureLine("build") + " && cmake --build build && " + join("ctest --test-dir build", r.ctest...)
}

// forDebugging is the recipe with a debug build in place of the type that it names.
func (r recipe) forDebugging() recipe {
	r.configure = slices.Clone(r.configure)
	for i, word := range r.configure {
		if sets(buildType)(word) {
			r.configure[i] = debugBuild
		}
	}
	return r
}

// sets matches the words that give a setting a value.
func sets(name string) func(word string) bool {
	return func(word string) bool {
		own, _ := splitSetting(word)
		return own == name
	}
}

// configureLine takes the build folder as a shell word.
func (r recipe) configureLine(folder string) string {
	return join("cmake -S "+lang.Quote(r.source)+" -B "+folder, r.configure...)
}

func join(start string, words ...string) string {
	return strings.Join(append([]string{start}, words...), " ")
}

// parseRecipe reads a suite's command. One that configures nothing stands for a plain debug build.
func parseRecipe(line string) recipe {
	r := recipe{source: ".", configure: []string{debugBuild}}
	for _, c := range splitLine(line) {
		switch {
		case configures(c):
			r.source = cmp.Or(sourceArgument(c), ".")
			r.configure = configureWords(c)
		case c.Program() == "ctest":
			r.ctest = ctestWords(c)
		}
	}
	return r
}

// splitLine lists the simple commands of a shell line.
func splitLine(line string) (commands []lang.Command) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		simple, isSimple := node.(*syntax.CallExpr)
		if !isSimple {
			return true
		}
		var c lang.Command
		for _, word := range simple.Args {
			c.Words = append(c.Words, line[word.Pos().Offset():word.End().Offset()])
		}
		commands = append(commands, c)
		return false
	})
	return commands
}

// configures reports whether a command generates a build folder.
func configures(c lang.Command) bool {
	return c.Program() == "cmake" && len(c.Words) > 1 &&
		!c.Has("--build", "--install", "--workflow", "--version", "--help", "--list-presets", "-E", "-P")
}

// sourceArgument is the source folder as a configure command writes it, or empty.
func sourceArgument(c lang.Command) string {
	for i := range c.Words {
		word := c.Arg(i)
		if word == "-S" {
			return c.Arg(i + 1)
		}
		if strings.HasPrefix(word, "-S") || strings.HasPrefix(word, "-H") {
			return word[2:]
		}
	}
	_, others := configureOptions.Split(c.Words[1:])
	for _, word := range others {
		if !strings.ContainsAny(word, "$`") {
			return lang.Unquote(word)
		}
	}
	return ""
}

// configureWords gives a configure command's settings, each as one word.
func configureWords(c lang.Command) (words []string) {
	options, _ := configureOptions.Split(c.Words[1:])
	for i := 0; i < len(options); i++ {
		word := options[i]
		last := i+1 == len(options)
		bare := strings.TrimLeft(word, `"'`)
		switch {
		case !last && (word == "-D" || word == "-C"):
			i++
			words = append(words, word+options[i])
		case !last && (word == "--preset" || word == "--toolchain"):
			i++
			words = append(words, word+"="+options[i])
		case hasPrefix(bare, "-D", "-C", "--preset=", "--toolchain="):
			words = append(words, word)
		}
	}
	return words
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// ctestWords gives the options of a ctest command that choose tests. Any other would hide, repeat or send
// results, or is the runner's to set.
func ctestWords(c lang.Command) (words []string) {
	for _, option := range slices.Concat(includeOptions, excludeOptions) {
		for _, value := range c.Values(option) {
			// Unquote leaves a word as it is if it has a dollar sign, which here often ends a pattern.
			value = strings.Trim(value, `"'`)
			if value != "" && !variable.MatchString(value) {
				words = append(words, option, lang.Quote(value))
			}
		}
	}
	return words
}
