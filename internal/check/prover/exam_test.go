package prover_test

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestAnExamImposesItsTestsAndKeepsAnAnswersSource(t *testing.T) {
	rust := func(body, test string) string {
		return "pub fn f() -> u8 { " + body + " }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn " + test + "() {}\n}\n"
	}
	repo := sandboxtest.NewRepo(t)
	p := prover.Prover{Mirror: repo.Mirror}
	base := repo.Add("", sandboxtest.Files{"src/lib.rs": rust("0", "old"), "a.py": "bug", "test_a.py": "old", "test_b.py": "old", "pkg/test/client.py": "bug"})
	exam, err := p.Divide(t.Context(), base, repo.Add(base, sandboxtest.Files{"src/lib.rs": rust("1", "hidden"), "a.py": "real", "test_a.py": "hidden"}))
	if err != nil {
		t.Fatal(err)
	}
	check := func(tree string, want sandboxtest.Files) {
		t.Helper()
		files, err := repo.Tree(tree)
		if err != nil {
			t.Fatal(err)
		}
		for path, content := range want {
			got, _ := files.ReadFile(path)
			if strings.Join(strings.Fields(string(got)), " ") != strings.Join(strings.Fields(content), " ") {
				t.Errorf("%s holds %q, want %q", path, got, content)
			}
		}
	}
	check(exam.Fix, sandboxtest.Files{"src/lib.rs": rust("1", "old"), "a.py": "real", "test_a.py": "old"})
	check(exam.Tests, sandboxtest.Files{"src/lib.rs": rust("0", "hidden"), "a.py": "bug", "test_a.py": "hidden"})

	// A published task may divide its files otherwise than their paths do.
	exam.Fix, _ = repo.Edit(t.Context(), exam.Fix, map[string][]byte{"pkg/test/client.py": []byte("real")})
	exam.Tests, _ = repo.Edit(t.Context(), exam.Tests, map[string][]byte{"e2e/helper.py": []byte("hidden")})
	imposed, err := p.Impose(t.Context(), exam, repo.Add(base, sandboxtest.Files{
		"src/lib.rs": rust("2", "own"), "a.py": "own", "pkg/test/client.py": "own",
		"test_a.py": "own", "test_b.py": sandboxtest.Deleted, "test_c.py": "own", "conftest.py": "own", "e2e/helper.py": "own",
	}))
	if err != nil {
		t.Fatal(err)
	}
	check(imposed, sandboxtest.Files{
		"src/lib.rs": rust("2", "hidden"), "a.py": "own", "pkg/test/client.py": "own",
		"test_a.py": "hidden", "test_b.py": "old", "test_c.py": "", "conftest.py": "", "e2e/helper.py": "hidden",
	})
}
