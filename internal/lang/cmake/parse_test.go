package cmake

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
)

func TestParseScript(t *testing.T) {
	for script, want := range map[string]string{
		"OPTION (A \"b c\" OFF) # option(B)\n":        `option["A" "b c" "OFF"]`,
		"#[[ a(b)\nc(d) ]] e(f # g)\nh)":              `e["f" "h"]`,
		"if((A) AND (B))\nendif()":                    `if["A" "AND" "B"] endif[]`,
		`add_test([=[a]] b]=] "c \"d\" )" e\ f ${G})`: `add_test["a]] b" "c \"d\" )" "e f" "${G}"]`,
		"a(b) c(never closed":                         `a["b"]`,
	} {
		var got []string
		for _, c := range parseScript(script) {
			got = append(got, fmt.Sprintf("%s%q", c.name, c.args))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %s, want %s", script, got, want)
		}
	}
}

func TestAnyArgumentIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for range 500 {
		var args, written []string
		for range 1 + random.IntN(4) {
			value := ""
			for range random.IntN(8) {
				value += string(`a ()#"\[]$;`[random.IntN(11)])
			}
			forms := []string{`"` + quote.Replace(value) + `"`, "[==[" + value + "]==]"}
			args, written = append(args, value), append(written, forms[random.IntN(2)])
		}
		script := "f(" + strings.Join(written, " # )\n") + ")"
		got := parseScript(script)
		if len(got) != 1 || !slices.Equal(got[0].args, args) {
			t.Fatalf("%q: got %+v, want %q", script, got, args)
		}
	}
}

func FuzzParsers(f *testing.F) {
	const script = "if(TESTS)\nadd_test([[a]] \"b\")\nendif()"
	for _, seed := range []string{sampleLog, sampleReport, script, "cmake -S . -D A=b && ctest -E x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := withTests(listsFile, []byte(text), []byte(text))
		if string(got) != text {
			t.Errorf("a script with its own tests became %q", got)
		}
		withTests(listsFile, []byte(text), nil)
		parseRecipe(text)
		defaultGoals(text)
		splitFailures(text)
		explain(text)
		innerCases(outcome{printed: text}, func(string) bool { return true })
		readOutcomes([]byte(text), lang.Ran{Output: text}, 0, 0)
		_, _ = parseList(text)
	})
}

// As CTest 3.21 writes them. Later versions add a message to each failure.
const (
	sampleLog = `      Start  1: ok
 1/8 Test  #1: ok ...............................   Passed    0.01 sec
      Start  2: a b.
 2/8 Test  #2: a b. .............................***Failed  Required regular expression not found. Regex=[y
]  0.01 sec
      Start  3: off
 3/8 Test  #3: off ..............................***Not Run (Disabled)   0.00 sec
      Start  4: skip
 4/8 Test  #4: skip .............................***Skipped   0.00 sec
      Start  5: crash
 5/8 Test  #5: crash ............................***Exception: SegFault  0.00 sec
      Start  6: assert
 6/8 Test  #6: assert ...........................Subprocess aborted***Exception:   0.00 sec
      Start  7: slow
 7/8 Test  #7: slow .............................***Timeout   1.00 sec
      Start  8: needs
`
	sampleReport = `<?xml version="1.0" encoding="UTF-8"?><testsuite name="(empty)">
<testcase name="ok" status="run"/>
<testcase name="a b." status="fail"><failure message=""/></testcase>
<testcase name="off" status="disabled"/>
<testcase name="skip" status="notrun"><skipped message="SKIP_RETURN_CODE=77"/></testcase>
<testcase name="crash" status="fail"><failure message=""/></testcase>
<testcase name="assert" status="fail"><failure message=""/>
<system-out>main: Assertion 'x' failed.</system-out></testcase>
<testcase name="slow" status="fail"><failure message=""/></testcase>
<testcase name="needs" status="notrun"><skipped message="Fixture dependency failed"/></testcase>
</testsuite>`
)

func TestReadOutcomes(t *testing.T) {
	read := func(report string, ran lang.Ran, took time.Duration) (map[string]string, []lang.Problem) {
		outcomes, problems := readOutcomes([]byte(report), ran, took, time.Minute)
		said := map[string]string{}
		for name, all := range outcomes {
			said[name] = strings.TrimSpace(fmt.Sprint(all[0].status, " ", all[0].cause))
		}
		return said, problems
	}
	want := map[string]string{
		"ok": "passed", "a b.": "failed assertion", "off": "skipped", "skip": "skipped", "crash": "failed panic",
		"assert": "failed assertion", "slow": "failed hang", "needs": "failed fixture",
	}
	got, problems := read(sampleReport, lang.Ran{Output: sampleLog}, 0)
	if !reflect.DeepEqual(got, want) || problems != nil {
		t.Errorf("got %v and %v", got, problems)
	}
	none, troubles := read("", lang.Ran{Output: sampleLog}, 0)
	if len(none) > 0 || troubles[0].Kind != lang.Environment {
		t.Errorf("without a report: got %v and %v", none, troubles)
	}
	ended := lang.Ran{Output: sampleLog, TimedOut: true}
	got, problems = read("", ended, time.Minute)
	if got["needs"] != "failed hang" || problems[0].Kind != lang.TimedOut {
		t.Errorf("ended in a long test: got %v and %v", got, problems)
	}
	begun, _ := read("", ended, 2*time.Second)
	if begun["needs"] != "" || begun["ok"] != "passed" {
		t.Errorf("ended in a test that had just begun: got %v", begun)
	}
}

func TestInnerCases(t *testing.T) {
	const two = "[ RUN      ] A.One\nopen line[       OK ] A.One (0 ms)\n[ RUN      ] I/B.Two/0\n"
	isCase := func(name string) bool { return name == "one" || name == "two" }
	for printed, want := range map[string]string{
		"0.000 s: part\n0.000 s: one\n---\ntwo\n  part\n---\na.cc:3: FAILED:\n" +
			"0.000 s: part\n0.000 s: two\n0.000 s: two\n": "one passed , two failed assertion",

		"TEST CASE:  other\na.cc:3: ERROR: x\n0.1 s: other\n" +
			"TEST CASE:  one\n0.1 s: one\ntwo\na.cc:9: SKIPPED:\n0.1 s: two\n": "one passed , two skipped ",

		two + "[  FAILED  ] I/B.Two/0, where GetParam() = 1\n" +
			"[  FAILED  ] I/B.Two/0\n": "A.One passed , I/B.Two/0 failed assertion",

		two + "[  SKIPPED ] I/B.Two/0 (0 ms)\n": "A.One passed , I/B.Two/0 skipped ",
		two:                                     "A.One passed , I/B.Two/0 failed exit",
		two + "..." + truncated:                 "A.One passed ",
		"t/a.c:3:one:PASS\nt/a.c:9:two:FAIL: Expected 1\n" +
			"t/a.c:12:three:IGNORE\n": "one passed , two failed assertion, three skipped ",
		"All tests passed\n": "",
	} {
		var got []string
		for _, c := range innerCases(outcome{status: lang.Failed, printed: printed}, isCase) {
			got = append(got, fmt.Sprint(c.Name, " ", c.Status, " ", c.Cause))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %q, want %q", printed, got, want)
		}
	}
}

func TestExplain(t *testing.T) {
	for output, want := range map[string]string{
		"t.c:(.text+0xe): undefined reference to `mag'":                             "missing_name [mag]",
		"undefined reference to `int shop::Cart<a<b> >::total[abi:cxx11](bool)'":    "missing_name [total]",
		"t.c:3:5: error: ‘MAX’ undeclared (first use in this function)":             "missing_name [MAX]",
		"t.cc:3:5: error: ‘class Cart’ has no member named ‘total’":                 "missing_name [total]",
		"t.cc:3:5: error: ‘total’ is not a member of ‘shop’":                        "missing_name [total]",
		"t.cc:3:5: error: ‘Cart’ in namespace ‘shop’ does not name a type":          "missing_name [Cart]",
		"t.cc:3:5: error: no matching function for call to ‘shop::Cart::add(int)’":  "missing_name [add]",
		"t.cc:3:5: error: no member named 'total' in 'shop::Cart'":                  "missing_name [total]",
		"t.c:1:10: fatal error: shop/new.h: No such file or directory":              "missing_name [shop/new.h]",
		"t.c:3:5: error: expected ‘;’ before ‘}’ token":                             "syntax []",
		"t.cc:3:5: error: cannot convert ‘int’ to ‘Cart’":                           "build []",
		"t.c:3:5: warning: implicit declaration of function ‘f’\nt.c:4:1: error: x": "build []",
		"ld: libx.so: undefined reference to `f@GLIBCXX_3.4.32'":                    "environment []",
		"/usr/bin/ld: cannot find -lssl: No such file or directory":                 "environment []",
	} {
		p := explain(output)
		if fmt.Sprint(p.Kind, " ", p.Missing) != want {
			t.Errorf("%q: got %s %v, want %s", output, p.Kind, p.Missing, want)
		}
	}
}

func TestSplitFailures(t *testing.T) {
	want := map[string]string{"a": "a.c: error: one\n", "b": "ld: two\n"}
	for _, output := range []string{
		"[1/4] Building C object\nFAILED: CMakeFiles/a.dir/a.c.o\ncc -c a.c\na.c: error: one\n" +
			"[2/4] Building\nc.c: warning\n" +
			"[3/4] Linking\nFAILED: [code=1] t/b\n: && cc t/CMakeFiles/b.dir/b.c.o\nld: two\nninja: build stopped.\n",
		"[ 25%] Building\na.c: error: one\ngmake[2]: *** [CMakeFiles/a.dir/build.make:76: a.o] Error 1\n" +
			"[100%] Linking\nld: two\nmake[2]: *** [t/CMakeFiles/b.dir/build.make:97: t/b] Error 1\n",
	} {
		got := splitFailures(output)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q", output, got)
		}
	}
}

func TestDefaultGoals(t *testing.T) {
	got := defaultGoals("build all: phony liba.a t/all odd/all\n" +
		"build t/all: phony t/one t/data\nbuild odd/all: phony odd/a$ b\n")
	want := []string{"liba.a", "odd/all", "t/one", "t/data"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWithTests(t *testing.T) {
	const own = "add_library(m m.c)\nif(BUILD_TESTING)\nunit(one)\nendif()\n"
	for name, c := range map[string]struct{ file, other, want string }{
		"only the library differs": {listsFile, strings.Replace(own, "m.c", "m.c n.c", 1), own},
		"both differ": {
			listsFile, "add_library(m m.c n.c)\nif(X)\nendif()\n" +
				"if(BUILD_TESTING)\nunit(one)\nunit(two)\nendif()\nadd_test(a b)",
			"add_library(m m.c)\nif(BUILD_TESTING)\nunit(one)\nunit(two)\nendif()\nadd_test(a b)\n",
		},
		"the other has no tests": {listsFile, "", "add_library(m m.c)\n"},
		"among the tests":        {"tests/" + listsFile, "anything()", "anything()"},
	} {
		got := withTests(c.file, []byte(own), []byte(c.other))
		if string(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
