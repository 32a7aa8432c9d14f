package sandbox

import (
	"errors"
	"fmt"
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
