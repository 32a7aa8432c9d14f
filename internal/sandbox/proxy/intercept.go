package proxy

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A project names its own private registries, in files that Huginn does not rewrite, so the sandbox asks for them over
// TLS. To add the credentials, the proxy answers in their name, with a certificate that only this set-up trusts.

// identity is the certificate for those registries, and in PEM, that of the authority which signed it.
type identity struct {
	certificate tls.Certificate
	authority   []byte
}

func newIdentity(registries []Mirror) (identity, error) {
	authority, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Huginn's proxy"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return identity{}, err
	}
	server := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "A private registry"},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, registry := range registries {
		address := net.ParseIP(registry.URL.Hostname())
		if address != nil {
			server.IPAddresses = append(server.IPAddresses, address)
		} else {
			server.DNSNames = append(server.DNSNames, registry.URL.Hostname())
		}
	}
	certificate, err := issue(server, &authority)
	if err != nil {
		return identity{}, fmt.Errorf("make a certificate for the private registries: %w", err)
	}
	return identity{certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Leaf.Raw})}, nil
}

// issue makes a certificate with a new key. Without an issuer, it signs itself.
func issue(template *x509.Certificate, issuer *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template.BasicConstraintsValid = true
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(0, 0, 7)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// Authority is the certificate that the set-up must trust, in PEM. It is nil if there is no private registry.
func (p *Proxy) Authority() []byte { return p.identity.authority }

// registryAt gives the address of the private registry to which a tunnel would lead, or nil.
func (p *Proxy) registryAt(target *url.URL) *url.URL {
	for _, registry := range p.rules.Registries {
		if registry.URL.Scheme == "https" && strings.EqualFold(endpoint(registry.URL), endpoint(target)) {
			return registry.URL
		}
	}
	return nil
}

// intercept serves the requests inside a tunnel. All go to the registry, whatever host they name.
func (p *Proxy) intercept(w http.ResponseWriter, r *http.Request, registry *url.URL) {
	conn, err := accept(w)
	if err != nil {
		return
	}
	ctx, ended := context.WithCancel(r.Context())
	defer ended()
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				ended()
			}
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.URL.Scheme = registry.Scheme
			r.URL.Host = registry.Host
			p.ServeHTTP(w, r)
		}),
	}
	settings := &tls.Config{Certificates: []tls.Certificate{p.identity.certificate}, MinVersion: tls.VersionTLS12}
	_ = server.Serve(&oneConnection{conn: tls.Server(conn, settings)}) // it returns once it has the connection
	<-ctx.Done()
	_ = conn.Close()
}

// oneConnection is a listener that has nothing more to give.
type oneConnection struct {
	conn  net.Conn
	given bool
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if l.given {
		return nil, net.ErrClosed
	}
	l.given = true
	return l.conn, nil
}

func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }

func (*oneConnection) Close() error { return nil }
