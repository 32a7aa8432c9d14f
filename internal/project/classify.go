package project

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Class is the part that a file plays in a repository.
type Class string

// The classes.
const (
	// Source is whatever is nothing else. In some languages it may hold tests too.
	Source Class = "source"
	// TestCode is tests and their helpers.
	TestCode Class = "test"
	// TestData is fixtures, snapshots and golden files, even if they are written as code.
	TestData Class = "test_data"
	// TestSetup decides how tests are found, run or reported.
	TestSetup Class = "test_setup"
	// Manifest is a manifest or a lockfile. See WithSetup.
	Manifest Class = "manifest"
	Prose    Class = "prose"
)

// OfTests reports whether the class is part of the tests, and not of what they test.
func (c Class) OfTests() bool { return c == TestCode || c == TestData || c == TestSetup }

// Classify tells a file's class from its path alone. A proof goes by its use: see package usage.
func Classify(file string) Class {
	files, extension := known.Files(), path.Ext(file)
	dirs := strings.Split(files.Place(file), "/")
	under := func(names []string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return slices.Contains(names, dir) })
	}
	switch {
	case lang.Match(files.TestSetup, file):
		return TestSetup
	case under(lang.DataDirs), extension == ".snap", extension == ".golden":
		return TestData
	case lang.Match(files.Manifests, file), IsLockfile(file):
		return Manifest
	case files.HasTest(file):
		return TestCode
	case isProse(path.Base(file), dirs):
		return Prose
	case under(lang.TestDirs):
		return TestData
	}
	return Source
}

// IsCode reports whether a file is in a language of some toolchain.
func IsCode(file string) bool { return slices.Contains(known.Files().Code, path.Ext(file)) }

// IsNamedLikeTest reports whether a file's own name says that it holds tests.
func IsNamedLikeTest(file string) bool { return IsCode(file) && lang.Match(known.Files().Tests, file) }

// IsLockfile reports whether a package manager writes the file.
func IsLockfile(file string) bool { return lang.Match(known.Files().Lockfiles, file) }

// IsGenerated reports whether a file's path says that people neither write nor review it.
func IsGenerated(file string) bool {
	return lang.Match(known.Files().Generated, file) || lang.Match(generated, file)
}

var (
	generated = []string{"**/{vendor,third_party,dist}/**", "*.{map,snap}", "*.min.css"}
	proseName = regexp.MustCompile(
		`^(README|CHANGELOG|CHANGES|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTING|CONTRIBUTORS)([._-][\w-]+)?$`,
	)
)

// isProse leaves out Markdown that lies among code, since a program may embed it.
func isProse(name string, dirs []string) bool {
	extension := path.Ext(name)
	marked := slices.Contains([]string{".md", ".markdown", ".rst", ".adoc"}, extension)
	switch {
	case (marked || extension == "" || extension == ".txt") && proseName.MatchString(strings.TrimSuffix(name, extension)):
		return true
	case marked && slices.Contains([]string{".", ".github", ".changeset"}, dirs[0]):
		return true
	}
	inDocs := slices.Contains(dirs, "docs") || slices.Contains(dirs, "doc")
	return inDocs && (marked || slices.Contains([]string{".txt", ".png", ".jpg", ".gif", ".svg"}, extension))
}

var commandFile = regexp.MustCompile(
	`(?i)(^|/)((gnu)?makefile|\.?justfile|([^/]*test|([^/]*[-_.])?check)[^/]*\.(sh|bash|mk|[cm]?js|py))$`,
)

// Drives reports whether a file is part of the command of a suite whose runner Huginn cannot see into. Such a file
// decides what the suite reports, so a change to it is one to the test set-up.
func Drives(suite lang.Suite, file string) bool {
	if suite.Runner != generic.Exit && suite.Runner != generic.JUnit || !commandFile.MatchString(file) {
		return false
	}
	return path.Ext(file) == "" || path.Ext(file) == ".mk" || strings.Contains(suite.Command, path.Base(file))
}
