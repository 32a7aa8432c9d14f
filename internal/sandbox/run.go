package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/text"
)

// Command is a program to run in a box.
type Command struct {
	Args []string
	// Dir is relative to the work tree.
	Dir string
	// Env holds NAME=value pairs beside the box's own.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Timeout is required. When it is over, every process that the command started is killed.
	Timeout time.Duration
	// Services starts the box's services first. They end with the command.
	Services bool
	// Proxy, if set, is an HTTP proxy that the command's variables point to: its only way to a network.
	Proxy http.Handler
	// Dials is for a program that talks over a socket only. It is to connect to the address in $HUGINN_PEER,
	// and that connection takes the place of its standard input and output. See Box.HasSockets.
	Dials bool
	// Servers are reached on their ports of localhost.
	Servers []*Server

	// is is set if the command is a server's.
	is *Server
}

// OwnProgramsFirst is an assignment that puts the current folder's own programs first on PATH, as a package manager does.
func OwnProgramsFirst() string {
	own := known.Gather(func(t *lang.Toolchain) []string { return t.Machine.Path })
	return `PATH="` + strings.Join(append(own, "$PATH"), ":") + `"`
}

// Shell gives the arguments that run a shell line with words added to its end, and the project's own programs first.
func Shell(line string, words ...string) []string {
	line = OwnProgramsFirst() + "; " + strings.TrimSpace(line)
	if len(words) > 0 {
		line += ` "$@"`
	}
	return append([]string{"sh", "-c", line, "sh"}, words...)
}

// NotFound is the exit code for a program that is not there, and for a service that does not start.
const NotFound = lang.NotFound

// Result is how a command ended.
type Result struct {
	// ExitCode is -1 for a command that was killed. If that was for a limit other than time, its output says which.
	ExitCode int
	TimedOut bool
	Took     time.Duration
}

// launch is a process to start on the machine.
type launch struct {
	args    []string
	dir     string
	timeout time.Duration
	// hostEnv is for the program that confines. The command's own variables never reach it.
	hostEnv []string
	// env holds those, and limits is the program that has the kernel bound it, if there is one.
	env, limits []string
	mounts      []mount
	// port is where the proxy is on the machine's own loopback, if there is one.
	port int
	// supervised is set if the first process ends the others when it is signalled.
	supervised bool
	// stop, if set, ends what killing the process group would not.
	stop func(context.Context)
}

// prepare puts programs in front that set the limits and the variables.
func (l *launch) prepare() {
	l.args = slices.Concat(l.limits, []string{"/usr/bin/env", "--"}, l.env, l.args)
}

// supervise puts a shell in front, which ends the whole process group when Huginn dies.
func (l *launch) supervise() {
	l.args = append(
		[]string{"/bin/sh", "-c", `trap 'kill -9 0' TERM; exec 3<&0; "$@" <&3 3<&- & wait $!`, "sh"},
		l.args...)
	l.supervised = true
}

// Run runs a command to its end. A command that fails or is killed is a result, not an error.
func (b *Box) Run(ctx context.Context, command Command) (Result, error) {
	if command.Timeout <= 0 || len(command.Args) == 0 {
		return Result{}, errors.New("sandbox: a command needs arguments and a time limit")
	}
	b.busy.Lock()
	defer b.busy.Unlock()
	l := &launch{
		args: command.Args, dir: path.Join(b.Dir.Inside, command.Dir), timeout: command.Timeout,
		hostEnv: []string{}, env: slices.Concat(b.env, command.Env), limits: b.sandbox.rlimits(),
	}
	if command.Services && len(b.options.Services) > 0 {
		l.args = append([]string{"sh", "-c", b.servicesScript(), "sh"}, l.args...)
	}
	if command.Dials {
		err := b.help(l, orders{Peer: true})
		if err != nil {
			return Result{}, err
		}
	}
	err := b.joinServers(l, command)
	if err != nil {
		return Result{}, err
	}
	if command.Proxy != nil {
		endpoint, err := b.openProxyEndpoint(command.Proxy, l)
		if err != nil {
			return Result{}, fmt.Errorf("start the set-up's proxy: %w", err)
		}
		defer endpoint.close()
		l.env = append(l.env, endpoint.env...)
	}
	err = b.sandbox.tier.confine(b, l)
	if err != nil {
		return Result{}, err
	}
	return b.start(ctx, l, command)
}

// servicesScript starts each service, waits for it, and then becomes the command.
func (b *Box) servicesScript() string {
	if !b.HasSockets() {
		why := "Services need sockets, and the " + b.sandbox.Tier + " tier allows none. Ask the operator for the bubblewrap or the container tier."
		return fmt.Sprintf("echo %s >&2; exit %d", text.Shell(why), NotFound)
	}
	const tries = 600 // a tenth of a second each
	var script strings.Builder
	for i, service := range b.options.Services {
		log := fmt.Sprintf(`"$TMPDIR/service-%d.log"`, i)
		fmt.Fprintf(
			&script,
			"(cd \"$HUGINN_ROOT\" && exec sh -c %s) >%s 2>&1 </dev/null &\n",
			text.Shell(service.Command),
			log,
		)
		if service.Ready != "" {
			fmt.Fprintf(
				&script,
				"n=0; until (cd \"$HUGINN_ROOT\" && sh -c %s) >/dev/null 2>&1 </dev/null; do\n"+
					"if [ $((n += 1)) -gt %d ] || { [ $n -gt 20 ] && ! kill -0 $! 2>/dev/null; }; then { echo %s; tail -n 20 %s; } >&2; exit %d; fi; sleep 0.1; done\n",
				text.Shell(
					service.Ready,
				),
				tries,
				text.Shell("The service "+service.Name+" did not get ready:"),
				log,
				NotFound,
			)
		}
	}
	return script.String() + `exec "$@"`
}

var errTimeout = errors.New("time-out")

func (b *Box) start(ctx context.Context, l *launch, command Command) (Result, error) {
	limited, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	defer time.AfterFunc(command.Timeout, func() { kill(errTimeout) }).Stop()

	process := exec.CommandContext(limited, l.args[0], l.args[1:]...)
	process.Dir = l.dir
	process.Env = l.hostEnv
	process.Stdin = command.Stdin
	process.Stdout, process.Stderr = metered(command.Stdout, command.Stderr, kill)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a terminal's Ctrl-C is for Huginn to act on
	if l.supervised {
		endWithParent(process.SysProcAttr)
	}
	process.WaitDelay = 5 * time.Second
	process.Cancel = func() error {
		if l.stop != nil {
			l.stop(context.WithoutCancel(ctx))
		}
		return syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
	}

	// The sandbox dies with the thread that started it, so that thread must outlive it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began := time.Now()
	err := process.Start()
	if err == nil {
		go b.watch(limited, process.Process.Pid, l.supervised, kill)
		if l.supervised && runtime.GOOS == "linux" { // nothing else ends what the command left running
			waitForExit(process.Process.Pid)
			_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
		}
		err = process.Wait()
	}
	killed := Result{ExitCode: -1, Took: time.Since(began)}
	cause := context.Cause(limited)
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case err != nil && errors.Is(cause, errTimeout):
		killed.TimedOut = true
		return killed, nil
	case cause != nil && !errors.Is(cause, errTimeout):
		if command.Stderr != nil {
			fmt.Fprintf(command.Stderr, "\nThe sandbox killed the command: %v.\n", cause)
		}
		return killed, nil
	case process.ProcessState == nil:
		return Result{}, fmt.Errorf("start the sandbox: %w", err)
	}
	return Result{ExitCode: process.ProcessState.ExitCode(), Took: time.Since(began)}, nil
}
