package python

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/huginn-bot/huginn/internal/lang"
)

// toxFile holds the lines of each key of each section. Keys are without underscores, since tox takes both spellings.
type toxFile struct {
	name string
	// packages is the folder that stands for where tox would install the project.
	packages string
	sections map[string]map[string][]string
}

func readTox(tree *lang.Tree, dir string) (toxFile, bool) {
	var pyproject struct{ Tool struct{ Tox toxTable } }
	var own toxTable
	inPyproject := tree.TOML(path.Join(dir, "pyproject.toml"), &pyproject)
	packages := path.Clean(sourceDir(tree, dir))
	legacy := pyproject.Tool.Tox.Legacy
	switch {
	case tree.Has(dir, "tox.ini"):
		return toxFile{path.Join(dir, "tox.ini"), packages, readINI(tree.Text(dir, "tox.ini"))}, true
	case strings.Contains(tree.Text(dir, "setup.cfg"), "[testenv"):
		return toxFile{path.Join(dir, "setup.cfg"), packages, readINI(tree.Text(dir, "setup.cfg"))}, true
	case legacy != "":
		return toxFile{path.Join(dir, "pyproject.toml"), packages, readINI(dedent(legacy))}, true
	case inPyproject.IsDefined("tool", "tox"):
		return toxFile{path.Join(dir, "pyproject.toml"), packages, pyproject.Tool.Tox.sections(inPyproject)}, true
	case tree.Has(dir, "tox.toml"):
		meta := tree.TOML(path.Join(dir, "tox.toml"), &own)
		return toxFile{path.Join(dir, "tox.toml"), packages, own.sections(meta)}, true
	}
	return toxFile{}, false
}

func dedent(text string) string {
	text = strings.TrimLeft(text, "\n")
	margin := text[:len(text)-len(strings.TrimLeft(text, " "))]
	return strings.ReplaceAll("\n"+text, "\n"+margin, "\n")
}

var iniComment = regexp.MustCompile(`(?m)(^\s*[#;]|\s#\s).*$`)

// readINI reads Python's own dialect, in which an indented line continues a value.
func readINI(text string) map[string]map[string][]string {
	sections := map[string]map[string][]string{"": {}}
	section, key := "", ""
	text = strings.ReplaceAll(iniComment.ReplaceAllString(text, ""), "\\\n", " ")
	for line := range strings.SplitSeq(text, "\n") {
		value := strings.TrimSpace(line)
		switch {
		case value == "":
		case line[0] == '[':
			section, key = strings.Trim(value, "[]"), ""
			sections[section] = map[string][]string{}
			continue
		case line[0] != ' ' && line[0] != '\t':
			key, value, _ = strings.Cut(value, "=")
			key = strings.ReplaceAll(strings.TrimSpace(key), "_", "")
			sections[section][key] = []string{}
		}
		value = strings.TrimSpace(value)
		if value != "" {
			sections[section][key] = append(sections[section][key], value)
		}
	}
	return sections
}

// toxTable is tox's settings as TOML.
type toxTable struct {
	Legacy  string                               `toml:"legacy_tox_ini"`
	EnvList toml.Primitive                       `toml:"env_list"`
	Base    map[string]toml.Primitive            `toml:"env_run_base"`
	Env     map[string]map[string]toml.Primitive `toml:"env"`
}

func (t toxTable) sections(meta toml.MetaData) map[string]map[string][]string {
	sections := map[string]map[string][]string{"tox": {"envlist": toxLines(meta, t.EnvList)}}
	add := func(section string, keys map[string]toml.Primitive) {
		sections[section] = map[string][]string{}
		for key, value := range keys {
			sections[section][strings.ReplaceAll(key, "_", "")] = toxLines(meta, value)
		}
	}
	add("testenv", t.Base)
	for name, keys := range t.Env {
		add("testenv:"+name, keys)
	}
	return sections
}

// toxLines writes a TOML value as the lines that tox.ini would have for it.
func toxLines(meta toml.MetaData, value toml.Primitive) (lines []string) {
	var one string
	var list []toml.Primitive
	var variables map[string]string
	switch {
	case meta.PrimitiveDecode(value, &one) == nil:
		return []string{one}
	case meta.PrimitiveDecode(value, &list) == nil:
		for _, item := range list {
			var words []toml.Primitive
			if meta.PrimitiveDecode(item, &one) == nil {
				lines = append(lines, one)
			} else if meta.PrimitiveDecode(item, &words) == nil {
				lines = append(lines, toxCommand(meta, words))
			}
		}
	case meta.PrimitiveDecode(value, &variables) == nil:
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			lines = append(lines, name+"="+variables[name])
		}
	}
	return lines
}

func toxCommand(meta toml.MetaData, words []toml.Primitive) string {
	var written []string
	for _, word := range words {
		var plain string
		var replaced struct{ Default []string }
		switch {
		case meta.PrimitiveDecode(word, &plain) != nil:
			_ = meta.PrimitiveDecode(word, &replaced) // without a default, it stands for nothing
			written = append(written, replaced.Default...)
		case strings.Contains(plain, "{"):
			written = append(written, plain)
		default:
			written = append(written, lang.Quote(plain))
		}
	}
	return strings.Join(written, " ")
}
