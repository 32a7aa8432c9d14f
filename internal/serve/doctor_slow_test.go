//go:build slow

package serve_test

import (
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestTheDoctorExaminesARepository(t *testing.T) {
	t.Parallel()
	w := New(t, nil, nil, nil)
	for name, c := range map[string]struct {
		files standin.Files
		want  string
	}{
		"misspelt": {Sample(standin.Files{".huginn/config.yml": "test: []"}), "repository failed Mend the file"},
		"unbuilt":  {Sample(standin.Files{".huginn/config.yml": "setup: exit 3"}), "set-up failed `setup` in"},
		"untested": {standin.Files{"README.md": "Hello"}, "tests failed huginn init"},
		"failing":  {Sample(standin.Files{"test_upper.py": Test}), "tests warning `services`"},
	} {
		w.Hub.NewRepo(name, "main", c.files)
		examine(t, w, nil, "example/"+name, c.want)
	}
}
