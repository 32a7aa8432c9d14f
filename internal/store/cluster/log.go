package cluster

import (
	"io"
	"os"
	"os/exec"
	"strings"
)

const (
	maxLogSize = 4 << 20
	maxTail    = 2000
)

// logPart is what one program has written to the log.
type logPart struct {
	path string
	from int64
}

// launch starts a program that inherits dir, and with it dir's lock. It writes
// to the log: a pipe would break when we exit.
func (c *Cluster) launch(cmd *exec.Cmd, dir *os.File) (logPart, error) {
	part := logPart{path: c.path("server.log")}
	info, err := os.Stat(part.path)
	if err == nil && info.Size() > maxLogSize {
		err := os.Rename(part.path, part.path+".old")
		if err != nil {
			return part, err
		}
	}
	log, err := os.OpenFile(part.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return part, err
	}
	defer log.Close()
	part.from, err = log.Seek(0, io.SeekEnd)
	if err != nil {
		return part, err
	}
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{dir}
	return part, cmd.Start()
}

// tail gives the program's last words, to end an error message with.
func (l logPart) tail() string {
	log, err := os.ReadFile(l.path)
	if err != nil || int64(len(log)) <= l.from {
		return ""
	}
	words := log[max(l.from, int64(len(log))-maxTail):]
	return "; " + l.path + " ends:\n" + strings.TrimSpace(string(words))
}
