package rust

import (
	"cmp"
	"encoding/json"

	"github.com/huginn-bot/huginn/internal/lang"
)

// serverLibrary shows rust-analyzer the standard library without its Cargo.toml. With it, the server needs a network
// to learn how std and core belong together, and without one does not know even Ok and None.
const serverLibrary = `export RUST_SRC_PATH="$TMPDIR/library"; mkdir -p "$RUST_SRC_PATH"
ln -sf "$(rustc --print sysroot)"/lib/rustlib/src/rust/library/*/ "$RUST_SRC_PATH"
`

func languageServer() *lang.LanguageServer {
	return &lang.LanguageServer{
		Program: "rust-analyzer",
		Installation: lang.Installation{
			Name: "rust-analyzer", Probe: "rust-analyzer --version",
			Line: "rustup component add rust-analyzer rust-src",
		},
		Line:        serverLibrary + "exec rust-analyzer",
		LanguageIDs: map[string]string{".rs": "rust"},
		Settings:    []string{"Cargo.toml", "Cargo.lock", "build.rs", "rust-toolchain", "rust-toolchain.toml"},
		Options:     `{"checkOnSave": false, "cachePriming": {"enable": false}, "hover": {"links": {"enable": false}}}`,
		Loaded:      serverLoaded,
		// It has those from cargo, which run_command runs without a second build of the dependencies.
		Caveat: "rust-analyzer does not find all that the compiler does, such as unknown names and bad borrows: " +
			"run cargo check for those.",
	}
}

func serverLoaded(method string, params []byte) (done bool, failure string) {
	var status struct {
		Quiescent       bool
		Health, Message string
	}
	if method != "experimental/serverStatus" || json.Unmarshal(params, &status) != nil || !status.Quiescent {
		return false, ""
	}
	if status.Health == "error" {
		return true, cmp.Or(status.Message, "It gives no reason.")
	}
	return true, ""
}
