package evidence_test

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/evidence"
	"github.com/huginn-bot/huginn/internal/lang/langtest"
)

// In each, 10 was expected and 7 came out. LIBRARY is in what a reader should be spared.
var outputs = []struct{ runner, output, code string }{
	{"pytest", "test_a.py:5: in test_five\n    assert double(5) == 10\n/usr/lib/LIBRARY.py:3: in eq\n    LIBRARY()\nE   assert 7 == 10\n", ""},
	{"unittest", "Traceback (most recent call last):\n  File \"/usr/lib/LIBRARY.py\", line 3, in run\n    LIBRARY()\nAssertionError: 10 != 7\n", "self.assertEqual(10, double(5))"},
	{"go", "    a_test.go:9: Double(5) = 7, want 10\n", ""},
	{"go", "Error: Not equal: \n\texpected: 10\n\tactual  : 7\nLIBRARY.tRunner(0xc0)\n\t/usr/local/go/src/testing/LIBRARY.go:1 +0x1\n", ""},
	{"jest", "Error: expect(received).toBe(expected)\n\nExpected: 10\nReceived: 7\n    at run (node_modules/LIBRARY/index.js:1:1)\n", ""},
	{"mocha", "AssertionError: expected 7 to equal 10\n    at process.LIBRARY (node:internal/timers:483:21)\n", ""},
	{"node", "not ok 1 - five\n  ---\n  failureType: 'LIBRARY'\n  expected: 10\n  actual: 7\n  ...\n", ""},
	{"cargo", "thread 'five' panicked at src/lib.rs:9:9:\nassertion `left == right` failed\n  left: 10\n right: 7\nnote: run with LIBRARY\n", "assert_eq!(10, double(5));"},
	{"cargo", "   Compiling LIBRARY v0.1.2\nthread 'five' panicked at src/lib.rs:9:9:\n  left: 7\n right: 10\n", "assert_eq!(double(5), 10);"},
	{"maven", "AssertionFailedError: expected: <10> but was: <7>\n\tat org.junit.LIBRARY(A.java:1)\n\tat shop.CartTest.five(CartTest.java:5)\n", ""},
	{"ctest", "Expected equality of these values:\n  twice(5)\n    Which is: 7\n  10\n", ""},
	{"exit", "AssertionError [ERR_ASSERTION]: 7 == 10\n", ""},
}

func TestTheValuesAreFoundAndLibrariesLeftOut(t *testing.T) {
	for _, sample := range outputs {
		got := evidence.Read(sample.runner, sample.output, sample.code)
		if got.Expected != "10" || got.Actual != "7" || strings.Contains(got.String(), "LIBRARY") {
			t.Errorf("%s gives:\n%s", sample.runner, got)
		}
	}
}

func TestAMessageThatNamesALibrarysFileIsKept(t *testing.T) {
	const message = "Error: Cannot find module '/shop/node_modules/@shop/core/out/index.js'"
	output := message + "\nRequire stack:\n- /shop/node_modules/LIBRARY/run.js\n    at load (node_modules/LIBRARY/a.js:1:1)\n"
	got := evidence.Read("mocha", output, "").String()
	if !strings.Contains(got, message) || strings.Contains(got, "LIBRARY") {
		t.Errorf("got:\n%s", got)
	}
}

func FuzzEvidenceStaysShort(f *testing.F) {
	langtest.Fuzz(f, func(t *testing.T, output string) {
		got := evidence.Read("exit", output, output).String()
		if strings.Count(got, "\n") > 13 {
			t.Errorf("%q gives:\n%s", output, got)
		}
	}, outputs[0].output, outputs[7].output)
}
