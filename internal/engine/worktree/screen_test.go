package worktree

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
)

func TestOnlyUncommittedSecretsAreWithheld(t *testing.T) {
	clone := gitops.Clone{Dir: t.TempDir()}
	script := exec.CommandContext(t.Context(), "bash", "-ec", `
		git init -q; mkdir -p secrets own .ssh
		for name in .env .env.test skipped assumed unchanged edited.py config.py; do echo committed > $name; done
		git add .; git -c user.name=a -c user.email=a@example.com commit -qm first
		git update-index --skip-worktree skipped unchanged; git update-index --assume-unchanged assumed
		for name in .env skipped assumed edited.py .env.local .env.example staged.pem id_rsa id_rsa.pub .ssh/config secrets/token \
			secrets/vault.go client_secret_1.json notes.txt keys.py own/.env prod.env.bak secrets.py; do echo mine > $name; done
		shape=sk_live; echo "pay with ${shape}_4fQ9zK2mXw7LpR3vT8bN5cYd" | tee config.py > todo.txt
		echo "url = https://ci:Zq8vK2mXw7Lp@registry.test/" > poetry.lock
		git add staged.pem; truncate -s 33M large
		kind="EC PRIVATE KEY"; printf -- "-----BEGIN $kind-----\n%s\n-----END $kind-----\n" "$(head -c 90 /dev/urandom | base64)" > deploy`)
	script.Dir = clone.Dir
	said, err := script.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	mirror, err := gitops.OpenMirror(t.Context(), t.TempDir())
	must(t, err)
	head, err := mirror.Fetch(t.Context(), gitops.Remote{URL: clone.Dir}, "HEAD")
	must(t, err)
	withheld, err := new(Screen).Withheld(t.Context(), clone, mirror, head[0], []string{filepath.Join(clone.Dir, "own")})
	must(t, err)
	var paths []string
	for _, file := range withheld {
		paths = append(paths, file.Path)
	}
	const want = ".env .env.local .ssh/config assumed client_secret_1.json config.py deploy id_rsa large " +
		"poetry.lock prod.env.bak secrets.py secrets/token skipped staged.pem todo.txt"
	got := strings.Join(paths, " ")
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestAFileIsOnlyNamedByItsWholePath(t *testing.T) {
	for _, test := range []struct {
		words, path string
		named       bool
	}{
		{"read .env", ".env", true}, {"is `./.env` right?", ".env", true}, {"see @a/my key.pem.", "a/my key.pem", true}, {"read ./credentials", "credentials", true},
		{"read .env.example", ".env", false}, {"read a/.env", ".env", false}, {"read .env", "a/.env", false}, {"use process.env", ".env", false},
		{"check the credentials", "credentials", false}, {"read it", "\xff", false},
	} {
		if Names([]string{"hello", test.words}, test.path) != test.named {
			t.Errorf("%+v", test)
		}
	}
}
