package sandbox_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
	"github.com/huginn-bot/huginn/internal/store/cluster"
)

// imageVariable names a local image with python3 and git, and so adds the container tier to the contract.
const imageVariable = "SANDBOXTEST_IMAGE"

const secret = "made-up-secret"

// host is a machine with things that a command must not reach.
type host struct{ home, data, socket, tcp, udp string }

func plant(t *testing.T) host {
	t.Helper()
	data, err := os.MkdirTemp("", "data-") // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(data)) })
	database, err := cluster.Open(t.Context(), data)
	must(t, err)
	t.Cleanup(func() { must(t, database.Close()) })
	address, err := url.Parse(database.URL())
	must(t, err)
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(tcp.Close(), udp.Close())) })

	h := host{t.TempDir(), data, address.Query().Get("host") + "/.s.PGSQL.5432", tcp.Addr().String(), udp.LocalAddr().String()}
	for name, content := range map[string]string{
		".npmrc": secret, ".cargo/credentials.toml": secret, ".cargo/lib/app.pem": secret, "linked/lib/app.pem": secret,
		".cargo/bin/cargo": "#!/bin/sh\ncat ${0%/*}/../lib/part\n", ".cargo/lib/part": "whole", "linked/bin/node": "#!/bin/sh\n",
	} {
		write(t, filepath.Join(h.home, name), content)
	}
	must(t, os.Symlink("linked", filepath.Join(h.home, "node")))
	t.Setenv("HOME", h.home)
	t.Setenv("PATH", strings.Join([]string{h.home, h.home + "/.cargo/bin", h.home + "/node/bin", "/usr/bin", os.Getenv("PATH")}, ":"))
	t.Setenv("HUGINN_MODEL_API_KEY", secret)
	return h
}

// open makes a box of a tier, with limits that change may lower.
func (h host) open(t *testing.T, tier string, change func(*config.Sandbox)) *sandbox.Box {
	t.Helper()
	settings := sandboxtest.Settings
	settings.Tier, settings.Image = tier, os.Getenv(imageVariable)
	if change != nil {
		change(&settings)
	}
	found, err := sandbox.New(t.Context(), settings, h.data, h.home+"/.cargo/lib/app.pem", h.home+"/linked/lib/app.pem")
	must(t, err)
	workspace, _ := sandboxtest.Open(t, sandboxtest.Files{"README.md": "hello\n"})
	cache := t.TempDir()
	write(t, cache+"/go-build/ab/abcd-d", "built")
	t.Cleanup(func() {
		content, _ := os.ReadFile(cache + "/go-build/ab/abcd-d")
		if string(content) != "built" {
			t.Errorf("the shared cache now holds %q", content)
		}
	})
	box, err := found.Open(workspace, sandbox.Options{
		Cache: sandbox.Store{Dir: cache}, Deps: sandbox.Store{Dir: t.TempDir()},
		Services: []config.Service{{Name: "writer", Command: "echo served > served; sleep 600", Ready: "test -s served"}},
	})
	must(t, err)
	return box
}

func TestContract(t *testing.T) {
	sandboxtest.Sandbox(t) // other tests share it, so it must not see the planted home folder
	tiers := []string{sandbox.Bubblewrap}
	// The kernel is asked, so that a broken tier cannot pass for one that the machine lacks.
	version, _ := landlock.LandlockGetABIVersion()
	if version >= 6 {
		tiers = append(tiers, sandbox.Landlock)
	} else {
		fmt.Println("The landlock tier is NOT TESTED: it needs Linux 6.12 or later with Landlock on.")
	}
	if os.Getenv(imageVariable) != "" {
		tiers = append(tiers, sandbox.Container)
	} else {
		fmt.Println("The container tier is NOT TESTED: " + imageVariable + " names no image.")
	}
	h := plant(t)
	for _, tier := range tiers {
		t.Run(tier, func(t *testing.T) {
			for name, clause := range map[string]func(*testing.T, string){
				"work": h.work, "reach": h.reach, "writes": h.writes, "proxy": h.proxy, "cache": h.cache, "limits": h.limits, "ending": h.ending,
				"beside": h.beside,
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					clause(t, tier)
				})
			}
		})
	}
}

func (h host) work(t *testing.T, tier string) {
	box := h.open(t, tier, nil)
	scripts := []string{
		"mkdir dir && echo new > dir/file && mv dir/file file && echo kept > $TMPDIR/note && touch $HOME/x $XDG_CACHE_HOME/x",
		"grep kept $TMPDIR/note",
		"git log --oneline && git status --short && git diff",
		"python3 -c 'import socket; socket.socketpair()'",
		"test ! -e /etc/debian_version || cat /etc/debian_version", // pip stops if it sees this and cannot read it
	}
	if tier != sandbox.Container { // which has its image's toolchains
		scripts = append(scripts, `test "$(cargo)" = whole`)
	}
	for _, script := range scripts {
		out, result := shell(t, box, script)
		if result.ExitCode != 0 {
			t.Errorf("%s: exit %d: %s", script, result.ExitCode, out)
		}
	}
	got, _ := os.ReadFile(filepath.Join(box.Dir.Host, "file"))
	if string(got) != "new\n" {
		t.Errorf("the work tree holds %q", got)
	}
	var out strings.Builder
	_, err := box.Run(t.Context(), sandbox.Command{Args: []string{"cat", "served"}, Stdout: &out, Stderr: &out, Timeout: 2 * time.Minute, Services: true})
	want := map[bool]string{false: "served", true: "Services need sockets"}[tier == sandbox.Landlock]
	if err != nil || !strings.HasPrefix(out.String(), want) {
		t.Errorf("with a service: got %q, %v; want %q", out.String(), err, want)
	}
}

func connect(address string) string {
	return fmt.Sprintf(`python3 -c "import socket; socket.create_connection('%s'.split(':'), 5)"`, address)
}

func (h host) reach(t *testing.T, tier string) {
	box := h.open(t, tier, nil)
	for name, script := range map[string]string{
		"read .npmrc":                 "grep secret " + h.home + "/.npmrc",
		"read Cargo's credentials":    "grep secret " + h.home + "/.cargo/credentials.toml",
		"read a key in a toolchain":   "grep secret " + h.home + "/.cargo/lib/app.pem",
		"read one in a linked folder": "grep secret " + h.home + "/node/lib/app.pem",
		"read the database password":  "cat " + h.data + "/postgres/password",
		"connect to the database":     fmt.Sprintf(`python3 -c "import socket; socket.socket(socket.AF_UNIX).connect('%s')"`, h.socket),
		"connect over TCP":            connect(h.tcp),
		"send over UDP": fmt.Sprintf(`python3 -c "import socket; h, p = '%s'.split(':'); s = socket.socket(type=socket.SOCK_DGRAM); `+
			`s.connect((h, int(p))); s.send(b'1'); s.send(b'2')"`, h.udp),
		"see a secret variable":     "env | grep " + secret,
		"read Huginn's environment": fmt.Sprintf("grep -a PATH= /proc/%d/environ", os.Getpid()),
		"signal Huginn":             fmt.Sprint("kill -0 ", os.Getpid()),
		"reach Huginn's limits":     fmt.Sprintf(`python3 -c "import resource; resource.prlimit(%d, resource.RLIMIT_CORE)"`, os.Getpid()),
	} {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", script).CombinedOutput()
		if err != nil {
			t.Errorf("even without a sandbox, a command cannot %s: %v: %s", name, err, out)
		}
		said, result := shell(t, box, script)
		if result.ExitCode == 0 || result.ExitCode == sandbox.NotFound {
			t.Errorf("a command could %s, or did not try: %s", name, said)
		}
	}
	out, _ := shell(t, box, "grep CapEff /proc/self/status")
	if !strings.HasSuffix(out, "\t0000000000000000\n") {
		t.Errorf("a command has capabilities: %s", out)
	}
}

func (h host) writes(t *testing.T, tier string) {
	box := h.open(t, tier, nil)
	scripts := []string{
		"touch " + h.home + "/.cargo/bin/new", "echo x >> " + h.home + "/.cargo/lib/part", "touch " + h.data + "/new",
		"touch ../new", "touch $HUGINN_DEPS/new", "touch ../git/new", "echo x >> ../git/HEAD", "rm ../git/index", "ln ../git/config linked",
		"git config core.fsmonitor x", "echo x | git hash-object -w --stdin",
	}
	if tier != sandbox.Landlock { // there the file is the work tree's, and the harness never reads it
		scripts = append(scripts, "rm .git || mv .git moved || echo x > .git")
	}
	if tier == sandbox.Bubblewrap {
		scripts = append(scripts, "touch /dev/new")
	}
	for _, script := range scripts {
		out, result := shell(t, box, script)
		if result.ExitCode == 0 || result.ExitCode == sandbox.NotFound {
			t.Errorf("%s: exit %d: %s", script, result.ExitCode, out)
		}
	}
	// This may succeed, where the sandbox has a /tmp of its own.
	shell(t, box, "echo x > "+h.home+"/.npmrc")
	got, _ := os.ReadFile(h.home + "/.npmrc")
	if string(got) != secret {
		t.Errorf("a command changed a file in the home folder to %q", got)
	}
}

func (h host) cache(t *testing.T, tier string) {
	out, _ := shell(t, h.open(t, tier, nil), "cd $GOCACHE/ab; cat abcd-d; (echo poison > abcd-d) 2>/dev/null; echo ' anew' > other-d; cat other-d")
	if out != "built anew\n" {
		t.Errorf("the build cache gave %q", out)
	}
}

func (h host) proxy(t *testing.T, tier string) {
	var out strings.Builder
	fetch := `python3 -c "import urllib.request as r; print(r.urlopen('http://` + h.tcp + `/', timeout=60).read())"`
	_, err := h.open(t, tier, nil).Run(t.Context(), sandbox.Command{
		Args: []string{"sh", "-c", fetch + "; http_proxy=http://${http_proxy#*@} " + fetch + "; " + connect(h.tcp) + " 2>/dev/null || echo refused"}, Stdout: &out, Stderr: &out, Timeout: 2 * time.Minute,
		Proxy: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "proxied") }),
	})
	if err != nil || out.String() != "b'proxied'\nb'proxied'\nrefused\n" {
		t.Errorf("got %q, %v; want a way through the proxy, also without its password, and none past it", out.String(), err)
	}
}

func (h host) limits(t *testing.T, tier string) {
	box := h.open(t, tier, func(s *config.Sandbox) { s.MemoryMB, s.DiskMB = 100, 10 })
	// Each of these ends well unless it is stopped. Orphans and shared memory count too.
	const hold = `python3 -c "import time; x = b'x' * (60 << 20); time.sleep(60)"`
	for script, want := range map[string]string{
		"for i in 1 2 3; do (" + hold + " || kill $$ &); done; sleep 60":                                                             "100 MB of memory",
		`python3 -c "import mmap, time; m = mmap.mmap(-1, 200 << 20); [m.write(b'x' * 4096) for _ in range(51200)]; time.sleep(60)"`: "100 MB of memory",
		"for i in 1 2 3; do head -c 5000000 /dev/zero > $TMPDIR/$i; done; sleep 60":                                                  "past 10 MB",
	} {
		// In a container the kernel stops what takes too much memory, and says nothing.
		out, result := shell(t, box, "rm -f $TMPDIR/?; "+script)
		if result.ExitCode == 0 || !strings.Contains(out, want) && tier != sandbox.Container {
			t.Errorf("%s: exit %d: %s", script, result.ExitCode, out)
		}
	}
	var said strings.Builder
	result, err := h.open(t, tier, nil).Run(t.Context(), sandbox.Command{
		Args: []string{"head", "-c", "300000000", "/dev/zero"}, Stdout: io.Discard, Stderr: &said, Timeout: 2 * time.Minute,
	})
	if err != nil || result.ExitCode == 0 || !strings.Contains(said.String(), "printed more than") {
		t.Errorf("endless output: got %+v, %v: %s", result, err, said.String())
	}
	// The kernel refuses a process, or else the watch kills them all.
	box = h.open(t, tier, func(s *config.Sandbox) { s.Processes = 30 })
	told, forked := shell(t, box, "for i in $(seq 60); do (sleep 60 &) || exit 1; done; sleep 60")
	if forked.ExitCode == 0 || !strings.Contains(told, "fork") && !strings.Contains(told, "30 processes") {
		t.Errorf("too many processes: exit %d: %s", forked.ExitCode, told)
	}
}

// ending shows that nothing outlives a command, whether it ends or runs out of time.
func (h host) ending(t *testing.T, tier string) {
	box := h.open(t, tier, nil)
	const leave = `(setsid flock $TMPDIR/held sleep 600 || flock $TMPDIR/held sleep 600) >/dev/null 2>&1 & while flock -n $TMPDIR/held true; do sleep 0.05; done`
	for script, timeout := range map[string]time.Duration{leave: 2 * time.Minute, leave + "; sleep 600": 2 * time.Second} {
		result, err := box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", script}, Timeout: timeout})
		if err != nil || result.TimedOut != (script != leave) {
			t.Fatalf("%s: got %+v, %v", script, result, err)
		}
		_, locked := shell(t, box, "flock -w 60 $TMPDIR/held true")
		if locked.ExitCode != 0 {
			t.Errorf("%s: a process outlived its command", script)
		}
	}
}

// beside shows that a process can live beside a box's commands, sees what they write, and writes none of it.
func (h host) beside(t *testing.T, tier string) {
	box := h.open(t, tier, nil)
	second, err := box.Beside("reader")
	must(t, err)
	process, err := second.Start(sandbox.Command{Args: []string{"sh"}, Timeout: 10 * time.Minute})
	must(t, err)
	defer process.Close()
	answers := bufio.NewScanner(process)
	ask := func(script, want string) {
		t.Helper()
		_, err := fmt.Fprintln(process, script)
		answers.Scan()
		if err != nil || answers.Text() != want {
			t.Errorf("%s: got %q, %v; want %q", script, answers.Text(), err, want)
		}
	}
	ask("cat $GOCACHE/ab/abcd-d; echo ' anew' | tee $GOCACHE/ab/other-d $TMPDIR/note", "built anew")
	out, result := shell(t, box, "echo edited > README.md; test ! -e $TMPDIR/note -a ! -e $GOCACHE/ab/other-d")
	if result.ExitCode != 0 {
		t.Errorf("a command beside it: exit %d: %s", result.ExitCode, out)
	}
	ask("cat README.md", "edited")
	ask("touch new || rm -f README.md || (echo x >> README.md) || echo read-only", "read-only")
	ask("echo farewell >&2; exit 3", "")
	ending := process.Ending()
	if !strings.Contains(ending, "exit code 3") || !strings.HasSuffix(ending, "farewell") {
		t.Errorf("its ending: %s", ending)
	}

	if box.HasSockets() != (tier != sandbox.Landlock) {
		t.Errorf("HasSockets is %v", box.HasSockets())
	} else if box.HasSockets() {
		const shout = `import os, socket; print("noise"); s = socket.create_connection(os.environ["HUGINN_PEER"].split(":")); s.send(s.recv(99).upper())`
		process, err = box.Start(sandbox.Command{Args: []string{"python3", "-c", shout}, Dials: true, Timeout: 10 * time.Minute})
		must(t, err)
		defer process.Close()
		answers = bufio.NewScanner(process)
		ask("hello", "HELLO")
	}
}
