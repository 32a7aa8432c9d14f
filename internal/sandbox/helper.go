package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
)

const helperVerb = "__sandbox"

// orders are for the running program, when it is started again as a sandbox's helper.
type orders struct {
	// Confine applies Landlock and seccomp. Only Port, if set, may be connected to.
	Confine     bool
	Read, Write []string
	// Socket, if set, is made reachable on Port, in a sandbox that has a network of its own.
	Socket string
	Port   int
}

func (o orders) command(args ...string) ([]string, error) {
	self, err := os.Executable()
	if o.Socket != "" {
		self = helperPath
	}
	encoded, encodeErr := json.Marshal(o)
	return append([]string{self, helperVerb, string(encoded)}, args...), errors.Join(err, encodeErr)
}

// Helper does a helper's work and exits, if the program was started as one. Call it first in main and in TestMain.
func Helper() {
	const verb, first = 1, 3
	if len(os.Args) <= first || os.Args[verb] != helperVerb {
		return
	}
	var o orders
	err := json.Unmarshal([]byte(os.Args[verb+1]), &o)
	if err == nil && o.Confine {
		err = execConfined(o, os.Args[first:])
	} else if err == nil {
		err = runBesideRelay(o, os.Args[first:])
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(NotFound)
	}
	os.Exit(0)
}

func runBesideRelay(o orders, args []string) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", o.Port))
	if err != nil {
		return err
	}
	go func() {
		for {
			inner, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer inner.Close()
				if outer, err := net.Dial("unix", o.Socket); err == nil {
					Splice(inner, outer)
				}
			}()
		}
	}()
	command := exec.Command(args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}

// Splice copies between two connections until either ends, and closes both.
func Splice(a, b io.ReadWriteCloser) {
	copyAndClose := func(to, from io.ReadWriteCloser) {
		_, _ = io.Copy(to, from)
		_, _ = to.Close(), from.Close()
	}
	go copyAndClose(a, b)
	copyAndClose(b, a)
}
