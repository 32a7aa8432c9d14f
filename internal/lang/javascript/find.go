package javascript

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// maxInstalls is how many separate projects of one repository are installed.
const maxInstalls = 20

// finder holds what is known of all of a tree's packages.
type finder struct {
	tree     *lang.Tree
	declared lang.Declared
	// tests lists each package's test files.
	tests map[string][]string
}

func find(tree *lang.Tree, declared lang.Declared) (parts []lang.Part) {
	f := finder{tree, declared, map[string][]string{}}
	for _, file := range tree.Own {
		if files.HasTest(file) {
			dir := tree.Nearest(path.Dir(file), "package.json")
			for lang.InTests(dir) && readManifest(tree, dir).Name == "" { // it only sets the type of the modules
				dir = tree.Nearest(path.Dir(dir), "package.json")
			}
			f.tests[dir] = append(f.tests[dir], file)
		}
	}
	inWorkspace, installs := map[string]bool{}, 0
	for _, dir := range tree.Dirs("package.json") {
		if inWorkspace[dir] || lang.Aside(dir) || lang.InTests(dir) {
			continue
		}
		part := f.part(readManifest(tree, dir))
		for _, member := range part.Packages {
			inWorkspace[member.Dir] = true
		}
		if dir != "." && len(part.Suites) == 0 {
			continue
		}
		if len(part.Install) > 0 {
			installs++
		}
		if installs > maxInstalls && len(part.Install) > 0 {
			part = lang.Part{
				Dir: dir,
				Notes: []string{
					"The project in " + dir + " is past the number that are installed, so its tests are not run.",
				},
			}
		}
		parts = append(parts, part)
	}
	return linkProjects(tree, parts)
}

func (f finder) part(root manifest) lang.Part {
	g := findManager(f.tree, root)
	part := lang.Part{
		Dir: root.dir, Needs: nodeNeeds(f.tree, root, g, f.declared.Inputs("node-version")),
		Env:  []string{"npm_config_prefix=$HUGINN_DEPS/npm"},
		Path: []string{"$HUGINN_DEPS/npm/bin", path.Join("$HUGINN_ROOT", root.dir, "node_modules/.bin")},
	}
	if g.pkg != "" {
		part.Prepare = []lang.Step{
			{Dir: ".", Line: `cd "$HUGINN_DEPS" && npm install --global --force ` + lang.Quote(g.pkg)},
		}
	}
	var members []manifest
	for _, dir := range root.members(f.tree) {
		members = append(members, readManifest(f.tree, dir))
	}
	part.Packages = packagesOf(members)
	part.Suites = f.suites(root, root, len(members) > 0)
	if len(members) > 0 {
		f.addMembers(&part, root, members)
	}
	rebuild := f.lifecycle(append(members, root), root.dir)
	declared := f.declared.Installs(root.dir, testScripts(root))
	if len(root.Dependencies)+len(root.DevDependencies)+len(members) > 0 || rebuild != "" {
		part.Install = g.steps(root.dir, declared, rebuild)
	}
	for _, step := range f.declared.Steps(lang.Script{Dir: root.dir, Text: "npm test"}, lang.Unusable) {
		part.Notes = append(
			part.Notes,
			"`"+step.Line+"` ("+step.Source+") is left out: it never ends, or needs a browser or a service.",
		)
	}
	return part
}

// lifecycle is one line for what the packages' own install scripts build.
func (f finder) lifecycle(packages []manifest, from string) string {
	var lines []string
	for _, m := range packages {
		for _, name := range []string{"install", "postinstall", "prepublish", "prepare"} {
			if m.Scripts[name] == "" {
				continue
			}
			for _, step := range f.declared.Steps(lang.Script{Dir: m.dir, Text: m.Scripts[name]}, lang.Builds) {
				lines = append(lines, "("+lang.FromRoot(lang.Relative(from, step.Dir), withOwnPrograms+step.Line)+")")
			}
		}
		if f.tree.Has(m.dir, "binding.gyp") {
			lines = append(lines, "("+lang.FromRoot(lang.Relative(from, m.dir), "npm rebuild")+")")
		}
	}
	return strings.Join(lines, " && ")
}

const withOwnPrograms = `PATH="$PWD/node_modules/.bin:$PATH" && `

var (
	testScriptName = regexp.MustCompile(`^((tests?|unit|spec)([:_-].*)?|jest|mocha|vitest|ava|ci)$`)
	sideScriptName = regexp.MustCompile(`watch|dev|debug|update|ui$|e2e|browser|cov|bench|perf|bun|deno|fix`)
)

// testScripts are the calls of a package's scripts that may run its tests, the likeliest first.
func testScripts(m manifest) (scripts []lang.Script) {
	names := slices.Sorted(maps.Keys(m.Scripts))
	rank := func(name string) int {
		return slices.IndexFunc(
			[]bool{name == "test", strings.Contains(name, "unit"), true},
			func(holds bool) bool { return holds },
		)
	}
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	for _, name := range names {
		if testScriptName.MatchString(name) && !sideScriptName.MatchString(name) {
			scripts = append(
				scripts,
				lang.Script{
					Dir:    m.dir,
					Name:   name,
					Text:   "npm run " + lang.Quote(name),
					Source: m.file() + ", script " + name,
				},
			)
		}
	}
	return scripts
}

func (f finder) suites(m, root manifest, isWorkspace bool) []lang.Suite {
	var fallback *lang.Suite
	if len(f.tests[m.dir]) > 0 || !isWorkspace && m.dir == root.dir {
		fallback = f.defaultSuite(m, root)
	}
	suites := f.declared.Suites(m.dir, testScripts(m), fallback)
	for i := range suites {
		if len(suites[i].Build) == 0 && !f.installBuilds(m, root) && f.testsTheBuild(m) {
			suites[i].Build = f.build(m)
		}
	}
	if len(suites) > 0 {
		f.addChecks(&suites[0], m, checkScriptName)
	}
	return suites
}

var (
	typeCheckScriptName = regexp.MustCompile(`^(tsc|type-?check|(check|test|lint)[:-](types?|typescript))$`)
	checkScriptName     = regexp.MustCompile(`^(build|compile|prepack)$|` + typeCheckScriptName.String())
)

// addChecks gives a suite the package's build and type check, where its test script leaves them out.
func (f finder) addChecks(suite *lang.Suite, m manifest, scriptName *regexp.Regexp) {
	for _, name := range slices.Sorted(maps.Keys(m.Scripts)) {
		if !scriptName.MatchString(name) {
			continue
		}
		script := lang.Script{Dir: m.dir, Text: "npm run " + lang.Quote(name)}
		for _, step := range slices.Concat(f.declared.Steps(script, lang.Builds), f.declared.Steps(script, lang.Checks)) {
			isSame := func(other lang.Step) bool { return other.Dir == step.Dir && other.Line == step.Line }
			if !slices.ContainsFunc(suite.Build, isSame) && !slices.ContainsFunc(suite.Checks, isSame) {
				suite.Checks = append(suite.Checks, step)
			}
		}
	}
}

func (f finder) defaultSuite(m, root manifest) *lang.Suite {
	for _, owner := range []manifest{m, root} {
		for _, runner := range [][3]string{
			{"vitest", "vitest", "vitest run"}, {"jest", "jest", "jest"}, {"mocha", "mocha", "mocha"}, {"ava", "ava", "ava --tap"},
			{"tap", "tap", "node"}, {"tape", "tap", "node"},
		} {
			if owner.needs(runner[0]) {
				return &lang.Suite{Runner: runner[1], Command: runner[2]}
			}
		}
	}
	for _, file := range f.tests[m.dir] {
		if frameworkOf(f.tree.Read(file)) == "node:test" {
			return &lang.Suite{Runner: "node", Command: "node --test-reporter=tap"}
		}
	}
	return nil
}

var importsBuild = regexp.MustCompile(
	`(?:from|require\(|import\()\s*["'](\.\.?/?|\.\./\.\./?|[./]+(?:dist|build|lib|out)\b[^"']*|[^."'][^"']*)["']`,
)

// installBuilds reports whether installing a package runs its build.
func (f finder) installBuilds(m, root manifest) bool {
	skipsScripts := func(c lang.Command) bool { return c.Has("--ignore-scripts") }
	return strings.Contains(m.Scripts["prepare"], "build") &&
		!slices.ContainsFunc(f.declared.Installs(root.dir, testScripts(root)), skipsScripts)
}

// testsTheBuild reports whether a package's tests import its built files, or itself by name.
func (f finder) testsTheBuild(m manifest) bool {
	if m.Scripts["build"] == "" {
		return false
	}
	const maxRead = 100
	unbuilt := m.needsBuild(f.tree) && !f.mapsImports(m)
	for _, file := range f.tests[m.dir][:min(len(f.tests[m.dir]), maxRead)] {
		for _, imported := range lang.Captures(importsBuild, f.tree.Text(file)) {
			target := path.Join(path.Dir(file), imported)
			missing := imported[0] == '.' && !f.tree.HasDir(path.Dir(target+"/x")) &&
				!f.tree.HasDir(m.dir, firstFolder(lang.Relative(m.dir, target)))
			if missing || unbuilt && (imported == m.Name || imported[0] == '.' && target == m.dir) {
				return true
			}
		}
	}
	return false
}

var importMap = regexp.MustCompile(`alias|moduleNameMapper|tsconfigPaths`)

// mapsImports reports whether a package's test settings can lead its own name to its source.
func (f finder) mapsImports(m manifest) bool {
	for _, stem := range []string{"vitest", "vite", "jest"} {
		for _, extension := range files.Code {
			if importMap.Match(f.tree.Read(m.dir, stem+".config"+extension)) {
				return true
			}
		}
	}
	return false
}

func firstFolder(file string) string {
	first, _, _ := strings.Cut(file, "/")
	return first
}

func (f finder) build(m manifest) []lang.Step {
	return f.declared.Steps(lang.Script{Dir: m.dir, Text: "npm run build"}, lang.Builds)
}
