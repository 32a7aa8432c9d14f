package jvm

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	gradleSettingsFiles = []string{"settings.gradle", "settings.gradle.kts"}
	gradleBuildFiles    = []string{"build.gradle", "build.gradle.kts"}

	gradle = lang.Tool{Package: "gradle", Ask: "gradle --version | grep '^Gradle '", Series: 1, Alone: true}
)

func findGradle(tree *lang.Tree, declared lang.Declared) (parts []lang.Part) {
	if !hasCode(tree) {
		return nil
	}
	var taken []string
	for _, dir := range tree.Dirs(slices.Concat(gradleSettingsFiles, gradleBuildFiles)...) {
		inMaven := tree.Has(tree.Nearest(dir, "pom.xml"), "pom.xml") && !prefersGradle(tree, dir)
		if inMaven || !isOwnProject(dir, taken) {
			continue
		}
		taken = append(taken, dir)
		parts = append(parts, gradlePart(tree, dir, declared))
	}
	return parts
}

var (
	startsGradle = regexp.MustCompile(`\bgradlew?\s`)
	startsMaven  = regexp.MustCompile(`\bmvnw?\s`)
)

// prefersGradle decides between the two builds of a project that has both.
// Maven is taken unless its CI only uses Gradle.
func prefersGradle(tree *lang.Tree, dir string) bool {
	if gradleText(tree, dir, gradleSettingsFiles)+gradleText(tree, dir, gradleBuildFiles) == "" {
		return false
	}
	var workflows string
	for _, file := range tree.Glob(".github/workflows/*") {
		workflows += tree.Text(file)
	}
	return startsGradle.MatchString(workflows) && !startsMaven.MatchString(workflows)
}

func gradleText(tree *lang.Tree, dir string, names []string) string {
	return cmp.Or(tree.Text(dir, names[0]), tree.Text(dir, names[1]))
}

var (
	androidPlugin       = regexp.MustCompile(`(com\.android\.|plugins\.android\.?)(?i:application|library)`)
	multiplatformPlugin = regexp.MustCompile(`kotlin\("multiplatform"\)|kotlin\.?[mM]ultiplatform`)
)

func gradlePart(tree *lang.Tree, dir string, declared lang.Declared) lang.Part {
	scripts := buildScripts(tree, dir)
	fallback := lang.Suite{
		Runner: gradleRunner, Dir: dir, Command: "gradle", Targets: []string{"test"},
		Source: lang.Default, Packages: gradleProjects(tree, dir),
	}
	if multiplatformPlugin.MatchString(scripts) {
		fallback.Targets = []string{"jvmTest"}
	}
	part := newPart(fallback, gradleNeeds(tree, dir, scripts, declared), declared)
	if !androidPlugin.MatchString(scripts) {
		return part
	}
	note := "The Gradle build in " + dir + " uses the Android SDK, which Huginn does not install."
	if dir != "." { // the shell of an app that is written in another language
		return lang.Part{Dir: dir, Notes: []string{note + " Its tests are not run."}}
	}
	part.Notes = []string{note}
	return part
}

// buildScripts joins the scripts and plugins of a build.
func buildScripts(tree *lang.Tree, dir string) string {
	var scripts strings.Builder
	for _, file := range tree.Own {
		name := lang.Relative(dir, file)
		isScript := lang.Match([]string{"*.gradle", "*.gradle.kts", "{buildSrc,build-logic}/**/*.kt"}, name)
		if isScript && lang.Within(dir, file) && !lang.Aside(path.Dir(name)) && !lang.Match(testFiles, name) {
			scripts.WriteString(lineComment.ReplaceAllString(tree.Text(file), "") + "\n")
		}
	}
	return scripts.String()
}

var (
	lineComment      = regexp.MustCompile(`(?m)^\s*//.*$`)
	wrapperVersion   = regexp.MustCompile(`(?m)^distributionUrl.*gradle-(\d+)\.`)
	toolchainVersion = regexp.MustCompile(`(?:JavaLanguageVersion\.of|jvmToolchain)\(["']?(\d+)`)
	languageLevel    = regexp.MustCompile(
		`(?:sourceCompatibility|release)(?:\.set\(|\s*=?\s*)(?:JavaVersion\.VERSION_|["'])?(\d[\d._]*)`)
)

// gradleJDKs gives the first and the last JDK that runs conda-forge's build of each major version of Gradle.
var gradleJDKs = map[int][2]int{6: {8, 15}, 7: {8, 17}, 8: {8, 22}, 9: {17, 25}}

func gradleNeeds(tree *lang.Tree, dir, scripts string, declared lang.Declared) []lang.Need {
	// 6.8 is the first that has all that the launcher uses. It also runs most builds that were written for older ones.
	const oldest, usual = 6, 8
	need := lang.Need{Tool: gradle, Accepts: ">=6.8", Source: lang.Default}
	major := usual
	wrapper := path.Join(dir, "gradle/wrapper/gradle-wrapper.properties")
	for _, version := range lang.Captures(wrapperVersion, tree.Text(wrapper)) {
		major = max(majorVersion(version), oldest)
		need.Accepts, need.Source = fmt.Sprintf(">=6.8, %d.x", major), wrapper
	}
	need.Prefer = strconv.Itoa(major)

	choice := newJDKChoice()
	runs := cmp.Or(gradleJDKs[major], gradleJDKs[9])
	choice.keep(need.Source, func(version int) bool { return version >= runs[0] && version <= runs[1] })
	const source = "the Gradle build"
	levels := majorVersions(lang.Captures(languageLevel, scripts))
	choice.compiles(source, slices.Max(append(levels, 0)))
	choice.follow(tree, dir, declared)
	for _, level := range levels {
		choice.compiles(source, level)
	}
	toolchains := majorVersions(lang.Captures(toolchainVersion, scripts))
	return append(choice.needs(source, toolchains), need)
}

func majorVersions(written []string) (versions []int) {
	for _, version := range written {
		versions = append(versions, majorVersion(version))
	}
	return versions
}

var (
	includeStatement = regexp.MustCompile(`\binclude\s*\(?((?:\s*["'][^"'\n]+["']\s*,?)+)`)
	quotedName       = regexp.MustCompile(`["']:?([^"'\n]+)["']`)
	projectReference = regexp.MustCompile(
		`\bproject\s*\(?\s*(?:path\s*[:=]\s*)?["']:?([^"'\n]+)["']|\bprojects\.([\w.]+)`)
	notInAccessors = strings.NewReplacer("-", "", "_", "", ":", ".")
)

// gradleProjects lists the members of a build. Its scripts are programs, so this gives none, and every test runs,
// unless all members are where their names say and each one's dependencies are in its own script.
func gradleProjects(tree *lang.Tree, root string) []lang.Package {
	settings := lineComment.ReplaceAllString(gradleText(tree, root, gradleSettingsFiles), "")
	names := lang.Captures(quotedName, strings.Join(lang.Captures(includeStatement, settings), " "))
	if len(names) == 0 || strings.Contains(settings, "projectDir") || strings.Contains(settings, "buildFileName") {
		return nil
	}
	accessor := func(name string) string { return strings.ToLower(notInAccessors.Replace(name)) }
	packages := []lang.Package{{Name: ":", Dir: root}}
	dirs := map[string]string{}
	for _, name := range lang.Distinct(names) {
		dir := path.Join(root, strings.ReplaceAll(name, ":", "/"))
		if !tree.HasDir(dir) {
			return nil
		}
		dirs[accessor(name)] = dir
		packages = append(packages, lang.Package{Name: ":" + name, Dir: dir})
	}
	references := 0
	for i := range packages {
		script := lineComment.ReplaceAllString(gradleText(tree, packages[i].Dir, gradleBuildFiles), "")
		for _, name := range lang.Captures(projectReference, script) {
			dir, known := dirs[accessor(name)]
			if !known || i == 0 {
				return nil
			}
			packages[i].Uses = append(packages[i].Uses, dir)
			references++
		}
		if i > 0 { // the root's script may configure every member
			packages[i].Uses = lang.Distinct(append(packages[i].Uses, root))
		}
	}
	if len(lang.Captures(projectReference, buildScripts(tree, root))) > references {
		return nil
	}
	return packages
}

var gradleOptions = lang.Options{
	Valued: "-x --exclude-task -p --project-dir -P --project-prop -D --system-prop -I --init-script -g " +
		"--gradle-user-home --tests --console --warning-mode --max-workers --priority " +
		"--configuration-cache-problems",
	Dropped: "-p --project-dir -I --init-script -g --gradle-user-home --console --warning-mode --scan --no-scan -q " +
		"--quiet -i --info -d --debug -s --stacktrace -S --full-stacktrace --daemon --no-daemon " +
		"--refresh-dependencies --offline -t --continuous --continue --fail-fast --build-cache " +
		"--no-build-cache --configuration-cache --no-configuration-cache --configuration-cache-problems " +
		"--rerun-tasks --rerun --write-locks --profile --watch-fs --no-watch-fs",
}

var (
	gradleRelease = regexp.MustCompile(
		`(?i)publish|deploy|upload|^sign|^release|release$|^closeAnd|bintray|^jib$|push|^final$`)
	gradleTests  = regexp.MustCompile(`^(test|check|build|allTests|\w+Test)$`)
	gradleChecks = regexp.MustCompile(`(?i)check|lint|detekt|pmd|spotbugs`)
)

// parseGradleCall gives a command's options as shell words, and its tasks.
func parseGradleCall(c lang.Command) (options, tasks []string, isGradle bool) {
	var words []string
	switch {
	case c.Is("gradle", "gradlew"):
		words = c.Words[1:]
	case strings.HasPrefix(c.Action, "gradle/") && c.With["arguments"] != "": // as older workflows start it
		words = strings.Fields(c.With["arguments"])
	default:
		return nil, nil, false
	}
	options, others := gradleOptions.Split(words)
	for _, task := range others {
		tasks = append(tasks, lang.Unquote(task))
	}
	return options, tasks, true
}

// withoutVariables leaves out the options whose values only the CI's machine knows.
func withoutVariables(options []string) (kept []string) {
	for _, word := range options {
		switch {
		case !strings.Contains(word, "$"):
			kept = append(kept, word)
		case !strings.HasPrefix(strings.Trim(word, `"`), "-") && len(kept) > 0:
			kept = kept[:len(kept)-1] // the name of the option
		}
	}
	return kept
}

// isReleaseTask ignores the project in a task's path.
func isReleaseTask(task string) bool {
	return gradleRelease.MatchString(task[strings.LastIndex(task, ":")+1:])
}

// isNoCheck is also true of the task named check, which runs tests, and of checks that need a network.
func isNoCheck(task string) bool {
	name := task[strings.LastIndex(task, ":")+1:]
	return name == "check" || strings.HasPrefix(name, "dependencyCheck") || !gradleChecks.MatchString(name)
}

func gradleRole(c lang.Command) lang.Role {
	_, tasks, isGradle := parseGradleCall(c)
	switch {
	case !isGradle:
		return lang.Unknown
	case slices.ContainsFunc(tasks, isReleaseTask):
		return lang.Releases
	case c.Action == "" && len(tasks) > 0 && !slices.ContainsFunc(tasks, isNoCheck):
		return lang.Checks
	}
	return lang.Needless // the test task builds all that it needs
}

func adoptGradle(_ *lang.Tree, c lang.Command) (lang.Suite, bool) {
	options, tasks, isGradle := parseGradleCall(c)
	leavesOutTests := slices.Contains(c.Values("-x", "--exclude-task"), "test")
	if !isGradle || slices.ContainsFunc(tasks, isReleaseTask) || leavesOutTests || c.Has("--tests", "-m", "--dry-run") {
		return lang.Suite{}, false
	}
	// A task with a path is one project's, and a job with only those is not the suite.
	tasks = slices.DeleteFunc(tasks, func(task string) bool { return !gradleTests.MatchString(task) })
	if len(tasks) == 0 {
		return lang.Suite{}, false
	}
	if slices.Contains(tasks, "build") || slices.Contains(tasks, "check") {
		// What build does beside check runs no test.
		tasks = slices.DeleteFunc(tasks, func(task string) bool { return !strings.HasSuffix(task, "Test") })
		tasks = append(tasks, "check")
	}
	options = withoutVariables(options)
	suite := lang.Suite{
		Dir:     path.Clean(c.Dir),
		Command: strings.Join(append([]string{"gradle"}, options...), " "),
		Targets: tasks,
		// A job with fewer properties is the ordinary one.
		Breadth: max(1, 10-len(options)),
	}
	if slices.ContainsFunc(tasks, func(task string) bool { return !strings.HasSuffix(task, "Test") }) {
		suite.Breadth += 10
	}
	for _, dir := range c.Values("-p", "--project-dir") {
		suite.Dir = path.Join(c.Dir, dir)
	}
	return suite, true
}
