package rust

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path"
	"regexp"

	"github.com/huginn-bot/huginn/internal/lang"
)

func linter() *lang.Linter {
	return &lang.Linter{
		Name:    "clippy",
		Program: "cargo",
		Folder:  clippyFolder,
		Line:    func([]string) string { return clippyLine },
		Parse:   parseClippy,
	}
}

// clippyLine leaves out tests, which may need faulty code as their input. It also denies work within debug_assert!,
// which a release does not do. A crate's own ban on warnings is for its compiler, not for clippy's matters of style.
const clippyLine = "cargo clippy --workspace --message-format=json -- -D clippy::debug_assert_with_mut_call " +
	"--force-warn clippy::approx_constant " +
	"--force-warn clippy::style --force-warn clippy::complexity --force-warn clippy::perf --force-warn clippy::suspicious"

var clippyWorkspaceTable = regexp.MustCompile(`(?m)^\s*\[workspace[].]`)

// clippyFolder is the one to which cargo's paths are relative: the workspace's, or else the crate's.
func clippyFolder(tree fs.FS, file string) (dir string, found bool) {
	crate, found := lang.FolderWith("Cargo.toml")(tree, file)
	if !found {
		return crate, false
	}
	for _, dir := range lang.FoldersAbove(path.Join(crate, "Cargo.toml")) {
		name := path.Join(dir, "Cargo.toml")
		// A pipe in its place would block the read.
		info, err := fs.Stat(tree, name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		content, _ := fs.ReadFile(tree, name)
		if clippyWorkspaceTable.Match(content) {
			return dir, true
		}
	}
	return crate, true
}

// parseClippy counts as bugs what clippy denies, which by default is its correctness group.
func parseClippy(stdout, _ []byte) (found []lang.Complaint, err error) {
	for line := range bytes.Lines(stdout) {
		var said struct {
			Message struct {
				Level, Message string
				Code           struct{ Code string }
				Spans          []struct {
					File    string `json:"file_name"`
					Line    int    `json:"line_start"`
					Primary bool   `json:"is_primary"`
				}
			}
		}
		_ = json.Unmarshal(line, &said) // build scripts print here too
		for _, span := range said.Message.Spans {
			m := said.Message
			if span.Primary {
				found = append(found, lang.Complaint{
					Rule: m.Code.Code, Path: span.File, Line: span.Line, Message: m.Message, Bug: m.Level == "error",
				})
			}
		}
	}
	return found, nil
}
