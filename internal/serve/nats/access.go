package nats

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Access is the servers of one NATS cluster, and what lets a worker in. It prints as their hosts alone.
type Access struct {
	servers []*url.URL
	// creds is what was in credsFile at the start. The client reads the file anew for each connection.
	credsFile, creds string
}

// maxCreds is far more than a token and a seed need.
const maxCreds = 1 << 20

// ReadAccess takes URLs with commas between them, and the path of a .creds file or nothing. Its error repeats neither.
//
// It is stricter than the client, for which a password with a bare slash or comma would become part of a host, and be
// shown.
func ReadAccess(urls, credsFile string) (access Access, err error) {
	for part := range strings.SplitSeq(urls, ",") {
		part = strings.TrimSpace(part)
		server, err := url.Parse(part)
		if err != nil || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, server.Scheme) ||
			server.Hostname() == "" ||
			strings.ContainsAny(part, "?#") ||
			strings.Contains(server.Path, "@") {
			return Access{}, errors.New(
				"the NATS URL cannot be read; write it as nats://user:password@host:4222, with any of , / ? # % in a password percent-encoded",
			)
		}
		access.servers = append(access.servers, server)
	}
	access.credsFile = credsFile
	if credsFile != "" {
		access.creds, err = readCreds(credsFile)
	}
	failed, ok := errors.AsType[*os.PathError](err)
	if ok { // the path may be the file's content, given by mistake
		return Access{}, fmt.Errorf(
			"the NATS credentials cannot be read: %w; give the path of a .creds file",
			failed.Err,
		)
	}
	return access, err
}

func readCreds(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxCreds+1))
	if len(content) > maxCreds {
		return "", errors.New("the NATS credentials are over 1 MiB; give the path of a .creds file")
	}
	return string(content), err
}

// String names the hosts.
func (a Access) String() string { return a.join(func(server *url.URL) string { return server.Host }) }

// urls is for the client, which would split a password at a comma.
func (a Access) urls() string {
	return a.join(func(server *url.URL) string { return strings.ReplaceAll(server.String(), ",", "%2C") })
}

func (a Access) join(write func(*url.URL) string) string {
	parts := make([]string, len(a.servers))
	for i, server := range a.servers {
		parts[i] = write(server)
	}
	return strings.Join(parts, ",")
}

// Secrets lists what has to be masked.
func (a Access) Secrets() (secrets []string) {
	for _, server := range a.servers {
		password, given := server.User.Password()
		if given {
			secrets = append(secrets, password)
		} else if server.User != nil { // a name alone is a token
			secrets = append(secrets, server.User.Username())
		}
	}
	if a.creds != "" {
		secrets = append(secrets, a.creds)
	}
	return secrets
}
