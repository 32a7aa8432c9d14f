package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
)

func TestLandlockIsNeverChosenForRoot(t *testing.T) {
	t.Setenv("PATH", t.TempDir()) // it has neither bubblewrap nor a container engine
	_, err := choose(t.Context(), config.Sandbox{Tier: "auto"}, true, nil)
	if !errors.Is(err, errLandlockAsRoot) || !strings.Contains(fmt.Sprint(err), "apt-get install bubblewrap") {
		t.Errorf("as root, got %v", err)
	}
	for tier, asRoot := range map[string]bool{"auto": false, Landlock: true} {
		_, err := choose(t.Context(), config.Sandbox{Tier: tier}, asRoot, nil)
		if errors.Is(err, errLandlockAsRoot) {
			t.Errorf("with the tier %s, got %v", tier, err)
		}
	}
}

func TestPodmanIsOnlyUsedWhenTheTierIsNamed(t *testing.T) {
	programs := t.TempDir()
	err := os.WriteFile(filepath.Join(programs, "podman"), []byte("#!/bin/sh\n"), 0o755)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", programs)
	for tier, works := range map[string]bool{"auto": false, Container: true} {
		_, err := choose(t.Context(), config.Sandbox{Tier: tier}, true, nil)
		if (err == nil) != works {
			t.Errorf("with the tier %s, got %v", tier, err)
		}
	}
}
