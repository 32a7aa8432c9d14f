//go:build slow

package deploy_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/serve/servetest"
)

// cluster is a real API server, with no node.
type cluster struct {
	t   *testing.T
	dir string
}

func startCluster(t *testing.T) cluster {
	c := cluster{t, t.TempDir()}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	servetest.Must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	servetest.Must(t, err)
	keyFile := c.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	store, server, token := "http://"+servetest.FreeAddress(t), servetest.FreeAddress(t), rand.Text()
	_, port, _ := net.SplitHostPort(server)
	c.start("etcd", "--data-dir", filepath.Join(c.dir, "etcd"), "--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", "http://"+servetest.FreeAddress(t))
	c.start("kube-apiserver", "--etcd-servers", store, "--cert-dir", c.dir, "--bind-address=127.0.0.1", "--secure-port", port,
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=https://issuer.invalid", "--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--token-auth-file", c.write("tokens", token+",admin,1,system:masters\n"), "--disable-admission-plugins=ServiceAccount")
	c.write("kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, users: [{name: c, user: {token: %s}}],
  clusters: [{name: c, cluster: {server: "https://%s", certificate-authority: apiserver.crt}}], contexts: [{name: c, context: {cluster: c, user: c}}]}`,
		token, server))
	for began := time.Now(); ; time.Sleep(time.Second) {
		said, err := c.try("", "kubectl", "get", "namespace", "default")
		if err == nil {
			return c
		}
		if time.Since(began) > 4*time.Minute {
			log, _ := os.ReadFile(filepath.Join(c.dir, "kube-apiserver.log"))
			t.Fatalf("the API server does not answer: %s\n%s", said, log[max(len(log)-3000, 0):])
		}
	}
}

func (c cluster) write(name, content string) (path string) {
	path = filepath.Join(c.dir, name)
	servetest.Must(c.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (c cluster) start(program string, args ...string) {
	log, err := os.Create(filepath.Join(c.dir, program+".log"))
	servetest.Must(c.t, err)
	defer log.Close()
	server := exec.Command(program, args...)
	server.Stdout, server.Stderr = log, log
	servetest.Must(c.t, server.Start())
	c.t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
}

// try runs kubectl or helm against the cluster.
func (c cluster) try(stdin string, args ...string) (said string, err error) {
	command := exec.CommandContext(c.t.Context(), args[0], args[1:]...)
	command.Env = []string{"HOME=" + c.dir, "KUBECONFIG=" + filepath.Join(c.dir, "kubeconfig")}
	command.Stdin = strings.NewReader(stdin)
	out, err := command.CombinedOutput()
	return string(out), err
}

func (c cluster) run(args ...string) string {
	c.t.Helper()
	said, err := c.try("", args...)
	if err != nil {
		c.t.Fatalf("%v: %v\n%s", args, err, said)
	}
	return said
}

// get gives a part of an object as the server has stored it.
func (c cluster) get(object, path string) string {
	c.t.Helper()
	return c.run("kubectl", "get", object, "--output", "jsonpath={"+path+"}")
}

// admit asks whether the server would take a deployment's pod in a namespace.
func (c cluster) admit(deployment, namespace string) (said string, err error) {
	spec := json.RawMessage(c.get("deployment/"+deployment, ".spec.template.spec"))
	pod := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, "spec": %s}`, spec)
	return c.try(pod, "kubectl", "create", "--dry-run=server", "--namespace", namespace, "--filename", "-")
}
