package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
)

const helperVerb = "__sandbox"

// orders are for the running program, when it is started again as a sandbox's helper.
type orders struct {
	// Confine applies Landlock and seccomp. Only Port, if set, may be connected to.
	Confine     bool
	Read, Write []string
	Port        int
	// Reach lists what is made reachable in a sandbox that has a network of its own, and Offer what it serves.
	Reach []relay
	Offer *relay
	// Peer joins the first connection that the command makes to $HUGINN_PEER with the standard input and output.
	Peer bool
}

func (o orders) command(args ...string) ([]string, error) {
	self, err := os.Executable()
	encoded, encodeErr := json.Marshal(o)
	return append([]string{self, helperVerb, string(encoded)}, args...), errors.Join(err, encodeErr)
}

// help puts the helper in front of a launch, inside the box.
func (b *Box) help(l *launch, o orders) (err error) {
	l.args, err = o.command(l.args...)
	if err == nil && b.sandbox.ownRoot {
		l.mounts = append(l.mounts, mount{Folder: Folder{l.args[0], helperPath}})
		l.args[0] = helperPath
	}
	return err
}

// Helper does a helper's work and exits, if the program was started as one. Call it first in main and in TestMain.
func Helper() {
	const verb, first = 1, 3
	if len(os.Args) <= first || os.Args[verb] != helperVerb {
		return
	}
	var o orders
	err := json.Unmarshal([]byte(os.Args[verb+1]), &o)
	switch {
	case err != nil:
	case o.Confine:
		err = execConfined(o, os.Args[first:])
	case o.Peer:
		err = runAsPeer(os.Args[first:])
	default:
		err = runBesideRelays(o, os.Args[first:])
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if ok {
		os.Exit(shellCode(exit))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(NotFound)
	}
	os.Exit(0)
}

// shellCode is an exit code as a shell gives it, also for a signal.
func shellCode(exit *exec.ExitError) int {
	const signalled = 128
	status, ok := exit.Sys().(syscall.WaitStatus)
	if ok && status.Signaled() {
		return signalled + int(status.Signal())
	}
	return exit.ExitCode()
}

func runAsPeer(args []string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	accepted := make(chan struct{})
	go func() {
		defer close(accepted)
		inner, err := listener.Accept()
		listener.Close()
		if err == nil {
			go func() { _, _ = io.Copy(inner, os.Stdin); inner.Close() }()
			_, _ = io.Copy(os.Stdout, inner)
		}
	}()
	command := exec.Command(args[0], args[1:]...)
	command.Env = append(os.Environ(), "HUGINN_PEER="+listener.Addr().String())
	command.Stdout = os.Stderr
	command.Stderr = os.Stderr
	err = command.Run()
	listener.Close()
	<-accepted // its last words
	return err
}
