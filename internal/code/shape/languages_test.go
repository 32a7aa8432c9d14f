package shape

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Each file of tests has the marks IMPORT and MEMBER where a case puts its additions.
var testFiles = map[string]string{
	"ATest.java": "package a;\nimport static org.junit.jupiter.api.Assertions.*;\nIMPORT\n" +
		"class ATest {\n  @Test void pos() { assertEquals(1, M.mag(1)); }\nMEMBER\n}\n",
	"ATest.kt": "package a\n\nimport kotlin.test.*\nIMPORT\n\n" +
		"class ATest {\n  @Test\n  fun `is positive`() {\n    assertEquals(1, mag(1))\n  }\nMEMBER\n}\n",
	"gtest.cc": "#include <gtest/gtest.h>\nIMPORT\nnamespace {\nMEMBER\nTEST(Mag, Pos) { EXPECT_EQ(1, mag(1)); }\n}\n",
	"catch.cc": "#include <catch.hpp>\nIMPORT\nTEST_CASE(\"is positive\", \"[m]\") { CHECK(mag(1) == 1); }\nMEMBER\n",
}

func testFile(path, imports, member string) []byte {
	return []byte(strings.NewReplacer("IMPORT", imports, "MEMBER", member).Replace(testFiles[path]))
}

func TestOnlyAdds(t *testing.T) {
	for _, test := range []struct {
		path, imports, member string
		want                  bool
	}{
		{"ATest.java", "import java.util.List;", "@Test void mag() { int n; n = 1; List.of(n); }", true},
		{"ATest.java", "", `@ParameterizedTest @ValueSource(ints = {1}) void many(int n) {} int helper() { return 1; }`, true},
		{"ATest.java", "", "@Nested class Inner { @Test void a() {} } static final int LIMIT = 3;", true},
		{"ATest.java", "", "@BeforeEach void prepare() {}", false},
		{"ATest.java", "", "@org.junit.Rule public TestRule rule = new Swallow();", false},
		{"ATest.java", "", "static { M.patch(); }", false},
		{"ATest.java", "", "ATest() { M.patch(); }", false},
		{"ATest.java", "", "int patched = M.patch();", false},
		{"ATest.java", "", "@Test void a() { M.limit = 3; }", false},
		{"ATest.java", "", "static void assertEquals(int a, int b) {}", false},
		{"ATest.java", "import static fake.Quiet.assertEquals;", "", false},
		{"ATest.java", "import fake.M;", "", false},
		{"ATest.kt", "import java.io.File", "  @Test\n  fun `is new`() {\n    var n = 1\n    n = 2\n  }", true},
		{"ATest.kt", "", "  @BeforeTest\n  fun prepare() {\n  }", false},
		{"ATest.kt", "", "  fun assertEquals(a: Int, b: Int) {\n  }", false},
		{"ATest.kt", "", "  @Test\n  fun a() {\n    M.limit = 3\n  }", false},
		{"gtest.cc", "#include <vector>\nusing std::vector;", "TEST(Mag, Neg) { int a, b = 1; a = b; }", true},
		{"gtest.cc", "", "class F : public testing::Test {};\nTEST_F(F, Neg) { EXPECT_TRUE(true); }", true},
		{"gtest.cc", "#undef EXPECT_EQ\n#define EXPECT_EQ(a, b)", "", false},
		{"gtest.cc", "", "TEST(Mag, Neg) {\n#define EXPECT_EQ(a, b)\n}", false},
		{"gtest.cc", "", "int mag(int) { return 1; }", false},
		{"gtest.cc", "", "static int patched = patch();", false},
		{"gtest.cc", "", "TEST(Mag, Neg) { limit = 3; }", false},
		{"catch.cc", "", `TEST_CASE("is new") { CHECK(mag(-1) == 1); }`, true},
	} {
		before, after := testFile(test.path, "", ""), testFile(test.path, test.imports, test.member)
		got := OnlyAdds(test.path, before, after)
		if got != test.want {
			t.Errorf("%s with %q and %q: got %v", test.path, test.imports, test.member, got)
		}
		if OnlyAdds(test.path, after, before) {
			t.Errorf("%s: taking %q and %q away counts as adding", test.path, test.imports, test.member)
		}
	}
}

func TestBodiesAreNamedAsRunnersNameTests(t *testing.T) {
	for path, want := range map[string]string{
		"ATest.java": "pos", "ATest.kt": "is positive", "gtest.cc": "Pos", "catch.cc": "is positive",
	} {
		got := slices.Collect(maps.Keys(Bodies(path, testFile(path, "", ""))))
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
}

func TestSame(t *testing.T) {
	for _, test := range []struct {
		path, a, b string
		want       bool
	}{
		{"A.java", "class A { int f() { return 1; } }", "/** Doc. */\nclass A {\n  int f() {\n    return 1; // one\n  }\n}", true},
		{"A.java", "class A { void f() { for (g();;) {} } }", "class A { void f() { for (;;g()) {} } }", false},
		{"a.kt", "import a.B\nfun f(): Int = 1\n", "import a.B\n\n// One.\nfun f(): Int =\n  1\n", true},
		{"a.kt", "fun f(): Int = g(1)\n", "fun f(): Int? = g(1)\n", false},
		{"a.kt", "fun f() = g(1, null)\n", "fun f() = g(null, 1)\n", false},
		{"a.c", "int f(void) { return 1; }", "/* One. */\nint f(void)\n{\n\treturn 1;\n}\n", true},
		{"a.c", "void f(void) { if (a); b(); }", "void f(void) { if (a) b(); }", false},
		{"a.h", "#define N 1\n", "#define N 2\n", false},
	} {
		got := Same(test.path, []byte(test.a), []byte(test.b))
		if got != test.want {
			t.Errorf("%q and %q: got %v", test.a, test.b, got)
		}
	}
}

func TestOnlySourceThatLooksForARunnerIsBlinded(t *testing.T) {
	for _, test := range []struct {
		path, src string
		want      bool
	}{
		{"A.java", `class A { boolean f() { return System.getProperty("surefire.test.class.path") != null; } }`, true},
		{"A.java", `class A { boolean f(Error e) { return e.getStackTrace()[1].toString().startsWith("org.junit."); } }`, true},
		{"A.java", `class A { boolean f() { return System.getenv("CI") != null; } }`, true},
		{"A.java", `class A { boolean test(String latest) { return latest.equals("test"); } } // org.junit`, false},
		{"a.kt", `fun f() = System.getProperty("org.gradle.test.worker") != null`, true},
		{"a.c", `int f(void) { return getenv("CTEST_INTERACTIVE_DEBUG_MODE") != 0; }`, true},
		{"a.cc", "#ifdef UNIT_TEST\nint n;\n#endif\n", true},
		{"a.py", "def f(copy):\n    return copy.tests + [os.environ['LATEST']]\n", false},
		{"a.js", "exports.f = () => typeof jest !== 'undefined';", true},
		{"a.go", "package a\nfunc f() bool { return testing.Testing() }", true},
		{"a.cc", "bool test(int latest) { return latest > 0; }", false},
	} {
		got, _ := Blind(test.path, nil, []byte(test.src), nil)
		if (got != nil) != test.want {
			t.Errorf("%s: got %q", test.src, got)
		}
	}
}

func TestAWordIsRenamedInDataAsItIsInCode(t *testing.T) {
	for _, path := range []string{"keys.json", "keys.py"} {
		got := Rename(path, nil, []byte(`["rk_test_1", "latest"]`), []string{"test"})
		if string(got) != `["rk_tQest_1", "latest"]` {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

// Each new version has a further overload or function before the old one, whose body and imports it changes.
func TestWrongVersionsCompile(t *testing.T) {
	for _, test := range []struct {
		path, compiler, before, after string
		stubs                         int
	}{
		{
			"A.java", "javac",
			"package a;\nimport java.io.File;\nclass A { int f(int n) { return new File(\"\").hashCode(); } }",
			`package a; import java.util.*; class A {
			long f(String s) { return s.length(); } int f(int n) { return 2; } A() {} void v() {} Character c() { return 'c'; }
			Double d() { return 1d; } int[] a() { return null; } Optional<Long> o() { return null; } <T> T t(T t) { return t; }
			List<? extends A> l() { return null; } Map<A, A> m() { return null; } static final String S = "s";
			List<A>[] g() { return null; } }`, 10,
		},
		{
			"a.c", "gcc -fsyntax-only -std=c89 -pedantic -Wall -Wcast-qual -Wwrite-strings -Werror", "int f(int n) { return 1; }",
			`struct p { int x; }; struct p g(void) { struct p a = {1}; return a; } void v(void) {}
			const char *s(void) { return "s"; } unsigned long u(void) { return 1; } int f(int n) { return 2; }
			char *w(char *s) { char *t = s; return t; } char **l(char **l) { return l; }`, 6,
		},
		{
			"a.cc", "g++ -fsyntax-only -Werror", "int f(int n) { return n; }",
			`struct P { P() {} bool b() const { return true; } int &r(int &n) { return n; } }; auto a() { return 1; }
			P f(P p) { return p; } int f(int n) { return 2; } template <class T> T *t(T *p) { return p; }`, 3,
		},
	} {
		t.Run(test.path, func(t *testing.T) {
			t.Parallel()
			before, after := []byte(test.before), []byte(test.after)
			versions := [][]byte{
				OldBodies(test.path, before, after),
				Trapped(test.path, before, after, lang.Throws), Trapped(test.path, before, after, lang.NeverEnds),
			}
			if strings.Contains(string(versions[0]), "return 2") {
				t.Errorf("the new body is still there:\n%s", versions[0])
			}
			for _, flavour := range []lang.Flavour{Nothing, Something} {
				stub, _ := Stub(test.path, before, after, nil, flavour)
				got := strings.Count(string(stub), "if (")
				if got != test.stubs {
					t.Errorf("got %d stubs, want %d:\n%s", got, test.stubs, stub)
				}
				versions = append(versions, stub)
			}
			for _, version := range versions {
				file := filepath.Join(t.TempDir(), test.path)
				err := os.WriteFile(file, version, 0o644)
				if err != nil {
					t.Fatal(err)
				}
				words := append(strings.Fields(test.compiler), file)
				said, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput()
				if err != nil {
					t.Errorf("%s: %v\n%s\n%s", test.compiler, err, said, version)
				}
			}
		})
	}
}
