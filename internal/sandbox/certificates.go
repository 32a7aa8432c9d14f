package sandbox

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// bundleVariables each name a file of trusted certificates to some programs.
var bundleVariables = []string{
	"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO",
	"CARGO_HTTP_CAINFO",
}

// Trust gives the variables with which commands trust a further authority, beside the machine's. Call it before any
// command has run, since it writes in the scratch folder.
func (b *Box) Trust(authority []byte) (env []string, err error) {
	const name = "certificates.pem"
	sources := []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}
	for _, variable := range bundleVariables {
		sources = append(sources, os.Getenv(variable))
		env = append(env, variable+"="+path.Join(b.Scratch.Inside, name))
	}
	slices.Sort(sources)
	bundle := authority
	for _, source := range slices.Compact(sources) {
		certificates, _ := os.ReadFile(source) // most are not there
		bundle = slices.Concat(bundle, []byte("\n"), certificates)
	}
	err = os.WriteFile(filepath.Join(b.Scratch.Host, name), bundle, 0o600)
	if err != nil {
		return nil, fmt.Errorf("give the sandbox its certificates: %w", err)
	}
	return env, nil
}
