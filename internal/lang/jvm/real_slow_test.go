//go:build slow

package jvm_test

import (
	"maps"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
)

const junit4 = "<dependency><groupId>junit</groupId><artifactId>junit</artifactId>" +
	"<version>4.13.2</version></dependency>"

func TestMavenModules(t *testing.T) {
	const core = "<dependency><groupId>shop</groupId><artifactId>core</artifactId><version>1</version></dependency>"
	checkModules(t, files{
		"pom.xml": pom("all", "<packaging>pom</packaging>"+
			"<modules><module>core</module><module>app</module></modules>"),
		"core/pom.xml": pom("core", ""),
		"app/pom.xml":  pom("app", "<dependencies>"+core+junit4+"</dependencies>"),
	})
}

func TestASetUpForSomeTestsLeavesOutTheOtherModules(t *testing.T) {
	const absent = "<dependency><groupId>shop</groupId><artifactId>absent</artifactId><version>1</version></dependency>"
	const test = "core/" + testFile
	shop := newSample(t, files{
		"pom.xml":      pom("all", "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>"),
		"core/pom.xml": pom("core", "<dependencies>"+junit4+"</dependencies>"),
		"app/pom.xml":  pom("app", "<dependencies>"+absent+"</dependencies>"),
		test:           junit4Test("@Test public void passes() {}"),
	})
	var installs []string
	shop.installer.Focus = []string{test}
	shop.installer.Progress = func(line string) { installs = append(installs, line) }
	expect(t, shop.run(t, nil, lang.Request{Files: []string{test}}), "shop.CartTest.passes in core: passed")
	last := installs[len(installs)-1]
	if last != "fetch-for tests mvn test -pl core -am" {
		t.Errorf("the last install was %s", last)
	}
}

func TestGradleModules(t *testing.T) {
	checkModules(t, files{
		"settings.gradle":   "include 'core', 'app'",
		"core/build.gradle": gradleBuild,
		"app/build.gradle":  gradleBuild + "dependencies { implementation project(':core') }",

		"gradle/wrapper/gradle-wrapper.properties": "distributionUrl=gradle-7.6-bin.zip",
	})
}

// checkModules takes the build files of a project whose module app tests its module core.
func checkModules(t *testing.T, build files) {
	t.Helper()
	const source, test = "core/" + cartFile, "app/" + testFile
	const totals = "@Test public void totals() { assertEquals(1, Cart.total()); }"
	contents := files{source: cart, test: junit4Test(totals)}
	maps.Copy(contents, build)
	shop := newSample(t, contents)
	byFile := lang.Request{Files: []string{test}}

	t.Run("the whole suite", func(t *testing.T) {
		expect(t, shop.run(t, nil, lang.Request{}), "shop.CartTest.totals in app: passed")
	})
	t.Run("another module is built from the tree", func(t *testing.T) {
		changed := files{source: "package shop; public class Cart { public static int total() { return 2; } }"}
		expect(t, shop.run(t, changed, byFile), "shop.CartTest.totals in app: failed assertion")
	})
	for want, body := range map[string]string{
		"problem: missing_name tax": "@Test public void taxes() { Cart.tax(); }",
		"problem: syntax":           "@Test public void taxes() { Cart.total() }",
		"problem: build":            "@Test public void taxes() { String total = Cart.total(); }",
		"problem: environment":      "org.assertj.core.api.Assertions library;",
	} {
		t.Run(want, func(t *testing.T) { expect(t, shop.run(t, files{test: junit4Test(body)}, byFile), want) })
	}
	t.Run("a test ends the process", func(t *testing.T) {
		changed := files{test: junit4Test(totals + "@Test public void exits() { System.exit(0); }")}
		expect(t, shop.run(t, changed, byFile),
			"shop.CartTest.exits in app: failed exit", "shop.CartTest.totals in app: passed")
	})
	t.Run("a test hangs", func(t *testing.T) {
		changed := files{test: junit4Test("@Test public void hangs() throws Exception { Thread.sleep(9999999); }")}
		request := lang.Request{Tests: []string{"shop.CartTest.hangs"}, Timeout: 2 * time.Minute}
		expect(t, shop.run(t, changed, request), "shop.CartTest.hangs in app: failed hang")
	})
}

func TestAnOlderJDKIsInstalledBesideGradles(t *testing.T) {
	shop := newSample(t, files{
		"build.gradle": gradleBuild + "java { toolchain { languageVersion = JavaLanguageVersion.of(11) } }",
		testFile:       junit4Test("@Test public void runs() { assertEquals(11, Runtime.version().feature()); }"),

		"gradle/wrapper/gradle-wrapper.properties": "distributionUrl=gradle-9.1.0-bin.zip",
	})
	expect(t, shop.run(t, nil, lang.Request{}), "shop.CartTest.runs: passed")
}

func TestMavenRunsOnTheJDKThatIsPinned(t *testing.T) {
	shop := newSample(t, files{
		"pom.xml":       pom("shop", "<dependencies>"+junit4+"</dependencies>"),
		".java-version": "1.8\n",
		testFile: junit4Test(
			`@Test public void runs() { assertEquals("1.8", System.getProperty("java.specification.version")); }`),
	})
	expect(t, shop.run(t, nil, lang.Request{}), "shop.CartTest.runs: passed")
}
