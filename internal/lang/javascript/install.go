package javascript

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Only the even lines of Node.js are kept up for long.
var nodeTool = lang.Tool{
	Package: "nodejs", Ask: "node --version", Series: 1, Step: 2,
	Schedule: lang.Schedule{Oldest: 18, Step: 2, Year: 2022, Month: time.April, Months: 12},
}

// manager is how a project's packages are installed.
type manager struct {
	name string
	// pkg is what npm installs to get the right version, or empty for npm itself.
	pkg, install, source string
}

var (
	managerPin      = regexp.MustCompile(`^([a-z]+)@(\d[\w.-]*)`)
	lockfileVersion = regexp.MustCompile(`lockfileVersion: '?(\d+\.?\d*)`)
	// pnpmSettings are the keys of pnpm-workspace.yaml that only version 10 and later read.
	pnpmSettings = regexp.MustCompile(
		`(?m)^(onlyBuiltDependencies|ignoredBuiltDependencies|allowBuilds|overrides|patchedDependencies|minimumReleaseAge|[a-z]+[A-Z]\w+):`,
	)
)

func findManager(tree *lang.Tree, m manifest) manager {
	pin := append(managerPin.FindStringSubmatch(m.PackageManager), "", "", "")
	pinned := func(name, otherwise string) string {
		if pin[1] == name {
			return pin[2]
		}
		return otherwise
	}
	at := func(name string) string { return path.Join(m.dir, name) }
	switch {
	case tree.Has(at("pnpm-lock.yaml")), tree.Has(at("pnpm-workspace.yaml")), pin[1] == "pnpm":
		return manager{
			"pnpm",
			"pnpm@" + pinned("pnpm", pnpmFor(tree, m.dir)),
			"pnpm install --no-frozen-lockfile",
			at("pnpm-lock.yaml"),
		}
	case strings.Contains(tree.Text(at("yarn.lock")), "\n__metadata:"),
		pin[1] == "yarn" && !strings.HasPrefix(pin[2], "1."):
		install := "YARN_NODE_LINKER=node-modules YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install"
		// Before version 4, Yarn refuses to start with this variable.
		if strings.Contains(tree.Text(at(".yarnrc.yml")), "enableHardenedMode") {
			install = "YARN_ENABLE_HARDENED_MODE=0 " + install
		}
		return manager{"yarn", "@yarnpkg/cli-dist@" + pinned("yarn", "4"), install, at("yarn.lock")}
	case tree.Has(at("yarn.lock")), pin[1] == "yarn":
		return manager{
			"yarn",
			"yarn@" + pinned("yarn", "1"),
			"yarn install --pure-lockfile --ignore-engines",
			at("yarn.lock"),
		}
	case tree.Has(at("package-lock.json")), tree.Has(at("npm-shrinkwrap.json")):
		// As `npm ci`, but a manifest may be ahead of its lockfile.
		return manager{"npm", "", "npm install --no-save", at("package-lock.json")}
	case tree.Has(at("bun.lock")), tree.Has(at("bun.lockb")):
		return manager{"bun", "bun@" + pinned("bun", "1"), "bun install", at("bun.lock")}
	}
	return manager{"npm", "", "npm install --no-package-lock", lang.Default}
}

// pnpmFor is the major version of pnpm that writes a lockfile's format. A later one may refuse it, or drop its
// versions.
func pnpmFor(tree *lang.Tree, dir string) string {
	format, _ := strconv.ParseFloat(
		strings.Join(lang.Captures(lockfileVersion, tree.Text(dir, "pnpm-lock.yaml")), ""),
		64,
	)
	switch {
	case format == 0, format >= 9 && pnpmSettings.MatchString(tree.Text(dir, "pnpm-workspace.yaml")):
		return "10"
	case format >= 9:
		return "9"
	case format >= 6:
		return "8"
	case format >= 5.4:
		return "7"
	}
	return "6"
}

// steps gives the install, with the flags that the project's own has, and whatever further packages that names.
func (g manager) steps(dir string, declared []lang.Command, rebuild string) []lang.Step {
	install := lang.Step{Dir: dir, Line: g.install, Source: g.source, Rebuild: rebuild}
	var further []lang.Step
	for _, c := range declared {
		_, words := managerOptions.Split(c.Words[1:])
		if len(words) > 1 && c.Dir == dir && !slices.ContainsFunc(words[1:], isManager) {
			step := c.Step()
			step.Optional, step.Rebuild = true, rebuild
			further = append(further, step)
			continue
		}
		for _, flag := range []string{"--legacy-peer-deps", "--force", "--ignore-scripts"} {
			if c.Is(g.name) && c.Has(flag) && !strings.Contains(install.Line, flag) && len(words) <= 1 {
				install.Line, install.Source = install.Line+" "+flag, c.Source
			}
		}
	}
	lenient := install.Line
	if g.name == "npm" && !strings.Contains(lenient, "--legacy-peer-deps") {
		lenient += " --legacy-peer-deps"
		install.Else = append(install.Else, lenient)
	}
	// A package's own install script often downloads a browser or a binary that the tests can do without.
	if strings.Contains(g.pkg, "cli-dist") {
		install.Else = append(install.Else, lenient+" --mode=skip-build")
	} else if !strings.Contains(lenient, "--ignore-scripts") {
		install.Else = append(install.Else, lenient+" --ignore-scripts")
	}
	if g.name == "pnpm" {
		// From version 11 it asks the registry about every locked package, which a mirror may not know.
		install.Else = append(install.Else, "pnpm install --frozen-lockfile --config.trust-lockfile=true")
	}
	if !strings.Contains(g.pkg, "cli-dist") { // from version 2, Yarn insists on optional packages too
		install.Partly, install.PartlyIf = g.withOptionalTools(lenient), unavailable
	}
	return append([]lang.Step{install}, further...)
}

// unavailable matches what the managers say of a package that a registry lacks, or of a repository out of reach.
const unavailable = `404|No matching version|Couldn't find (any versions|package)|ls-remote|codeload\.github\.com`

// withOptionalTools is an install that goes on without a development dependency which cannot be had. It edits the
// manifests, which only the set-up sees.
func (g manager) withOptionalTools(install string) string {
	const makeOptional = `for (const file of require("fs").readFileSync(0, "utf8").split("\0")) try {
	const { devDependencies, ...rest } = require("./" + file);
	rest.optionalDependencies = { ...devDependencies, ...rest.optionalDependencies };
	if (devDependencies) require("fs").writeFileSync(file, JSON.stringify(rest));
} catch {}`
	install += " --ignore-scripts"
	if g.name == "pnpm" { // from version 10, it insists on an optional package that the lockfile lists
		install = "{ " + install + " || " + install + " --no-lockfile --no-strict-peer-dependencies; }"
	}
	return ": with optional development dependencies; git ls-files -z package.json '*/package.json' | node -e " +
		lang.Quote(makeOptional) + " && " + install
}

func isManager(word string) bool {
	name, _, _ := strings.Cut(lang.Unquote(word), "@")
	return slices.Contains([]string{"npm", "pnpm", "yarn", "corepack", "bun", "codecov", "coveralls"}, name)
}

// oldestSupported is what a workflow gets at the least if it asks for the latest Node.js, or the latest LTS.
const oldestSupported = ">=22"

// nodeNeeds lists what says which Node.js a project runs on, the strongest first.
func nodeNeeds(tree *lang.Tree, m manifest, g manager, inCI []string) (needs []lang.Need) {
	add := func(accepts, source string) {
		if accepts != "" {
			needs = append(needs, lang.Need{Tool: nodeTool, Accepts: accepts, Source: source})
		}
	}
	if g.name == "pnpm" {
		major, _, _ := strings.Cut(strings.TrimPrefix(g.pkg, "pnpm@"), ".")
		number, _ := strconv.Atoi(major)
		if number >= 11 {
			add(">=22.13", g.pkg)
		}
	}
	version, file := tree.Pin(m.dir, "node(?:js)?", ".nvmrc", ".node-version")
	add(nodeLine(version), file)
	add(nodeTool.Line(m.Volta["node"]), m.file())
	add(m.Engines["node"], m.file())
	var lines []string
	for _, tested := range inCI {
		line := nodeLine(tested)
		if line != "" {
			lines = append(lines, line)
		}
	}
	add(strings.Join(lines, " || "), "the project's CI")
	return append(needs, lang.Need{Tool: nodeTool, Source: m.file()})
}

func nodeLine(version string) string {
	if slices.Contains([]string{"lts/*", "latest", "current", "node", "stable"}, version) {
		return oldestSupported
	}
	return nodeTool.Line(version)
}
