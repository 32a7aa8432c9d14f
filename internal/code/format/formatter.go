package format

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/sandbox"
)

// formatter is a program that formats standard input by the settings that hold for a path.
type formatter struct {
	name       string
	extensions []string
	// signs show that a project uses it. With none, every project does.
	signs []sign
	// command leaves out the program.
	command func(p project, name string) sandbox.Command
}

// sign is a file in any folder above the one to format, with content that matches a regular expression.
type sign struct{ files, content string }

const hooks = ".pre-commit-config.yaml"

// formatters are tried in this order.
var formatters = []formatter{
	{
		name: "gofmt", extensions: []string{".go"},
		command: func(project, string) sandbox.Command { return sandbox.Command{} },
	},
	{
		name: "black", extensions: []string{".py", ".pyi"},
		signs: []sign{{"pyproject.toml", `(?m)^\[tool\.black\]`}, {hooks, `id: *black\b`}},
		command: func(_ project, name string) sandbox.Command {
			return sandbox.Command{Args: []string{"--quiet", "--stdin-filename", "./" + name, "-"}}
		},
	},
	{
		name: "ruff", extensions: []string{".py", ".pyi"},
		signs: []sign{{"pyproject.toml", `(?m)^\[tool\.ruff[].]`}, {"ruff.toml .ruff.toml", ""}, {hooks, `id: *ruff-format\b`}},
		command: func(_ project, name string) sandbox.Command {
			return sandbox.Command{Args: []string{"format", "--no-cache", "--force-exclude", "--stdin-filename", "./" + name}}
		},
	},
	{
		name: "rustfmt", extensions: []string{".rs"},
		signs: []sign{{"rustfmt.toml .rustfmt.toml Cargo.toml", ""}},
		command: func(p project, name string) sandbox.Command {
			// For standard input, it looks for its settings from the folder that it runs in.
			return sandbox.Command{Args: p.rustEdition(name), Dir: path.Dir(name)}
		},
	},
	{
		name:       "prettier",
		extensions: strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .css .scss .less .html .json .md .yaml .yml"),
		signs: []sign{
			{"package.json", `"prettier"\s*:`}, {hooks, `id: *prettier\b`},
			{".prettierrc .prettierrc.json .prettierrc.json5 .prettierrc.yaml .prettierrc.yml .prettierrc.toml .prettierrc.js .prettierrc.cjs " +
				".prettierrc.mjs prettier.config.js prettier.config.cjs prettier.config.mjs prettier.config.ts", ""},
		},
		command: func(_ project, name string) sandbox.Command {
			return sandbox.Command{Args: []string{"--stdin-filepath", "./" + name}}
		},
	},
}

// candidate is a formatter that is installed and fits a file.
type candidate struct {
	formatter
	program    string
	configured bool
}

// candidates gives the formatters that the project names for a file or, if it names none, all that fit.
// Files under testdata are a test's input, and never formatted.
func (p project) candidates(name string) []candidate {
	var all []candidate
	for _, f := range formatters {
		if slices.Contains(f.extensions, path.Ext(name)) && !slices.Contains(strings.Split(name, "/"), "testdata") {
			configured := f.signs == nil || slices.ContainsFunc(f.signs, func(s sign) bool { return p.match(s, name) != nil })
			all = append(all, candidate{f, p.program(f, name), configured})
		}
	}
	anyConfigured := slices.ContainsFunc(all, func(c candidate) bool { return c.configured })
	return slices.DeleteFunc(all, func(c candidate) bool { return c.program == "" || anyConfigured && !c.configured })
}

// program prefers the project's own copy, since versions format differently. It is empty if there is none.
func (p project) program(f formatter, name string) string {
	for _, dir := range above(name) {
		for _, bin := range []string{"node_modules/.bin", ".venv/bin"} {
			if _, err := p.root.Lstat(path.Join(dir, bin, f.name)); err == nil && !strings.Contains(dir, "=") {
				return path.Join(p.box.Dir.Inside, dir, bin, f.name)
			}
		}
	}
	if p.box.Has(f.name) {
		return f.name
	}
	return ""
}

// match gives the submatches of the nearest file that shows the sign.
func (p project) match(s sign, name string) []string {
	for _, dir := range above(name) {
		for file := range strings.FieldsSeq(s.files) {
			if content, ok := p.read(path.Join(dir, file)); ok {
				if found := regexp.MustCompile(s.content).FindStringSubmatch(string(content)); found != nil {
					return found
				}
			}
		}
	}
	return nil
}

// rustEdition passes what cargo fmt would.
func (p project) rustEdition(name string) []string {
	if found := p.match(sign{"Cargo.toml", `(?m)^\s*edition\s*=\s*["'](\d{4})["']`}, name); found != nil {
		return []string{"--edition", found[1]}
	}
	return nil
}
