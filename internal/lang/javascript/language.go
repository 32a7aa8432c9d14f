package javascript

import (
	"embed"

	"github.com/huginn-bot/huginn/internal/lang"
)

//go:embed all:template
var templateFiles embed.FS

const pitfalls = `JavaScript and TypeScript: a promise that nobody awaits; || where 0 or "" is a valid value; sort` +
	` without a comparator, or on a shared array; a regular expression with the g flag that is used ` +
	`twice; keys from outside on a plain object; casts that hide undefined.`

func languages() []lang.Language {
	script := lang.Language{
		Name:           "JavaScript",
		Extensions:     []string{".js", ".jsx", ".mjs", ".cjs"},
		LibraryFolders: []string{"node_modules"},
		Grammar:        grammar(scriptNovelties),
		Structure:      structure(),
		Linter:         linter(),
		Formatters:     []*lang.Formatter{prettier()},
		Server:         languageServer(),
		Pitfalls:       pitfalls,
		SkipSigns:      `\b(it|test|describe)\.(skip|only)\(`,
		Policy: lang.CommandPolicy{
			Safe: []string{
				"npm test", "pnpm test", "yarn test", "node --test", "jest", "vitest", "npx jest", "npx vitest",
			},
			HarmlessVariables: []string{"NODE_ENV"},
		},
	}

	script.Grammar.Rejects = nodeRejects

	typed := script
	typed.Name = "TypeScript"
	typed.Family = script.Name
	typed.Extensions = []string{".ts", ".mts", ".cts"}
	typed.Grammar = grammar(typeScriptNovelties)
	typed.Grammar.Rejects = typeScriptRejects

	tsx := typed
	tsx.Name = "TSX"
	tsx.Extensions = []string{".tsx"}

	typed.Template = &lang.ProjectTemplate{
		Name: "typescript", Files: templateFiles, Test: "has a version", TestFile: "src/index.test.ts",
	}
	return []lang.Language{script, typed, tsx}
}
