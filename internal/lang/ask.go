package lang

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Ask runs one of the machine's own programs, outside any project, and gives what it printed. One that is missing
// prints nothing.
func Ask(ctx context.Context, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = "/"
	out, _ := command.Output()
	return string(out)
}

// InHome is the path of a file in the home folder of Huginn's user.
func InHome(name string) string { return filepath.Join(os.Getenv("HOME"), name) }
