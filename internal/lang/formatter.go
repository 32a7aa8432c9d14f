package lang

// Formatter is a program that formats standard input by the settings that hold for a path.
type Formatter struct {
	Program string
	// OwnCopyIn is where a project keeps its own copy of the program, if it can.
	OwnCopyIn string
	// Extensions are those of the files that it formats, which need not be source.
	Extensions []string
	// Signs show that a project uses it. With none, every project does.
	Signs []Sign
	// Arguments gives those for a file, and the folder to run in if that is not the root. It may be nil.
	// Find gives the submatches in the nearest file that shows a sign.
	Arguments func(file string, find func(Sign) []string) (args []string, dir string)
}

// Sign is a file in any folder above the one to format, with content that matches a regular expression.
type Sign struct {
	Files   []string
	Content string
}

// HookSign shows that a project has pre-commit run the hook with the given id.
func HookSign(id string) Sign {
	return Sign{Files: []string{".pre-commit-config.yaml"}, Content: `id: *` + id + `\b`}
}
