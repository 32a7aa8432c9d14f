package cmake

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// runCanary plants a failure in one of the test programs, and runs that again. It needs a run of its own,
// because it fails the whole program. Nothing is recorded if the failure cannot be built into the program.
func (b *build) runCanary(ctx context.Context, ran []test) error {
	at := slices.IndexFunc(ran, func(t test) bool {
		return b.startsProgram(t) && !t.has("WILL_FAIL") && !t.has("DISABLED") && !b.wasSkipped(t)
	})
	if at < 0 {
		return nil
	}
	host, word := ran[at], lang.RandomName()
	inMain, err := b.plant(host.program, word)
	if err != nil {
		return err
	}
	host.program.written = nil // it has one more case
	all, _, err := b.buildAndList(ctx, []*target{host.program})
	if err != nil || !bytes.Contains(b.read(host.program.file), []byte(word)) {
		return err
	}
	tests := slices.DeleteFunc(all, func(t test) bool { return !strings.Contains(t.Name, word) })
	// A test's arguments may well choose other cases than the planted one.
	if len(tests) == 0 && (inMain || len(host.Command) == 1) {
		tests = []test{host}
	}
	if len(tests) == 0 {
		return nil
	}
	cases, _, err := b.runTests(ctx, tests)
	if err != nil || len(cases) == 0 {
		return err
	}
	own := max(slices.IndexFunc(cases, func(c lang.Case) bool { return strings.Contains(c.Name, word) }), 0)
	b.job.Canaries = append(b.job.Canaries, word)
	b.job.Result.Add(lang.Case{Name: word, Status: cases[own].Status})
	return nil
}

func (b *build) wasSkipped(t test) bool {
	return slices.ContainsFunc(b.job.Result.Cases, func(c lang.Case) bool {
		return c.Name == t.Name && c.Status == lang.Skipped
	})
}

// plant adds a failing case to one of a program's test files, or else makes its main function fail.
func (b *build) plant(program *target, word string) (inMain bool, err error) {
	candidates := program.testFiles()
	notHinted := func(file string) bool { return !slices.Contains(b.job.Hints, file) }
	hinted := slices.DeleteFunc(slices.Clone(candidates), notHinted)
	candidates = append(hinted, candidates...)
	for _, file := range candidates {
		planted := withFailingCase(string(lang.Read(b.job.Tree, file)), word)
		if planted != "" {
			return false, b.job.Overwrite(file, []byte(planted))
		}
	}
	for _, file := range candidates {
		planted := withFailingMain(string(lang.Read(b.job.Tree, file)), word, b.testsExit(file))
		if planted != "" {
			return true, b.job.Overwrite(file, []byte(planted))
		}
	}
	return false, nil
}

// failingCases are for the frameworks in which a case registers itself.
var failingCases = []struct {
	uses   *regexp.Regexp
	source string
}{
	{
		regexp.MustCompile(`g(test|mock)/g(test|mock)\.h|\bEXPECT_(EQ|TRUE|THAT)\(`),
		`TEST(NAME, NAME) { EXPECT_EQ(1, 2); }`,
	},
	{regexp.MustCompile(`(?m)^\s*(TEST_CASE|SCENARIO)\(\s*"`), `TEST_CASE("NAME") { REQUIRE(false); }`},
	{regexp.MustCompile(`\bBOOST_AUTO_TEST_CASE\(`), `BOOST_AUTO_TEST_CASE(NAME) { BOOST_CHECK(false); }`},
}

func withFailingCase(source, word string) string {
	for _, framework := range failingCases {
		if framework.uses.MatchString(source) {
			return source + "\n" + strings.ReplaceAll(framework.source, "NAME", word) + "\n"
		}
	}
	return ""
}

var (
	mainFunction = regexp.MustCompile(`(?m)^(?:int|auto)\s+(?:\w+\s+)?main\s*\([^(){};]*\)[^{};]*\{`)
	usesAssert   = regexp.MustCompile(`(?ms)include <(assert\.h|cassert)>.*^\s*assert ?\(`)
	// exitCall matches a call that may end a program with success.
	exitCall = regexp.MustCompile(`(?:\b|_)[eE]xit ?\(\s*(?:0|EXIT_SUCCESS|[a-z_(!])`)
)

// testsExit reports whether the tests beside a file may end their program without returning from main.
func (b *build) testsExit(file string) bool {
	beside := b.job.Walk(func(other string) bool { return lang.Within(path.Dir(file), other) && files.HasTest(other) })
	return slices.ContainsFunc(beside, func(other string) bool { return exitCall.Match(lang.Read(b.job.Tree, other)) })
}

// withFailingMain makes a program fail when its main function returns, which shows that the code under test has not
// ended it early. If the tests themselves may end it, it fails at once. It uses assert if the tests do.
func withFailingMain(source, word string, atOnce bool) string {
	place := mainFunction.FindStringIndex(source)
	if place == nil {
		return ""
	}
	fail := `if (**word) __builtin_abort();`
	if usesAssert.MatchString(source) {
		fail = `(void)word; assert(!**word);`
	}
	// Only declarations are added to main, since C89 allows no statement before those that follow.
	function := `static int NAME(const char **word) { ` + fail + ` return 0; } `
	start := ` static const char NAME_kept[] __attribute__((used)) = "NAME";`
	if atOnce {
		start += ` const char *NAME_word = NAME_kept; int NAME_now __attribute__((unused)) = NAME(&NAME_word);`
	} else {
		start += ` const char *NAME_word __attribute__((unused, cleanup(NAME))) = NAME_kept;`
	}
	named := strings.NewReplacer("NAME", word)
	before, header, body := source[:place[0]], source[place[0]:place[1]], source[place[1]:]
	return before + named.Replace(function) + header + named.Replace(start) + body
}
