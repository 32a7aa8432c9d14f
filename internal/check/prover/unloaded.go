package prover

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/code/syntax"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// maxDependents bounds how many files of source, and how many of tests, are checked because they mention a name that
// the change took away.
const maxDependents = 300

// checkUnloaded is for code that no test loads. It must still parse, compile and find the names that it imports.
func (k *checks) checkUnloaded(ctx context.Context) error {
	sources := k.change.sources()
	if len(sources) == 0 {
		return nil
	}
	dependents, tests, err := k.findDependents(ctx, sources)
	if err != nil {
		return err
	}
	k.dependents = slices.DeleteFunc(slices.Clone(dependents), func(file string) bool { return !shape.IsCode(file) })
	present := slices.DeleteFunc(slices.Clone(sources), func(f file) bool { return f.after == nil })
	c, err := k.open(ctx, k.headVersion())
	if err != nil {
		return err
	}
	unparsed, err := k.syntaxErrors(ctx, c.box, present)
	if err != nil {
		return err
	}
	missing, err := k.missingImports(ctx, c.box, lang.Distinct(append(paths(present), k.dependents...)))
	if err != nil {
		return err
	}
	err = k.compile(ctx, lang.Distinct(slices.Concat(paths(sources), dependents, tests)))
	if err != nil {
		return err
	}
	const notParsed = "The change leaves source or data that does not parse."
	err = k.blockUnlessLoaded(ctx, proof.SyntaxErrorKind, notParsed, unparsed)
	if err != nil {
		return err
	}
	const notFound = "With the change, source imports something that is not there."
	return k.blockUnlessLoaded(ctx, proof.MissingImportKind, notFound, missing)
}

// fault is what reading a file has found wrong with it.
type fault struct {
	file, words string
	// showsOnLoad is set if nothing that loads the file could get past it.
	showsOnLoad bool
}

// blockUnlessLoaded lets a run overrule the reading. If garbling a file fails a test that passes, that test loads it
// as it is.
func (k *checks) blockUnlessLoaded(ctx context.Context, kind, summary string, faults []fault) error {
	const maxTried = 5
	isLoaded := map[string]bool{}
	var items []string
	for _, found := range faults {
		_, tried := isLoaded[found.file]
		if found.showsOnLoad && !tried && len(isLoaded) < maxTried && items == nil {
			loaded, err := k.testsLoad(ctx, found.file)
			if err != nil {
				return err
			}
			isLoaded[found.file] = loaded
		}
		if !found.showsOnLoad || !isLoaded[found.file] {
			items = append(items, found.words)
		} else {
			k.loadedAsTheyAre = append(k.loadedAsTheyAre, found.file)
		}
	}
	k.block(kind, summary, items, "")
	return nil
}

func (k *checks) testsLoad(ctx context.Context, file string) (bool, error) {
	tree, err := k.Mirror.Edit(ctx, k.head, map[string][]byte{file: []byte(garbled)})
	if err != nil {
		return false, err
	}
	v, err := k.made(ctx, tree, "head + "+file+" garbled")
	if err != nil {
		return false, err
	}
	ran, err := k.run(ctx, wholeSuite, v, lang.Request{Hang: k.hangInWhole()})
	return len(k.atHead.cases().with(lang.Passed).without(ran.cases().with(lang.Passed)).failingIn(ran)) > 0, err
}

// syntaxErrors covers code, and data that the product loads.
func (k *checks) syntaxErrors(ctx context.Context, box *sandbox.Box, files []file) (faults []fault, err error) {
	for _, f := range files {
		var problem string
		switch {
		case shape.IsCode(f.path):
			problem, err = newSyntaxError(ctx, box, f)
		case isValidData(f.path, f.before) && !isValidData(f.path, f.after):
			var isLoaded bool
			isLoaded, err = k.change.atHead.IsLoaded(ctx, f.path)
			if isLoaded {
				problem = f.path
			}
		}
		if err != nil {
			return nil, err
		}
		if problem != "" {
			faults = append(faults, fault{f.path, problem, true})
		}
	}
	return faults, nil
}

// isValidData is false for a file in none of the formats that it knows.
func isValidData(file string, content []byte) bool {
	switch path.Ext(file) {
	case ".json":
		return json.Valid(content)
	case ".toml":
		return content != nil && toml.Unmarshal(content, new(struct{})) == nil
	case ".yaml", ".yml":
		isTemplate := bytes.Contains(content, []byte("{{")) || bytes.Contains(content, []byte("{%"))
		return isTemplate || content != nil && yaml.Unmarshal(content, new(yaml.Node)) == nil
	}
	return false
}

// findDependents lists the files that mention a name, a module or a file of data which the change has removed or
// altered.
func (k *checks) findDependents(ctx context.Context, changed []file) (sources, tests []string, err error) {
	var names []string
	for _, f := range changed {
		if !shape.IsCode(f.path) {
			names = append(names, path.Base(f.path))
			continue
		}
		names = append(names, shape.WithNewFields(f.path, f.before, f.after)...)
		altered := shape.Altered(f.path, f.before, f.after)
		names = append(
			names,
			slices.DeleteFunc(slices.Clone(altered), func(name string) bool { return name == "default" })...)
		if f.after == nil || slices.Contains(altered, "default") { // those who import it choose the name
			names = append(names, stem(f.path), path.Base(path.Dir(f.path)))
		}
	}
	found, err := k.mentioning(ctx, slices.DeleteFunc(names, func(name string) bool { return name == "." }))
	for _, file := range found {
		isForeign := slices.ContainsFunc(strings.Split(path.Dir(file), "/"), lang.Foreign)
		switch {
		case isForeign || !shape.IsCode(file) && path.Ext(file) != "": // a script may have no extension
		case project.Classify(file) == project.Source:
			sources = append(sources, file)
		default:
			tests = append(tests, file)
		}
	}
	return sources[:min(len(sources), maxDependents)], tests[:min(len(tests), maxDependents)], err
}

// mentioning lists the head's files that hold one of the names, or that of a class which extends one.
func (k *checks) mentioning(ctx context.Context, names []string) ([]string, error) {
	found, err := k.Mirror.Grep(ctx, k.head, names, true)
	var subclasses []string
	for _, file := range found[:min(len(found), maxDependents)] {
		content, _ := k.change.head.ReadFile(file)
		subclasses = append(subclasses, shape.Subclasses(file, content, names)...)
	}
	if err != nil || subclasses == nil {
		return found, err
	}
	more, err := k.Mirror.Grep(ctx, k.head, subclasses, true)
	return lang.Distinct(append(found, more...)), err
}

func stem(file string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(path.Base(file), "."), ".")
	return name
}

// newSyntaxError asks the language's own parser, in the head's checkout. It is empty if the file was broken before.
func newSyntaxError(ctx context.Context, box *sandbox.Box, f file) (string, error) {
	grammar := known.LanguageOf(f.path).Grammar
	if grammar.ErrorsCommand != nil {
		now, _, err := ask(ctx, box, grammar.ErrorsCommand, f.after)
		if err != nil || now == "" {
			return "", err
		}
		before, _, err := ask(ctx, box, grammar.ErrorsCommand, f.before)
		if before != "" {
			return "", err
		}
		return f.path + ":" + now, err
	}
	suspected := syntax.Introduced(syntax.Check(f.path, f.before), syntax.Check(f.path, f.after))
	if len(suspected) == 0 || !grammar.Exact() && grammar.Rejects == nil {
		return "", nil
	}
	problem := fmt.Sprintf("%s:%d %s", f.path, suspected[0].Line, suspected[0].Message)
	if grammar.Exact() {
		return problem, nil
	}
	_, exitCode, err := ask(ctx, box, sandbox.Shell(grammar.Rejects(f.path)), nil)
	if exitCode <= 0 || exitCode == sandbox.NotFound {
		return "", err
	}
	return problem, err
}

func ask(ctx context.Context, box *sandbox.Box, args []string, input []byte) (said string, exitCode int, err error) {
	var output text.Ends
	result, err := box.Run(
		ctx,
		sandbox.Command{Args: args, Stdin: bytes.NewReader(input), Stdout: &output, Timeout: time.Minute},
	)
	return strings.TrimSpace(output.String()), result.ExitCode, err
}

// missingImports lists what the files import from the project, and no longer find or never could.
func (k *checks) missingImports(ctx context.Context, box *sandbox.Box, files []string) (missing []fault, err error) {
	checkout, err := os.OpenRoot(box.Dir.Host)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	before := modules{tree: k.change.base, exists: k.change.atBase.Has, exports: map[string]exported{}}
	after := modules{tree: k.change.head, exists: k.change.atHead.Has, exports: map[string]exported{}}
	after.lost = k.change.lostExports(files, after)
	for _, file := range files {
		content, _ := k.change.head.ReadFile(file)
		old, _ := k.change.base.ReadFile(file)
		lackedBefore := before.lacking(file, old, before)
		for _, lack := range after.lacking(file, content, before) {
			if slices.Contains(lackedBefore, lack) || isBuilt(checkout.FS(), lack.expected) {
				continue
			}
			isLocal, err := k.change.isWrittenByUsers(ctx, lack.expected)
			if err != nil {
				return nil, err
			} else if !isLocal {
				missing = append(missing, fault{file, file + ": " + lack.words, lack.showsOnLoad})
			}
		}
	}
	return missing, nil
}

// lostExports are the names that the change took from a module, and that none of the files which mention them defines.
func (c *change) lostExports(mentioning []string, head modules) map[string]bool {
	lost := map[string]bool{}
	for _, f := range c.sources() {
		had, _ := shape.Exports(f.path, f.before)
		for name := range had {
			lost[name] = !head.exportsOf(f.path).names[name] && !head.exportsOf(f.path).open
		}
	}
	for _, file := range mentioning {
		content, _ := c.head.ReadFile(file)
		defined := maps.Clone(head.exportsOf(file).names)
		for _, imported := range shape.Imports(file, content, head.exists) {
			maps.DeleteFunc(
				defined,
				func(name string, _ bool) bool { return imported.File != "" && slices.Contains(imported.Names, name) },
			)
		}
		maps.DeleteFunc(lost, func(name string, _ bool) bool { return defined[name] })
	}
	return lost
}

// isBuilt reports whether the checkout has a module that the commit lacks, as it has once a build has made it.
func isBuilt(checkout fs.FS, module string) bool {
	entries, _ := fs.ReadDir(checkout, path.Dir(module)) // without the folder there is no module
	return module != "" && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == path.Base(module) || strings.HasPrefix(entry.Name(), path.Base(module)+".")
	})
}

// modules are those of one commit.
type modules struct {
	tree    lang.Source
	exists  func(string) bool
	exports map[string]exported
	// lost are names that even a module which passes on those of others no longer has.
	lost map[string]bool
}

var wildcard = regexp.MustCompile(`from \.[\w.]* import \*|export \* from ["']\.`)

type exported struct {
	names map[string]bool
	// passesOn is set if it is only open because it has the names of other modules.
	open, passesOn bool
}

func (m modules) exportsOf(file string) exported {
	found, read := m.exports[file]
	if !read {
		content, _ := m.tree.ReadFile(file)
		found.names, found.open = shape.Exports(file, content)
		found.passesOn = wildcard.Match(content) && !bytes.Contains(content, []byte("__getattr__"))
		m.exports[file] = found
	}
	return found
}

// lack is an import that leads nowhere. expected is set if a build could make its module.
type lack struct {
	words, expected string
	showsOnLoad     bool
}

// lacking checks a file's imports. What it merely reads of a module only counts if the earlier commit had it.
func (m modules) lacking(file string, content []byte, earlier modules) (lacks []lack) {
	wasOwn := map[string]bool{}
	for _, imported := range shape.Imports(file, content, earlier.exists) {
		wasOwn[imported.Module] = imported.File != ""
	}
	for _, imported := range shape.Imports(file, content, m.exists) {
		if imported.Optional {
			continue
		}
		if imported.File == "" {
			if imported.Expected != "" || wasOwn[imported.Module] {
				lacks = append(lacks, lack{"there is no module " + imported.Module, imported.Expected, !imported.Lazy})
			}
			continue
		}
		has, had := m.exportsOf(imported.File), earlier.exportsOf(imported.File)
		removed := slices.DeleteFunc(slices.Clone(imported.Members), func(name string) bool { return !had.names[name] })
		for _, name := range lang.Distinct(append(removed, imported.Names...)) {
			isLost := m.lost[name] && has.passesOn
			if (!has.open || isLost) && !has.names[name] && !strings.HasPrefix(name, "__") {
				lacks = append(lacks, lack{
					words:       imported.Module + " has no " + name,
					expected:    path.Join(path.Dir(imported.File), name),
					showsOnLoad: imported.ChecksNames && !imported.Lazy && slices.Contains(imported.Names, name),
				})
			}
		}
	}
	return lacks
}
