package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// relayPort is where the proxy appears in a sandbox with a network of its own.
const relayPort = 3128

// proxyEndpoint serves a proxy to one command.
type proxyEndpoint struct {
	env   []string
	close func()
}

func (b *Box) openProxyEndpoint(proxy http.Handler, l *launch) (proxyEndpoint, error) {
	// A socket's path must be short, so it cannot be in the workspace.
	dir, err := os.MkdirTemp("", "huginn-")
	if err != nil {
		return proxyEndpoint{}, err
	}
	listener, port, err := b.listen(filepath.Join(dir, "proxy"), l)
	if err != nil {
		_ = os.RemoveAll(dir)
		return proxyEndpoint{}, err
	}
	// Anyone on the machine can reach its loopback, so the proxy has a password. Debian's npm leaves that out, so
	// it is not asked of the private socket, nor of Huginn's own user.
	login := "huginn:" + rand.Text()
	wanted := []byte("Basic " + base64.StdEncoding.EncodeToString([]byte(login)))
	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), wanted) == 1 || b.sandbox.ownRoot ||
			isOwn(r.RemoteAddr, port) {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Proxy-Authenticate", `Basic realm="huginn"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
	})
	go func() { _ = server.Serve(listener) }()

	g := proxyEndpoint{close: func() { cancel(); _, _ = server.Close(), os.RemoveAll(dir) }}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"} {
		g.env = append(g.env, fmt.Sprintf("%s=http://%s@127.0.0.1:%d", name, login, port))
	}
	return g, nil
}

// isOwn reports whether Linux lists a connection to a loopback port as this user's.
func isOwn(remote string, port int) bool {
	from, err := netip.ParseAddrPort(remote)
	if err != nil || !from.Addr().Is4() {
		return false
	}
	listed := func(ip [4]byte, port int) string {
		return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(ip[:]), port)
	}
	local, peer := listed(from.Addr().As4(), int(from.Port())), listed([4]byte{127, 0, 0, 1}, port)
	table, _ := os.ReadFile("/proc/net/tcp")
	for line := range strings.Lines(string(table)) {
		const established, uid = "01", 7
		f := strings.Fields(line)
		if len(f) > uid && f[1] == local && f[2] == peer && f[3] == established {
			return f[uid] == strconv.Itoa(os.Getuid())
		}
	}
	return false
}

func (b *Box) listen(socket string, l *launch) (listener net.Listener, port int, err error) {
	if !b.sandbox.ownRoot {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			l.port = listener.Addr().(*net.TCPAddr).Port
		}
		return listener, l.port, err
	}
	err = b.help(l, orders{Reach: []relay{{socketPath, relayPort}}})
	if err != nil {
		return nil, 0, err
	}
	l.mounts = append(l.mounts, mount{Folder: Folder{socket, socketPath}})
	listener, err = net.Listen("unix", socket)
	return listener, relayPort, err
}
