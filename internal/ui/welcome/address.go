package welcome

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// webAddress reads an address as people type it. Without a scheme it takes https, unless isPlain holds for its host.
func webAddress(written string, isPlain func(host string) bool) (*url.URL, error) {
	bare := !strings.Contains(written, "://")
	if bare {
		written = "https://" + written
	}
	address, err := url.Parse(written)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("not a web address")
	}
	if bare && address.Port() != "443" && isPlain(strings.ToLower(address.Hostname())) {
		address.Scheme = "http"
	}
	return address, nil
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host) // the zero address is none of these
	return host == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

// isPrivate holds for a host that the internet cannot reach.
func isPrivate(host string) bool {
	ip, err := netip.ParseAddr(host)
	if err == nil {
		return !ip.IsGlobalUnicast() || ip.IsPrivate()
	}
	endsHost := func(ending string) bool { return strings.HasSuffix(host, ending) }
	return !strings.Contains(host, ".") || slices.ContainsFunc([]string{".local", ".internal"}, endsHost)
}
