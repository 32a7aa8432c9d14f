//go:build slow

package prover_test

import "testing"

func TestAMissingTraitInRust(t *testing.T) {
	const display = "impl std::fmt::Display for Id {\n    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {\n" +
		"        write!(f, \"#{}\", self.0)\n    }\n}\n"
	source := "#[derive(Debug)]\npub struct Empty;\n\npub struct Id(pub u32);\n" + swap(display, "Id", "Empty", "self.0", "0")
	const isError = "impl std::error::Error for Empty {}\n"
	const boxes = "let boxed: Box<dyn std::error::Error> = Empty.into();\n    assert!(boxed.is::<Empty>());"
	const defaults = "impl Default for Id {\n    fn default() -> Self {\n        Id(1)\n    }\n}\n"
	tested := func(code, body string) files {
		return files{"src/lib.rs": code, "tests/new.rs": "use ids::*;\n\n#[test]\nfn new() {\n    " + body + "\n}\n"}
	}
	base := files{
		"Cargo.toml":   "[package]\nname = \"ids\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs":   source,
		"tests/old.rs": "#[test]\nfn old() {\n    assert_eq!(ids::Id(1).0, 1);\n}\n",
	}
	judge(t, base, map[string]change{
		"one whose result is checked": proven(tested(source+display, `assert_eq!(Id(3).to_string(), "#3");`), ""),
		"one that gives a function":   proven(tested(source+defaults, "assert_eq!(Id::default().0, 1);"), ""),
		"one that has no functions": proven(
			tested(source+isError, boxes),
			"",
		),
		"one whose function is never called": unproven(
			tested(source+display, "let _: &dyn std::fmt::Display = &Id(3);"),
			"not_executed",
		),
		"one that is derived": proven(
			tested(swap(source, "pub struct Id", "#[derive(Clone)]\npub struct Id"), "assert_eq!(Id(3).clone().0, 3);"),
			"",
		),
		"one whose result is dropped": unproven(tested(source+defaults, "Id::default();"), "no_assertion"),
	})
}
