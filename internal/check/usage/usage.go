// Package usage tells the part that a file plays from who loads it. What the product loads is source, wherever it
// lies, and what only tests reach supports them. The path decides where that leaves a doubt.
package usage

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
)

// maxSearches bounds how many files of one commit are looked for. The rest go by their paths.
const maxSearches = 200

// Commit classifies the files of one commit or tree.
type Commit struct {
	mirror       *gitops.Mirror
	tree         *gitops.Tree
	settings     config.Proof
	files        []string
	has, folders map[string]bool
	searches     int
	// references holds what each file that was read refers to.
	references map[string]references
}

// At reads the list of a commit's files.
func At(mirror *gitops.Mirror, tree *gitops.Tree, settings config.Proof) (*Commit, error) {
	files, err := tree.Files()
	c := &Commit{
		mirror: mirror, tree: tree, settings: settings, files: files,
		has: map[string]bool{}, folders: map[string]bool{".": true}, references: map[string]references{},
	}
	for _, file := range files {
		c.has[file] = true
		for dir := path.Dir(file); !c.folders[dir]; dir = path.Dir(dir) {
			c.folders[dir] = true
		}
	}
	return c, err
}

// Has reports whether the commit has a file.
func (c *Commit) Has(file string) bool { return c.has[file] }

// HasFolder reports whether the commit has a file in or below a folder.
func (c *Commit) HasFolder(dir string) bool { return c.folders[dir] }

// Classify tells a file's part. isNew says that the change under test has added it.
func (c *Commit) Classify(ctx context.Context, file string, isNew bool) (project.Class, error) {
	byPath := project.Classify(file)
	declared := c.includersOf(file)
	switch {
	case listed(c.settings.Source, file):
		return project.Source, nil
	case listed(c.settings.Tests, file):
		return supportClass(file), nil
	case declared.tests && !declared.product:
		return project.TestCode, nil
	case declared.product && !c.isAllTests(file):
		return project.Source, nil
	case byPath.OfTests() && project.IsCode(file) && c.isOffered(file):
		return project.Source, nil
	case byPath == project.TestSetup && !isNew && c.isOwnRunner(file):
		return project.Source, nil
	// A generator of projects may ship such a file among its templates.
	case byPath == project.Manifest, byPath == project.TestSetup && !lang.Aside(path.Dir(file)), c.searches >= maxSearches:
		return byPath, nil
	case byPath == project.Source && project.IsCode(file) && !c.looksLikeSupport(file):
		return byPath, nil
	}
	found, err := c.usersOf(ctx, file, maxDepth)
	switch {
	case err != nil:
		return "", err
	case found.product:
		return project.Source, nil
	case byPath == project.TestCode && c.isInFalseTestFolder(file):
		return project.Source, nil
	case byPath == project.TestCode && c.onlyEndsLikeTest(file):
		return project.Source, nil
	case byPath.OfTests():
		return byPath, nil
	case !project.IsCode(file) && holdsTestData(known.Files().Place(file)):
		return project.TestData, nil
	case found.tests && c.mayBeSupport(file, isNew):
		return supportClass(file), nil
	case slices.Contains(proseExtensions, path.Ext(file)) && !c.isAmongCode(file):
		return project.Prose, nil
	}
	return byPath, nil
}

// IsLoaded reports whether the product's code names a file.
func (c *Commit) IsLoaded(ctx context.Context, file string) (bool, error) {
	found, err := c.usersOf(ctx, file, maxDepth)
	return found.product, err
}

// IsUsed reports whether any code does, of the product or of its tests.
func (c *Commit) IsUsed(ctx context.Context, file string) (bool, error) {
	found, err := c.usersOf(ctx, file, maxDepth)
	return found.product || found.tests, err
}

// MayBeExpectation reports whether data that counts as source is named by tests alone.
func (c *Commit) MayBeExpectation(ctx context.Context, file string) (bool, error) {
	if listed(c.settings.Source, file) || c.searches >= maxSearches || c.isShipped(file) {
		return false, nil
	}
	// Only tests reach a library's outermost modules too, so the name has to say that one is a table.
	isTable := shape.ChecksImports(file) && tableName.MatchString(path.Base(file)) && !c.isEntry(file)
	if project.IsCode(file) && !isTable {
		return false, nil
	}
	found, err := c.usersOf(ctx, file, maxDepth)
	return found.tests && !found.product, err
}

func listed(patterns []string, file string) bool {
	return slices.ContainsFunc(
		patterns,
		func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) },
	)
}

func supportClass(file string) project.Class {
	if project.IsCode(file) {
		return project.TestCode
	}
	return project.TestData
}

var (
	supportFolder = regexp.MustCompile(
		`(?i)(^|/)_*(testing|test[-_]?(utils?|helpers?|support|lib|kit|cases|files|suite)|goldens?|expected|mocks|e2e|specs)_*(/|$)`,
	)
	supportName = regexp.MustCompile(
		`(?i)^_*(test[-_]?(utils?|helpers?|support|common)|testing)\.|(^|[-_.])(fake|mock|stub)s?[-_.]`,
	)
	privateTestPackage = regexp.MustCompile(`(^|/)internal/(.*/)?\w+test/[^/]+$`)
	// vagueName may as well be that of a module of the product.
	vagueName    = regexp.MustCompile(`(?i)^_*(support|helpers?|harness|matchers|factories)\.`)
	expectedName = regexp.MustCompile(
		`(?i)(^|[-_.])(expected|want|golden|snapshot|fixture|sample|example|test)s?[-_.\d]|\.(out|expected)$`,
	)
	tableName  = regexp.MustCompile(`(?i)(^|[-_.])(case|vector|example|sample|fixture|expected|expectation|golden|snapshot)s?[-_.]`)
	helperName = regexp.MustCompile(`(?i)helper|assert|expect|matcher|harness`)
	// dataExtensions are those of files that are a program in no language.
	dataExtensions = strings.Fields(
		".txt .json .jsonl .yaml .yml .toml .csv .tsv .xml .md .rst .out .expected .log .dat .bin .png .jpg .pdf .svg " +
			".html .htm .cfg .ini .conf .properties .diff .patch",
	)
	proseExtensions = []string{".md", ".rst", ".adoc"}
)

// holdsTestData reports whether a folder's name says that the data in it is for tests. Code in a folder of snapshots is
// more often about snapshots.
func holdsTestData(dir string) bool {
	return supportFolder.MatchString(dir) || slices.Contains(strings.Split(dir, "/"), "snapshots")
}

// looksLikeSupport reports whether code has the name of a helper of tests.
func (c *Commit) looksLikeSupport(file string) bool {
	if supportFolder.MatchString(known.Files().Place(file)) || supportName.MatchString(path.Base(file)) {
		return true
	}
	if privateTestPackage.MatchString(file) {
		return true
	}
	if vagueName.MatchString(path.Base(file)) && !c.isAmongCode(file) {
		return true
	}
	content, _ := c.tree.ReadFile(file)
	return helperName.MatchString(file) && bytes.Contains(content, []byte("assert")) &&
		shape.Asserts(file, string(content))
}

// mayBeSupport breaks the tie for a file that only tests reach, as they do the outermost files of any library.
func (c *Commit) mayBeSupport(file string, isNew bool) bool {
	if project.IsCode(file) {
		return !c.hasOwnTests(file) && !c.isEntry(file)
	}
	// Where there is no code but the tests', data is what the project makes.
	mayBeProduct := c.isAmongCode(file) || !slices.ContainsFunc(c.files, isOwnCode)
	if mayBeProduct && !expectedName.MatchString(path.Base(file)) || c.isShipped(file) {
		return false
	}
	return slices.Contains(dataExtensions, path.Ext(file)) ||
		isNew && (path.Ext(file) == "" || path.Ext(file) == path.Base(file))
}

func isOwnCode(file string) bool {
	return project.IsCode(file) && project.Classify(file) == project.Source
}

// isShipped reports whether a file that is no code reaches users, though the product's code does not name it.
func (c *Commit) isShipped(file string) bool {
	content, _ := c.tree.ReadFile(file)
	return c.isInManifest(file) || c.isDeployed(file) || bytes.HasPrefix(content, []byte("#!"))
}

// isDeployed reports whether the command that starts the product names a file.
func (c *Commit) isDeployed(file string) bool {
	start := regexp.MustCompile(`(?m)^(\w+:|CMD |ENTRYPOINT ).*\b` + regexp.QuoteMeta(file) + `\b`)
	return slices.ContainsFunc([]string{"Procfile", "Dockerfile"}, func(deployment string) bool {
		content, _ := c.tree.ReadFile(deployment)
		return start.Match(content)
	})
}

// isAmongCode reports whether a file lies where the product could load it by a name that it works out.
func (c *Commit) isAmongCode(file string) bool {
	dir := path.Dir(file)
	if known.Files().Place(file) != dir { // below a source root
		return true
	}
	return dir != "." &&
		slices.ContainsFunc(c.files, func(other string) bool { return path.Dir(other) == dir && IsProduct(other) })
}

// isEntry reports whether a manifest or the manual offers the file to users, or the product has no other.
func (c *Commit) isEntry(file string) bool {
	hasOther := slices.ContainsFunc(c.files, func(other string) bool { return other != file && IsProduct(other) })
	isOffered := c.isInManifest(file) || c.manifestMatches(file, strings.Join(known.Files().Entries, "|"))
	return !hasOther || isOffered || c.isInManual(file)
}

// isOffered reports whether code that is only named like a part of the tests is one of the product's entries, or the
// manual shows how to import it.
func (c *Commit) isOffered(file string) bool {
	content, _ := c.tree.ReadFile(file)
	if testWords.Match(content) || lang.InTests(path.Dir(file)) {
		return false
	}
	if testFolder(file) == path.Dir(file) {
		byPath := `import "[\w./-]+/` + regexp.QuoteMeta(path.Dir(file)) + `"`
		dotted := strings.ReplaceAll(strings.TrimPrefix(path.Dir(file), "src/"), "/", ".")
		return !project.IsNamedLikeTest(file) && c.manualMatches(byPath+"|from "+regexp.QuoteMeta(dotted)+" import ")
	}
	shownName := regexp.QuoteMeta(path.Base(path.Dir(file))) + `[./]` + regexp.QuoteMeta(stem(file)) + "([\"'`]| import )"
	return testFolder(file) == "" &&
		(c.manifestMatches(file, strings.Join(known.Files().Entries, "|")) || c.manualMatches(shownName))
}

// onlyEndsLikeTest reports whether a module among the product's has a name such as t_test.py or test.py, and no
// sign of a test. One that is named after its neighbour, as settings_test.py is, stands in for that.
func (c *Commit) onlyEndsLikeTest(file string) bool {
	subject, endsSo := strings.CutSuffix(stem(file), "_test")
	if stem(file) == "test" {
		subject, endsSo = "", true
	}
	hasSubject := c.has[path.Join(path.Dir(file), subject+path.Ext(file))]
	if !endsSo || hasSubject || testFolder(file) != "" || !shape.ChecksImports(file) {
		return false
	}
	content, _ := c.tree.ReadFile(file)
	// A command named test may well use a framework to run its users' tests.
	usesFramework := subject != "" && testTools.Match(content)
	return c.isAmongCode(file) && !c.looksLikeSupport(file) && !testWords.Match(content) && !usesFramework
}

// testTools matches the import of a test framework, and words from one.
var testTools = regexp.MustCompile(`(?i)\b(from|import) \w*test\b|TestCase|mock|fixture`)

// isOwnRunner reports whether code only counts as the tests' set-up because it is part of their runner, and the project
// is that very runner.
func (c *Commit) isOwnRunner(file string) bool {
	if !project.IsCode(file) || project.Classify(path.Base(file)) == project.TestSetup {
		return false
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(file, "src/"), "/")
	return c.manifestMatches(file, `(?m)^\s*name\s*=\s*["']?`+regexp.QuoteMeta(strings.Trim(top, "_"))+`["',\s]`)
}

func (c *Commit) isInManifest(file string) bool {
	wildcard := path.Join(path.Dir(file), "*")
	return c.manifestMatches(file, `"(\./)?FILE"`) || c.manifestMatches(wildcard, `: *"\./FILE(\.\w+)?"`)
}

// manifestMatches looks in the manifests above a file for a pattern, in which FILE stands for its path from there.
func (c *Commit) manifestMatches(file, pattern string) bool {
	return slices.ContainsFunc(c.files, func(other string) bool {
		if !lang.Within(path.Dir(other), file) || !lang.Match(known.Files().Manifests, other) {
			return false
		}
		content, _ := c.tree.ReadFile(other)
		relative := regexp.QuoteMeta(lang.Relative(path.Dir(other), file))
		return regexp.MustCompile(strings.ReplaceAll(pattern, "FILE", relative)).Match(content)
	})
}

// hasOwnTests reports whether a file is itself what some test is about.
func (c *Commit) hasOwnTests(file string) bool {
	folder := path.Base(path.Dir(file))
	return slices.ContainsFunc(c.files, func(other string) bool {
		if other == file || project.Classify(other) != project.TestCode {
			return false
		}
		if path.Dir(other) == path.Dir(file) && supportFolder.MatchString(path.Dir(file)) {
			return true
		}
		isAbout := func(subject, name string) bool {
			return strings.Contains(strings.ToLower(name), strings.ToLower(subject))
		}
		// A test that merely lies in the same folder is about something else.
		return isAbout(stem(file), other) ||
			folder != "." && isAbout(folder, strings.TrimPrefix(other, path.Dir(file)+"/"))
	})
}

// isInFalseTestFolder reports whether a file lies in a folder named spec that holds no test.
func (c *Commit) isInFalseTestFolder(file string) bool {
	const maxRead = 50
	folder := testFolder(file)
	if path.Base(folder) != "spec" || lang.InTests(path.Dir(folder)) {
		return false
	}
	within := slices.DeleteFunc(
		slices.Clone(c.files),
		func(other string) bool { return !lang.Within(folder, other) || !project.IsCode(other) },
	)
	return !slices.ContainsFunc(within[:min(len(within), maxRead)], func(other string) bool {
		content, _ := c.tree.ReadFile(other)
		return lang.Match(known.Files().Tests, other) || testWords.Match(content)
	})
}

// testWords matches code that declares a test or asserts. The method "test" of a pattern takes no title.
var testWords = regexp.MustCompile(
	`(\b(describe|it|expect|assert\w*)|(^|[^.\w])test)\s*[("'.]|\.test\(\s*["']|\bdef test|\bassert `,
)

var inTemplates = regexp.MustCompile(`^(|.*?/)_?(templates?|skeletons?|scaffolds?|boilerplate|blueprints)/`)

// templateFolder is the outermost folder above a file from which the product may make other projects, or empty.
func templateFolder(file string) string {
	folder := strings.TrimSuffix(inTemplates.FindString(file), "/")
	if testFolder(folder+"/") != "" {
		return ""
	}
	return folder
}

// IsTemplate reports whether a file lies in such a folder. If the product names that, the file is its data, even where
// it is code.
func IsTemplate(file string) bool { return templateFolder(file) != "" }

// testFolder is the outermost folder above a file whose name says that it is for tests, or empty.
func testFolder(file string) string {
	dirs := strings.Split(known.Files().Place(file), "/")
	for i, dir := range dirs {
		if slices.Contains(lang.TestDirs, dir) || slices.Contains(lang.DataDirs, dir) ||
			supportFolder.MatchString(dir) {
			return path.Join(dirs[:i+1]...)
		}
	}
	return ""
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
