package usage

import (
	"path"
	"regexp"
	"slices"
)

var (
	manual          = regexp.MustCompile(`(?i)^readme(\.[^/]*)?$|^docs?/.*\.(md|rst)$`)
	forContributors = regexp.MustCompile(`(?i)contribut|develop|hacking|internal`)
)

// isInManual reports whether the README or the docs show how to import the file or its folder, as in "shop/mocks" or
// "shop.testing".
func (c *Commit) isInManual(file string) bool {
	return c.manualMatches(`\w(/|\.|::)(` + regexp.QuoteMeta(stem(file)) + "|" +
		regexp.QuoteMeta(path.Base(path.Dir(file))) + ")([\"'`;]| import )")
}

func (c *Commit) manualMatches(pattern string) bool {
	imports := regexp.MustCompile(pattern)
	return slices.ContainsFunc(c.files, func(other string) bool {
		if !manual.MatchString(other) || forContributors.MatchString(other) {
			return false
		}
		content, _ := c.tree.ReadFile(other)
		return imports.Match(content)
	})
}

// ManualShows reports whether the README or the docs call or import a name.
func (c *Commit) ManualShows(name string) bool {
	quoted := regexp.QuoteMeta(name)
	return name != "" && c.manualMatches(`\b`+quoted+`\(|(?m)^\s*(from \S+ )?import .*\b`+quoted+`\b`)
}
