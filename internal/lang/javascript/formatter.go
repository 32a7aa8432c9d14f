package javascript

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

func prettier() *lang.Formatter {
	return &lang.Formatter{
		Program:   "prettier",
		OwnCopyIn: "node_modules/.bin",
		Extensions: strings.Fields(
			".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .css .scss .less .html .json .md .yaml .yml",
		),
		Signs: []lang.Sign{
			{Files: []string{"package.json"}, Content: `"prettier"\s*:`},
			lang.HookSign("prettier"),
			{Files: []string{
				".prettierrc", ".prettierrc.json", ".prettierrc.json5", ".prettierrc.yaml", ".prettierrc.yml",
				".prettierrc.toml", ".prettierrc.js", ".prettierrc.cjs", ".prettierrc.mjs",
				"prettier.config.js", "prettier.config.cjs", "prettier.config.mjs", "prettier.config.ts",
			}},
		},
		Arguments: func(file string, _ func(lang.Sign) []string) ([]string, string) {
			return []string{"--stdin-filepath", "./" + file}, ""
		},
	}
}
