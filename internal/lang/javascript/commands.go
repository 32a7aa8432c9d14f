package javascript

import (
	"maps"
	"path"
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
	return c.Instead(inner...)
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
	options := lang.Options{Valued: "--max-parallel"}
	if c.Is("concurrently") {
		options.Valued = "-n --names -c --prefix-colors -p --prefix -m --max-processes -s --success --restart-tries --hide"
	}
	_, tasks := options.Split(c.Words[1:])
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

func lockCheck(c lang.Command) string {
	switch {
	case c.Is("npm ci", "npm clean-install"):
		line := "npm ci --dry-run --ignore-scripts --no-audit"
		if c.Has("--legacy-peer-deps", "--force") {
			line += " --legacy-peer-deps"
		}
		return line
	case c.Is("pnpm install", "pnpm i") && !c.Has("--no-frozen-lockfile", "-g", "--global"): // CI freezes it by default
		return "pnpm install --frozen-lockfile --lockfile-only --ignore-scripts --offline"
	}
	return ""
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
