package rust

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/huginn-bot/huginn/internal/lang"
)

var naming = lang.Naming{
	Example: "module::tests::name", Below: []string{"::"}, Qualifiers: []string{"::", " - "}, RowModules: true,
	Also: func(c lang.Case, name string) bool { return strings.HasSuffix(c.Name, "::"+name) },
}

// needless matches variables that only slow a build, or that let any compiler that is newer than the project stop it.
// Warnings are the linter's to report.
var needless = regexp.MustCompile(`^CARGO_(PROFILE_\w+_DEBUG|INCREMENTAL)=|^(RUSTC_WRAPPER|LLVM_PROFILE_FILE)=|` +
	`^RUST(DOC)?FLAGS=['"]?((-D|--deny)[ =]?warnings|-C ?instrument-coverage)['"]?$`)

func toolchains() []lang.Toolchain {
	return []lang.Toolchain{{
		Name: "Cargo",
		Files: lang.Files{
			Manifests: []string{
				"Cargo.toml",
			},
			Lockfiles: []string{"Cargo.lock"},
			Pins:      []string{"Cargo.lock"},
			Settings:  []string{"rust-toolchain", "rust-toolchain.toml"},
			Code: []string{
				".rs",
			},
			Tests:     []string{"test.rs", "tests.rs"},
			TestSetup: []string{"**/.cargo/**"},
			Installed: []string{"Cargo.lock"},
			SetupKeys: map[string][]string{
				"Cargo.toml": {
					"test", "profile.test", "profile.dev.debug-assertions", "profile.dev.overflow-checks",
					"lib.test", "lib.doctest", "lib.harness", "package.autotests",
				},
			},
		},
		Machine: lang.Machine{
			Programs: []string{"cargo", "rustc"}, Variables: []string{"RUSTUP_TOOLCHAIN"},
			Folders: func(_ context.Context, getenv func(string) string) []lang.Folder {
				return []lang.Folder{
					{
						Variable: "RUSTUP_HOME",
						Path:     cmp.Or(getenv("RUSTUP_HOME"), filepath.Join(getenv("HOME"), ".rustup")),
					},
				}
			},
			// Cargo trusts file times, so its output is never shared between checkouts.
			Env: []string{
				"CARGO_TARGET_DIR=$TMPDIR/.cargo-target",
				"CARGO_NET_OFFLINE=true",
				"CARGO_REGISTRIES_CRATES_IO_PROTOCOL=sparse", // before 1.70, Cargo would clone the whole index
				"RUSTUP_AUTO_INSTALL=0",
				"CARGO_PROFILE_DEV_DEBUG=0",
				// Optimising across crates takes minutes at each build of the tests, and changes no result.
				"CARGO_PROFILE_RELEASE_LTO=false",
				"CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16",
			},
			Downloads: []string{"cargo/registry"},
			Offline:   []string{"--offline", "offline mode"},
			Online:    []string{"CARGO_NET_OFFLINE=false"}, Registries: registries,
			PrivateGit: func([]string, func(string) string) []string {
				return []string{"CARGO_NET_GIT_FETCH_WITH_CLI=true"}
			},
			Builds: []string{".cargo-target"},
			Probe:  "cargo --version", Debian: "cargo",
		},
		Runners: []lang.Runner{
			{
				Name:        "cargo",
				Program:     "cargo test",
				Extensions:  []string{".rs"},
				Naming:      naming,
				Adopt:       adopt,
				Run:         runCargo,
				Ignores:     needless,
				ResultLines: resultLines,
				Done:        lang.Counts("test", `^test .* \.\.\. `),
			},
		},
		Compilers: []string{"cargo build", "cargo check", "cargo doc", "cargo package"},
		Expand:    expand, Role: role, Find: find, Focused: focused, Manager: managerOf, LockCheck: lockCheck,
		Compile: compile, ReleaseChecks: releaseChecks, Failures: failures,
	}}
}

// registries puts a config.toml for the machine's mirror of crates.io into a variable, from which the set-up writes it.
func registries(_ context.Context, r lang.Registries) {
	type cargoSettings struct {
		Source map[string]struct {
			ReplaceWith string `toml:"replace-with"`
			Registry    string
		}
		Registries map[string]struct{ Index, Token string }
	}
	var settings, credentials cargoSettings
	home := cmp.Or(os.Getenv("CARGO_HOME"), lang.InHome(".cargo"))
	_, _ = toml.DecodeFile(
		filepath.Join(home, "credentials.toml"),
		&credentials,
	) // without them, Cargo has its defaults
	_, _ = toml.DecodeFile(filepath.Join(home, "config.toml"), &settings)
	name := settings.Source["crates-io"].ReplaceWith
	index, sparse := strings.CutPrefix(
		cmp.Or(settings.Source[name].Registry, settings.Registries[name].Index),
		"sparse+",
	)
	if index == "" { // a project's first dependency needs them, although its set-up never has
		r.Add("https://index.crates.io", "")
		r.Add("https://static.crates.io", "")
		return
	}
	index = r.Add(index, credentials.Registries[name].Token)
	if sparse {
		index = "sparse+" + index
	}
	r.Set(
		fmt.Sprintf("[source.crates-io]\nreplace-with = \"machine\"\n[source.machine]\nregistry = %q\n", index),
		"HUGINN_CARGO_CONFIG",
	)
}

// expand turns the other ways of starting Cargo's tests into `cargo test`.
func expand(_ *lang.Tree, c lang.Command) ([]lang.Script, bool) {
	switch {
	case c.Action == "actions-rs/cargo":
		return c.Instead("cargo", c.With["command"], c.With["args"])
	case c.Is("cargo +stable"):
		return c.Instead(append([]string{"cargo"}, c.Words[2:]...)...)
	case c.Is("cargo nextest run", "cargo insta test", "cargo hack test", "cargo llvm-cov", "cargo tarpaulin") && !c.Has("report", "clean"):
		words := []string{"cargo", "test"}
		for _, flag := range []string{"--workspace", "--all", "--all-features", "--no-default-features"} {
			if c.Has(flag) {
				words = append(words, flag)
			}
		}
		for _, features := range c.Values("--features", "-F") {
			words = append(words, "--features", lang.Quote(features))
		}
		return c.Instead(words...)
	}
	return nil, false
}

func lockCheck(c lang.Command) string {
	if c.Is("cargo") && !c.Is("cargo install", "cargo binstall") && c.Has("--locked", "--frozen") {
		return "cargo update --workspace --locked"
	}
	return ""
}

func role(c lang.Command) lang.Role {
	switch {
	case c.Is("cargo clippy", "cargo fmt", "cargo check"):
		return lang.Checks
	case c.Is("cargo run"):
		return lang.Builds
	case c.Is("cargo release", "cargo login"):
		return lang.Releases
	case c.Is("cargo", "rustup", "rustc", "cross", "wasm-pack"):
		return lang.Needless
	}
	return lang.Unknown
}

// allMembers is the breadth of a command that tests a whole workspace.
const allMembers = 3

// ownManifest leaves it to the manifest in the suite's folder which packages are tested.
const ownManifest = "--manifest-path=Cargo.toml"

const targetOptions = "-p --package --exclude --test --bin --example"

var testOptions = lang.Options{
	Valued: targetOptions + " --features -F --profile --manifest-path --color -j --jobs --target-dir --message-format",
	Dropped: "-v -vv --verbose -q --quiet --locked --frozen --offline --color --no-fail-fast --manifest-path --target-dir --message-format " +
		"--all-targets --benches -j --jobs",
}

var needsNightly = regexp.MustCompile(`^RUST\w*FLAGS=.*-Z`)

func adopt(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	if !c.Is("cargo test", "cargo t") || c.Has("--no-run", "--target", "-Z") ||
		slices.ContainsFunc(c.Env, needsNightly.MatchString) {
		return lang.Suite{}, false
	}
	own, harness := c.Words[2:], []string(nil)
	dashes := slices.Index(own, "--")
	if dashes >= 0 {
		own, harness = own[:dashes], own[dashes+1:]
	}
	options, filters := testOptions.Split(own)
	const selecting = targetOptions + " --workspace --all --lib --bins --tests --doc --examples"
	general, _ := lang.Options{Valued: testOptions.Valued, Dropped: selecting}.Split(options)
	suite := lang.Suite{Command: strings.Join(append([]string{"cargo", "test"}, general...), " "), Dir: c.Dir}
	suite.Targets, _ = lang.Options{
		Valued:  testOptions.Valued,
		Dropped: "--all --workspace " + names(general),
	}.Split(
		options,
	)
	suite.Tail, _ = lang.Options{
		Valued:  "--skip --test-threads --format --color",
		Dropped: "--nocapture --no-capture --test-threads --format --color --show-output -q --quiet",
	}.Split(
		harness,
	)
	for _, manifest := range c.Values("--manifest-path") {
		suite.Dir = path.Join(c.Dir, path.Dir(manifest))
	}
	atRoot := !c.Has("-p", "--package") && workspaceOf(tree, suite.Dir) == suite.Dir
	// Within a member's folder, Cargo tests that member alone.
	if c.Has("--workspace", "--all") || atRoot && !hasDefaultMembers(tree, suite.Dir) {
		suite.Targets = append([]string{"--workspace"}, suite.Targets...)
	} else if !c.Has("-p", "--package") {
		suite.Targets = append([]string{ownManifest}, suite.Targets...)
	}
	if atRoot || c.Has("--workspace", "--all") {
		suite.Breadth += allMembers
	}
	suite.Breadth += breadth(c) - 10*len(filters)
	return suite, true
}

func names(options []string) string {
	var all []string
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		all = append(all, name)
	}
	return strings.Join(all, " ")
}

func breadth(c lang.Command) (score int) {
	for flag, weight := range map[string]int{
		"--all-features": 2, "--features": 1, "--no-default-features": -3, "--release": -1,
		"--doc": -6, "--lib": -3, "--test": -6, "--bins": -6, "--examples": -6, "--ignored": -10,
	} {
		if c.Has(flag) {
			score += weight
		}
	}
	return score
}
