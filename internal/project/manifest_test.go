package project_test

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/project"
)

func TestTheBaseGetsNewerToolsAndKeepsTheProductsVersions(t *testing.T) {
	for file, manifest := range map[string]string{
		"Cargo.toml":     "[dependencies]\nshipped = '1.0'\n[dev-dependencies]\ntool = '3.0'\n",
		"package.json":   `{"dependencies": {"shipped": "1.0"}, "devDependencies": {"tool": "3.0"}}`,
		"pyproject.toml": "[project]\ndependencies = ['shipped==1.0']\n[dependency-groups]\ntest = ['tool==3.0']\n",
	} {
		later := strings.NewReplacer("1.0", "2.0", "3.0", "4.0").Replace(manifest)
		got := string(project.WithAdditions(file, []byte(manifest), []byte(later)))
		if !strings.Contains(got, "1.0") || !strings.Contains(got, "4.0") || strings.Contains(got, "2.0") {
			t.Errorf("%s becomes %s", file, got)
		}
	}
}
