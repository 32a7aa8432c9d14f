package jvm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/langtest"
)

type commit langtest.Files

func (c commit) tree(t *testing.T) *lang.Tree {
	t.Helper()
	tree, err := lang.NewTree(langtest.Files(c))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// versionsInCI declares nothing but the JDKs of a project's workflows.
type versionsInCI struct {
	lang.Declared
	versions []string
}

func (v versionsInCI) Inputs(string) []string { return v.versions }

func (versionsInCI) Suites(_ string, _ []lang.Script, fallback *lang.Suite) []lang.Suite {
	return []lang.Suite{*fallback}
}

func projectXML(body string) string { return "<project>" + body + "</project>" }

func pluginXML(name, settings string) string {
	return "<build><plugins><plugin><artifactId>" + name + "</artifactId>" + settings + "</plugin></plugins></build>"
}

func TestCommandsAreAdoptedOrGivenARole(t *testing.T) {
	tree := commit{
		"pom.xml":       projectXML("<build><defaultGoal>clean verify apache-rat:check</defaultGoal></build>"),
		"it/pom.xml":    projectXML(pluginXML("maven-failsafe-plugin", "")),
		"ships/pom.xml": projectXML("<build><defaultGoal>deploy</defaultGoal></build>"),
	}.tree(t)
	for line, want := range map[string]any{
		"./mvnw -B -ntp verify -Pci":                      "mvn -Pci test",
		"./mvnw -q clean install -P ci -D a=b":            "mvn -Pci -Da=b test",
		"mvn --errors --batch-mode":                       "mvn test",
		"mvn -f it/pom.xml install -T 1C -s ci.xml":       "cd it && mvn verify",
		"mvn jacoco:prepare-agent test sonar:sonar":       "mvn jacoco:prepare-agent test",
		"mvn test -Dtoken=$TOKEN -DskipTests=false":       "mvn -DskipTests=false test",
		"mvn test -Dsurefire.rerunFailingTestsCount=3":    "mvn test",
		"mvn test -pl '!slow'":                            "mvn -pl '!slow' test",
		"mvn test -P!release":                             "mvn -P!release test",
		"mvn test -pl core":                               lang.Needless,
		"mvn test -Dtest=OneTest":                         lang.Needless,
		"mvn install -DskipTests":                         lang.Needless,
		"mvn package -D maven.test.skip=true":             lang.Needless,
		"mvn --version":                                   lang.Needless,
		"mvn spotless:check":                              lang.Checks,
		"mvn install pmd:check -DskipTests":               lang.Needless,
		"mvn clean deploy":                                lang.Releases,
		"mvn verify gpg:sign":                             lang.Releases,
		"mvn verify -P ci,release":                        lang.Releases,
		"mvn release:prepare":                             lang.Releases,
		"./gradlew check --scan -Pmode=fast --stacktrace": "gradle -Pmode=fast check",
		"./gradlew clean build jacocoTestReport -x lint":  "gradle -x lint check",
		"gradle -p lib test integrationTest":              "cd lib && gradle test integrationTest",
		"./gradlew test -P token=$TOKEN --continuous":     "gradle test",
		"./gradlew build -x test":                         lang.Needless,
		"./gradlew test --tests OneTest":                  lang.Needless,
		"./gradlew assemble":                              lang.Needless,
		"./gradlew spotlessCheck":                         lang.Checks,
		"./gradlew build :lib:publishToSonatype":          lang.Releases,
		"./gradlew check signArchives":                    lang.Releases,
		"make test":                                       lang.Unknown,
	} {
		command := lang.Command{Dir: ".", Words: strings.Fields(line)}
		var got any = max(mavenRole(command), gradleRole(command))
		for _, adopt := range []func(*lang.Tree, lang.Command) (lang.Suite, bool){adoptMaven, adoptGradle} {
			suite, adopted := adopt(tree, command)
			if adopted {
				got = lang.FromRoot(suite.Dir, suite.Line())
			}
		}
		if got != want {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
	suite, adopted := adoptMaven(tree, lang.Command{Dir: "ships", Words: []string{"mvn"}})
	if adopted {
		t.Errorf("a default goal that deploys was adopted as %s", suite.Line())
	}
}

func findParts(t *testing.T, files commit, inCI ...string) []lang.Part {
	t.Helper()
	files["Main.java"] = ""
	tree, declared := files.tree(t), versionsInCI{versions: inCI}
	return append(findMaven(tree, declared), findGradle(tree, declared)...)
}

func TestProjectsAreFound(t *testing.T) {
	for name, c := range map[string]struct {
		files commit
		want  string
	}{
		"modules": {commit{
			"pom.xml": projectXML("<artifactId>all</artifactId>" +
				"<modules><module>a</module><module>b/pom.xml</module></modules>"),
			"a/pom.xml": projectXML("<parent><artifactId>all</artifactId></parent><artifactId>core</artifactId>"),
			"b/pom.xml": projectXML("<artifactId>app</artifactId>" +
				"<dependency><artifactId>core</artifactId></dependency>"),
			"a/x/pom.xml": projectXML(""),
		}, ".: mvn test [{all . []} {core a [.]} {app b [a]}]"},
		"modules that need jars": {commit{
			"pom.xml": projectXML("<artifactId>all</artifactId>" +
				"<modules><module>a</module><module>.</module></modules>"),
			"a/pom.xml": projectXML("<artifactId>a</artifactId><type>test-jar</type>"),
		}, ".: mvn package [{all . []} {a a []}]"},
		"a POM that does not parse": {commit{"pom.xml": "<project><modules>"}, ".: mvn test []"},
		"examples and test data": {commit{
			"server/pom.xml": projectXML(""), "examples/a/pom.xml": projectXML(""),
			"tool/src/it/a/pom.xml": projectXML(""),
		}, "server: mvn test []"},
		"both builds": {commit{"pom.xml": projectXML(""), "build.gradle": "plugins {}"}, ".: mvn test []"},
		"both builds, and Gradle in CI": {commit{
			"pom.xml": projectXML(""), "build.gradle": "plugins {}", ".github/workflows/ci.yml": "run: ./gradlew check",
		}, ".: gradle test []"},
		"Gradle's members": {commit{
			"settings.gradle.kts":       "include(\n\":core-api\",\n\"app\")\n// include(\"gone\")",
			"core-api/build.gradle.kts": "", "app/build.gradle.kts": "api(projects.coreApi)",
			"buildSrc/build.gradle": "",
		}, ".: gradle test [{: . []} {:app app [. core-api]} {:core-api core-api [.]}]"},
		"members that the root's script connects": {commit{
			"settings.gradle": "include 'a', 'b'", "build.gradle": "project(':a') { api project(':b') }",
			"a/A.java": "", "b/B.java": "",
		}, ".: gradle test []"},
	} {
		var found []string
		for _, part := range findParts(t, c.files) {
			found = append(found, fmt.Sprintf("%s: %s %v", part.Dir, part.Suites[0].Line(), part.Packages))
		}
		got := strings.Join(found, "; ")
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestVersionsAreChosen(t *testing.T) {
	level := func(version string) string {
		return projectXML("<properties><v>" + version + "</v>" +
			"<maven.compiler.source>${v}</maven.compiler.source></properties>")
	}
	enforced := pluginXML("maven-enforcer-plugin", "<executions><execution><configuration><rules><requireJavaVersion>"+
		"<version>[1.8,12)</version></requireJavaVersion></rules></configuration></execution></executions>")
	const wrapper = "gradle/wrapper/gradle-wrapper.properties"
	version := func(number string) string {
		return "distributionUrl=https\\://example.com/gradle-" + number + "-bin.zip"
	}
	for name, c := range map[string]struct {
		files commit
		inCI  []string
		want  string
	}{
		"nothing said":       {commit{"pom.xml": projectXML("")}, nil, "17 3.9"},
		"a new level":        {commit{"pom.xml": level("21")}, nil, "21 3.9"},
		"an old level":       {commit{"pom.xml": level("1.6")}, nil, "11 3.9"},
		"the enforcer":       {commit{"pom.xml": projectXML(enforced)}, nil, "11 3.9"},
		"a matrix":           {commit{"pom.xml": level("8")}, []string{"8", "21", "27-ea"}, "21 3.9"},
		"several in a step":  {commit{"pom.xml": level("8")}, []string{"17\n25\n"}, "25 3.9"},
		"CI against a level": {commit{"pom.xml": level("21")}, []string{"11"}, "21 3.9"},
		"SDKMAN": {
			commit{"pom.xml": level("8"), ".sdkmanrc": "maven=3.9.6\njava=11.0.2-tem"}, nil, "11 3.9",
		},
		"asdf": {
			commit{"pom.xml": level("8"), ".tool-versions": "nodejs 20.1\njava temurin-21.0.2"}, nil, "21 3.9",
		},
		"no wrapper":     {commit{"build.gradle": "plugins {}"}, nil, "17 8"},
		"an old wrapper": {commit{"build.gradle": "plugins {}", wrapper: version("5.6.4")}, nil, "11 6"},
		"a toolchain": {
			commit{"build.gradle": "JavaLanguageVersion.of(21)", wrapper: version("8.5")}, nil, "21 21 8",
		},
		"a toolchain too old to run Gradle": {
			commit{"build.gradle.kts": "kotlin { jvmToolchain(8) }", wrapper: version("9.1.0")}, nil, "17 8 9",
		},
	} {
		var preferred []string
		for _, need := range findParts(t, c.files, c.inCI...)[0].Needs {
			preferred = append(preferred, need.Prefer)
		}
		got := strings.Join(preferred, " ")
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTheMachinesMirrorIsRead(t *testing.T) {
	t.Setenv("MIRROR_PASSWORD", "made-up")
	mirror := func(id, of string) string {
		return "<mirror><id>" + id + "</id><mirrorOf>" + of + "</mirrorOf>" +
			"<url>https://" + id + ".example.com/m2</url></mirror>"
	}
	settings := "<settings><mirrors>" + mirror("a", "external:http:*") + mirror("b", "*,!central") +
		mirror("c", "other, central") +
		"</mirrors><servers><server><id>c</id><username>me</username>" +
		"<password>${env.MIRROR_PASSWORD}</password></server></servers></settings>"
	got := centralMirror([]byte(settings))
	if got == nil || got.String() != "https://me:made-up@c.example.com/m2" {
		t.Errorf("got %v", got)
	}
}
