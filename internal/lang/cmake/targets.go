package cmake

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// The files of CMake's file API, in a build folder.
const (
	queryFile = ".cmake/api/v1/query/codemodel-v2"
	replyDir  = ".cmake/api/v1/reply"
)

// target is something that the project builds.
type target struct {
	name    string
	program bool
	// file is what it links, from the build folder. It is empty if there is no such file.
	file string
	// sources are from the repository's root.
	sources []string
	// uses holds the targets that it depends on directly.
	uses []*target
	// written gives the file of each case in its sources. It is filled when it is first needed.
	written map[string]string
}

type codeModel struct {
	Configurations []struct {
		Targets []struct{ JSONFile string }
	}
}

type targetReply struct {
	ID, Name, Type, NameOnDisk string
	Artifacts, Sources         []struct{ Path string }
	Dependencies               []struct{ ID string }
}

// readTargets reads what CMake said of the project when it last configured it.
func (b *build) readTargets() (targets []*target) {
	models, _ := fs.Glob(b.job.Scratch.FS(), path.Join(b.dir, replyDir, "codemodel-v2-*.json"))
	var model codeModel
	if len(models) != 1 || json.Unmarshal(lang.Read(b.job.Scratch, models[0]), &model) != nil {
		return nil
	}
	if len(model.Configurations) == 0 {
		return nil
	}
	var replies []targetReply
	byID := map[string]*target{}
	for _, listed := range model.Configurations[0].Targets {
		var reply targetReply
		if json.Unmarshal(b.read(path.Join(replyDir, listed.JSONFile)), &reply) == nil {
			replies = append(replies, reply)
			byID[reply.ID] = b.newTarget(reply)
		}
	}
	for _, reply := range replies {
		t := byID[reply.ID]
		for _, dependency := range reply.Dependencies {
			used := byID[dependency.ID]
			if used != nil {
				t.uses = append(t.uses, used)
			}
		}
		targets = append(targets, t)
	}
	return targets
}

func (b *build) newTarget(reply targetReply) *target {
	t := &target{name: reply.Name, program: reply.Type == "EXECUTABLE"}
	if reply.NameOnDisk != "" && len(reply.Artifacts) > 0 {
		t.file = reply.Artifacts[0].Path
	}
	for _, source := range reply.Sources {
		file := source.Path
		if !path.IsAbs(file) {
			file = path.Join(b.job.Root, b.job.Suite.Dir, b.recipe.source, file)
		}
		own, inTree := strings.CutPrefix(file, b.job.Root+"/")
		if inTree {
			t.sources = append(t.sources, own)
		}
	}
	return t
}

// withUsed lists the target and all that it depends on.
func (t *target) withUsed() []*target {
	all := []*target{t}
	for i := 0; i < len(all); i++ {
		for _, used := range all[i].uses {
			if !slices.Contains(all, used) {
				all = append(all, used)
			}
		}
	}
	return all
}

// isMadeOf reports whether one of the files is a source of the target, or of one that it depends on.
func (t *target) isMadeOf(wanted []string) bool {
	return slices.ContainsFunc(t.withUsed(), func(used *target) bool {
		return slices.ContainsFunc(used.sources, func(source string) bool { return slices.Contains(wanted, source) })
	})
}

// testFiles lists the target's own sources that are tests and are compiled.
func (t *target) testFiles() []string {
	return slices.DeleteFunc(slices.Clone(t.sources), func(source string) bool {
		return !files.HasTest(source) || !slices.Contains(compiled, path.Ext(source))
	})
}

// mainTestFile is the one file that a program's tests are in, or empty if there are several.
func (t *target) mainTestFile() string {
	tests := t.testFiles()
	if len(tests) == 1 {
		return tests[0]
	}
	for _, file := range tests {
		if strings.TrimSuffix(path.Base(file), path.Ext(file)) == t.name {
			return file
		}
	}
	return ""
}
