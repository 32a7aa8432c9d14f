package config

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// documented finds a section's example, and the cells of its table by key.
func documented(t *testing.T, heading string) (example string, rows map[string][]string) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows = map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\|(.*)").FindAllStringSubmatch(section, -1) {
		for cell := range strings.SplitSeq(row[2], "|") {
			rows[row[1]] = append(rows[row[1]], strings.Trim(cell, " `"))
		}
	}
	_, example, _ = strings.Cut(section, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	return example, rows
}

// checkRows wants a row for each setting and no other, with its default in the given column.
func checkRows(t *testing.T, rows map[string][]string, settings []setting, column int) {
	for _, s := range settings {
		row, found := rows[s.path]
		delete(rows, s.path)
		written := setting{s.path, s.tags, reflect.New(s.value.Type()).Elem()}
		if !found {
			t.Errorf("%s is not documented", s.path)
		} else if !s.value.IsZero() && (written.setFromVariable(row[column]) != nil || !reflect.DeepEqual(written.value.Interface(), s.value.Interface())) {
			t.Errorf("the default of %s is %v, not %s", s.path, s.value, row[column])
		}
	}
	for key := range rows {
		t.Errorf("%s is documented, but is no setting", key)
	}
}

func TestTheOperatorsSettingsAreDocumented(t *testing.T) {
	example, rows := documented(t, "The operator's settings")
	o, err := Load("", variables{"XDG_DATA_HOME": "/data"}.get)
	if err != nil {
		t.Fatal(err)
	}
	o.DataDir = "" // its default is given in words
	for _, s := range o.settings() {
		if !slices.Contains(rows[s.path], s.variable()) {
			t.Errorf("the row of %s lacks %s", s.path, s.variable())
		}
	}
	checkRows(t, rows, o.settings(), 1)
	err = Decode("the example", []byte(example), &o)
	if err != nil || o.CheckModel() != nil {
		t.Error(err, o.CheckModel())
	}
}

func TestARepositorysSettingsAreDocumented(t *testing.T) {
	example, rows := documented(t, "A repository's settings")
	var settings []setting
	for _, s := range (setting{value: reflect.ValueOf(DefaultRepository(Limits{}))}).leaves() {
		kind := s.value.Type()
		if kind.Kind() == reflect.Slice && kind.Elem().Kind() == reflect.Struct {
			settings = append(settings, setting{path: s.path + "[]", value: reflect.Zero(kind.Elem())}.leaves()...)
		} else {
			settings = append(settings, s)
		}
	}
	checkRows(t, rows, settings, 0)
	r, err := loadRepository(example)
	if err != nil || len(r.Tests) == 0 {
		t.Errorf("the example read as %+v, %v", r, err)
	}
}
