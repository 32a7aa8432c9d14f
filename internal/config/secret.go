package config

import (
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// PrivateKey reads the App's RSA key, and gives it as clean PEM.
func (g GitHub) PrivateKey() ([]byte, error) {
	o := Operator{GitHub: g}
	wrong := func(complaint string) ([]byte, error) {
		return nil, o.wrong(
			&o.GitHub.PrivateKeyFile,
			complaint+"; set it to the path of the .pem file from the App's settings page on GitHub",
		)
	}
	const longestShown = 255 // a key is longer, even in base64
	path := g.PrivateKeyFile
	switch {
	case path == "":
		return wrong("is not set")
	case strings.Contains(path, "-----"):
		return wrong("holds the key itself")
	}
	name := "a file"
	if len(g.PrivateKeyFile) <= longestShown {
		name = fmt.Sprintf("%q,", g.PrivateKeyFile)
	}
	data, err := readLimited(g.PrivateKeyFile)
	if err != nil {
		return wrong(fmt.Sprintf("names %s which cannot be read: %v", name, withoutPath(err)))
	}
	data, _ = plainText(data) // what is not text holds no key
	block, _ := pem.Decode(data)
	if block != nil && isRSAKey(block.Bytes) {
		return pem.EncodeToMemory(block), nil
	}
	return wrong(fmt.Sprintf("names %s which holds no unencrypted RSA private key", name))
}

func isRSAKey(der []byte) bool {
	_, err := x509.ParsePKCS1PrivateKey(der)
	if err == nil {
		return true
	}
	key, _ := x509.ParsePKCS8PrivateKey(der)
	_, ok := key.(*rsa.PrivateKey)
	return ok
}

// WebhookSecrets are those with which a delivery may be signed.
func (g GitHub) WebhookSecrets() []string {
	return slices.DeleteFunc(
		[]string{g.WebhookSecret, g.PreviousWebhookSecret},
		func(secret string) bool { return strings.TrimSpace(secret) == "" },
	)
}

// Secrets lists the texts that must never be shown, longest first. The private key is there line by line.
func (o Operator) Secrets() []string {
	secrets := []string{
		o.GitHub.WebhookSecret,
		o.GitHub.PreviousWebhookSecret,
		o.GitHub.ClientSecret,
		o.Model.APIKey,
		o.Model.Fallback.APIKey,
		o.ConsoleToken,
	}
	for _, address := range append([]string{o.DatabaseURL, o.Model.URL, o.Model.Fallback.URL, o.GitHub.APIURL}, o.Model.Peers...) {
		secrets = append(secrets, passwords(address)...)
	}
	secrets = append(secrets, o.registryTokens()...)
	secrets = append(secrets, o.chatSecrets()...)
	for _, server := range o.MCP {
		secrets = slices.Concat(
			secrets,
			[]string{server.Token},
			passwords(server.URL),
			slices.Collect(maps.Values(server.Secrets)),
		)
	}
	key, _ := o.GitHub.PrivateKey() // a key that cannot be read cannot leak
	for line := range strings.Lines(string(key)) {
		line = strings.TrimSpace(line)
		if len(line) >= 16 && !strings.HasPrefix(line, "-----") {
			secrets = append(secrets, line)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return strings.Compare(a, b)
	})
	return slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return secret == "" })
}

var (
	// These are patterns because a URL that does not parse holds a password all the same.
	userAndPassword = regexp.MustCompile(`://[^:/@]*:(.+)@`)
	passwordOption  = regexp.MustCompile(`(?i)(?:password|key|token)\s*=\s*(?:'((?:\\.|[^'])*)'|([^\s&]+))`)
)

// passwords finds those in a URL or a Postgres connection string, as written and as meant.
func passwords(address string) (found []string) {
	match := userAndPassword.FindStringSubmatch(address)
	if match != nil {
		found = append(found, match[1])
	}
	for _, match := range passwordOption.FindAllStringSubmatch(address, -1) {
		found = append(found, match[1]+match[2])
	}
	for _, written := range found {
		meant, err := url.PathUnescape(written)
		if err == nil {
			found = append(found, meant)
		}
	}
	return found
}

// OwnFiles are Huginn's, by their real paths. They may lie in a person's work tree, and are no part of it.
func (o Operator) OwnFiles() (paths []string) {
	for _, path := range []string{o.DataDir, o.GitHub.PrivateKeyFile} {
		absolute, err := filepath.Abs(path)
		if err == nil && path != "" {
			resolved, _ := filepath.EvalSymlinks(absolute) // one that is not there holds nothing
			paths = append(paths, cmp.Or(resolved, absolute))
		}
	}
	return paths
}
