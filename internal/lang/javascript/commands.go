package javascript

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	managerOptions = lang.Options{Valued: "--prefix -C --dir --cwd --filter -F -w --workspace --loglevel"}
	// managerVerbs are the package managers' own, which a script of the same name does not replace.
	managerVerbs = []string{
		"install",
		"i",
		"ci",
		"add",
		"publish",
		"pack",
		"audit",
		"config",
		"link",
		"cache",
		"version",
		"workspaces",
		"set",
	}
	coverageOptions = lang.Options{
		Valued: "-r --reporter -x --exclude -n --include -o --reports-dir --report-dir --temp-dir --temp-directory --lines --branches " +
			"--functions --statements -e --extension --require -i --src -c --config --nycrc-path",
	}
)

// expand looks into package scripts, and through the programs that only start another.
func expand(tree *lang.Tree, c lang.Command) ([]lang.Script, bool) {
	switch {
	case c.Is("npm", "pnpm", "yarn", "bun"):
		return expandManager(tree, c)
	case c.Is("node --run") && len(c.Words) > 2:
		return nearestManifest(tree, c.Dir).scripts(c.Arg(2), lang.Options{}.Skip(c.Words[3:])), true
	case c.Is("nr"):
		return c.Instead(append([]string{"pnpm", "run"}, c.Words[1:]...)...)
	case c.Is("npx", "pnpx", "bunx", "nlx"):
		words := slices.Clone(lang.Options{Valued: "-p --package"}.Skip(c.Words[1:]))
		if len(words) > 0 && !strings.HasPrefix(words[0], "@") {
			words[0], _, _ = strings.Cut(words[0], "@") // a version
		}
		return c.Instead(words...)
	case c.Is("cross-env", "corepack") && !c.Has("enable", "prepare", "install"):
		return c.Instead(c.Words[1:]...)
	case c.Is("c8", "nyc") && !c.Has("report", "check-coverage", "merge", "instrument"):
		return expandCoverage(c)
	case c.Is("istanbul cover"):
		return c.Instead(coverageOptions.Skip(c.Words[2:])...)
	case c.Is("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently"):
		return expandSeveral(tree, c), true
	}
	return nil, false
}

func nearestManifest(tree *lang.Tree, dir string) manifest {
	return readManifest(tree, tree.Nearest(dir, "package.json"))
}

// expandCoverage passes on the modules that nyc would load for the tests.
func expandCoverage(c lang.Command) ([]lang.Script, bool) {
	inner := coverageOptions.Skip(c.Words[1:])
	own := lang.Command{Words: c.Words[:len(c.Words)-len(inner)]}
	for _, module := range own.Values("--require", "-i") {
		inner = append(slices.Clone(inner), "--require", lang.Quote(module))
	}
	scripts, expands := c.Instead(inner...)
	if own.Has("--check-coverage", "--100") { // it runs nothing, and tells that the script has a floor
		scripts = append(scripts, lang.Script{Dir: c.Dir, Text: c.Words[0] + " check-coverage"})
	}
	return scripts, expands
}

// managerCall is a call of a package manager, taken apart.
type managerCall struct {
	// own holds the manager's options, and words the verb or script with what follows it.
	own   lang.Command
	words []string
	// members are the filters that choose packages of a workspace.
	members []string
}

func readManagerCall(c lang.Command) managerCall {
	options := managerOptions
	if !c.Is("npm") { // their -w takes no value
		options.Valued = strings.Replace(options.Valued, " -w ", " ", 1)
	}
	call := managerCall{own: c, words: options.Skip(c.Words[1:])}
	if len(call.words) > 2 && call.words[0] == "workspace" {
		call.members = []string{lang.Unquote(call.words[1])}
		call.words = call.words[2:]
	}
	if len(call.words) > 1 && slices.Contains([]string{"run", "run-script", "exec", "dlx", "x"}, call.words[0]) {
		call.words = options.Skip(call.words[1:])
	}
	// npm takes every option before "--" for its own. The others pass on all that follows a script's name.
	end := len(c.Words) - len(call.words)
	if c.Is("npm") {
		end = slices.Index(append(slices.Clone(c.Words), "--"), "--")
	}
	call.own.Words = c.Words[:end]
	call.members = append(call.members, call.own.Values("--filter", "-F", "--workspace")...)
	if c.Is("npm") {
		call.members = append(call.members, call.own.Values("-w")...)
	}
	return call
}

// arguments are those that reach the script.
func (call managerCall) arguments() []string {
	arguments := call.words[1:]
	dashes := slices.Index(arguments, "--")
	if dashes >= 0 {
		return arguments[dashes+1:]
	}
	if call.own.Is("npm") {
		_, arguments = managerOptions.Split(arguments)
	}
	return arguments
}

func expandManager(tree *lang.Tree, c lang.Command) ([]lang.Script, bool) {
	call := readManagerCall(c)
	if len(call.words) == 0 || call.own.Has("-r", "--recursive", "--workspaces", "-ws", "workspaces") ||
		c.Is("bun test") {
		return nil, false
	}
	name := strings.Trim(lang.Unquote(call.words[0]), `"'`) // a pattern that ends in $ keeps its quotes
	if name == "t" {
		name = "test"
	}
	if slices.Contains(managerVerbs, name) && !call.own.Has("run", "run-script") {
		return nil, false
	}
	dir := path.Join(append([]string{c.Dir}, call.own.Values("--prefix", "-C", "--dir", "--cwd")...)...)
	m := nearestManifest(tree, dir)
	if call.members != nil {
		member, found := memberNamed(tree, m, call.members)
		if !found {
			return nil, false
		}
		m = member
	}
	executes := call.own.Has("exec", "dlx", "x")
	switch {
	case m.Scripts[name] != "" && !executes:
		return m.scripts(name, call.arguments()), true
	case c.Is("pnpm") && strings.HasPrefix(name, "/") && strings.HasSuffix(name, "/"):
		return m.scriptsMatching(strings.Trim(name, "/"), call.arguments()), true
	case c.Is("npm") && !executes, name == "test", c.Has("--if-present"):
		return nil, true
	case c.Is("bun") && tree.Has(c.Dir, name): // Bun runs the file itself
		return nil, false
	}
	return []lang.Script{{Dir: m.dir, Text: strings.Join(call.words, " ")}}, true
}

// memberNamed finds the one package of a workspace that a filter names.
func memberNamed(tree *lang.Tree, root manifest, filters []string) (manifest, bool) {
	for _, dir := range root.members(tree) {
		member := readManifest(tree, dir)
		if len(filters) == 1 && (member.Name == filters[0] || dir == path.Join(root.dir, filters[0])) {
			return member, true
		}
	}
	return manifest{}, false
}

// expandSeveral reads the runners that take several scripts, by name or by pattern.
func expandSeveral(tree *lang.Tree, c lang.Command) (scripts []lang.Script) {
	m := nearestManifest(tree, c.Dir)
	_, tasks := lang.Options{
		Valued: "--max-parallel --names --prefix-colors -m --max-processes --success",
	}.Split(
		c.Words[1:],
	)
	for _, task := range tasks {
		task = lang.Unquote(task)
		if c.Is("concurrently") {
			manager, name, short := strings.Cut(task, ":")
			if !short || strings.Contains(manager, " ") {
				scripts = append(scripts, lang.Script{Text: task})
				continue
			}
			task = name
		}
		pattern, arguments, _ := strings.Cut(task, " ")
		for _, name := range slices.Sorted(maps.Keys(m.Scripts)) {
			if doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/")) {
				scripts = append(
					scripts,
					m.scripts(
						name,
						slices.DeleteFunc(strings.Fields(arguments), func(word string) bool { return word == "--" }),
					)...)
			}
		}
	}
	return scripts
}

var checkers = []string{
	"eslint",
	"xo",
	"standard",
	"semistandard",
	"jshint",
	"prettier",
	"biome",
	"oxlint",
	"tslint",
	"stylelint",
	"tsd",
	"tstyche",
	"dtslint",
	"flow",
	"attw",
	"publint",
	"size-limit",
	"knip",
	"vue-tsc",
	"svelte-check",
	"markdownlint",
	"cspell",
	"dprint",
	"template-oss-check",
}

func role(c lang.Command) lang.Role {
	manager := c.Is("npm", "pnpm", "yarn", "bun")
	switch {
	case manager && c.Has("publish", "deprecate", "dist-tag"),
		c.Is("semantic-release", "np", "release-it", "changeset", "gh-pages", "pkg-pr-new"),
		c.Is("lerna version", "nx release"):
		return lang.Releases
	case c.Is("nodemon", "onchange", "chokidar", "serve", "http-server", "webpack serve", "webpack-dev-server", "next dev", "next start"),
		c.Is("vite") &&
			!c.Is("vite build"),
		c.Is("tsx watch"),
		c.Is("tsc", "babel", "rollup", "webpack") && c.Has("-w"),
		c.Is("playwright", "cypress", "karma", "wdio"),
		c.Is("node") && c.Has("karma", "playwright", "cypress"):
		return lang.Unusable
	case slices.Contains(checkers, c.Program()), c.Is("tsc", "tsgo") && c.Has("--noEmit"):
		return lang.Checks
	case manager && (c.Has("install", "i", "ci", "add") || len(managerOptions.Skip(c.Words[1:])) == 0):
		return lang.Installs
	case c.Is("bun test"), c.Is("bun") && slices.ContainsFunc(c.Words, isRunnable):
		return lang.Builds
	case manager,
		c.Is("ni", "nci"),
		c.Is("turbo", "nx", "lerna", "corepack", "c8", "nyc", "husky", "simple-git-hooks", "lefthook", "patch-package", "typedoc", "node -v"):
		return lang.Needless // what these run in every member of a workspace is run member by member
	}
	return lang.Unknown
}

var (
	nodeOptions = lang.Options{
		Valued: "-r --require --import --loader --experimental-loader -C --conditions --env-file --tsconfig",
	}
	binFile = regexp.MustCompile(`node_modules/(?:\.bin/|[\w-]+/bin/)(\w+)(\.c?js)?$`)
)

// started splits a command that starts one of the programs into the words up to that, and its arguments.
// Before it may stand node with its options, or a program that loads variables from a file.
func started(c lang.Command, programs ...string) (program string, arguments []string, found bool) {
	for i := range c.Words {
		name := strings.TrimSuffix(path.Base(c.Arg(i)), ".js")
		match := binFile.FindStringSubmatch(c.Arg(i))
		if match != nil {
			name = match[1]
		}
		if slices.Contains(programs, name) {
			return strings.Join(c.Words[:i+1], " "), c.Words[i+1:], true
		}
		if !c.Is("node", "dotenv", "dotenvx", "env-cmd") {
			break
		}
	}
	return "", nil, false
}

// suiteOf makes a suite of a runner's program and arguments.
func suiteOf(program string, arguments []string, options lang.Options) (lang.Suite, bool) {
	kept, targets := options.Split(arguments)
	suite := lang.Suite{Command: strings.Join(append([]string{program}, kept...), " "), Targets: targets}
	if len(targets) == 0 {
		suite.Breadth = 1
	}
	return suite, true
}

func adoptJest(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	program, arguments, found := started(c, "jest")
	if c.Is("react-scripts test", "craco test", "react-app-rewired test", "kcd-scripts test", "tsdx test", "dts test") {
		program, arguments, found = strings.Join(c.Words[:2], " "), c.Words[2:], true
	}
	if !found || c.Has("--clearCache", "--listTests") {
		return lang.Suite{}, false
	}
	const reporting = "--coverageDirectory --coverageReporters --collectCoverageFrom --coverageThreshold --reporters --outputFile --shard --changedSince"
	suite, _ := suiteOf(program, arguments, lang.Options{
		Valued: reporting + " -c --config --env --testEnvironment -w --maxWorkers --rootDir --roots --selectProjects --projects -t --testNamePattern " +
			"--testPathPattern --testPathPatterns --testPathIgnorePatterns --testTimeout --testMatch --testRegex --setupFiles --setupFilesAfterEnv --preset",
		Dropped: reporting + " --watch --watchAll --coverage --collectCoverage --collect-coverage --no-coverage --bail -b -u --updateSnapshot -o --onlyChanged " +
			"--json --ci --colors --color --cache --no-cache --verbose",
	})
	settings := settingsOf(tree, c.Dir, "jest")
	if strings.Contains(settings, "coverageThreshold") &&
		(c.Has("--coverage") || collectsCoverage.MatchString(settings)) {
		suite.Coverage = []string{"--coverage=true"}
	}
	return suite, true
}

var collectsCoverage = regexp.MustCompile(`collectCoverage"?: *true`)

// settingsOf is the text of the files that may hold a runner's settings.
func settingsOf(tree *lang.Tree, dir, runner string) string {
	settings := tree.Text(dir, "package.json")
	for _, extension := range append([]string{".json"}, files.Code...) {
		settings += tree.Text(dir, runner+".config"+extension)
	}
	return settings
}

func adoptVitest(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	program, arguments, found := started(c, "vitest")
	if !found || c.Has("bench", "list") {
		return lang.Suite{}, false
	}
	arguments = slices.DeleteFunc(slices.Clone(arguments), func(word string) bool {
		return slices.Contains([]string{"run", "watch", "dev"}, word) ||
			strings.HasPrefix(word, "--coverage.") && strings.Contains(word, "=")
	})
	const reporting = "--reporter --outputFile --bail --retry --shard --coverage.provider --coverage.reporter"
	suite, _ := suiteOf(program+" run", arguments, lang.Options{
		Valued:  reporting + " -c --config -r --root --dir --project --environment --mode --pool -t --testNamePattern --testTimeout --exclude --maxWorkers",
		Dropped: reporting + " --watch -w --no-watch --run --ui --coverage --coverage.enabled --no-coverage -u --update --changed --cache --no-cache",
	})
	if c.Has("--coverage") && strings.Contains(settingsOf(tree, c.Dir, "vitest"), "thresholds") {
		suite.Coverage = []string{"--coverage.enabled=true"}
	}
	return suite, true
}

func adoptMocha(_ *lang.Tree, c lang.Command) (lang.Suite, bool) {
	program, arguments, found := started(c, "mocha", "_mocha", "ts-mocha")
	if !found {
		return lang.Suite{}, false
	}
	const reporting = "-R --reporter -O --reporter-option --reporter-options --retries -j --jobs --watch-files --watch-extensions"
	options := lang.Options{
		Valued: reporting + " -r --require -t --timeout -s --slow -u --ui -g --grep -f --fgrep --config --opts --file --compilers --extension " +
			"--ignore --exclude --globals --global -n --node-option --loader --import --package --project",
		Dropped: reporting + " -w --watch -b --bail -c --colors --color --parallel --growl",
	}
	if program == "ts-mocha" {
		options.Valued += " -p"
	}
	return suiteOf(program, arguments, options)
}

func adoptAva(_ *lang.Tree, c lang.Command) (lang.Suite, bool) {
	program, arguments, found := started(c, "ava")
	if !found {
		return lang.Suite{}, false
	}
	return suiteOf(program+" --tap", arguments, lang.Options{
		Valued:  "-c --concurrency -T --timeout -m --match --config --node-arguments",
		Dropped: "-w --watch -t --tap -v --verbose --fail-fast -u --update-snapshots",
	})
}

// adoptNode takes `node --test`, and node on a file that uses its test module.
func adoptNode(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	if c.Is("borp") {
		_, targets := lang.Options{
			Valued:   "-r --reporter -i --ignore",
			IsTarget: isPathIn(tree, c.Dir),
		}.Split(
			c.Words[1:],
		)
		if len(targets) == 0 {
			targets = []string{lang.Quote("**/*.test.{js,mjs,cjs}")}
		}
		return lang.Suite{Command: "node --test-reporter=tap", Targets: targets}, true
	}
	const reporting = "--test-reporter --test-reporter-destination --test-concurrency --test-shard --test-coverage-include --test-coverage-exclude " +
		"--test-coverage-lines --test-coverage-branches --test-coverage-functions --test-isolation --watch-path"
	if !c.Is("node", "tsx") {
		return lang.Suite{}, false
	}
	suite, _ := suiteOf(c.Words[0]+" --test-reporter=tap", c.Words[1:], lang.Options{
		Valued:  reporting + " --test-name-pattern --test-skip-pattern --test-timeout " + nodeOptions.Valued,
		Dropped: reporting + " --test --watch --experimental-test-coverage --test-update-snapshots",
	})
	return suite, c.Has("--test") || frameworkOfScript(tree, c) == "node:test"
}

// adoptTAP takes tap and tape, and node on a file that uses one of them.
func adoptTAP(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	framework := frameworkOfScript(tree, c)
	switch {
	case c.Is("tape"):
		return suiteOf("tape", c.Words[1:], lang.Options{Valued: "-r --require -i --ignore --ignore-pattern"})
	case c.Is("tap"):
		_, targets := lang.Options{
			IsTarget: isPathIn(tree, c.Dir),
			Valued:   "--coverage-map -M --before --after --rcfile",
		}.Split(
			c.Words[1:],
		)
		// Only tap's own program loads TypeScript.
		if hasTypedTests(tree, c.Dir) {
			return lang.Suite{Env: quietTap, Command: "tap", Targets: targets}, true
		}
		words := append([]string{"node"}, c.Values("--node-arg")...)
		return lang.Suite{Command: lang.Quote(words...), Targets: targets}, true
	case framework == "tap", framework == "tape":
		return suiteOf("node", c.Words[1:], lang.Options{Valued: nodeOptions.Valued, Dropped: "--watch"})
	}
	return lang.Suite{}, false
}

// isPathIn tells the files that a runner is given from the values of its options.
func isPathIn(tree *lang.Tree, dir string) func(word string) bool {
	return func(word string) bool {
		return strings.ContainsAny(word, "*/") || tree.Has(dir, word) || tree.HasDir(dir, word)
	}
}

var quietTap = []string{"TAP_REPORTER=tap", "TAP_DISABLE_COVERAGE=1", "TAP_ALLOW_EMPTY_COVERAGE=1"}

func hasTypedTests(tree *lang.Tree, dir string) bool {
	return slices.ContainsFunc(tree.Own, func(file string) bool {
		typed := strings.HasSuffix(file, "ts") && lang.Within(dir, file)
		return typed && files.HasTest(file) && frameworkOf(tree.Read(file)) == "tap"
	})
}

var importedFramework = regexp.MustCompile(`(?:from|require\(|import\()\s*["'](node:test|tape?|ava|vitest)["']`)

// frameworkOf names the test module that a file imports.
func frameworkOf(content []byte) string {
	match := importedFramework.FindSubmatch(content)
	if match != nil {
		return string(match[1])
	}
	return ""
}

func frameworkOfScript(tree *lang.Tree, c lang.Command) string {
	if !c.Is("node", "tsx") {
		return ""
	}
	file := lang.Command{Words: nodeOptions.Skip(c.Words[1:])}.Arg(0)
	if !tree.Has(c.Dir, file) {
		file += ".js"
	}
	const maxDepth = 3
	return frameworkBehind(tree, path.Join(c.Dir, file), maxDepth)
}

// bareImport matches an import of a file for its effects alone, as in a list of tests.
var bareImport = regexp.MustCompile(`(?m)^(?:import |await import\(|require\()["'](\.[^"']+)["']`)

// frameworkBehind names the test module of a file, or of the first that it lists.
func frameworkBehind(tree *lang.Tree, file string, depth int) string {
	const maxListed = 5
	framework := frameworkOf(tree.Read(file))
	listed := lang.Captures(bareImport, tree.Text(file))
	for _, module := range listed[:min(len(listed), maxListed)] {
		for _, suffix := range []string{"", ".js", "/index.js"} {
			other := path.Join(path.Dir(file), module+suffix)
			if framework == "" && depth > 0 && tree.Has(other) {
				framework = frameworkBehind(tree, other, depth-1)
			}
		}
	}
	return framework
}
