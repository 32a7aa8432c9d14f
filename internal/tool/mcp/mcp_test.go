package mcp

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, server config.MCPServer) (servers *Servers, warnings *[]error) {
	t.Helper()
	server.Name, server.Repositories, server.Roles, warnings = "ref", []string{"Example/*"}, []string{"executor"}, new([]error)
	servers = &Servers{
		Settings: []config.MCPServer{server}, Repository: "example/shop",
		Wrap: func(_, output string) string { return "[" + output + "]" }, Warn: func(_ string, err error) { *warnings = append(*warnings, err) },
	}
	t.Cleanup(servers.Close)
	return servers, warnings
}

func expect(t *testing.T, tools []agent.Tool, name, arguments, want string) {
	t.Helper()
	i := slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Spec().Name == "ref__"+name })
	if i < 0 {
		t.Fatalf("%s is not among %d tools", name, len(tools))
	}
	result, err := tools[i].Call(t.Context(), arguments)
	if agent.Refused(err) {
		result.Text, err = "refused: "+err.Error(), nil
	}
	must(t, err)
	if !strings.Contains(result.Text, want) {
		t.Errorf("%s gave %q, want %q", name, result.Text, want)
	}
}

func TestAServerOverStdio(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "note.txt"), []byte("hello"), 0o600))
	servers, _ := open(t, config.MCPServer{Command: []string{"mcp-server-filesystem", dir}, Tools: []string{"read_text_file"}})
	forCritic := servers.Tools(t.Context(), "critic")
	if forCritic != nil {
		t.Errorf("another role gets %d tools", len(forCritic))
	}
	tools := servers.Tools(t.Context(), "executor")
	if len(tools) != 1 || !json.Valid(tools[0].Spec().Parameters) {
		t.Fatalf("got %v", tools)
	}
	expect(t, tools, "read_text_file", fmt.Sprintf(`{"path": %q}`, filepath.Join(dir, "note.txt")), "[hello]")
	expect(t, tools, "read_text_file", fmt.Sprintf(`{"path": %q}`, filepath.Join(dir, "gone.txt")), "refused: ref__read_text_file reported an error")
	expect(t, tools, "read_text_file", `{"path": `, "not a valid JSON object")
}

func TestAToolThatMayChangeSomethingHasToBeListed(t *testing.T) {
	t.Parallel()
	for _, listed := range [][]string{nil, {"read_text_file", "write_file"}} {
		connection, err := Connect(t.Context(), config.MCPServer{Command: []string{"mcp-server-filesystem", t.TempDir()}, Tools: listed})
		must(t, err)
		connection.Close()
		offered, writes := connection.Names(), listed != nil
		if !slices.Contains(offered, "read_text_file") || slices.Contains(offered, "write_file") != writes || slices.Contains(connection.Unlisted(), "write_file") == writes {
			t.Errorf("with %v it offers %v, and not %v", listed, offered, connection.Unlisted())
		}
	}
}

func TestAServerOverHTTPThatIsSlowAndThenDies(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().(*net.TCPAddr)
	must(t, listener.Close())
	process := exec.Command("mcp-server-everything", "streamableHttp")
	process.Env = append(os.Environ(), fmt.Sprint("PORT=", address.Port))
	must(t, process.Start())
	t.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	for tries := 0; ; tries++ {
		connection, err := net.Dial("tcp", address.String())
		if err == nil {
			must(t, connection.Close())
			break
		} else {
			time.Sleep(100 * time.Millisecond)
			if tries == 1200 {
				t.Fatal(err)
			}
		}
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address.String()})
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(guarded.Close)

	servers, warnings := open(t, config.MCPServer{URL: guarded.URL + "/mcp", Token: "token"})
	tools := servers.Tools(t.Context(), "executor")
	expect(t, tools, "get-sum", `{"a": 2, "b": 40}`, "42")
	expect(t, tools, "get-tiny-image", "", "An image or a sound is left out.")
	connection := servers.connections["ref"]
	connection.timeout = 100 * time.Millisecond
	expect(t, tools, "trigger-long-running-operation", `{"duration": 600, "steps": 1}`, "gave no answer within 100ms")
	connection.timeout = time.Minute
	expect(t, tools, "echo", `{"message": "still here"}`, "still here")

	must(t, process.Process.Kill())
	_, _ = process.Process.Wait()
	expect(t, tools, "echo", `{"message": "x"}`, "refused: ref__echo failed")
	for range 2 {
		tools := servers.Tools(t.Context(), "executor")
		if tools != nil || len(*warnings) != 1 {
			t.Errorf("a dead server gives %d tools, with the warnings %v", len(tools), *warnings)
		}
	}
}
