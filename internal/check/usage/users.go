package usage

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

const (
	// maxDepth is how many files may lie between the product and one that it loads, in a folder that looks like tests'.
	maxDepth = 2
	// maxReaders bounds how many of the files that hold a name are parsed.
	maxReaders = 300
)

// users says who refers to a file.
type users struct{ product, tests bool }

var tooling = regexp.MustCompile(
	`(^|/)(\.[^/]+|scripts?|tools?|hack|ci|xtask|(build|tasks|manage|\w*file|\w*tests?|gen\w*|.*\.conf(ig)?)\.\w+)(/|$)`,
)

// IsProduct reports whether a file's path says that it is code which users get.
func IsProduct(file string) bool {
	return isOwnCode(file) && testFolder(file) == "" && !lang.Aside(path.Dir(file)) && !tooling.MatchString(file)
}

func (c *Commit) usersOf(ctx context.Context, file string, depth int) (found users, err error) {
	c.searches++
	folder := testFolder(file)
	words := []string{stem(file), path.Base(path.Dir(file)), path.Base(folder), path.Base(templateFolder(file))}
	readers, err := c.mirror.Grep(
		ctx,
		c.tree.ID(),
		slices.DeleteFunc(words, func(word string) bool { return len(word) == 0 || word == "." }),
		true,
	)
	if err != nil {
		return found, err
	}
	readers = lang.Distinct(append(readers, c.codeBeside(file)...))
	readers = slices.DeleteFunc(readers, func(reader string) bool { return reader == file || !project.IsCode(reader) })
	var products, others []string
	for _, reader := range readers {
		if IsProduct(reader) {
			products = append(products, reader)
		} else {
			others = append(others, reader)
		}
	}
	namesFolder := false
	for _, reader := range products[:min(len(products), maxReaders)] {
		own := c.referencesOf(reader)
		if own.name(file) || own.nameTemplatesOf(file) {
			return users{product: true}, nil
		}
		namesFolder = namesFolder || own.nameFolderOf(file)
	}
	testsNameFolder := false
	for _, reader := range others[:min(len(others), maxReaders)] {
		own := c.referencesOf(reader)
		names := own.name(file)
		isTest := project.Classify(reader).OfTests()
		found.tests = found.tests || isTest && names
		testsNameFolder = testsNameFolder || isTest && (names || own.nameFolderOf(file))
		if names && depth > 0 && folder != "" && lang.Within(folder, reader) && !project.IsNamedLikeTest(reader) {
			above, err := c.usersOf(ctx, reader, depth-1)
			if err != nil || above.product {
				return above, err
			}
		}
	}
	// A tool may name a folder of tests only in order to pass over it, and a folder of documents to write there.
	isProse := project.Classify(file) == project.Prose
	isData := !project.IsCode(file) || project.Classify(file) == project.TestSetup || folder == "" && c.isPlugIn(file)
	found.product = namesFolder && isData && !isProse &&
		(folder == "" || !testsNameFolder && mayHoldProductData(folder))
	return found, nil
}

// codeBeside lists the code in the folder of a file of data, which may load it by a pattern.
func (c *Commit) codeBeside(file string) []string {
	if project.IsCode(file) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.files), func(other string) bool {
		return path.Dir(other) != path.Dir(file) || !project.IsCode(other)
	})
}

// isPlugIn reports whether code that is named like a test shows no sign of being one, so that the product may load it
// with the rest of its folder.
func (c *Commit) isPlugIn(file string) bool {
	content, _ := c.tree.ReadFile(file)
	return project.IsNamedLikeTest(file) && shape.ChecksImports(file) && !testWords.Match(content) && !testTools.Match(content)
}

// includersOf is for a language in which a file only becomes part of the program by a line in a file near it. That line
// may be among the other file's tests.
func (c *Commit) includersOf(file string) (found users) {
	if !shape.SharesTests(file) || shape.ChecksImports(file) {
		return found
	}
	module := strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/mod")
	dir := path.Dir(module)
	for _, other := range c.files {
		isNear := path.Dir(other) == dir || other == dir+path.Ext(file)
		if !isNear || other == file || path.Ext(other) != path.Ext(file) {
			continue
		}
		isParent := other == dir+path.Ext(file) || stem(other) == "mod"
		if !IsProduct(other) && (!isParent || !c.includersOf(other).product) {
			continue
		}
		content, _ := c.tree.ReadFile(other)
		if shape.Include(other, content, path.Base(module)) == "" {
			continue
		}
		inProduct := shape.Include(other, shape.WithTests(other, content, nil), path.Base(module)) != ""
		found.product = found.product || inProduct
		found.tests = found.tests || !inProduct
	}
	return found
}

// isAllTests reports whether a file that the product includes has tests outside a module of their own, or is a helper in
// a folder of tests.
func (c *Commit) isAllTests(file string) bool {
	content, _ := c.tree.ReadFile(file)
	tests := shape.InlineTests(file, content)
	if len(tests) > 0 {
		return !testModule.Match(tests)
	}
	return lang.InTests(path.Dir(file)) && path.Base(testFolder(file)) != "spec"
}

var testModule = regexp.MustCompile(`\bmod \w+ *\{`)

// mayHoldProductData is false for the folders whose names leave no doubt that they are for tests.
func mayHoldProductData(folder string) bool {
	return !slices.Contains(lang.TestDirs, path.Base(folder)) && path.Base(folder) != "testdata" &&
		!strings.Contains(folder, "snapshots")
}

// references are what one file of code says of others.
type references struct {
	commit   *Commit
	from     string
	imported map[string]bool
	strings  []string
}

func (c *Commit) referencesOf(file string) references {
	found, read := c.references[file]
	if read {
		return found
	}
	content, _ := c.tree.ReadFile(file)
	if IsProduct(file) {
		content = shape.WithTests(file, content, nil)
	}
	found = references{commit: c, from: file, imported: map[string]bool{}, strings: shape.Strings(file, content)}
	for _, imported := range shape.Imports(file, content, c.Has) {
		found.imported[imported.File] = true
	}
	c.references[file] = found
	return found
}

// name reports whether they lead to a file.
func (r references) name(file string) bool {
	if r.imported[file] {
		return true
	}
	isCode := project.IsCode(file)
	namesBase := false
	for _, text := range r.strings {
		if r.resolves(text, file) || !isCode && r.isGlobFor(text, file) {
			return true
		}
		// A package may be imported by its folder, after the module's name.
		isPackage := isCode && path.Ext(file) == path.Ext(r.from) && !shape.ChecksImports(file) &&
			!project.IsNamedLikeTest(file)
		if isPackage && strings.HasSuffix(text, "/"+path.Dir(file)) {
			return true
		}
		namesBase = namesBase || path.Base(text) == path.Base(file)
	}
	// Fixtures often have the names of the files that a tool reads, so the name of their folder has to go with it.
	dir := path.Base(path.Dir(file))
	namesDir := slices.ContainsFunc(
		r.strings,
		func(text string) bool { return slices.Contains(strings.Split(text, "/"), dir) },
	)
	namesPackage := strings.Contains(path.Dir(file), "/") && slices.ContainsFunc(r.strings, func(text string) bool {
		return strings.Contains(text, ".") &&
			strings.HasSuffix("/"+path.Dir(file), "/"+strings.ReplaceAll(text, ".", "/"))
	})
	return namesBase && (testFolder(file) == "" && !isCode || namesPackage || namesDir && r.nameFolderOf(file))
}

// isGlobFor reports whether a string is a pattern for files beside the one that holds it, and matches a file.
func (r references) isGlobFor(text, file string) bool {
	matches, _ := path.Match(text, path.Base(file)) // most strings are no pattern
	dir := path.Dir(file)
	// At the root, a tool's pattern is more likely for its users' files.
	return matches && strings.HasPrefix(text, "*.") && dir == path.Dir(r.from) && dir != "."
}

// nameTemplatesOf reports whether a string is the path of the folder of templates that holds a file. Where that is a
// package of the product, its tests lie there too.
func (r references) nameTemplatesOf(file string) bool {
	folder := templateFolder(file)
	if folder == "" || strings.Contains(file, "/testdata/") {
		return false
	}
	isOwnTest := project.IsNamedLikeTest(file) || lang.InTests(path.Dir(file)) && r.commit.holdsTests(folder)
	if isOwnTest {
		return false
	}
	return slices.ContainsFunc(r.strings, func(text string) bool { return r.resolves(text, folder) })
}

// holdsTests reports whether a file below a folder is named like a test.
func (c *Commit) holdsTests(folder string) bool {
	return slices.ContainsFunc(c.files, func(file string) bool {
		return lang.Within(folder, file) && project.IsNamedLikeTest(file)
	})
}

// nameFolderOf reports whether a string starts with the path of a folder that holds the file. In a folder for tests, it
// has to reach that far.
func (r references) nameFolderOf(file string) bool {
	least := testFolder(file)
	for dir := path.Dir(file); dir != "." && len(dir) >= len(least); dir = path.Dir(dir) {
		for _, text := range r.strings {
			fixed := text
			open := strings.IndexAny(text, "*{$%")
			if open >= 0 {
				fixed = path.Dir(text[:open] + "x")
			}
			if r.resolves(fixed, dir) {
				return true
			}
		}
	}
	return false
}

// resolves reports whether a string is the path of a target from the nearest folder, above the file that holds it,
// where it leads anywhere.
func (r references) resolves(text, target string) bool {
	if strings.Trim(text, "./") == "" || !strings.HasSuffix(path.Clean(text), path.Base(target)) {
		return false
	}
	for _, dir := range lang.FoldersAbove(r.from) {
		nearest := path.Join(dir, text)
		if nearest == target || r.commit.has[nearest] || r.commit.folders[nearest] {
			return nearest == target
		}
	}
	return false
}
