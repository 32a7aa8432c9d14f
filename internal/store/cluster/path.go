package cluster

import (
	"fmt"
	"os"
	"regexp"
)

// Linux lets a process name a folder that it has open as /proc/PID/fd/N. That
// name is short, holds no odd character, and needs no right to pass through
// the folders above. So it fits a socket address wherever the data lives, and
// lets the server's unprivileged user work below /root with no privilege given
// and no permission loosened.

const socketName = ".s.PGSQL." + port

// plainPath matches the folders that fit into every system's socket address
// and that neither Postgres's settings nor a URL would split or unquote.
var plainPath = regexp.MustCompile(`^[\w/.-]{1,85}$`)

// clientPath names dir for this process and its children, while dir stays open.
func clientPath(dir *os.File) (string, error) {
	if plainPath.MatchString(dir.Name()) {
		return dir.Name(), nil
	}
	pid, err := os.Readlink("/proc/self")
	if err != nil {
		return "", fmt.Errorf(
			"without /proc the socket needs a short path of letters and digits; set HUGINN_DATA_DIR to one: %w",
			err,
		)
	}
	return fmt.Sprintf("/proc/%s/fd/%d", pid, dir.Fd()), nil
}

// serverPath names dir for a Postgres program that inherits it as its first extra file.
func (p programs) serverPath(dir *os.File) string {
	if p.user == nil && plainPath.MatchString(dir.Name()) {
		return dir.Name()
	}
	return "/proc/self/fd/3"
}
