// Command gotest is `go test` as the Makefile runs it, with the same arguments.
//
// It never takes a result from Go's cache, which does not know that tests build Huginn in a subprocess.
// And it ends with the lines in which tests say what is NOT TESTED, which `go test` hides when a package passes.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	err := run(context.Background(), os.Stdout, os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "gotest:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, args []string) error {
	test := exec.CommandContext(ctx, "go", append([]string{"test", "-json", "-count=1"}, args...)...)
	test.Stderr = os.Stderr
	events, err := test.StdoutPipe()
	if err != nil {
		return err
	}
	err = test.Start()
	if err != nil {
		return err
	}
	r := report{out: out, held: map[string][]event{}}
	readErr := r.read(events)
	_, _ = io.Copy(out, events) // whatever follows a line that is no event
	if r.untested != nil {
		fmt.Fprintf(out, "\nNot tested on this machine:\n%s", strings.Join(r.untested, ""))
	}
	return errors.Join(readErr, test.Wait())
}

// event is a line of `go test -json`.
type event struct{ Action, Package, Test, Output string }

// report prints about as much as `go test` does.
type report struct {
	out io.Writer
	// held is the output of each package that still runs, without that of the tests that have passed.
	held     map[string][]event
	untested []string
}

func (r *report) read(events io.Reader) error {
	decoder := json.NewDecoder(events)
	for decoder.More() {
		var e event
		err := decoder.Decode(&e)
		if err != nil {
			return fmt.Errorf("read its events: %w", err)
		}
		r.take(e)
	}
	return nil
}

func (r *report) take(e event) {
	held := r.held[e.Package]
	passed := e.Action == "pass" || e.Action == "skip"
	switch {
	case e.Action == "build-output":
		fmt.Fprint(r.out, e.Output)
	case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
		r.held[e.Package] = append(held, e)
		if strings.Contains(e.Output, "NOT TESTED") || strings.Contains(e.Output, "--- SKIP") {
			r.untested = append(r.untested, "  "+e.Package+": "+strings.TrimSpace(e.Output)+"\n")
		}
	case passed && e.Test != "":
		r.held[e.Package] = slices.DeleteFunc(held, func(line event) bool { return line.Test == e.Test })
	case passed && len(held) > 0:
		fmt.Fprint(r.out, held[len(held)-1].Output) // the package's own line
	case e.Action == "fail" && e.Test == "":
		for _, line := range held {
			fmt.Fprint(r.out, line.Output)
		}
	}
}
