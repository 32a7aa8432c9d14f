package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

// loop has one field of each kind that Decode fills.
type loop struct {
	Name   string           `yaml:"name"`
	Stages map[string]stage `yaml:"stages"`
	Tags   []string         `yaml:"tags"`
	Next   *stage           `yaml:"next"`
	Budget `yaml:",inline"`
}

type Budget struct {
	Rounds int8    `yaml:"rounds"`
	Share  float64 `yaml:"share"`
}

type stage struct {
	Role  string        `yaml:"role"`
	Fresh bool          `yaml:"fresh"`
	Wait  time.Duration `yaml:"wait"`
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

func inUTF16(text string, bigEndian bool) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

// savings are the ways in which editors save one text.
var savings = []func(string) string{
	func(s string) string { return s },
	func(s string) string { return "\ufeff" + s },
	func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	func(s string) string { return "# settings\n---\n" + s + "---\n# nothing more" },
	func(s string) string { return inUTF16("\ufeff"+strings.ReplaceAll(s, "\n", "\r\n"), false) },
	func(s string) string { return inUTF16("\ufeff"+s, true) },
}

func TestWhatIsWrittenIsReadHoweverItIsSaved(t *testing.T) {
	words := rapid.StringMatching(`[a-z][a-z0-9é😀:#'"*!{ \n-]{0,12}`)
	stages := rapid.Custom(func(t *rapid.T) stage {
		return stage{words.Draw(t, "role"), rapid.Bool().Draw(t, "fresh"), time.Duration(rapid.Int64Range(0, 1e14).Draw(t, "wait"))}
	})
	rapid.Check(t, func(t *rapid.T) {
		want := loop{
			Name:   words.Draw(t, "name"),
			Stages: rapid.MapOfN(words, stages, 1, 3).Draw(t, "stages"),
			Tags:   rapid.SliceOfN(words, 1, 3).Draw(t, "tags"),
			Next:   rapid.Ptr(stages, true).Draw(t, "next"),
			Budget: Budget{rapid.Int8().Draw(t, "rounds"), rapid.Float64Range(-1e9, 1e9).Draw(t, "share")},
		}
		written, err := yaml.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		for i, save := range savings {
			var got loop
			err := Decode("loop.yml", []byte(save(string(written))), &got)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("saving %d of\n%s\nread as %+v, %v", i, written, got, err)
			}
		}
	})
}

func TestOtherSpellingsReadAsTheCleanFile(t *testing.T) {
	for file, want := range map[string]loop{
		"":                              {Name: "kept"},
		"\ufeff":                        {Name: "kept"},
		"# only\n# comments":            {Name: "kept"},
		"---\n":                         {Name: "kept"},
		"name:\nstages:\n  # none":      {Name: "kept"},
		"name: 1.10":                    {Name: "1.10"},
		"tags: one":                     {Name: "kept", Tags: []string{"one"}},
		"tags:\n- # two\n- one":         {Name: "kept", Tags: []string{"one"}},
		`rounds: "010"`:                 {Name: "kept", Budget: Budget{Rounds: 10}},
		"next: {fresh: Yes, wait: 1 m}": {Name: "kept", Next: &stage{Fresh: true, Wait: time.Minute}},
		"next: &a {role: a, fresh: on}\nstages:\n  b: {role: b, <<: *a}": {
			Name: "kept", Next: &stage{Role: "a", Fresh: true}, Stages: map[string]stage{"b": {Role: "b", Fresh: true}}},
	} {
		got := loop{Name: "kept"}
		err := Decode("loop.yml", []byte(file), &got)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q read as %+v, %v", file, got, err)
		}
	}
}

func aliasBomb() string {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return bomb
}

var refusals = map[string][2]string{
	"unknown key":     {"name: a\nstagse: {}", `loop.yml:2: unknown key "stagse"; did you mean "stages"?`},
	"nested key":      {"stages:\n  plan:\n    rol: a", `loop.yml:3: unknown key "rol" in stages.plan; did you mean "role"?`},
	"far key":         {"next: {zzzzzz: 1}", "the keys are role, fresh, wait"},
	"every problem":   {"rounds: many\nshare: most", "loop.yml:1: rounds must be a whole number\nloop.yml:2: share must be a number"},
	"too many":        {"tags: [" + strings.Repeat("{a: b},", 25) + "]", "loop.yml: and 5 more"},
	"fraction":        {"rounds: 1.5", "must be a whole number"},
	"dotted thousand": {"rounds: 100.000", "must be a whole number"},
	"overflow":        {"rounds: 128", "must be a whole number"},
	"not a number":    {"share: NaN", "must be a number"},
	"no unit":         {"next:\n  wait: 30", "loop.yml:2: next.wait must be a duration, with its unit"},
	"not a bool":      {"next: {fresh: maybe}", "true or false"},
	"list for text":   {"name: [a, b]", "name must be one piece of text"},
	"no space":        {"next:\n  role:a", "loop.yml:2: next must hold `key: value` lines"},
	"prose":           {"just words", "the file must hold"},
	"duplicate":       {"name: a\n\nname: b", `loop.yml:3: "name" was already set on line 1`},
	"duplicate entry": {"stages:\n  a:\n  a:", `loop.yml:3: "a" was already set on line 2`},
	"two documents":   {"name: a\n---\nname: b", "loop.yml:2: a second document"},
	"tab":             {"next:\n\trole: a", "line 2 must be indented with plain spaces"},
	"tag":             {"name: !grep x", "put the value in quotes"},
	"bad merge":       {"<<: a", "<< must be followed"},
	"Latin-1":         {"\nname: caf\xe9", "loop.yml:2: this is not UTF-8"},
	"unmarked UTF-16": {inUTF16("name: a", false), "loop.yml:1: this is not UTF-8 text, nor UTF-16 with a byte order mark"},
	"NUL":             {"name: a\x00b", "not UTF-8"},
	"escaped NUL":     {`name: "a\0b"`, "name must be"},
	"oversized":       {strings.Repeat("#\n", maxFileBytes), "limit of 256 KiB"},
	"deep":            {"tags: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "limit of 32 levels"},
	"very deep":       {"tags: " + strings.Repeat("[", 200_000), "limit of 32 levels"},
	"cycle":           {"next: &a {<<: *a}", "limit of 32 levels"},
	"alias bomb":      {aliasBomb(), "limit of 20000 values"},
	"long aliases":    {"name: &a " + strings.Repeat("x", 100_000) + "\ntags: [" + strings.Repeat("*a,", 1000) + "]", "limit of 20000 values"},
}

func TestRefusals(t *testing.T) {
	for name, c := range refusals {
		t.Run(name, func(t *testing.T) { wantError(t, Decode("loop.yml", []byte(c[0]), new(loop)), c[1]) })
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(everySetting))
	for _, c := range refusals {
		if len(c[0]) < 1000 {
			f.Add([]byte(c[0]))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, into := range []any{new(loop), new(Operator)} {
			err := Decode("f.yml", data, into)
			if err != nil {
				for line := range strings.Lines(err.Error()) {
					if !strings.HasPrefix(line, "f.yml:") || len(line) > 2000 {
						t.Fatalf("not a problem with its place: %q", line)
					}
				}
			}
		}
		r, err := loadRepository(string(data))
		if err == nil && (r.Run.MaxTokens > operatorLimits.MaxTokens || r.Run.MaxTokens < 1 || r.Proof.Repeat < 1) {
			t.Fatalf("out of bounds: %+v", r)
		}
	})
}
