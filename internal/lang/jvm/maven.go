package jvm

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var maven = lang.Tool{Package: "maven", Ask: "mvn --batch-mode --version | grep 'Apache Maven'", Series: 2, Alone: true}

func findMaven(tree *lang.Tree, declared lang.Declared) (parts []lang.Part) {
	if !hasCode(tree) {
		return nil
	}
	var taken []string
	for _, dir := range tree.Dirs("pom.xml") {
		if !isOwnProject(dir, taken) {
			continue
		}
		modules := treeReactor(tree, dir)
		if len(modules) == 0 || prefersGradle(tree, dir) {
			continue
		}
		for _, module := range modules {
			taken = append(taken, module.dir)
		}
		parts = append(parts, mavenPart(tree, modules, declared))
	}
	return parts
}

// isOwnProject reports whether a folder is neither an example nor a part of one of the projects found so far.
func isOwnProject(dir string, taken []string) bool {
	inSources := sourceFolder.MatchString(dir)
	isTaken := slices.ContainsFunc(taken, func(outer string) bool { return lang.Within(outer, dir) })
	return !lang.Aside(dir) && !inSources && !isTaken
}

var sourceFolder = regexp.MustCompile(`(^|/)src/(main|test|it|\w+Test)(/|$)`)

// hasCode is false of a tree that only uses a build tool to pack what is written in other languages.
func hasCode(tree *lang.Tree) bool {
	return slices.ContainsFunc(tree.Own, func(file string) bool {
		return slices.Contains(codeExtensions, path.Ext(file))
	})
}

func mavenPart(tree *lang.Tree, modules reactor, declared lang.Declared) lang.Part {
	dir := modules[0].dir
	fallback := lang.Suite{
		Runner: mavenRunner, Dir: dir, Command: "mvn", Targets: []string{modules.lastPhase("package")},
		Source: lang.Default, Packages: modules.packages(),
	}
	// Older versions of Maven bring a Surefire that finds no JUnit 5 tests, and many plugins refuse them.
	need := lang.Need{Tool: maven, Accepts: ">=3.9", Prefer: "3.9", Source: path.Join(dir, "pom.xml")}
	return newPart(fallback, append(modules.jdkNeeds(tree, declared), need), declared)
}

// focusedMaven fetches for some modules and those that they use, and for no check. Maven refuses a module whose profile
// is not active, and all are then taken.
func focusedMaven(installs []lang.Step, suite lang.Suite) (steps []lang.Step) {
	var modules []string
	for _, module := range suite.Only {
		modules = append(modules, lang.Relative(suite.Dir, module.Dir))
	}
	for _, step := range installs {
		if strings.Contains(step.Line, fetchForTests) && step.Dir == suite.Dir {
			step.Else = append([]string{step.Line}, step.Else...)
			step.Line += " " + lang.Quote("-pl", strings.Join(modules, ","), "-am")
		}
		if !strings.HasPrefix(step.Line, fetchForCheck) {
			steps = append(steps, step)
		}
	}
	return steps
}

// lastPhase is how far a build has to go for the tests that a phase runs. What follows them is left out.
func (r reactor) lastPhase(phase string) string {
	packagesModules := r.mentions(
		"maven-shade-plugin", "test-jar", "maven-plugin</packaging>", "moditect", "maven-dependency-plugin",
		"Automatic-Module-Name", "<classifier>", "bnd-maven-plugin", "maven-bundle-plugin",
	)
	switch {
	case phase == "test":
		return "test"
	case phase != "package" && r.mentions("maven-failsafe-plugin"):
		return "verify"
	case len(r) > 1 && packagesModules:
		return "package"
	}
	return "test"
}

var mavenOptions = lang.Options{
	Valued: "-D --define -P --activate-profiles -f --file -pl --projects -s --settings -gs --global-settings -t " +
		"--toolchains -gt --global-toolchains -T --threads -l --log-file -rf --resume-from -b --builder " +
		"--color",
	Dropped: "-s --settings -gs --global-settings -t --toolchains -gt --global-toolchains -T --threads -l " +
		"--log-file -rf --resume-from -b --builder --color -q --quiet -X --debug -e --errors -V " +
		"--show-version -B --batch-mode -ntp --no-transfer-progress -U --update-snapshots -o --offline -ff " +
		"--fail-fast -fae --fail-at-end -fn --fail-never -f --file",
}

// mavenCall is a command line of Maven's.
type mavenCall struct {
	// options are shell words. A property is one word, however it was written.
	options []string
	goals   []string
}

func parseMavenCall(c lang.Command) (call mavenCall, isMaven bool) {
	if !c.Is("mvn", "mvnw") {
		return mavenCall{}, false
	}
	shortNames := map[string]string{"-D": "-D", "--define": "-D", "-P": "-P", "--activate-profiles": "-P"}
	options, goals := mavenOptions.Split(c.Words[1:])
	for i := 0; i < len(options); i++ {
		short, takesValue := shortNames[options[i]]
		if takesValue && i+1 < len(options) {
			call.options = append(call.options, short+options[i+1])
			i++
			continue
		}
		call.options = append(call.options, strings.Replace(options[i], "--activate-profiles=", "-P", 1))
	}
	for _, goal := range goals {
		call.goals = append(call.goals, lang.Unquote(goal))
	}
	return call, true
}

var (
	mavenRelease   = regexp.MustCompile(`(?i)deploy|release|publish|gpg|sign\b|staging|\bscm:|jib:build|:push`)
	releaseProfile = regexp.MustCompile(`(?i)^-P(.*,)?[^!,]*\b(release|deploy|publish|sign|gpg|ossrh)`)
	skipsTests     = regexp.MustCompile(`^-D(skipTests|maven\.test\.skip(\.exec)?)(=true)?$`)
	selectsTests   = regexp.MustCompile(`^(-D(test|it\.test|groups)=|-pl|--projects|-N$|--non-recursive)`)
	// unwantedOption matches what would hide results, or needs the CI's machine.
	unwantedOption = regexp.MustCompile(`^-T|^-D(maven\.repo\.local|surefire\.(rerun|skipAfter)\w+|test|it\.test)=`)
)

func (m mavenCall) has(option *regexp.Regexp) bool {
	return slices.ContainsFunc(m.options, func(word string) bool { return option.MatchString(lang.Unquote(word)) })
}

func (m mavenCall) releases() bool {
	return slices.ContainsFunc(m.goals, mavenRelease.MatchString) || m.has(releaseProfile)
}

// onlyChecks reports whether a call runs a checking plugin that needs no network, and at most compiles for it.
func (m mavenCall) onlyChecks() bool {
	goals := slices.DeleteFunc(slices.Clone(m.goals), func(goal string) bool {
		return slices.Contains([]string{"clean", "validate", "compile", "test-compile"}, goal)
	})
	return len(goals) > 0 && !slices.ContainsFunc(goals, func(goal string) bool {
		return !strings.HasSuffix(goal, ":check") || strings.Contains(goal, "dependency-check")
	})
}

// testPhase is the latest of the goals that runs tests, or empty.
func (m mavenCall) testPhase() string {
	for _, phase := range []string{"install", "verify", "integration-test", "package", "test"} {
		if slices.Contains(m.goals, phase) {
			return phase
		}
	}
	return ""
}

func mavenRole(c lang.Command) lang.Role {
	call, isMaven := parseMavenCall(c)
	switch {
	case !isMaven:
		return lang.Unknown
	case call.releases():
		return lang.Releases
	case call.onlyChecks():
		return lang.Checks
	}
	// The test command builds all that it needs, and nothing of the project's may be installed beside the dependencies.
	return lang.Needless
}

func adoptMaven(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	call, isMaven := parseMavenCall(c)
	if !isMaven {
		return lang.Suite{}, false
	}
	dir := path.Clean(c.Dir)
	for _, file := range c.Values("-f", "--file") {
		dir = path.Join(c.Dir, strings.TrimSuffix(file, "pom.xml"))
	}
	modules := treeReactor(tree, dir)
	if len(modules) == 0 {
		return lang.Suite{}, false
	}
	if len(call.goals) == 0 && !c.Has("-v", "-version", "--version", "-h", "--help") {
		call.goals = strings.Fields(modules[0].DefaultGoal)
	}
	if call.releases() || call.testPhase() == "" || call.has(skipsTests) {
		return lang.Suite{}, false
	}
	// A job for some modules or tests is not the suite, and would leave the others out of every proof.
	if call.has(selectsTests) && !excludesOnly(c) {
		return lang.Suite{}, false
	}
	options := slices.DeleteFunc(withoutVariables(call.options), func(word string) bool {
		return unwantedOption.MatchString(lang.Unquote(word))
	})
	// The coverage agent defines a property that the POM may use in the tests' command line.
	goals := slices.DeleteFunc(slices.Clone(call.goals), func(goal string) bool {
		return !strings.HasSuffix(goal, ":prepare-agent")
	})
	return lang.Suite{
		Dir:     dir,
		Command: strings.Join(append([]string{"mvn"}, options...), " "),
		Targets: append(goals, modules.lastPhase(call.testPhase())),
		// A job with fewer profiles and properties is the ordinary one.
		Breadth: max(1, 10-len(options)),
	}, true
}

// excludesOnly reports whether a command names modules, and only in order to leave them out.
func excludesOnly(c lang.Command) bool {
	lists := c.Values("-pl", "--projects")
	modules := strings.Split(strings.Join(lists, ","), ",")
	return len(lists) > 0 && !slices.ContainsFunc(modules, func(module string) bool {
		return !strings.HasPrefix(module, "!") && !strings.HasPrefix(module, "-")
	})
}
