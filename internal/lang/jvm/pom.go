package jvm

import (
	"bytes"
	"encoding/xml"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/huginn-bot/huginn/internal/lang"
)

// pom is what matters here of a pom.xml.
type pom struct {
	Artifact  string   `xml:"artifactId"`
	Parent    string   `xml:"parent>artifactId"`
	Packaging string   `xml:"packaging"`
	Modules   []string `xml:"modules>module"`
	// ProfileModules are only built if a profile is active.
	ProfileModules []string `xml:"profiles>profile>modules>module"`
	Properties     struct {
		All []struct {
			XMLName xml.Name
			Value   string `xml:",chardata"`
		} `xml:",any"`
	} `xml:"properties"`
	DefaultGoal    string      `xml:"build>defaultGoal"`
	Plugins        []pomPlugin `xml:"build>plugins>plugin"`
	ManagedPlugins []pomPlugin `xml:"build>pluginManagement>plugins>plugin"`

	dir, text string
}

type pomPlugin struct {
	Artifact      string             `xml:"artifactId"`
	Configuration pomConfiguration   `xml:"configuration"`
	Executions    []pomConfiguration `xml:"executions>execution>configuration"`
}

type pomConfiguration struct {
	Release      string `xml:"release"`
	Source       string `xml:"source"`
	TestRelease  string `xml:"testRelease"`
	RequiredJava string `xml:"rules>requireJavaVersion>version"`
	Toolchain    string `xml:"toolchains>jdk>version"`
	OwnToolchain string `xml:"jdkToolchain>version"`
}

// parsePOM reads as much of a pom.xml as parses.
func parsePOM(dir string, content []byte) (*pom, error) {
	p := &pom{dir: dir, text: string(content)}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = charset.NewReaderLabel
	decoder.Entity = xml.HTMLEntity // Maven knows them
	return p, decoder.Decode(p)
}

// reactor is a project's POM, followed by those of all its modules.
type reactor []*pom

// readReactor follows the modules from a folder. It reads each file through the function, which gives nil for none.
func readReactor(dir string, read func(file string) []byte, complain func(file string, err error)) (all reactor) {
	seen := map[string]bool{}
	for waiting := []string{dir}; len(waiting) > 0; waiting = waiting[1:] {
		file := path.Join(waiting[0], "pom.xml")
		content := read(file)
		if content == nil || seen[file] {
			continue
		}
		seen[file] = true
		p, err := parsePOM(waiting[0], content)
		complain(file, err)
		all = append(all, p)
		for _, module := range slices.Concat(p.Modules, p.ProfileModules) {
			waiting = append(waiting, path.Join(p.dir, strings.TrimSuffix(strings.TrimSpace(module), "pom.xml")))
		}
	}
	return all
}

func treeReactor(tree *lang.Tree, dir string) reactor {
	return readReactor(dir, func(file string) []byte { return tree.Read(file) }, tree.Complain)
}

// mentions reports whether any POM holds one of the words.
func (r reactor) mentions(words ...string) bool {
	return slices.ContainsFunc(r, func(p *pom) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(p.text, word) })
	})
}

var artifactID = regexp.MustCompile(`<artifactId>\s*([^<\s]+)`)

// packages lists the modules. One uses every other that it names: as its parent, a dependency or a plugin.
func (r reactor) packages() (packages []lang.Package) {
	if len(r) < 2 {
		return nil
	}
	dirs := map[string]string{}
	for _, p := range r {
		dirs[p.Artifact] = p.dir
	}
	for _, p := range r {
		var uses []string
		for _, artifact := range lang.Captures(artifactID, withoutManagement.ReplaceAllString(p.text, "")) {
			dir, isModule := dirs[artifact]
			if isModule && dir != p.dir {
				uses = append(uses, dir)
			}
		}
		packages = append(packages, lang.Package{Name: p.Artifact, Dir: p.dir, Uses: lang.Distinct(uses)})
	}
	return packages
}

// withoutManagement matches the part of a POM that names artifacts only to give their versions.
var withoutManagement = regexp.MustCompile(`(?s)<dependencyManagement>.*?</dependencyManagement>`)

var propertyReference = regexp.MustCompile(`\$\{([^}]+)\}`)

// resolve fills in the properties that a module or another POM of the reactor defines.
func (r reactor) resolve(module *pom, value string) string {
	const deepest = 5
	for range deepest {
		match := propertyReference.FindStringSubmatch(value)
		if match == nil {
			break
		}
		value = strings.Replace(value, match[0], r.property(module, match[1]), 1)
	}
	return strings.TrimSpace(value)
}

func (r reactor) property(module *pom, name string) string {
	for _, p := range append(reactor{module}, r...) {
		for _, property := range p.Properties.All {
			if property.XMLName.Local == name {
				return property.Value
			}
		}
	}
	return ""
}

// jdkNeeds reads which JDKs can build the project.
func (r reactor) jdkNeeds(tree *lang.Tree, declared lang.Declared) []lang.Need {
	source := path.Join(r[0].dir, "pom.xml")
	choice := newJDKChoice()
	var levels, toolchains []int
	for _, p := range r {
		written := []string{
			"${maven.compiler.release}", "${maven.compiler.source}", "${maven.compiler.testRelease}",
			"${java.version}",
		}
		for _, plugin := range slices.Concat(p.Plugins, p.ManagedPlugins) {
			if plugin.Artifact == "maven-compiler-plugin" {
				settings := plugin.Configuration
				written = append(written, settings.Release, settings.Source, settings.TestRelease)
			}
			for _, settings := range append(plugin.Executions, plugin.Configuration) {
				required := r.resolve(p, settings.RequiredJava)
				choice.keep(source, func(version int) bool { return inRange(required, version) })
				toolchain := r.resolve(p, settings.Toolchain+settings.OwnToolchain)
				toolchains = append(toolchains, majorVersion(strings.TrimLeft(toolchain, "[(")))
			}
		}
		for _, value := range written {
			levels = append(levels, majorVersion(r.resolve(p, value)))
		}
	}
	choice.compiles(source, slices.Max(levels))
	choice.follow(tree, r[0].dir, declared)
	// A profile often raises the lowest level on newer JDKs, so this is the weakest rule.
	for _, level := range levels {
		choice.compiles(source, level)
	}
	return choice.needs(source, toolchains)
}
