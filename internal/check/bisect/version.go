package bisect

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
)

// Version is a tag or a commit that a report names.
type Version struct{ Name, Commit string }

// maxVersions bounds how many are tried. A report also has the versions of other things, which may equal a tag's.
const maxVersions = 3

var (
	// versionNumber matches 1.2, 1.2.3 and those with an ending such as -rc.1 or b2.
	versionNumber = regexp.MustCompile(`(?i)\d+(?:\.\d+)+(?:[-.]?(?:alpha|beta|rc|pre|post|dev|a|b)[-.]?\d*\b)?`)
	commitPrefix  = regexp.MustCompile(`\bg?([0-9a-f]{7,40})\b`)
)

// Versions finds the earlier versions that a report names, in its order, and fetches them.
func Versions(ctx context.Context, m *gitops.Mirror, remote gitops.Remote, report, today string) ([]Version, error) {
	var named []Version
	if versionNumber.MatchString(report) {
		tags, err := m.RemoteTags(ctx, remote)
		if err != nil {
			return nil, err
		}
		for _, tag := range tagsNamed(report, tags) {
			commits, err := m.Fetch(ctx, remote, "refs/tags/"+tag)
			if err == nil { // a tag may point at something other than a commit
				named = append(named, Version{tag, commits[0]})
			}
		}
	}
	const maxPrefixes = 20
	for _, match := range commitPrefix.FindAllStringSubmatch(report, maxPrefixes) {
		commit := m.Resolve(ctx, match[1])
		// The mirror also holds the commits of forks, whose code nobody has vouched for.
		if commit != "" && m.Descends(ctx, today, commit) {
			named = append(named, Version{match[1], commit})
		}
	}
	named = slices.DeleteFunc(named, func(v Version) bool { return m.Descends(ctx, v.Commit, today) })
	return named[:min(len(named), maxVersions)], nil
}

// tagsNamed gives the tags whose number a report holds. A report's 1.2 also names the tag 1.2.0.
func tagsNamed(report string, tags []string) (named []string) {
	byNumber := map[string][]string{}
	for _, tag := range tags {
		// Some projects write curl-8_5_0.
		dotted := strings.ReplaceAll(tag, "_", ".")
		number := versionNumber.FindString(dotted)
		if number != "" && strings.HasSuffix(dotted, number) {
			byNumber[normalised(number)] = append(byNumber[normalised(number)], tag)
		}
	}
	for _, number := range versionNumber.FindAllString(report, -1) {
		for _, tag := range byNumber[normalised(number)] {
			if !slices.Contains(named, tag) && len(named) < maxVersions {
				named = append(named, tag)
			}
		}
	}
	return named
}

var separatedEnding = regexp.MustCompile(`[-.]?([a-z]+)[-.]?`)

// normalised writes a version's number in one way.
func normalised(number string) string {
	number = separatedEnding.ReplaceAllString(strings.ToLower(number), "$1")
	for strings.HasSuffix(number, ".0") {
		number = strings.TrimSuffix(number, ".0")
	}
	return number
}

func firstRelease(ctx context.Context, mirror *gitops.Mirror, commit, earlier string) (string, error) {
	tags, err := mirror.TagsWith(ctx, commit)
	return firstLike(tags, earlier), err
}

// firstLike prefers a tag that is named as an earlier one is, since a repository may release several packages, and then
// any version. It passes over tags such as "nightly", which move.
func firstLike(tags []string, earlier string) string {
	isAlike := func(tag string) bool { return versionNumber.MatchString(tag) && series(tag) == series(earlier) }
	hasDigit := func(tag string) bool { return strings.ContainsAny(tag, "0123456789") }
	for _, suits := range []func(string) bool{isAlike, versionNumber.MatchString, hasDigit} {
		at := slices.IndexFunc(tags, suits)
		if at >= 0 {
			return tags[at]
		}
	}
	return ""
}

// series is a tag's name without its version, and without the v before that.
func series(tag string) string {
	return strings.TrimSuffix(versionNumber.ReplaceAllString(tag, ""), "v")
}
