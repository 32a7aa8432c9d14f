package jvm

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
)

func shopSources() *sources {
	s := newSources(".")
	s.add("src/test/java/shop/CartTest.java", []byte("/* package no; */\npackage shop;\nclass CartTest {}\n"))
	s.add("src/test/kotlin/Tests.kt", []byte("package shop.tax\ninternal class RateTest {}\n"))
	return s
}

func TestNamesAreTheSameInEveryVersionOfSurefire(t *testing.T) {
	const report = "target/surefire-reports/TEST-shop.CartTest.xml"
	for written, want := range map[string]string{
		"shop.CartTest.adds":                        "shop.CartTest.adds",
		"shop.CartTest.adds()":                      "shop.CartTest.adds",
		"shop.CartTest.adds{int, String}[2]":        "shop.CartTest.adds[2]",
		"shop.CartTest.adds(int[], TestInfo)[2]":    "shop.CartTest.adds[2]",
		"shop.CartTest.adds[0: sum(1.5)=2]":         "shop.CartTest.adds[0: sum(1.5)=2]",
		"shop.CartTest.adds[shop.Cart@1b2c3d4e]":    "shop.CartTest.adds[shop.Cart]",
		"shop.CartTest$Empty.adds":                  "shop.CartTest$Empty.adds",
		"shop.CartTest":                             "shop.CartTest",
		"A cart, v1.2.adds(int)[1]":                 "shop.CartTest.adds[1]",
		"shop.tax.RateTest.rounds half a cent up()": "shop.tax.RateTest.rounds half a cent up",
	} {
		got := testName(shopSources().splitName(written, report))
		if got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestANameSelectsItsClass(t *testing.T) {
	for name, want := range map[string]string{
		"shop.CartTest$Empty.adds[1]": "shop.CartTest",
		"shop.CartTest#adds":          "shop.CartTest",
		"RateTest.rounds":             "shop.tax.RateTest",
		"tests/test_cart.py::adds":    "",
	} {
		got := strings.Join(shopSources().classesOf(name), " ")
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

var buildOutputs = []struct {
	output  string
	kind    lang.Kind
	missing string
}{
	{"[ERROR] /w/T.java:[9,3] cannot find symbol\n[ERROR]   symbol:   method twice(int)", lang.MissingName, "twice"},
	{"/w/T.java:9: error: cannot find symbol\n  x\n  symbol:   class Cart\n", lang.MissingName, "Cart"},
	{"/w/T.java:9: error: constructor Cart in class Cart cannot be applied to given types;", lang.MissingName, "Cart"},
	{"/w/T.java:2: error: package shop.fresh does not exist", lang.MissingName, "shop.fresh"},
	{"e: file:///w/T.kt:3:9 Unresolved reference 'twice'.", lang.MissingName, "twice"},
	{"e: /w/T.kt: (3, 9): Unresolved reference: twice", lang.MissingName, "twice"},
	{"/w/T.java:2: error: package org.assertj does not exist\n  symbol: method assertThat(int)", lang.Environment, "org.assertj"},
	{"[ERROR] /w/T.java:[9,3] ';' expected", lang.Syntax, ""},
	{"[ERROR] /w/T.java:[9,3] incompatible types: int cannot be converted to String", lang.Build, ""},
	{"[ERROR] Fatal error compiling: error: release version 21 not supported", lang.Environment, ""},
	{"[ERROR] Cannot access central in offline mode", lang.Environment, ""},
	{"main.c:3: error: expected ';'", lang.Build, ""},
}

func TestBuildErrorsAreSorted(t *testing.T) {
	for _, c := range buildOutputs {
		got := explainFor(c.output, shopSources().owns)
		if got.Kind != c.kind || strings.Join(got.Missing, " ") != c.missing {
			t.Errorf("%s: got %s %v, want %s %s", c.output, got.Kind, got.Missing, c.kind, c.missing)
		}
	}
}

func TestTheFailingTestIsPlantedBesideTheNamedOne(t *testing.T) {
	for name, c := range map[string]struct{ file, source, want string }{
		"nested": {
			"T.java", `class T { @Test void a() {} class N { @Test void b() { f("}"); } HERE} }`,
			"@Test public void testW()",
		},
		"two classes": {
			"T.java", "class T { @org.junit.Test void b() {} /* } */ HERE}\nclass U {}",
			"@org.junit.Test public void testW()",
		},
		"only rows": {
			"T.java", "class T { @ParameterizedTest @ValueSource(ints = {1}) void b(int i) {} HERE}",
			"@org.junit.jupiter.api.Test public",
		},
		"JUnit 3": {"T.java", "class T extends TestCase { public void testA() {} HERE}", " public void testW()"},
		"Kotlin":  {"T.kt", "class T { @Test fun `it's so`() { f('}') } HERE}", "@Test fun testW()"},
	} {
		before, after, _ := strings.Cut(c.source, "HERE")
		got := string(withCanary(c.file, []byte(before+after), "W", "b"))
		if !strings.HasPrefix(got, before+"\n"+c.want) || !strings.HasSuffix(got, "\n"+after) {
			t.Errorf("%s: got %s", name, got)
		}
	}
	got := withCanary("T.java", []byte("class T { void b() {} }"), "W", "b")
	if got != nil {
		t.Errorf("a class without tests became %s", got)
	}
}

var readerSamples = []string{
	"class T { @Test void b() { f(\"}\"); } }",
	"hang\tshop.CartTest\tadds\tat shop.Cart.add(Cart.java:3)\n",
	`{"dir":"/w","task":"test","class":"shop.CartTest","name":"adds()","result":"FAILURE","output":"x"}` + "\n",
	"[ERROR] Failed to execute goal a:b on project c: Compilation failure\n" +
		"[ERROR] /w/T.java:[9,3] package a.b does not exist\n",
	"<project><properties><a>${a}</a></properties><modules><module>..</module></modules></project>",
	"shop.CartTest$Empty.adds{int}[1]",
	"[1.8,12),[17]",
}

// checkReaders holds for any input: no reader panics, and none makes up a result or changes a test's own code.
func checkReaders(t *testing.T, input []byte) {
	text := string(input)
	if len(blank(input)) != len(input) {
		t.Errorf("blanking moved the code of %q", input)
	}
	planted := withCanary("T.java", input, "W", text[:min(len(text), 20)])
	if planted != nil && len(planted) <= len(input) {
		t.Errorf("planting lost a part of %q", input)
	}
	for _, result := range parseGradleResults(input) {
		if gradleStatuses[result.Result] == "" {
			t.Errorf("%q gave a result without a status", input)
		}
	}
	if len(parseCulprits(input)) > bytes.Count(input, []byte("\n"))+1 {
		t.Errorf("%q gave more culprits than lines", input)
	}
	for _, message := range mavenFailures(text) {
		problem := explain(message)
		if (problem.Kind == lang.MissingName) != (len(problem.Missing) > 0) {
			t.Errorf("%q gave %+v", input, problem)
		}
	}
	modules := treeReactor(commit{"pom.xml": text}.tree(t), ".")
	for _, module := range modules {
		modules.resolve(module, "${a}")
	}
	testName(shopSources().splitName(text, "TEST-x.xml"))
	shopSources().classesOf(text)
	inRange(text, 17)
}

func TestReadersTakeDamagedInput(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	piece := func() []byte {
		sample := readerSamples[random.IntN(len(readerSamples))]
		start := random.IntN(len(sample)) * random.IntN(2)
		return []byte(sample[start : start+random.IntN(len(sample)-start+1)])
	}
	for range 1000 {
		checkReaders(t, slices.Concat(piece(), piece(), piece()))
	}
}

func FuzzReaders(f *testing.F) {
	for _, sample := range readerSamples {
		f.Add([]byte(sample))
	}
	f.Fuzz(checkReaders)
}

func TestARetriedTestHasOneResult(t *testing.T) {
	names := naming()
	row := func(name string, status lang.Status, output string) lang.Case {
		return lang.Case{Name: "CartTest." + name, Status: status, Output: output, Naming: &names}
	}
	const retried = "Test execution #1 (of up to 3) failed ~> will retry in 0 ms..."
	table := []lang.Case{row("table[1]", lang.Skipped, "Not on Linux"), row("table[2]", lang.Passed, "")}
	attempts := []lang.Case{
		row("adds[1]", lang.Skipped, retried), row("adds[2]", lang.Skipped, retried), row("adds[3]", lang.Failed, "wrong"),
	}
	got := lastAttempts(slices.Concat(attempts, table))
	want := append([]lang.Case{row("adds[1]", lang.Failed, "wrong")}, table...)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
