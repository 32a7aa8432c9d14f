package rust_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/check/prover/provertest"
	"github.com/huginn-bot/huginn/internal/lang/langtest/changes"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestTheTableOfChanges(t *testing.T) {
	t.Parallel()
	base, table := changes.Ecosystem{
		Files: func(source, tests string) sandboxtest.Files {
			return sandboxtest.Files{
				"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
				"src/lib.rs": "#![allow(non_upper_case_globals)]\n" + source + "#[cfg(test)]\nmod tests {\n    use super::*;\n" + tests + "}\n",
			}
		},
		Function:  "pub fn NAME(n: i32) -> i32 {\n    VALUE\n}\n",
		Constant:  "pub const NAME: i32 = VALUE;\n",
		Test:      "    #[test]\n    fn NAME() {\n        assert_eq!(CALL, WANT);\n    }",
		Skipped:   "    #[test]\n    #[ignore]\n    fn NAME() {\n        assert_eq!(CALL, WANT);\n    }",
		Calls:     "    #[test]\n    fn NAME() {\n        CALL;\n    }",
		UnderTest: "if cfg!(test) { n * 2 } else { n + 2 }",
	}.Table()
	provertest.Judge(t, base, table)
}
