package shape_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/code/syntax"
)

// In each sample, the wanted test needs a helper. Another test needs what is called young.
var trimSamples = []struct{ path, test, source string }{
	{"a_test.go", "TestWanted/row", "package a\n\nimport (\n\t\"testing\"\n\t\"young\"\n)\n\nfunc helper() {}\n\n" +
		"func youngHelper() { young.Call() }\n\nfunc TestOther(t *testing.T) { youngHelper() }\n\n" +
		"func TestWanted(t *testing.T) { helper() }\n"},
	{"test_a.py", "test_a.py::TestA::test_wanted", "from a import old, young\nfrom young_module import young_name\n\n" +
		"def helper():\n    old()\n\nclass TestA:\n    def make_app(self):\n        helper()\n\n" +
		"    @mark(young)\n    def test_other(self):\n        young_name()\n\n    def test_wanted(self):\n        pass\n"},
	{"a.test.js", "a.test.js > a > is wanted", "import {young, old} from 'a'\nconst youngModule = require('b')\n" +
		"function helper() { old() }\ndescribe('a', () => {\n  it('is other', () => young())\n  it('is wanted', () => helper())\n})\n" +
		"describe('more', () => { it('is third', () => youngModule()) })\n"},
	{"tests/a.rs", "wanted", "use a::{old, young};\nuse std::io::Write;\n\nfn helper() { old() }\n\n" +
		"#[test]\n#[cfg(young)]\nfn other() { young() }\n\n#[test]\nfn wanted() { helper() }\n"},
	{"ATest.java", "a.ATest.wanted", "package a;\nimport b.Young;\nimport b.Old;\n\nclass ATest {\n  void helper() { new Old(); }\n" +
		"  @Test void other() { new Young(); }\n  @Test void wanted() { helper(); }\n}\n"},
	{"BTest.java", "BTest.wanted[1]", "class BTest {\n  @BeforeTest void start() { helper(); }\n  void helper() {}\n" +
		"  @RetryingTest(3) void other() { new Young(); }\n  @RetryingTest(3) void wanted() {}\n}\n"},
}

func TestTrimKeepsWhatATestNeeds(t *testing.T) {
	for _, sample := range trimSamples {
		trimmed := shape.Trim(sample.path, []byte(sample.source), nil, []string{sample.test})
		// Go keeps an import of the package for its effects.
		got := strings.ToLower(strings.Replace(string(trimmed), `_ "young"`, "", 1))
		isWhole := strings.Count(got, "helper") == 2 && strings.Contains(got, "wanted") &&
			strings.Contains(got, "write") == strings.Contains(sample.source, "Write")
		if !isWhole || strings.Contains(got, "young") || strings.Count(got, "old") == 1 || syntax.Check(sample.path, trimmed) != nil {
			t.Errorf("%s became:\n%s", sample.path, trimmed)
		}
		if shape.Trim(sample.path, []byte(sample.source), nil, []string{"absent"}) != nil {
			t.Errorf("%s was trimmed for a test that it lacks", sample.path)
		}
	}
}

func TestTrimKeepsTheHelpersOfAnOlderVersion(t *testing.T) {
	const older = "package a\n\nfunc shared() {}\n"
	trimmed := shape.Trim("a_test.go", []byte(older+"\nfunc TestWanted() {}\n"), []byte(older), []string{"TestWanted"})
	if !strings.Contains(string(trimmed), "shared") {
		t.Errorf("got %s", trimmed)
	}
}

// trimLayouts have a file's heading, a helper, a test and a call.
var trimLayouts = []struct{ path, heading, helper, test, call string }{
	{"a_test.go", "package a\n", "func %s() {\n%s}\n", "func %s(t *T) {\n%s}\n", "\t%s()\n"},
	{"test_a.py", "", "def %s():\n%s    pass\n", "@mark\ndef %s():\n%s    pass\n", "    %s()\n"},
	{"a.test.js", "", "function %s() {\n%s}\n", "it('%s', () => {\n%s})\n", "  %s()\n"},
	{"tests/a.rs", "", "fn %s() {\n%s}\n", "#[test]\nfn %s() {\n%s}\n", "    %s();\n"},
}

func TestTrimKeepsExactlyWhatATestReaches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		layout := rapid.SampledFrom(trimLayouts).Draw(t, "layout")
		helpers := []string{"alpha", "beta", "gamma", "delta"}
		names := append([]string{"TestOne", "TestTwo", "TestOneMore"}, helpers...)
		source := layout.heading
		calls := map[string][]string{}
		for _, name := range rapid.Permutation(names).Draw(t, "order") {
			calls[name] = rapid.SliceOfN(rapid.SampledFrom(helpers), 0, 2).Draw(t, name)
			body := ""
			for _, called := range calls[name] {
				body += fmt.Sprintf(layout.call, called)
			}
			format := layout.helper
			if strings.HasPrefix(name, "Test") {
				format = layout.test
			}
			source += "\n" + fmt.Sprintf(format, name, body)
		}
		wanted := rapid.SampledFrom(names[:3]).Draw(t, "wanted")
		reached := map[string]bool{}
		for queue := []string{wanted}; len(queue) > 0; queue = queue[1:] {
			if !reached[queue[0]] {
				reached[queue[0]] = true
				queue = append(queue, calls[queue[0]]...)
			}
		}
		trimmed := shape.Trim(layout.path, []byte(source), nil, []string{wanted})
		kept := shape.Words(layout.path, trimmed)
		for _, name := range names {
			if kept[name] != reached[name] {
				t.Fatalf("%s is wrongly kept or lost in:\n%s", name, trimmed)
			}
		}
		err := syntax.Check(layout.path, trimmed)
		if err != nil {
			t.Fatalf("%v in:\n%s", err, trimmed)
		}
	})
}

func FuzzTrim(f *testing.F) {
	for i, sample := range trimSamples {
		f.Add(uint8(i), sample.source)
	}
	f.Fuzz(func(t *testing.T, at uint8, source string) {
		sample := trimSamples[int(at)%len(trimSamples)]
		trimmed := shape.Trim(sample.path, []byte(source), nil, []string{sample.test})
		if trimmed != nil && len(shape.Bodies(sample.path, []byte(source))) == 0 {
			t.Errorf("a file with no test became %q", trimmed)
		}
	})
}

func TestTheOtherRowsOfATestAreCutOut(t *testing.T) {
	for body, want := range map[string]string{
		`use([]row{{"one", young}, {"the other", []int{1, 2}}})`:                `use([]row{{"theother",[]int{1,2}}})`,
		"a := young\nb := a\nuse(map[string]int{\"one\": b, \"the other\": 2})": `use(map[string]int{"theother":2})`,
		"t.Run(\"one\", young)\nstart()\nt.Run(\"the other\", f)":               `start()t.Run("theother",f)`,
		`use([]row{{"one"}, {"two"}})`:                                          "",
	} {
		const heading = "package a\nfunc TestA(t *testing.T) {\n"
		cut := shape.WithoutOtherRows("a_test.go", []byte(heading+body+"\n}"), []string{"TestA/the_other"})
		got := strings.Join(strings.Fields(strings.TrimSuffix(strings.TrimPrefix(string(cut), heading), "}")), "")
		if got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}
