package sandbox

import (
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"time"
)

const portPollInterval = 50 * time.Millisecond

// relay joins a port in a sandbox's own network to a socket file, which is the only way in or out of it.
type relay struct {
	Socket string
	Port   int
}

// reach makes whatever is behind the socket appear on the port.
func (r relay) reach() error {
	port := strconv.Itoa(r.Port)
	dial := func() (net.Conn, error) { return net.Dial("unix", r.Socket) }
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		return err
	}
	go forward(listener, dial)
	// Some clients only try the first address of localhost. The machine may have no IPv6.
	listener, err = net.Listen("tcp", net.JoinHostPort("::1", port))
	if err == nil {
		go forward(listener, dial)
	}
	return nil
}

// offer waits for something to listen on the port, and then makes it appear behind the socket.
// It only ends with its process, whose time is limited.
func (r relay) offer() {
	dial := func() (net.Conn, error) { return net.Dial("tcp", net.JoinHostPort("localhost", strconv.Itoa(r.Port))) }
	for {
		probe, err := dial()
		if err == nil {
			probe.Close()
			break
		}
		time.Sleep(portPollInterval)
	}
	listener, err := net.Listen("unix", r.Socket)
	if err == nil {
		forward(listener, dial)
	}
}

func forward(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		accepted, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer accepted.Close()
			dialled, err := dial()
			if err == nil {
				Splice(accepted, dialled)
			}
		}()
	}
}

func runBesideRelays(o orders, args []string) error {
	for _, r := range o.Reach {
		err := r.reach()
		if err != nil {
			return err
		}
	}
	if o.Offer != nil {
		go o.Offer.offer()
	}
	command := exec.Command(args[0], args[1:]...)
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	return command.Run()
}

// Splice copies between two connections until both directions have ended, and closes them.
func Splice(a, b io.ReadWriteCloser) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		copyToEnd(a, b)
	}()
	copyToEnd(b, a)
	<-done
	_, _ = a.Close(), b.Close()
}

// copyToEnd passes the end of a stream on. A client may say that it is done, and still wait for the answer.
func copyToEnd(to, from io.ReadWriteCloser) {
	_, err := io.Copy(to, from)
	half, canHalfClose := to.(interface{ CloseWrite() error })
	if err == nil && canHalfClose {
		_ = half.CloseWrite()
		return
	}
	_, _ = to.Close(), from.Close()
}
