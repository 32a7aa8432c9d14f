package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

// through opens a tunnel by way of the machine's own proxy.
func through(ctx context.Context, upstream *url.URL, address string) (net.Conn, error) {
	dial := (&net.Dialer{Timeout: connectLimit}).DialContext
	if upstream.Scheme == "https" {
		dial = (&tls.Dialer{NetDialer: &net.Dialer{Timeout: connectLimit}}).DialContext
	}
	conn, err := dial(ctx, "tcp", endpoint(upstream))
	if err != nil {
		return nil, err
	}
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: address},
		Host:   address,
		Header: http.Header{},
	}
	if upstream.User != nil {
		request.Header.Set("Proxy-Authorization", basic(upstream.User))
	}
	err = errors.Join(conn.SetDeadline(time.Now().Add(connectLimit)), request.Write(conn))
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the machine's proxy answered %s", response.Status)
	}
	err = cmp.Or(err, conn.SetDeadline(time.Time{}))
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func portOf(address *url.URL) string {
	return cmp.Or(address.Port(), map[string]string{"https": "443"}[address.Scheme], "80")
}

func endpoint(address *url.URL) string { return net.JoinHostPort(address.Hostname(), portOf(address)) }

func basic(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}
