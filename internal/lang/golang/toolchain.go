package golang

import (
	"context"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
)

// everything is the pattern for all of a module's packages.
const everything = "./..."

// allPackages is the breadth of a command that tests them all.
const allPackages = 3

var goTool = lang.Tool{Package: "go", Ask: "go env GOVERSION", Series: 2}

// datedToolchain has Go fetch an earlier release of itself. The modules' versions are pinned already.
func datedToolchain(when time.Time) string {
	releases := lang.Schedule{Prefix: "1.", Oldest: 21, Step: 1, Year: 2023, Month: time.August, Months: 6}
	return "GOTOOLCHAIN=go" + releases.InUseAt(when) + ".0+auto"
}

func toolchains() []lang.Toolchain {
	return []lang.Toolchain{{
		Name: "Go",
		Files: lang.Files{
			Manifests: []string{
				"go.mod",
				"go.work",
			},
			Lockfiles: []string{"go.sum", "go.work.sum"},
			Checksums: []string{"go.sum", "go.work.sum"},
			Pins:      []string{"go.mod", "go.sum", "go.work", "go.work.sum"},
			Code:      []string{".go"},
			Tests:     []string{"*_test.go"},
			TestSetup: []string{"go.env"},
			Generated: []string{"*.pb.go"},
			Installed: []string{"go.sum", "go.work.sum"},
		},
		Machine: lang.Machine{
			Programs: []string{"go", "gofmt"},
			Folders: func(ctx context.Context, _ func(string) string) []lang.Folder {
				return []lang.Folder{{Path: strings.TrimSpace(lang.Ask(ctx, "go", "env", "GOROOT"))}}
			},
			Env: []string{
				"GOCACHE=$XDG_CACHE_HOME/go-build",
				"GOPROXY=off",
				"GOTOOLCHAIN=local",
				"GOFLAGS=-buildvcs=false",
			},
			Offline:    []string{"GOPROXY=off"},
			Online:     []string{"GOPROXY=", "GOTOOLCHAIN=auto", "GOFLAGS=-buildvcs=false -mod=readonly"},
			Dated:      datedToolchain,
			Immutable:  "go-build/??/*-[ad]",
			Downloads:  []string{"go"},
			Registries: registries,
			PrivateGit: privateModules,
			Library:    library,
			Probe:      "go version",
			Debian:     "golang",
		},
		Runners: []lang.Runner{{
			Name: "go", Program: "go test", Extensions: []string{".go"}, Adopt: adopt, Run: runGo,
			ResultLines: resultLines, Precompile: precompile, RunsAlone: true,
			Done: lang.Counts("test", `"Action":"(pass|fail|skip)","Package":"[^"]*","Test"`),
			Naming: lang.Naming{
				Example: "TestName or TestName/sub_test",
				Below:   []string{"/"},
				Rows:    []string{"/"},
				Also:    func(c lang.Case, name string) bool { return c.Naming.Under(c.Name, strings.ReplaceAll(name, " ", "_")) },
			},
		}},
		Compilers: []string{"go build", "go test"},
		Expand:    expand, Role: role, Find: find, Manager: managerOf, Failures: failures,
		Compile: compile, ReleaseChecks: releaseChecks,
	}}
}

var listEntry = regexp.MustCompile(`[^,|\s]+`)

func registries(ctx context.Context, r lang.Registries) {
	names := []string{"GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY"}
	values := strings.Split(lang.Ask(ctx, "go", append([]string{"env"}, names...)...), "\n")
	if len(values) < len(names) {
		return
	}
	values[0] = listEntry.ReplaceAllStringFunc(values[0], r.AddAliased)
	database, _, _ := strings.Cut(values[1], "+")
	if database != "off" {
		r.Add((&url.URL{Scheme: "https", Host: database}).String(), "")
	}
	for i, name := range names {
		r.Set(values[i], name)
	}
}

// privateModules also keeps their names from the public proxy and the checksum database.
func privateModules(paths []string, getenv func(string) string) (env []string) {
	for _, name := range []string{"GONOPROXY", "GONOSUMDB"} {
		patterns := []string{getenv(name), getenv("GOPRIVATE")} // Go passes over empty ones
		for _, pattern := range paths {
			patterns = append(patterns, inAnyCase(pattern))
		}
		env = append(env, name+"="+strings.Join(patterns, ","))
	}
	return env
}

var letter = regexp.MustCompile(`[A-Za-z]`)

// inAnyCase has a pattern ignore letter case, which counts in a module's path but not in a repository's name.
func inAnyCase(pattern string) string {
	return letter.ReplaceAllStringFunc(pattern, func(found string) string {
		return "[" + strings.ToUpper(found) + strings.ToLower(found) + "]"
	})
}

// expand turns the programs that only dress up `go test` into that.
func expand(_ *lang.Tree, c lang.Command) ([]lang.Script, bool) {
	wrapper := slices.IndexFunc(c.Words, func(word string) bool { return strings.Contains(word, "gotestsum") })
	switch {
	case wrapper == 0, wrapper > 0 && c.Is("go run", "go tool"):
		arguments := []string{everything}
		dashes := slices.Index(c.Words, "--")
		if dashes >= 0 {
			arguments = c.Words[dashes+1:]
		}
		return c.Instead(append([]string{"go", "test"}, arguments...)...)
	case c.Is("richgo"):
		return c.Instead(append([]string{"go"}, c.Words[1:]...)...)
	}
	return nil, false
}

func role(c lang.Command) lang.Role {
	switch {
	case c.Is("go vet", "gofmt", "golangci-lint", "staticcheck", "golint", "revive", "goimports", "gofumpt"):
		return lang.Checks
	case c.Is("go install") && strings.HasPrefix(c.Arg(len(c.Words)-1), "."),
		c.Is("go build") && c.Has("-o"),
		c.Is("go generate", "go run"):
		return lang.Builds
	case c.Is("go install", "go get", "go mod download"):
		return lang.Installs
	case c.Is("go test") && c.Has("-fuzz"):
		return lang.Unusable
	case c.Is("go", "govulncheck", "goveralls"):
		return lang.Needless
	}
	return lang.Unknown
}

const profileFlags = "-cpuprofile -memprofile -blockprofile -mutexprofile -trace"

var (
	testOptions = lang.Options{
		Valued: profileFlags + " -tags -run -skip -timeout -count -coverprofile -covermode -coverpkg -p -parallel -cpu -o -vet " +
			"-shuffle -outputdir -ldflags -gcflags -asmflags -gccgoflags -mod -modfile -buildmode -compiler -installsuffix " +
			"-overlay -pgo -pkgdir -toolexec -benchtime -fuzztime",
		Dropped: profileFlags + " -v -json -count -timeout -failfast -shuffle -cpu -vet -o -outputdir -cover -coverprofile " +
			"-covermode -coverpkg",
	}
	moreTestsTag = regexp.MustCompile(`test|integration|unit|all`)
	crossBuild   = regexp.MustCompile(`^GO(OS|ARCH|EXPERIMENT)=`)
)

// withSingleDashes spells each flag in one of the two ways that Go accepts.
func withSingleDashes(c lang.Command) lang.Command {
	c.Words = slices.Clone(c.Words)
	for i, word := range c.Words {
		if strings.HasPrefix(word, "--") && word != "--" {
			c.Words[i] = word[1:]
		}
	}
	return c
}

func adopt(_ *lang.Tree, c lang.Command) (lang.Suite, bool) {
	c = withSingleDashes(c)
	if !c.Is("go test") || c.Has("-bench", "-fuzz", "-c", "-list", "-exec", "-i", "-C") {
		return lang.Suite{}, false
	}
	words := c.Words[2:]
	end := slices.Index(words, "-args")
	if end >= 0 {
		words = words[:end]
	}
	options, packages := testOptions.Split(words)
	suite := lang.Suite{Command: strings.Join(append([]string{"go", "test"}, options...), " "), Targets: packages}
	if len(packages) == 0 {
		suite.Targets = []string{"."}
	}
	if slices.Contains(packages, everything) || strings.Contains(strings.Join(packages, " "), "go list") {
		suite.Breadth += allPackages
	}
	tags := c.Values("-tags")
	if moreTestsTag.MatchString(strings.Join(tags, " ")) {
		suite.Breadth++
	} else if len(tags) > 0 || c.Has("-short") {
		suite.Breadth--
	}
	if c.Has("-run") || slices.ContainsFunc(c.Env, crossBuild.MatchString) {
		suite.Breadth -= 10
	}
	return suite, true
}

var needsDownload = regexp.MustCompile(`(?m)^\s*(require|toolchain|go \d+\.\d+\.\d+)`)

// find makes one part of all modules, since they may use one another.
func find(tree *lang.Tree, declared lang.Declared) []lang.Part {
	all := tree.Dirs("go.mod")
	dirs := slices.DeleteFunc(slices.Clone(all), func(dir string) bool {
		isSample := lang.InTests(dir) && len(tree.Glob(dir+"/**/*_test.go")) == 0
		return isSample || lang.Aside(dir) && dir != all[0]
	})
	if len(dirs) == 0 {
		return nil
	}
	// Go fetches the toolchain that a module asks for, if the machine's is older.
	const linkToolchain = `root=$(go env GOROOT) && case $root in "$HUGINN_DEPS"/*) ln -s "$root/bin" "$HUGINN_DEPS/go-bin";; esac`
	part := lang.Part{
		Dir: ".", Needs: []lang.Need{{Tool: goTool, Source: path.Join(dirs[0], "go.mod")}},
		Prepare: []lang.Step{{Dir: dirs[0], Line: linkToolchain}},
		Env:     []string{"GOMODCACHE=$HUGINN_DEPS/go"}, Path: []string{"$HUGINN_DEPS/go-bin"},
	}
	for i, dir := range dirs {
		module := lang.Package{Name: modulePath(tree.Text(dir, "go.mod")), Dir: dir, Uses: required(tree, dir, dirs)}
		part.Packages = append(part.Packages, module)
		if needsDownload.MatchString(tree.Text(dir, "go.mod")) && !tree.Has(dir, "vendor/modules.txt") {
			part.Install = append(
				part.Install,
				lang.Step{Dir: dir, Line: download(tree, dir), Source: lang.Default, Optional: i > 0},
			)
		}
		whole := &lang.Suite{Runner: "go", Command: "go test", Targets: []string{everything}, Breadth: allPackages}
		for _, suite := range withRaceDetector(tree, declared.Suites(dir, nil, whole), dir) {
			suite.Packages = []lang.Package{module}
			part.Suites = append(part.Suites, suite)
		}
	}
	for _, dir := range all {
		if !slices.Contains(dirs, dir) && len(tree.Glob(dir+"/**/*_test.go")) > 0 {
			part.Notes = append(
				part.Notes,
				"The Go module in "+dir+" is taken for an example, so its tests are not run.",
			)
		}
	}
	return []lang.Part{part}
}

// download names the modules if no go.sum is committed, since only then does Go write all the sums that a build needs.
func download(tree *lang.Tree, dir string) string {
	if !tree.Has(dir, "go.sum") && strings.Contains(tree.Text(dir, "go.mod"), "require") {
		return "go mod download all"
	}
	return "go mod download"
}

// withRaceDetector adds a suite in reserve if the project uses the detector somewhere, and none of the suites does.
// The test of a data race passes without it.
func withRaceDetector(tree *lang.Tree, suites []lang.Suite, dir string) []lang.Suite {
	if slices.ContainsFunc(suites, func(suite lang.Suite) bool { return strings.Contains(suite.Command, "-race") }) {
		return suites
	}
	for _, file := range tree.Glob("{Makefile,Taskfile.yml,.*.yml,.circleci/*,.github/workflows/*,scripts/*,hack/*}") {
		if strings.Contains(tree.Text(file), " -race") {
			racing := lang.Suite{
				Runner:  "go",
				Dir:     dir,
				Command: "go test -race",
				Targets: []string{everything},
				Source:  file,
				Reserve: true,
			}
			return append(suites, racing)
		}
	}
	return suites
}

func modulePath(manifest string) string { return strings.Join(lang.Captures(goModule, manifest), "") }

// required lists the other modules that one may use. Under a go.work, that is all of them.
func required(tree *lang.Tree, dir string, dirs []string) (used []string) {
	words := strings.Fields(tree.Text(dir, "go.mod"))
	for _, other := range dirs {
		if other != dir && (tree.Has("go.work") || slices.Contains(words, modulePath(tree.Text(other, "go.mod")))) {
			used = append(used, other)
		}
	}
	return used
}
