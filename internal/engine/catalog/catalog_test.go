package catalog

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/huginn-bot/huginn/internal/config"
)

const (
	loopFile = "name: fix\nstages:\n  - id: a\n    role: writer\n    goal: |\n      One.\n      Two.\n"
	roleFile = "---\ntools: [read_file, write_file]\nmodel: critic\n---\nYou write.\nBriefly.\n"
)

func holding(files map[string]string) Catalog {
	root := fstest.MapFS{}
	for name, content := range files {
		root[".huginn/"+name] = &fstest.MapFile{Data: []byte(content)}
	}
	return In(root)
}

func TestFilesReadAlikeHoweverTheyWereSaved(t *testing.T) {
	want, err := holding(map[string]string{"loops/fix.yml": loopFile, "agents/writer.md": roleFile, "loops/broken.yml": "{", "agents/broken.md": ""}).Loop("fix")
	if err != nil || len(want.Stages) != 1 || want.Stages[0].Produces != "change" || want.Roles["writer"].Prompt != "You write.\nBriefly." {
		t.Fatalf("got %+v, %v", want, err)
	}
	windows := func(content string) string { return "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n") }
	commas := strings.Replace(roleFile, "[read_file, write_file]", "read_file, write_file", 1)
	got, err := holding(map[string]string{"loops/Fix.YAML": windows(loopFile), "agents/writer.md": windows("\n" + commas), "agents/README.md": "Ours."}).Loop("fix")
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAWrongRoleIsRefusedAtItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"You write.": "writer.md:1: the file must start with its settings",
		"---\nmodel: critic\ntools: [read_fiel]\n---\nx": `writer.md:3: there is no tool "read_fiel"; did you mean "read_file"?`,
		"---\ntool: [search]\n---\nx":                    `writer.md:2: unknown key "tool"`,
		"---\ntools: [search]\n---\n":                    "the prompt goes below",
		"---\ntools: [search]\nmodel: gpt-9\n---\nx":     "model.others",
	} {
		found, err := holding(map[string]string{"loops/fix.yml": loopFile, "agents/writer.md": file}).Loop("fix")
		if err == nil {
			err = CheckModels(found, config.Model{Others: []string{"small"}})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
	_, err := holding(map[string]string{"loops/fix.yml": loopFile, "loops/fix.yaml": loopFile}).Loop("fix")
	if err == nil || !strings.Contains(err.Error(), "keep one") {
		t.Errorf("got %v", err)
	}
}

func TestHuginnsOwnLoopsAndTheExamplesAreSound(t *testing.T) {
	examples := In(os.DirFS("../../../examples/loops"))
	if len(examples.OwnLoops()) != 3 {
		t.Fatalf("the examples are %v", examples.OwnLoops())
	}
	for _, name := range examples.Loops() {
		_, err := examples.Loop(name)
		if err != nil {
			t.Error(err)
		}
	}
}
