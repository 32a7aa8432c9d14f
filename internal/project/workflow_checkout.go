package project

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// checkoutFolder is where a job puts the repository, relative to GitHub's workspace. It is empty for the workspace
// itself.
type checkoutFolder string

// inWorkspace makes a path that a workflow gives relative to GitHub's workspace.
func inWorkspace(given string) string {
	return path.Clean("./" + strings.TrimPrefix(given, "$HUGINN_ROOT"))
}

// checkoutFolderOf reads the `path` that actions/checkout is given.
func checkoutFolderOf(given string) checkoutFolder {
	folder := inWorkspace(given)
	if folder == "." {
		return ""
	}
	return checkoutFolder(folder)
}

// rebase makes a script's paths relative to the repository's root, and not to the workspace.
func (f checkoutFolder) rebase(script lang.Script) lang.Script {
	if f == "" {
		return script
	}
	folder := regexp.QuoteMeta(string(f))
	const end = `([/\s"';&]|$)`
	script.Text = regexp.MustCompile(`(\$HUGINN_ROOT)/`+folder+end).ReplaceAllString(script.Text, "$1$2")
	below, isInside := strings.CutPrefix(script.Dir+"/", string(f)+"/")
	if isInside {
		script.Dir = path.Clean("./" + below)
		return script
	}
	// Once the script has changed into the folder, the same name means a folder of the repository.
	outside, inside := script.Text, ""
	enters := regexp.MustCompile(`\bcd (\./)?` + folder + end).FindStringIndex(script.Text)
	if enters != nil {
		outside, inside = script.Text[:enters[1]], script.Text[enters[1]:]
	}
	script.Text = regexp.MustCompile(`(^|[\s="'])(?:\./)?`+folder+end).ReplaceAllString(outside, "$1.$2") + inside
	return script
}
