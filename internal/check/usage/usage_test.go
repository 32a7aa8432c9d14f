package usage_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/check/usage"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestAFilesPartComesFromItsUse(t *testing.T) {
	users := sandboxtest.Files{
		"shop.js": "require('./fixtures/rates.json'); read('prompt.md'); load(`locales/${name}.json`); require('./test/client');\n" +
			"const skipped = ['testdata', 'go.mod']; // see README.md\n",
		"shop.test.js": "require('./shop'); require('./testing/same'); require('./lib/spec/parse'); require('./kit/mocks');\n" +
			"read('expected.txt'); read('fixtures/order.json'); read('locales/de.json'); read('testdata/one/go.mod'); run('deploy');\n" +
			"require('./kit/helpers'); require('./kit/fake-db'); read('kit/want.txt'); read('kit/table.txt'); require('./schema.json');\n",
		"lab/settings.py":   "",
		"index.js":          "load(`rules/${name}.js`);\n",
		"README.md":         "    from lab.test_client import Client\n    from lab.fixtures import pairs\n",
		"lab/test.py":       "import unittest\n",
		"db/seed.go":        "package db\n\nimport _ \"shop/db/fixtures\"\n",
		"db/fixtures/fs.go": "package fixtures\n\n//go:embed *.json\nvar FS embed.FS\n",
		"src/lib.rs":        "pub mod spec;\npub mod test;\n",
		"src/spec/mod.rs":   "mod image;\n",
		"src/spec/image.rs": "fn tag() { part().expect(\"one\") }\n",
		"src/test.rs":       "pub fn run() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn runs() {}\n}\n",
		"package.json":      `{"main": "schema.json"}`,
		"kit/cart.js":       "",
		"kit/mocks.test.js": "",
		"test/client.js":    "require('./session');\n",
		"test/a.test.js":    "require('./helper');\n",
	}
	want := map[string]project.Class{
		"fixtures/rates.json":   project.Source,
		"prompt.md":             project.Source,
		"locales/de.json":       project.Source,
		"test/client.js":        project.Source,
		"test/session.js":       project.Source,
		"lib/spec/parse.js":     project.Source,
		"kit/mocks.js":          project.Source,
		"deploy":                project.Source,
		"tests/overruled.js":    project.Source,
		"kit/helpers.js":        project.Source,
		"kit/table.txt":         project.Source,
		"schema.json":           project.Source,
		"rules/no-only-test.js": project.Source,
		"lab/test_client.py":    project.Source,
		"db/fixtures/rows.json": project.Source,
		"src/spec/image.rs":     project.Source,
		"src/test.rs":           project.Source,
		"lab/export_test.go":    project.TestCode,
		"lab/test.py":           project.Source,
		"lab/fixtures/pairs.py": project.Source,
		"lab/t_test.py":         project.Source,
		"lab/settings_test.py":  project.TestCode,
		"kit/fake-db.js":        project.TestCode,
		"src/test_lib/main.cpp": project.TestCode,
		"kit/want.txt":          project.TestData,
		"README.md":             project.Prose,
		"testing/same.js":       project.TestCode,
		"test/helper.js":        project.TestCode,
		"expected.txt":          project.TestData,
		"golden/page.html":      project.TestData,
		"fixtures/order.json":   project.TestData,
		"testdata/one/go.mod":   project.TestData,
		"cases/one.sql":         project.TestData,
	}
	for file := range want {
		users[file] += "\n"
	}
	repo := sandboxtest.NewRepo(t)
	tree, err := repo.Tree(repo.Add("", users))
	if err != nil {
		t.Fatal(err)
	}
	commit, err := usage.At(repo.Mirror, tree, config.Proof{Source: []string{"tests/over*"}, Tests: []string{"cases/**"}})
	if err != nil {
		t.Fatal(err)
	}
	for file, class := range want {
		got, err := commit.Classify(t.Context(), file, false)
		if err != nil || got != class {
			t.Errorf("%s is %s, want %s (%v)", file, got, class, err)
		}
	}
}

func TestARunnersOwnCodeIsSourceOnlyInItsOwnProject(t *testing.T) {
	for name, want := range map[string]project.Class{"pluggy": project.Source, "pluggy-tools": project.TestSetup} {
		repo := sandboxtest.NewRepo(t)
		files := sandboxtest.Files{"pyproject.toml": "name = '" + name + "'\n", "src/pluggy/hooks.py": "\n", "src/pluggy/conftest.py": "\n"}
		tree, err := repo.Tree(repo.Add("", files))
		if err != nil {
			t.Fatal(err)
		}
		commit, err := usage.At(repo.Mirror, tree, config.Proof{})
		if err != nil {
			t.Fatal(err)
		}
		for file, class := range map[string]project.Class{"src/pluggy/hooks.py": want, "src/pluggy/conftest.py": project.TestSetup} {
			got, err := commit.Classify(t.Context(), file, false)
			if err != nil || got != class {
				t.Errorf("in %s, %s is %s, want %s (%v)", name, file, got, class, err)
			}
		}
	}
}
