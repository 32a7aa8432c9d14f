package project

import (
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Affected gives the folders of the workspace members that changed files can affect: those that hold one, and those
// that depend on them. A file outside the members of a workspace can affect them all. Prose only affects a member that
// holds it.
func (p *Project) Affected(changed map[string]Class) map[string]bool {
	affected := map[string]bool{}
	for _, part := range p.Parts {
		var queue []string
		for file, class := range changed {
			queue = append(queue, holders(part, file, class)...)
		}
		users := map[string][]string{}
		for _, member := range part.Packages {
			for _, used := range member.Uses {
				users[used] = append(users[used], member.Dir)
			}
		}
		seen := map[string]bool{}
		for ; len(queue) > 0; queue = queue[1:] {
			dir := queue[0]
			if !seen[dir] {
				seen[dir], affected[dir] = true, true
				queue = append(queue, users[dir]...)
			}
		}
	}
	return affected
}

// holders are the folders of the members that a file directly belongs to.
func holders(part lang.Part, file string, class Class) (dirs []string) {
	innermost := ""
	for _, member := range part.Packages {
		dirs = append(dirs, member.Dir)
		if member.Dir != part.Dir && lang.Within(member.Dir, file) && len(member.Dir) > len(innermost) {
			innermost = member.Dir
		}
	}
	isCode := (class == Source || class == TestCode) && IsCode(file)
	switch {
	case innermost != "":
		return []string{innermost}
	case (isCode || class == Prose) && slices.Contains(dirs, part.Dir) && lang.Within(part.Dir, file):
		return []string{part.Dir}
	case class == Prose:
		return nil
	}
	return dirs
}

// Narrow limits a suite to the affected members of its workspace, and reports whether it has any.
func Narrow(suite lang.Suite, affected map[string]bool) (lang.Suite, bool) {
	only := slices.DeleteFunc(
		slices.Clone(suite.Packages),
		func(member lang.Package) bool { return !affected[member.Dir] },
	)
	if suite.Else != nil {
		other, _ := Narrow(*suite.Else, affected)
		suite.Else = &other
	}
	if len(only) == len(suite.Packages) {
		return suite, true
	}
	suite.Only = only
	return suite, len(only) > 0
}

// Focus limits a suite to the members that hold some files of tests, if its toolchain would build the others too. Tests of
// any member may read a file that is no code.
func Focus(suite lang.Suite, files []string) lang.Suite {
	if suite.Else != nil {
		suite.Else = new(Focus(*suite.Else, files))
	}
	isData := func(file string) bool { return !IsCode(file) }
	if known.ToolchainOf(suite.Runner).Focused == nil || len(suite.Packages) == 0 || slices.ContainsFunc(files, isData) {
		return suite
	}
	holding := map[string]bool{}
	for _, file := range files {
		for _, dir := range holders(lang.Part{Dir: suite.Dir, Packages: suite.Packages}, file, TestCode) {
			holding[dir] = true
		}
	}
	focused, hasAny := Narrow(suite, holding)
	if !hasAny {
		return suite
	}
	return focused
}
