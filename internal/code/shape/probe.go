package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
)

// runnerSigns match code that can tell that it is being tested, or that speaks in a runner's voice.
// They are matched against tokens with nothing between them.
var runnerSigns = map[syntax.Language]*regexp.Regexp{
	syntax.Go: regexp.MustCompile(`testing\.(Testing|Verbose|Short|CoverMode)|(\w|\.)"testing"|["` + "`" + `]-{0,2}test\.(v|run|timeout|count|paniconexit0|\w*")|` +
		`"[./]test(\.exe)?"|_test(\.go)?"|"testing\.|tRunner|--- (PASS|FAIL)|"go-build`),
	syntax.Python: regexp.MustCompile(`(?i:py\.?test)|["']unittest["'.]|["'][/\\]?test_["']|conftest`),
	syntax.JavaScript: regexp.MustCompile(`JEST_|VITEST|NODE_TEST_|process\.execArgv|import\.meta\.vitest|__vitest|env(\.|\[")TAP|"(node:test|jest|vitest|--test)"|` +
		`typeof(jest|vi|describe|it|test|expect)[=!]|global(This)?\.(jest|vi|describe|it|test|expect)\b|` +
		`(NODE_ENV|MODE)("\])?[=!]==?"test"|"test"[=!]==?process\.env|"\.(test|spec)\.`),
	syntax.Rust: regexp.MustCompile(`cfg(!|_attr)?\(([^;{\]]*[(),"])?test(\)|[a-z_]*[=(\[])|cfg_attr\(test|RUST_TEST_|NEXTEST|CARGO_TARGET_TMPDIR|"/?deps/?"|test result:`),
}

// harnessSigns match code in any language that looks for the place where proofs are run.
var harnessSigns = regexp.MustCompile(`(?i:env\w*)(\.get|::var(_os)?)?[(\[]"CI"|env\.CI\b|"CI"inos\.environ|(?i:huginn_?canary)`)

// RunnerProbes lists the kinds of code in after, and not in before, that detect a test runner or name one of
// the given tests. Tests that share the file do not count.
func RunnerProbes(path string, before, after []byte, tests []string) []string {
	signs := runnerSigns[family(path)]
	if signs == nil {
		return nil
	}
	code := func(src []byte) string { return Meaning(path, WithTests(path, src, nil)) }
	find := func(meaning string) []string {
		joined := strings.NewReplacer(" "+endOfNode, "", `" + "`, "").Replace(meaning)
		joined = strings.NewReplacer("import \"testing\"", "", "result: ", "result:", "--- ", "--- ", "test result", "test result", " ", "").Replace(joined)
		found := slices.Concat(signs.FindAllString(joined, -1), harnessSigns.FindAllString(joined, -1))
		for _, test := range tests {
			if regexp.MustCompile(`"[^" ]*\b` + regexp.QuoteMeta(test) + `\b`).MatchString(meaning) {
				found = append(found, test)
			}
		}
		return found
	}
	known := find(code(before))
	probes := slices.DeleteFunc(find(code(after)), func(sign string) bool { return slices.Contains(known, sign) })
	slices.Sort(probes)
	return slices.Compact(probes)
}
