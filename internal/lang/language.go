package lang

import "io/fs"

// Language is how source of one kind is read, checked and debugged. Only its name, its files and its grammar are
// required. Whoever needs a part that it lacks says so.
type Language struct {
	Name string
	// Family names the language whose definitions this one can refer to, as TypeScript can to JavaScript's.
	// It is empty if the language stands alone.
	Family string
	// Extensions, in lower case, and FileNames tell which files are in the language.
	Extensions, FileNames []string
	// LibraryFolders are the names of folders that hold other people's source.
	LibraryFolders []string

	Grammar   Grammar
	Structure Structure

	Linter *Linter
	// Formatters are tried in their order.
	Formatters []*Formatter
	Server     *LanguageServer
	Debugger   *Debugger
	Template   *ProjectTemplate
	Policy     CommandPolicy
	// Pitfalls tells a reviewer which mistakes are common in the language.
	Pitfalls string
	// SkipSigns is a regular expression for code that skips a test, and PlaceholderSigns one for code that stands
	// where the real code should be. A model that writes either is reminded not to.
	SkipSigns, PlaceholderSigns string
}

// Lacks names the parts that Huginn does not have for the language.
func (l *Language) Lacks() []string {
	var lacking []string
	if l.Structure.Stub == nil {
		lacking = append(lacking, "stubs")
	}
	if l.Linter == nil {
		lacking = append(lacking, "linter")
	}
	if len(l.Formatters) == 0 {
		lacking = append(lacking, "formatter")
	}
	if l.Server == nil {
		lacking = append(lacking, "language server")
	}
	if l.Debugger == nil {
		lacking = append(lacking, "debugger")
	}
	return lacking
}

// Programs names those that the language's linter, formatters, server and debugger start.
func (l *Language) Programs() []string {
	var names []string
	if l.Linter != nil {
		names = append(names, l.Linter.Program)
	}
	for _, formatter := range l.Formatters {
		names = append(names, formatter.Program)
	}
	if l.Server != nil {
		names = append(names, l.Server.Program)
	}
	if l.Debugger != nil {
		names = append(names, l.Debugger.Program)
	}
	return names
}

// Installation says how people get a program that Huginn can do without.
type Installation struct {
	// Name is what people call it, Probe a shell line that succeeds if it works, and Line one that installs it.
	Name, Probe, Line string
}

// CommandPolicy is the language's part of the list of commands that need nobody's approval.
type CommandPolicy struct {
	// Safe are commands, by their first words, that only read, or run the project's own builds and tests.
	Safe []string
	// UnsafeFlags has, for a program, the flags that make it write files or start others.
	UnsafeFlags map[string][]string
	// HarmlessVariables may be set for a command.
	HarmlessVariables []string
}

// ProjectTemplate is the first files of a project, with one test that passes.
type ProjectTemplate struct {
	// Name is the one by which the template is asked for.
	Name string
	// Files has a folder "template", in which each name ends in .tmpl. In names and contents, NAME stands for the
	// project's name, MODULE for that with underscores, and PACKAGE for its letters and digits alone.
	Files fs.FS
	// Test names its test, as the runner does, and TestFile holds that.
	Test, TestFile string
	// TestHasPath is set if the name starts with a path, before which the project's folder has to go.
	TestHasPath bool
}
