package project

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// classify finds what a plain command is for. named is the role that the name of its script gives it.
func (e *expander) classify(c lang.Command, named lang.Role) command {
	found := command{Command: c, role: generalRole(c)}
	switch {
	case named == lang.Releases:
		found.role = lang.Releases
	case found.role == lang.Unknown:
		found = e.askToolchains(c)
	}
	if found.role == lang.Unknown && c.Has("--watch", "--watchAll", "--serve") {
		found.role = lang.Unusable
	}
	if found.role == lang.Unknown || found.role == lang.Builds {
		found.role = max(named, lang.Builds)
	}
	if strings.Contains(strings.Join(c.Words, " "), unknown) {
		found.role = max(found.role, lang.Unusable)
	}
	return found
}

func (e *expander) askToolchains(c lang.Command) command {
	for _, toolchain := range known.Toolchains() {
		for i := range toolchain.Runners {
			suite, adopted := adopt(e.tree, &toolchain.Runners[i], c)
			if adopted {
				return command{Command: c, role: lang.Tests, toolchain: toolchain, suite: suite}
			}
		}
		if toolchain.Role == nil {
			continue
		}
		role := toolchain.Role(c)
		if role != lang.Unknown {
			return command{Command: c, role: role, toolchain: toolchain}
		}
	}
	return command{Command: c}
}

// adopt fills in what a runner leaves to its command.
func adopt(tree *lang.Tree, runner *lang.Runner, c lang.Command) (lang.Suite, bool) {
	if runner.Adopt == nil {
		return lang.Suite{}, false
	}
	suite, adopted := runner.Adopt(tree, c)
	suite.Runner, suite.Source = runner.Name, c.Source
	suite.Dir = cmp.Or(suite.Dir, c.Dir)
	suite.Env = slices.Concat(c.Env, suite.Env)
	suite.AsWritten = new(c.Step())
	if runner.Ignores != nil {
		suite.Env = slices.DeleteFunc(suite.Env, runner.Ignores.MatchString)
	}
	return suite, adopted
}

// generalRole knows the programs that belong to no toolchain.
func generalRole(c lang.Command) lang.Role {
	switch {
	case c.Is("git push", "git tag", "git commit", "gh release", "docker push", "goreleaser", "terraform apply", "kubectl", "helm", "scp"),
		c.Is(
			"vercel",
			"netlify",
			"heroku",
			"flyctl",
			"serverless",
			"wrangler deploy",
			"firebase deploy",
			"aws",
			"gcloud",
			"az",
		),
		slices.Contains([]string{"publish", "deploy"}, c.Arg(1)) && !c.Is("echo", "mkdir", "rm"):
		return lang.Releases
	case c.Is("sudo", "apt", "apt-get", "apk", "brew", "choco", "yum", "dnf", "snap", "docker", "docker-compose", "podman", "service"),
		c.Is(
			"systemctl",
			"ssh",
			"gh",
			"codecov",
			"codacy",
			"coveralls",
			"watch",
			"watchexec",
			"entr",
			"open",
			"read",
			"pre-commit",
			"conda",
			"mamba",
			"micromamba",
		):
		return lang.Unusable
	case c.Is("curl", "wget"):
		return lang.Installs
	case c.Is("echo", "printf", "true", ":", "exit", "ls", "pwd", "cat", "env", "printenv", "set", "shift", "trap", "unset", "ulimit"),
		c.Is(
			"which",
			"command",
			"date",
			"uname",
			"source",
			".",
			"git",
			"sleep",
			"popd",
			"tree",
			"df",
			"nproc",
			"lscpu",
			"tput",
			"chown",
		),
		len(c.Words) == 2 && c.Has("--version", "-version", "-V"):
		return lang.Needless
	}
	return lang.Unknown
}

var (
	nameWord    = regexp.MustCompile(`[a-z0-9]+`)
	releaseName = regexp.MustCompile(`^(pre|post)?(release|deploy|publish|upload)`)
	checkName   = regexp.MustCompile(
		`^(\w*lint\w*|format|fmt|prettier|style|types?|typecheck|typings?|vet|audit|spell\w*|size)$`,
	)
)

// roleOfName reads the name of a script, a target or a job.
func roleOfName(name string) lang.Role {
	words := nameWord.FindAllString(strings.ToLower(name), -1)
	switch {
	case len(words) == 0:
		return lang.Unknown
	case releaseName.MatchString(words[0]), slices.Contains(words, "deploy"), slices.Contains(words, "publish"):
		return lang.Releases
	case slices.ContainsFunc(words, checkName.MatchString) && !makesSomething(words):
		return lang.Checks
	}
	return lang.Unknown
}

// makesSomething is true for names such as "build:types" and "lint-and-build", and false for "lint:generated".
func makesSomething(words []string) bool {
	first := words[0]
	return strings.Contains(first, "build") || strings.Contains(first, "gen") || slices.Contains(words, "build")
}

// Releases reports whether a shell line would publish or deploy something, itself or through the scripts of a tree.
func Releases(source lang.Source, line string) (bool, error) {
	tree, err := lang.NewTree(source)
	if err != nil {
		return false, err
	}
	return has(newExpander(tree).expand(lang.Script{Text: line}), lang.Releases), nil
}

var (
	partOfTests   = regexp.MustCompile(`^tests?[:_-]`)
	preparesTests = regexp.MustCompile(`(?i)set-?up|pre|before|build|compile|bundle|gen|fixture|init|clean|data|update`)
)

// markOwnRunners is for a script such as "test:conformance" that knows no runner, and starts files among the tests.
func markOwnRunners(name string, commands []command) {
	if !partOfTests.MatchString(name) || preparesTests.MatchString(name) || has(commands, lang.Tests) {
		return
	}
	for i, c := range commands {
		program := c.Arg(1)
		if c.role == lang.Builds && IsCode(program) && lang.InTests(path.Dir(program)) {
			commands[i].ownRunner = true
		}
	}
}
