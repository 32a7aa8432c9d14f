package golang

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// rerunCutOff runs alone each requested sub-test that a sibling's panic may have cut off, and takes that result. They
// are not run alone from the start, since one may rely on those before it.
func (g goRun) rerunCutOff(ctx context.Context) error {
	reruns := 0
	for _, name := range g.Tests {
		dir, isCutOff := g.cutOff(name)
		if !isCutOff || reruns == lang.MaxRestarts {
			continue
		}
		reruns++
		isOwn := func(c lang.Case) bool { return c.Package == dir && strings.HasPrefix(c.Name+"/", name+"/") }
		others := slices.DeleteFunc(g.Result.Cases, isOwn)
		g.Result.Cases = nil
		err := g.run(ctx, []string{g.pattern(dir)}, []string{"-run", exactly(name)}, 0)
		own := slices.DeleteFunc(g.Result.Cases, func(c lang.Case) bool { return !isOwn(c) })
		g.Result.Cases = slices.Concat(others, own)
		if err != nil {
			return err
		}
	}
	return nil
}

// cutOff reports whether a sub-test has no result of its own, while a sibling has panicked. It gives their package.
func (g goRun) cutOff(name string) (dir string, isCutOff bool) {
	family, _, isSubtest := strings.Cut(name, "/")
	if !isSubtest {
		return "", false
	}
	for _, c := range g.Result.Cases {
		isRelated := strings.HasPrefix(c.Name+"/", name+"/") || strings.HasPrefix(name, c.Name+"/")
		if c.Name == name && c.Cause != lang.Panic {
			return "", false
		}
		if !isRelated && strings.HasPrefix(c.Name, family+"/") && c.Cause == lang.Panic {
			dir, isCutOff = c.Package, true
		}
	}
	return dir, isCutOff
}

// exactly is the pattern that selects some sub-tests, and none of their siblings.
func exactly(names ...string) string {
	var patterns []string
	for _, name := range names {
		var levels []string
		for level := range strings.SplitSeq(name, "/") {
			levels = append(levels, "^"+regexp.QuoteMeta(level)+"$")
		}
		patterns = append(patterns, strings.Join(levels, "/"))
	}
	return strings.Join(patterns, "|")
}
