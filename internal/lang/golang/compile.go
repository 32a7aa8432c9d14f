package golang

import (
	"fmt"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// A file is compiled for one of these if it names it.
var (
	systems    = []string{"windows", "darwin", "freebsd", "openbsd", "netbsd"}
	processors = []string{"386", "amd64", "arm", "arm64", "ppc64le", "riscv64", "s390x"}
)

// builtInTag matches the build tags that -tags must not set.
var builtInTag = regexp.MustCompile(
	`^(go1\.|goexperiment)|^(ignore|cgo|gc|gccgo|race|unix|linux|android|ios|js|wasm|wasip1|plan9|solaris|illumos|aix|zos|` +
		`dragonfly|386|amd64|arm|arm64|loong64|mips.*|ppc64.*|riscv64|s390x)$`,
)

// compile builds the packages of the files, each with the system and the tags that the file asks for.
func compile(tree *lang.Tree, files []string) (steps []lang.Step) {
	var whole, printing []string
	var ofGenerators []lang.Step
	for _, file := range files {
		module := tree.Nearest(path.Dir(file), "go.mod")
		if path.Ext(file) != ".go" || !tree.Has(module, "go.mod") || !tree.Has(file) {
			continue
		}
		for _, generated := range generatedWith(tree, file) {
			ofGenerators = append(ofGenerators, regenerate(tree, module, generated))
		}
		if ignored.MatchString(tree.Text(file)) { // a generator, which belongs to no package
			line := plainBuild + " " + lang.Quote("./"+lang.Relative(module, file))
			ofGenerators = append(ofGenerators, lang.RegressionCheck(module, line, `undefined|cannot use|arguments in call`))
			continue
		}
		command := buildCommand(file, tree.Text(file))
		if command == plainTestBuild { // the suite has built it
			continue
		}
		pattern := lang.Quote(strings.TrimSuffix("./"+lang.Relative(module, path.Dir(file)), "/."))
		if command == plainBuild { // other packages may no longer fit it
			whole = append(whole, module)
		}
		if printWrapper.MatchString(tree.Text(file)) {
			printing = append(printing, module)
		}
		at := slices.IndexFunc(steps, func(step lang.Step) bool {
			return step.Dir == module && strings.HasPrefix(step.Line, command)
		})
		if at < 0 {
			steps = append(steps, lang.Step{Dir: module, Line: command + " " + pattern, Source: lang.Default})
		} else if !slices.Contains(strings.Fields(steps[at].Line), pattern) {
			steps[at].Line += " " + pattern
		}
	}
	for _, module := range lang.Distinct(whole) {
		steps = append(
			steps,
			lang.Step{Dir: module, Line: "go list -export " + everything + " >/dev/null", Source: lang.Default},
		)
	}
	for _, module := range lang.Distinct(printing) {
		steps = append(steps, lang.Step{Dir: module, Line: "go vet -printf " + everything, Source: lang.Default})
	}
	return append(steps, ofGenerators...)
}

var generatedLine = regexp.MustCompile(`(?m)^// Code generated .* DO NOT EDIT\.$`)

// generatedWith gives a file if it is generated, or else the generated one that is named after it, as kind_string.go is.
func generatedWith(tree *lang.Tree, file string) []string {
	if generatedLine.MatchString(tree.Text(file)) {
		return []string{file}
	}
	if !strings.Contains(tree.Text(file), "//go:generate ") {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(tree.Own), func(other string) bool {
		return !strings.HasPrefix(other, strings.TrimSuffix(file, ".go")+"_") || !generatedLine.MatchString(tree.Text(other))
	})
}

// regenerate fails if the generators of a file's package, or else of its module, would undo what it holds. Another
// version of a generator may write other code, so a difference only counts if the base has none.
func regenerate(tree *lang.Tree, module, file string) lang.Step {
	hasDirective := func(other string) bool {
		return path.Dir(other) == path.Dir(file) && strings.Contains(tree.Text(other), "//go:generate ")
	}
	packages := everything
	if slices.ContainsFunc(tree.Own, hasDirective) {
		packages = lang.Quote("./" + lang.Relative(module, path.Dir(file)))
	}
	name := lang.Quote("./" + lang.Relative(module, file))
	const line = `kept=$(mktemp) && cp %[1]s "$kept" && timeout 20 go generate %[2]s && diff -u -I '^//' "$kept" %[1]s`
	return lang.RegressionCheck(module, fmt.Sprintf(line, name, packages), `(?m)^@@ -\d`)
}

// printWrapper matches an exported function that may pass its arguments on to fmt. A plain `go test` vets the calls of
// such a function in every package, so a change to it can fail a package that was not touched.
var printWrapper = regexp.MustCompile(`(?m)^func (\([^)]*\) )?[A-Z]\w*\(.*\.\.\.(any|interface\{\})\)`)

const (
	plainBuild     = "go build -o /dev/null"
	plainTestBuild = "go test -c -vet=off -o /dev/null"
)

var (
	buildLine = regexp.MustCompile(`(?m)^//go:build .*$`)
	ignored   = regexp.MustCompile(`(?m)^//go:build ignore\s*$`)
)

func buildCommand(file, content string) string {
	wanted := strings.Split(strings.TrimSuffix(path.Base(file), ".go"), "_")[1:]
	wanted = slices.DeleteFunc(wanted, func(suffix string) bool {
		return !slices.Contains(systems, suffix) && !slices.Contains(processors, suffix)
	})
	expression, err := constraint.Parse(buildLine.FindString(content))
	if err == nil {
		wanted = append(wanted, requiredTags(expression)...)
	}
	system := ""
	var tags []string
	for _, tag := range wanted {
		switch {
		case slices.Contains(systems, tag):
			if !strings.Contains(system, "GOOS=") { // the file's name and the first tag decide
				system += "GOOS=" + tag + " "
			}
		case tag == withoutCgo:
			system += "CGO_ENABLED=0 "
		case slices.Contains(processors, tag) && tag != runtime.GOARCH:
			system += "GOARCH=" + tag + " "
		case !builtInTag.MatchString(tag):
			tags = append(tags, tag)
		}
	}
	command := "go build"
	if strings.HasSuffix(file, "_test.go") {
		command = "go test -c -vet=off"
	}
	if tags != nil {
		command += " -tags " + lang.Quote(strings.Join(tags, ","))
	}
	return system + command + " -o /dev/null"
}

const withoutCgo = "!cgo"

// opposites gives, for a tag that holds here, those with which it does not.
var opposites = map[string][]string{"linux": {"netbsd"}, "unix": {"windows"}, "cgo": {withoutCgo}}

// requiredTags gives one set of tags with which a constraint holds.
func requiredTags(expression constraint.Expr) []string {
	switch e := expression.(type) {
	case *constraint.TagExpr:
		return []string{e.Tag}
	case *constraint.NotExpr:
		return opposites[e.X.String()]
	case *constraint.AndExpr:
		return append(requiredTags(e.X), requiredTags(e.Y)...)
	case *constraint.OrExpr:
		holdsHere := e.Eval(func(tag string) bool { return tag == "linux" || tag == "unix" })
		if !holdsHere {
			return requiredTags(e.X)
		}
	}
	return nil
}

// precompile stops short of linking, which the cache does not keep.
func precompile(suite lang.Suite) string {
	options, _ := lang.Options{
		Valued:  testOptions.Valued,
		Dropped: "-run -skip -short -parallel",
	}.Split(
		strings.Fields(suite.Command),
	)
	packages := suite.Targets
	if len(packages) == 0 {
		packages = []string{everything}
	}
	words := slices.Concat([]string{"go list -e -test -export"}, options, packages)
	return lang.Exports(suite.Env) + strings.Join(words, " ")
}

var standardPackage = regexp.MustCompile(`^[a-z][a-z0-9]*(/[a-z0-9]+)*$`)

// library builds and vets a package that imports all that the tree's own files do of the standard library.
func library(tree *lang.Tree, suites []lang.Suite) string {
	const maxFiles = 2000
	if len(tree.Dirs("go.mod")) == 0 {
		return ""
	}
	imported := []string{"testing", "testing/internal/testdeps"}
	files := slices.DeleteFunc(slices.Clone(tree.Own), func(file string) bool { return path.Ext(file) != ".go" })
	for _, file := range files[:min(len(files), maxFiles)] {
		parsed, _ := parser.ParseFile(
			token.NewFileSet(),
			"",
			tree.Read(file),
			parser.ImportsOnly,
		) // a broken file has fewer imports
		for _, spec := range parsed.Imports {
			name := strings.Trim(spec.Path.Value, "\"`")
			if standardPackage.MatchString(name) {
				imported = append(imported, name)
			}
		}
	}
	const script = `cd "$TMPDIR" && echo "module library" >go.mod && echo "package library" >library.go
found=$(go list -e -export -f '{{if .Standard}}{{.ImportPath}}{{end}}' %s)
for name in $found; do case $name in */internal/*) ;; *) echo "import _ \"$name\"" >>library.go;; esac; done
go vet .`
	line := fmt.Sprintf(script, strings.Join(lang.Distinct(imported), " "))
	if slices.ContainsFunc(suites, func(suite lang.Suite) bool { return strings.Contains(suite.Command, " -race") }) {
		line += "\ngo list -race -export $found runtime/race"
	}
	return line
}
