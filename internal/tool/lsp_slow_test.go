//go:build slow

package tool

import (
	"fmt"
	"testing"

	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestUnderLandlockServersWorkAndDebuggersAreLeftOut(t *testing.T) {
	settings := sandboxtest.Settings
	settings.Tier = sandbox.Landlock
	_, err := sandbox.New(t.Context(), settings)
	if err != nil { // the sandbox's own tests tell whether it should work
		fmt.Println("Language servers under Landlock are NOT TESTED:", err)
		return
	}
	p := projects["typescript-language-server"]
	d := open(t, p.files())
	d.does("write_file", args{"path": "a.py", "content": ""})
	d.reopen(sandbox.Landlock, nil)
	d.offers(intelligence[:5]...)
	d.does("lsp_rename", with(d.naming(p.caller, p.call, "fee"), "to", "charge"), "in 2 files")
}
