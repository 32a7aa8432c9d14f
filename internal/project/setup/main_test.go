//go:debug x509usefallbackroots=1
package setup_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

type files = sandboxtest.Files

// password is what the Go and Python registries want.
const password = "made-up-password"

func TestMain(m *testing.M) {
	sandbox.Helper()
	registry := serveRegistry()
	loggedIn := strings.Replace(registry.URL, "//", "//user:"+password+"@", 1)
	// The machine's package managers know no other registry.
	for name, value := range map[string]string{
		"GOPROXY": loggedIn + "/go", "GOSUMDB": "off", "GOPRIVATE": "none", "GOENV": "off", "PIP_CONFIG_FILE": os.DevNull, "PIP_INDEX_URL": loggedIn + "/py/simple",
		"PIP_EXTRA_INDEX_URL": "", "npm_config_registry": registry.URL + "/npm/", "CARGO_HOME": os.DevNull,
	} {
		err := os.Setenv(name, value)
		if err != nil {
			panic(err)
		}
	}
	err := trustLocalhost()
	if err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// localhost is a certificate for that name.
var localhost tls.Certificate

// trustLocalhost makes it, and has this process trust it. So the proxy does, and the sandbox does not.
func trustLocalhost() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(24 * time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	localhost = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return err
	}
	roots.AppendCertsFromPEM(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	x509.SetFallbackRoots(roots)
	return nil
}

// serveRegistry offers a Go module in two versions, two wheels and an npm package.
func serveRegistry() *httptest.Server {
	content := map[string]string{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, _ := r.BasicAuth()
		found, ok := content[r.URL.Path]
		if given != password && !strings.HasPrefix(r.URL.Path, "/npm/") {
			w.WriteHeader(http.StatusUnauthorized)
		} else if ok {
			_, _ = w.Write([]byte(found))
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	for _, version := range []string{"v1.0.0", "v1.1.0"} {
		const module = "module example.com/greet\n"
		at, in := "/go/example.com/greet/@v/"+version, "example.com/greet@"+version
		content[at+".info"], content[at+".mod"] = fmt.Sprintf(`{"Version": %q}`, version), module
		content[at+".zip"] = zipped(files{in + "/go.mod": module, in + "/greet.go": "package greet // " + version + "\n"})
	}
	for _, name := range []string{"greet", "pytest"} {
		wheel, info := name+"-1.0-py3-none-any.whl", name+"-1.0.dist-info/"
		content["/py/simple/"+name+"/"] = fmt.Sprintf(`<!DOCTYPE html><a href="/py/%s">%[1]s</a>`, wheel)
		content["/py/"+wheel] = zipped(files{
			name + ".py": "WORD = 'hello'\n", info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n",
			info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", info + "RECORD": "",
		})
	}
	content["/npm/greet"] = fmt.Sprintf(`{"name": "greet", "dist-tags": {"latest": "1.0.0"},
		"versions": {"1.0.0": {"name": "greet", "version": "1.0.0", "dist": {"tarball": "http://%s/npm/greet.tgz"}}}}`, server.Listener.Addr())
	content["/npm/greet.tgz"] = tarred(files{"package/package.json": `{"name": "greet", "version": "1.0.0"}`, "package/index.js": "module.exports = 'hello'"})
	server.Start()
	return server
}

// Writes to memory cannot fail.
func zipped(contents files) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range contents {
		file, _ := archive.Create(name)
		_, _ = file.Write([]byte(content))
	}
	_ = archive.Close()
	return out.String()
}

func tarred(contents files) string {
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	archive := tar.NewWriter(packed)
	for name, content := range contents {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))})
		_, _ = archive.Write([]byte(content))
	}
	_, _ = archive.Close(), packed.Close()
	return out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// usual is the machine that most tests share, since asking its package managers is slow.
var usual = sync.OnceValues(func() (*setup.Machine, error) {
	found, err := sandbox.New(context.Background(), sandboxtest.Settings)
	return &setup.Machine{Sandbox: found, Settings: sandboxtest.Settings}, err
})

// project is a repository whose default branch is at main.
type project struct {
	sandboxtest.Repo
	t            *testing.T
	machine      *setup.Machine
	main, shared string
	// ran lists the install commands of all its runs.
	ran []string
}

func newProject(t *testing.T, contents files) *project {
	t.Helper()
	machine, err := usual()
	must(t, err)
	p := &project{Repo: sandboxtest.NewRepo(t), t: t, machine: machine, shared: tempDir(t)}
	p.main = p.Add("", contents)
	return p
}

// tempDir is for folders that Go makes read-only.
func tempDir(t *testing.T) string {
	dir := t.TempDir()
	t.Cleanup(func() { must(t, gitops.RemoveAll(dir)) })
	return dir
}

// run is a new run's installer.
func (p *project) run() *setup.Installer {
	p.t.Helper()
	return &setup.Installer{
		Machine: p.machine, Mirror: p.Mirror, Trusted: p.main, Shared: p.shared, Private: tempDir(p.t),
		Progress: func(line string) { p.ran = append(p.ran, line) },
	}
}

// shell runs a script in a new checkout of a commit, and gives its output.
func (p *project) shell(run *setup.Installer, commit, script string) string {
	p.t.Helper()
	workspace, err := p.Checkout(p.t.Context(), filepath.Join(tempDir(p.t), "workspace"), commit)
	must(p.t, err)
	box, err := run.OpenBuilt(p.t.Context(), workspace, commit)
	failed, ok := errors.AsType[*sandbox.SetupError](err)
	if ok {
		p.t.Fatalf("%v\n%s", err, failed.Output)
	}
	must(p.t, err)
	var out strings.Builder
	_, err = box.Run(p.t.Context(), sandbox.Command{Args: sandbox.Shell(script), Stdout: &out, Stderr: &out, Timeout: 3 * time.Minute, Services: true})
	must(p.t, err)
	return strings.TrimSpace(out.String())
}

// failure is what a set-up that must fail said.
func (p *project) failure(run *setup.Installer, commit string) *sandbox.SetupError {
	p.t.Helper()
	_, err := run.Notes(p.t.Context(), commit)
	failed, ok := errors.AsType[*sandbox.SetupError](err)
	if !ok {
		p.t.Fatalf("got %v, want a failed set-up", err)
	}
	return failed
}
