package rust

import (
	"embed"

	"github.com/huginn-bot/huginn/internal/lang"
)

//go:embed all:template
var templateFiles embed.FS

const pitfalls = `Rust: unwrap, indexing or subtraction that input can make panic; a str sliced inside a ` +
	`character; casts that truncate; a lock held across an await; errors dropped with let _; unsafe ` +
	`code whose conditions a caller can break.`

func languages() []lang.Language {
	return []lang.Language{{
		Name:             "Rust",
		Extensions:       []string{".rs"},
		Grammar:          grammar(),
		Structure:        structure(),
		Linter:           linter(),
		Formatters:       []*lang.Formatter{rustfmt()},
		Server:           languageServer(),
		Pitfalls:         pitfalls,
		SkipSigns:        `#\[ignore`,
		PlaceholderSigns: `\b(todo|unimplemented)!\(\)`,
		Template: &lang.ProjectTemplate{
			Name: "rust", Files: templateFiles, Test: "has_a_version", TestFile: "tests/version.rs",
		},
		Policy: lang.CommandPolicy{
			Safe:              []string{"cargo build", "cargo check", "cargo clippy", "cargo test"},
			UnsafeFlags:       map[string][]string{"cargo": {"--config"}},
			HarmlessVariables: []string{"RUST_BACKTRACE"},
		},
	}}
}
