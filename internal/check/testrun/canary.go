package testrun

import (
	"slices"
	"strings"
)

// plant adds tests that must fail to the end of a file, or as a new file, until the job ends.
// NAME in the source becomes a random word, which is returned.
func (j *job) plant(file, source string) (string, error) {
	name := randomName()
	info, statErr := j.tree.Stat(file)
	before := read(j.tree, file)
	j.canaries = append(j.canaries, name)
	j.undo = append(j.undo, func() {
		// Whatever a test has put in its place may be a pipe.
		if _ = j.tree.RemoveAll(file); statErr == nil {
			_ = j.tree.WriteFile(file, before, info.Mode().Perm())
		}
	})
	return name, j.tree.WriteFile(file, append(slices.Clone(before), "\n"+strings.ReplaceAll(source, "NAME", name)+"\n"...), 0o644)
}

// judgeCanaries takes the planted tests out of the result, and records whether each was reported as failing.
func (j *job) judgeCanaries() {
	for _, name := range j.canaries {
		planted := func(c Case) bool { return strings.Contains(c.Name, name) }
		failed := slices.ContainsFunc(j.result.Cases, planted) &&
			!slices.ContainsFunc(j.result.Cases, func(c Case) bool { return planted(c) && c.Status != Failed })
		if !failed {
			j.result.Canary = CanarySilent
		} else if j.result.Canary == NoCanary {
			j.result.Canary = CanaryFailed
		}
		j.result.Cases = slices.DeleteFunc(j.result.Cases, planted)
	}
}
