package jvm_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

type files = sandboxtest.Files

func TestMain(m *testing.M) {
	sandbox.Helper()
	os.Exit(m.Run())
}

const (
	cartFile = "src/main/java/shop/Cart.java"
	testFile = "src/test/java/shop/CartTest.java"

	cart = "package shop;\npublic class Cart { public static int total() { return 1; } }\n"

	jupiter = "<dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>" +
		"<version>5.10.2</version><scope>test</scope></dependency>"

	gradleBuild = `plugins { id 'java-library' }
repositories { mavenCentral() }
dependencies { testImplementation 'junit:junit:4.13.2' }
`
)

func pom(name, body string) string {
	return "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>" + name + "</artifactId>" +
		"<version>1</version>" + body + "</project>"
}

func jupiterTest(body string) string {
	return "package shop;\nimport static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.*;\n" +
		"class CartTest {\n" + body + "\n}\n"
}

func junit4Test(body string) string {
	return "package shop;\nimport static org.junit.Assert.*;\nimport org.junit.*;\n" +
		"public class CartTest {\n" + body + "\n}\n"
}

// sample is a repository whose default branch has been set up.
type sample struct {
	sandboxtest.Repo
	installer *setup.Installer
}

func newSample(t *testing.T, contents files) sample {
	t.Helper()
	repo := sandboxtest.NewRepo(t)
	return sample{repo, &setup.Installer{
		Machine: &setup.Machine{Sandbox: sandboxtest.Sandbox(t), Settings: sandboxtest.Settings},
		Mirror:  repo.Mirror,
		Trusted: repo.Add("", contents),
		Shared:  t.TempDir(),
		Private: t.TempDir(),
	}}
}

// run runs a request in a checkout of the default branch with some files changed.
func (s sample) run(t *testing.T, changes files, request lang.Request) lang.Result {
	t.Helper()
	commit := s.Add(s.installer.Trusted, changes)
	tree, err := s.Tree(commit)
	must(t, err)
	found, err := project.Read(tree, s.installer.Repository)
	must(t, err)
	workspace, err := s.Checkout(t.Context(), filepath.Join(t.TempDir(), "workspace"), commit)
	must(t, err)
	box, err := s.installer.Open(t.Context(), workspace, commit, false)
	must(t, err)
	t.Cleanup(func() { must(t, workspace.Remove()) })
	if request.Timeout == 0 {
		request.Timeout = 10 * time.Minute
	}
	result, err := testrun.Run(t.Context(), box, found.Suites[0], request)
	must(t, err)
	return result
}

func must(t *testing.T, err error) {
	t.Helper()
	failed, isSetup := errors.AsType[*sandbox.SetupError](err)
	if isSetup {
		t.Fatalf("%v\n%s", err, failed.Output)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// expect compares a result with its lines: one for each case, each problem, and the planted test.
func expect(t *testing.T, result lang.Result, want ...string) {
	t.Helper()
	got := map[string]bool{}
	for _, c := range result.Cases {
		got[strings.TrimSpace(c.ID+": "+string(c.Status)+" "+string(c.Cause))] = true
	}
	for _, p := range result.Problems {
		got[strings.Join(append([]string{"problem:", string(p.Kind)}, p.Missing...), " ")] = true
	}
	if result.Canary != lang.NoCanary {
		got["planted: "+string(result.Canary)] = true
	}
	lines := slices.Sorted(maps.Keys(got))
	if !slices.Equal(lines, lang.Distinct(want)) {
		t.Errorf("got %q\nwant %q\n%+v", lines, want, result)
	}
}

func TestAWrapperInAWorkflowStandsForItsTool(t *testing.T) {
	for line, want := range map[string]string{
		"./mvnw -B verify -Pci":               "mvn -Pci test",
		"sh gradlew check -Pci":               "gradle -Pci check",
		"./mvnw pmd:check && ./mvnw -Pa test": "fetch-for check sh -c 'mvn pmd:check'",
	} {
		const wrapper = "#!/bin/sh\nexec java -jar wrapper.jar \"$@\"\n"
		repo := sandboxtest.NewRepo(t)
		tree, err := repo.Tree(repo.Add("", files{
			"pom.xml": pom("shop", ""), "build.gradle": gradleBuild, "mvnw": wrapper, "gradlew": wrapper,
			cartFile:                   cart,
			".github/workflows/ci.yml": "on: push\njobs:\n  test:\n    steps:\n      - run: " + line + "\n",
		}))
		must(t, err)
		found, err := project.Read(tree, config.Repository{})
		must(t, err)
		if !slices.ContainsFunc(found.Commands(), func(c project.Command) bool { return c.Line == want }) {
			t.Errorf("%s: got %v, want %s among them", line, found.Commands(), want)
		}
	}
}

func TestTheNameOfAPackageMakesNoTest(t *testing.T) {
	for file, want := range map[string]project.Class{
		"src/main/java/shop/spec/Cart.java":            project.Source,
		"core/src/main/java/shop/snapshots/Cart.java":  project.Source,
		"core/src/test/java/shop/Carts.java":           project.TestCode,
		"src/integrationTest/java/shop/CartIT.java":    project.TestCode,
		"src/test/resources/one/src/main/a/input.json": project.TestData,
	} {
		got := project.Classify(file)
		if got != want {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
}

func TestMavenRunsJUnit5(t *testing.T) {
	t.Parallel()
	shop := newSample(t, files{
		"pom.xml": pom("shop", "<dependencies>"+jupiter+"</dependencies>"),
		cartFile:  cart,
		testFile: jupiterTest(`
			@Test void passes() { assertEquals(1, Cart.total()); }
			@Test void fails() { assertEquals(2, Cart.total()); }
			@Test void crashes() { throw new IllegalStateException(); }
			@Test @Disabled void waits() {}
			@Nested class Empty { @RepeatedTest(1) void repeats() {} }`),
	})
	expect(t, shop.run(t, nil, lang.Request{Tests: []string{"shop.CartTest.passes"}, Canary: true}),
		"shop.CartTest.passes: passed",
		"shop.CartTest.fails: failed assertion",
		"shop.CartTest.crashes: failed panic",
		"shop.CartTest.waits: skipped",
		"shop.CartTest$Empty.repeats[1]: passed",
		"planted: failed",
	)
	alone := lang.Request{Tests: []string{"shop.CartTest.fails", "shop.CartTest$Empty.repeats[1]"}, Alone: true}
	expect(t, shop.run(t, nil, alone), "shop.CartTest.fails: failed assertion", "shop.CartTest$Empty.repeats[1]: passed")
}

func TestGradleRunsJUnit4(t *testing.T) {
	t.Parallel()
	shop := newSample(t, files{
		"build.gradle": gradleBuild,
		cartFile:       cart,
		testFile: junit4Test(`
			@Test public void passes() { assertEquals(1, Cart.total()); }
			@Test public void fails() { assertEquals(2, Cart.total()); }
			@Test public void crashes() { throw new IllegalStateException(); }
			@Test @Ignore public void waits() {}`),
	})
	expect(t, shop.run(t, nil, lang.Request{Tests: []string{"shop.CartTest.passes"}, Canary: true}),
		"shop.CartTest.passes: passed",
		"shop.CartTest.fails: failed assertion",
		"shop.CartTest.crashes: failed panic",
		"shop.CartTest.waits: skipped",
		"planted: failed",
	)
	alone := lang.Request{Tests: []string{"shop.CartTest.fails"}, Alone: true}
	expect(t, shop.run(t, nil, alone), "shop.CartTest.fails: failed assertion")
}
