package jvm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// jdk is asked for its version in a way that makes 8.0 of "1.8.0".
var jdk = lang.Tool{
	Package: "openjdk", Ask: `javac -version 2>&1 | sed -n 's/^javac \(1\.\)\{0,1\}//p'`, Series: 1,
}

// jdkVersions are those that conda-forge builds, with the most widely supported ones first.
var jdkVersions = []int{17, 21, 11, 25, 8, 24, 23, 22, 20}

// jdkChoice narrows down the versions of the JDK that can build a project.
type jdkChoice struct {
	versions []int
	// source is what last narrowed them.
	source string
}

func newJDKChoice() *jdkChoice { return &jdkChoice{versions: jdkVersions, source: lang.Default} }

// keep drops the versions that a rule rejects. A rule that rejects them all contradicts a firmer one, and is ignored.
func (c *jdkChoice) keep(source string, accepts func(version int) bool) {
	kept := slices.DeleteFunc(slices.Clone(c.versions), func(version int) bool { return !accepts(version) })
	if len(kept) > 0 && len(kept) < len(c.versions) {
		c.versions, c.source = kept, source
	}
}

// compiles keeps the versions whose compiler knows a level of the language. Zero is no level.
func (c *jdkChoice) compiles(source string, level int) {
	lastToKnow := map[int]int{3: 8, 4: 8, 5: 8, 6: 11, 7: 19}
	c.keep(source, func(version int) bool {
		last, dropped := lastToKnow[level]
		return version >= level && (!dropped || version <= last)
	})
}

var pinnedJDK = regexp.MustCompile(`(?m)^(?:java[= ]+)?(?:[a-z][\w.]*-)*(\d[\d.]*)`)

// follow keeps the versions that the project's own people use, by its version managers' files or else its CI.
func (c *jdkChoice) follow(tree *lang.Tree, dir string, declared lang.Declared) {
	for _, name := range slices.Concat(jdkFiles, declared.Inputs("java-version-file")) {
		match := pinnedJDK.FindStringSubmatch(tree.Text(tree.Nearest(dir, name), name))
		if match != nil {
			c.keep(name, func(version int) bool { return version == majorVersion(match[1]) })
		}
	}
	var tested []int
	for _, input := range declared.Inputs("java-version") {
		// Of several JDKs that one step installs, the last runs the build.
		lines := strings.Split(strings.TrimSpace(input), "\n")
		tested = append(tested, majorVersion(lines[len(lines)-1]))
	}
	c.keep("the java-version of its workflows", func(version int) bool { return slices.Contains(tested, version) })
	// Of those that are known to work, the newest skips the fewest tests.
	newest := slices.Max(c.versions)
	if slices.Contains(tested, newest) && !slices.Contains(c.versions, jdkVersions[0]) {
		others := slices.DeleteFunc(slices.Clone(c.versions), func(version int) bool { return version == newest })
		c.versions = append([]int{newest}, others...)
	}
}

// needs gives the JDK that runs the build, and beside it those that the build asks for by their exact version.
func (c *jdkChoice) needs(source string, toolchains []int) []lang.Need {
	toolchains = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(toolchains))), func(version int) bool {
		return !slices.Contains(jdkVersions, version)
	})
	// One JDK will do for both, unless it is older than plugins commonly need.
	c.keep(source, func(version int) bool { return version >= jdkVersions[0] && slices.Contains(toolchains, version) })
	needs := []lang.Need{jdkNeed(c.source, c.versions)}
	for _, version := range toolchains {
		further := jdkNeed(source, []int{version})
		further.Tool.Beside = "jdk-" + strconv.Itoa(version)
		needs = append(needs, further)
	}
	return needs
}

func jdkNeed(source string, versions []int) lang.Need {
	var accepted []string
	for _, version := range slices.Sorted(slices.Values(versions)) {
		accepted = append(accepted, strconv.Itoa(version)+".x")
	}
	return lang.Need{
		Tool: jdk, Accepts: strings.Join(accepted, " || "), Prefer: strconv.Itoa(versions[0]), Source: source,
	}
}

var leadingVersion = regexp.MustCompile(`^\s*(?:1[._])?(\d+)`)

// majorVersion is 8 for "1.8" and 17 for "17.0.2", and 0 for what is no version of Java.
func majorVersion(version string) int {
	match := leadingVersion.FindStringSubmatch(version)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(match[1])
	return major
}

var rangePart = regexp.MustCompile(`([\[(])([^,\])]*)(,?)([^\])]*)([\])])`)

// inRange reports whether some release of a JDK is in one of Maven's ranges, such as "[11,22)".
// A bare version is a minimum.
func inRange(written string, version int) bool {
	parts := rangePart.FindAllStringSubmatch(written, -1)
	if parts == nil {
		return version >= majorVersion(written)
	}
	return slices.ContainsFunc(parts, func(part []string) bool {
		low, high := majorVersion(part[2]), majorVersion(part[4])
		switch {
		case part[3] == "":
			return version == low
		case high == 0:
			return version >= low
		}
		return version >= low && (version < high || version == high && (part[5] == "]" || high == low))
	})
}
