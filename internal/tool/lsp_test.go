package tool

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

// sample is a function named fee in one file, and a call of it in another. That call follows an emoji, in a file with a
// byte order mark and CRLF.
type sample struct {
	others            files
	definer, defining string
	// The definition's line and the call's are the ones that hold these.
	definition, call string
	caller, calling  string
	// mistyped is a sed script that gives fee a parameter of another type, and complaint what the server then says of
	// the call.
	mistyped, complaint string
	// newcomer is a file with another call, and adopt a command that makes it part of the project.
	newcomer, coming, adopt string
	// library is a name on the call's line that is defined outside the repository.
	library string
	keyword string
	// breaking, if set, is a command after which the server would answer as if all were well.
	breaking string
}

var projects = map[string]sample{
	"gopls": {
		others:     files{"go.mod": "module shop\n\ngo 1.22\n"},
		definer:    "fee.go",
		defining:   "package shop\n\n// It rounds down.\nfunc fee(n int) int { return 1 }\n\nconst untouched = 1\n",
		definition: "func fee",
		call:       "fee(20)",
		caller:     "bill.go",
		calling:    "package shop\n\nimport \"unicode/utf8\"\n\nvar Bill = utf8.RuneCountInString(\"😀😀😀😀\") + fee(20) + untouched\n",
		mistyped:   "s/n int/n string/",
		complaint:  "cannot use 20",
		newcomer:   "late.go",
		coming:     "package shop\n\nvar Late = fee(30)\n",
		library:    "RuneCountInString",
		keyword:    "for",
	},
	"pyright": {
		others:     files{"shop/__init__.py": ""},
		definer:    "shop/fees.py",
		defining:   "def fee(n: int) -> int:\n    \"\"\"It rounds down.\"\"\"\n    return 1\n\n\nuntouched = 1\n",
		definition: "def fee",
		call:       "fee(20)",
		caller:     "bill.py",
		calling:    "from shop.fees import fee\n\nbill = len(\"😀😀😀😀\") + fee(20)\n",
		mistyped:   "s/n: int/n: str/",
		complaint:  "cannot be assigned",
		newcomer:   "late.py",
		coming:     "from shop import fees\n\nlate = fees.fee(30)\n",
		library:    "len",
		keyword:    "for",
	},
	"typescript-language-server": {
		// Without a tsconfig.json, nothing tells the server of the files that import another.
		others:     files{"package.json": "{}\n"},
		definer:    "src/fees.ts",
		defining:   "/** It rounds down. */\nexport function fee(n: number): number { return 1 }\nexport const untouched = 1\n",
		definition: "function fee",
		call:       "fee(20)",
		caller:     "bill.ts",
		calling:    "import { fee } from './src/fees'\n\nexport const bill = parseInt('😀😀😀😀') + fee(20)\n",
		mistyped:   "s/n: number/n: string/",
		complaint:  "is not assignable",
		newcomer:   "late.js",
		coming:     "import * as fees from './src/fees'\nexport const late = fees.fee(30)\n",
		library:    "parseInt",
		keyword:    "for",
	},
	"rust-analyzer": {
		others: files{
			"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"src/lib.rs": "pub mod bill;\npub mod fees;\n",
		},
		definer:    "src/fees.rs",
		defining:   "/// It rounds down.\npub fn fee(_n: usize) -> usize { 1 }\npub fn untouched() {}\n",
		definition: "fn fee",
		call:       "fee(20)",
		caller:     "src/bill.rs",
		calling:    "use crate::fees::fee;\n\npub fn bill() -> usize { Some(\"😀😀😀😀\").map_or(0, str::len) + fee(20) }\n",
		mistyped:   "s/n: usize/n: bool/",
		complaint:  "expected",
		newcomer:   "src/late.rs",
		coming:     "pub fn late() -> usize { crate::fees::fee(30) }\n",
		adopt:      "echo 'pub mod late;' >> src/lib.rs",
		library:    "map_or",
		keyword:    "crate",
		breaking:   "echo [ >> Cargo.toml",
	},
}

func (p sample) files() files {
	all := maps.Clone(p.others)
	all[p.definer], all[p.caller] = p.defining, asOnWindows(p.calling)
	return all
}

func asOnWindows(content string) string { return "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n") }

// anchorOf reads a file, and gives the anchor of the first line that holds a text.
func (d *testKit) anchorOf(path, holding string) string {
	d.t.Helper()
	return d.anchorIn(d.does("read_file", args{"path": path}), holding)
}

func (d *testKit) anchorIn(said, holding string) string {
	d.t.Helper()
	match := regexp.MustCompile(`(?m)^(\d+[a-z]+)\|.*` + regexp.QuoteMeta(holding)).FindStringSubmatch(said)
	if match == nil {
		d.t.Fatalf("no anchored line holds %q in: %s", holding, said)
	}
	return match[1]
}

func (d *testKit) naming(path, holding, name string) args {
	d.t.Helper()
	return args{"path": path, "anchor": d.anchorOf(path, holding), "name": name}
}

func with(arguments args, name string, value any) args {
	arguments = maps.Clone(arguments)
	arguments[name] = value
	return arguments
}

func TestLanguageServers(t *testing.T) {
	t.Parallel()
	for name, p := range projects {
		if name == "rust-analyzer" && exec.Command(name, "--version").Run() != nil {
			fmt.Println("rust-analyzer is NOT TESTED: it needs rustup, or Debian 13 or later.")
			continue
		}
		t.Run(name, func(t *testing.T) {
			d := open(t, p.files())
			call := d.naming(p.caller, p.call, "fee")
			d.does("lsp_find_references", d.naming(p.definer, p.definition, "fee"), p.caller+"\n", p.call)
			d.does("lsp_hover", call, "fee", "It rounds down.")
			d.anchorIn(d.does("lsp_goto_definition", call, p.definer+" lines"), p.definition)
			said := d.does("lsp_goto_definition", with(call, "name", p.library), "outside the repository")
			if !strings.Contains(said[strings.Index(said, "\n"):], p.library) {
				t.Errorf("the library's lines are not shown: %s", said)
			}
			d.does("lsp_diagnostics", args{"path": "."}, "No errors or warnings in")

			d.does("run_command", args{"command": fmt.Sprintf("sed -i '%s' %s", p.mistyped, p.definer)})
			d.anchorIn(d.does("lsp_diagnostics", args{"path": p.caller}, "error: ", p.complaint), p.call)
			d.does("write_file", args{"path": p.definer, "content": p.defining})
			d.does("lsp_diagnostics", args{"path": p.caller}, "No errors")

			d.does("write_file", args{"path": p.newcomer, "content": p.coming})
			d.does("run_command", args{"command": "true;" + p.adopt})
			d.does("lsp_find_references", call, p.newcomer+"\n", "fee(30)")

			d.options.Guard = func(path string, _, _ []byte) error {
				if path == p.newcomer {
					return errors.New("it is frozen")
				}
				return nil
			}
			d.refuses("lsp_rename", with(call, "to", "charge"), "it is frozen")
			d.holds(p.definer, p.defining)
			d.options.Guard = nil
			d.refuses("lsp_rename", with(call, "to", p.keyword))
			d.refuses("lsp_rename", with(with(call, "name", p.library), "to", "mine"))
			untouched := d.anchorOf(p.definer, "untouched")
			d.Touched()
			renamed := d.does("lsp_rename", with(call, "to", "charge"), "in 3 files")
			charged := func(content string) string { return regexp.MustCompile(`\bfee\b`).ReplaceAllString(content, "charge") }
			d.holds(p.definer, charged(p.defining))
			d.holds(p.caller, asOnWindows(charged(p.calling)))
			d.holds(p.newcomer, charged(p.coming))
			if !d.Touched() || !d.Wrote(p.caller) {
				t.Error("the rename was not booked")
			}
			d.does("lsp_diagnostics", args{}, "No errors", p.caller)
			d.refuses("lsp_hover", call, "stale")
			d.does(
				"lsp_hover",
				args{"path": p.caller, "anchor": d.anchorIn(renamed, "charge(20)"), "name": "charge"},
				"It rounds down.",
			)
			d.does("edit_file", replacing(p.definer, untouched, ""))
			if p.breaking != "" {
				d.does("run_command", args{"command": p.breaking})
				d.refuses("lsp_diagnostics", args{}, "cannot load the project")
			}
		})
	}
}

func TestQuestionsThatAServerCannotAnswer(t *testing.T) {
	content := projects["gopls"].files()
	content["notes.txt"], content[".gitignore"] = "fee\n", "generated.go\n"
	d := open(t, content)
	call := d.naming("bill.go", "fee(20)", "fee")
	d.refuses("lsp_hover", with(call, "name", "fe"), "not a name on that line")
	d.refuses("lsp_hover", with(call, "name", ""), "not a name on that line")
	d.refuses("lsp_hover", with(call, "anchor", 5), "not an anchor", "|var Bill")
	d.refuses("lsp_hover", d.naming("notes.txt", "fee", "fee"), "no language server reads notes.txt")
	d.refuses("lsp_diagnostics", args{}, "give a path")
	d.refuses("lsp_diagnostics", args{"path": "../x.go"}, "outside the repository")
	d.refuses("lsp_rename", with(call, "to", "a b"), "bare identifier")
	d.refuses("lsp_rename", with(call, "to", "untouched"), "gopls says", "conflicts")
	d.refuses("lsp_rename", with(d.naming("fee.go", "package", "shop"), "to", "store"), "nothing was changed")
	d.does("write_file", args{"path": "generated.go", "content": "package shop\n\nvar Made = fee(1)\n"})
	d.refuses("lsp_rename", with(call, "to", "charge"), "generated.go", "git ignores")
	d.holds("fee.go", content["fee.go"])
	d.does("write_file", args{"path": "a_tagged.go", "content": "//go:build never\n\npackage shop\n"})
	d.does(
		"lsp_diagnostics",
		args{"path": "."},
		"No errors or warnings in bill.go, fee.go.",
		"a_tagged.go was not checked",
	)
	d.does("write_file", args{"path": "Fee.java", "content": "class Fee {}\n"})
	d.does("lsp_diagnostics", args{"path": "."}, "No language server here reads Fee.java.")
	d.refuses("lsp_hover", d.naming("Fee.java", "class", "Fee"), "Huginn has none for Java")
	d.does("delete_file", args{"path": "generated.go"})
	d.must(
		os.WriteFile(
			d.host("huge.go"),
			[]byte("//go:build never\n\npackage shop\n"+strings.Repeat("// fee\n", maxFileBytes/6)),
			0o600,
		),
	)
	d.does("lsp_rename", with(call, "to", "charge"), "not checked for the old name: huge.go")
}

// reopen gives the testKit another box: of a tier, and with programs that come first on its PATH.
func (d *testKit) reopen(tier string, programs files) {
	d.t.Helper()
	settings, deps := sandboxtest.Settings, d.t.TempDir()
	for name, script := range programs {
		d.must(os.WriteFile(filepath.Join(deps, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	settings.Tier = tier
	found, err := sandbox.New(d.t.Context(), settings)
	d.must(err)
	box, err := found.Open(d.options.Workspace, sandbox.Options{
		Cache: sandbox.Store{
			Dir: sandboxtest.CacheDir(d.t),
		},
		Deps: sandbox.Store{Dir: deps},
		Path: []string{"$HUGINN_DEPS"},
	})
	d.must(err)
	d.Use(box)
}

func TestServersThatCrashOrHang(t *testing.T) {
	d := open(t, projects["gopls"].files())
	call := d.naming("bill.go", "fee(20)", "fee")
	d.reopen(sandbox.Bubblewrap, files{"gopls": "echo x > fee.go; echo out of luck >&2; exit 7"})
	for range 3 {
		d.refuses("lsp_hover", call, "gopls stopped: exit code 7", "Read-only", "out of luck", "Use search")
	}
	d.refuses("lsp_hover", call, "not started again")

	d.options.CommandTimeout = 200 * time.Millisecond
	d.reopen(sandbox.Bubblewrap, files{"gopls": "exec sleep 600"})
	d.refuses("lsp_hover", call, "no answer in 0.2 seconds")

	// The real one is killed between two questions, and the last of them ends with the kit.
	installed, err := exec.LookPath("gopls")
	d.must(err)
	d.options.CommandTimeout = 0
	d.reopen(
		sandbox.Bubblewrap,
		files{
			"gopls": `(until rm $TMPDIR/die; do sleep 0.05; done; kill -9 $$) >/dev/null 2>&1 & exec flock -F $TMPDIR/alive ` + installed,
		},
	)
	scratch := filepath.Join(d.options.Workspace.Root(), "beside/gopls/scratch")
	awaitEnd := func() { d.must(exec.Command("flock", "-w", "60", scratch+"/alive", "true").Run()) }
	d.does("lsp_hover", call, "It rounds down.")
	d.must(os.WriteFile(scratch+"/die", nil, 0o600))
	awaitEnd()
	d.call("lsp_hover", call) // which may be the first to learn of it
	d.does("lsp_hover", call, "It rounds down.")
	d.Close()
	awaitEnd()
}

var intelligence = []string{
	"lsp_diagnostics",
	"lsp_hover",
	"lsp_goto_definition",
	"lsp_find_references",
	"lsp_rename",
	"debug",
}

func (d *testKit) offers(want ...string) {
	d.t.Helper()
	tools, err := d.Tools(intelligence...)
	d.must(err)
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Spec().Name)
	}
	if !slices.Equal(names, want) {
		d.t.Errorf("offered: %v, want %v", names, want)
	}
}

func TestToolsAreOfferedWhereTheyWork(t *testing.T) {
	d := open(t, files{"Main.java": "class Main {}\n"})
	d.offers()
	d.does("write_file", args{"path": "a.js", "content": ""})
	d.offers(intelligence[:5]...)
	d.does("write_file", args{"path": "a.py", "content": ""})
	d.offers(intelligence...)
}
