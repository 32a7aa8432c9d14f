package lang

// ModuleRules say how one file loads another. The functions are for languages in which no compiler checks imports, and
// both are set, or neither.
type ModuleRules struct {
	// Include is a regular expression for a line that does nothing but load the file NAME, as an index of tests has.
	Include string
	// Imports lists those of a file. exists tells which paths the repository has.
	Imports func(f Parsed, file string, exists func(path string) bool) []Import
	// Exports lists the names that others can import from a file. It is open if it may have further ones.
	Exports func(f Parsed) (names []string, open bool)
}

// Import is one module that a file imports.
type Import struct {
	// Module is as it is written.
	Module string
	// File is the repository's file for it, or empty.
	File string
	// Expected is set if there is no such file, though the import can only mean one. It is its path without an
	// extension.
	Expected string
	// Names are imported from it, and Members are read from the module as a whole.
	Names, Members []string
	// Optional is set if the file carries on when the import fails.
	Optional bool
	// Lazy is set if the import lies in a function, so that loading the file does not run it.
	Lazy bool
	// ChecksNames is set if it fails for one of the Names that the module lacks.
	ChecksNames bool
}

// MarkLazy is for the imports that lie in a function.
func MarkLazy(imports []Import) {
	for i := range imports {
		imports[i].Lazy = true
	}
}
