package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// maxOutput bounds what one command prints.
const maxOutput = 256 << 20

// rlimits has the kernel bound each single process. The watch bounds their sum.
func (s *Sandbox) rlimits() []string {
	program := lookPath(s.machine.path, "prlimit")
	if program == "" {
		return nil
	}
	return []string{
		program,
		"--core=0",
		fmt.Sprintf("--nproc=%d", s.settings.Processes),
		fmt.Sprintf("--fsize=%d", s.settings.DiskMB<<20),
		"--",
	}
}

type meter struct {
	io.Writer
	total *atomic.Int64
	kill  func(error)
}

func (m *meter) Write(data []byte) (int, error) {
	if m.total.Add(int64(len(data))) > maxOutput {
		m.kill(fmt.Errorf("it printed more than %d MB", maxOutput>>20))
		return len(data), nil
	}
	return m.Writer.Write(data)
}

// metered keeps two streams that are one as one, so that their order holds.
func metered(stdout, stderr io.Writer, kill func(error)) (io.Writer, io.Writer) {
	total := new(atomic.Int64)
	wrap := func(w io.Writer) io.Writer {
		if w == nil {
			return nil
		}
		return &meter{w, total, kill}
	}
	first := wrap(stdout)
	if stdout == stderr {
		return first, first
	}
	return wrap(stdout), wrap(stderr)
}

// watch kills a command whose processes together pass a limit. It works without control groups, which few machines
// lend.
func (b *Box) watch(ctx context.Context, pid int, grouped bool, kill func(error)) {
	const interval = 200 * time.Millisecond
	limits, nextWalk := b.sandbox.settings, time.Now().Add(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		pids := descendants(strconv.Itoa(pid))
		if grouped {
			pids = slices.Compact(slices.Sorted(slices.Values(append(pids, group(pid)...))))
		}
		threads, memory := usage(pids)
		switch {
		case threads > limits.Processes:
			kill(fmt.Errorf("it had more than %d processes and threads", limits.Processes))
		case memory > int64(limits.MemoryMB)<<20:
			kill(fmt.Errorf("it used more than %d MB of memory", limits.MemoryMB))
		case time.Now().After(nextWalk):
			began, size := time.Now(), DiskUse(b.workspace.Root())
			if b.options.Deps.Write {
				size += DiskUse(b.Deps.Host)
			}
			if size > int64(limits.DiskMB)<<20 {
				kill(fmt.Errorf("its workspace grew past %d MB", limits.DiskMB))
			}
			nextWalk = time.Now().Add(time.Second + 50*time.Since(began))
		}
	}
}

// descendants lists a process and all below it.
func descendants(pid string) []string {
	found := []string{pid}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			found = append(found, descendants(child)...)
		}
	}
	return found
}

// group lists the members of a process group. Without a namespace to catch them, orphans are below no process of the
// command's.
func group(leader int) (found []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil {
			id, err := syscall.Getpgid(pid)
			if err == nil && id == leader {
				found = append(found, entry.Name())
			}
		}
	}
	return found
}

// usage adds up the threads of processes, and the memory that no file backs.
func usage(pids []string) (threads int, memory int64) {
	var mostShared int64 // a database's processes all map the same
	for _, pid := range pids {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		field := func(name string) (value int64) {
			_, rest, _ := strings.Cut(string(status), "\n"+name+":")
			_, _ = fmt.Sscan(rest, &value)
			return value
		}
		threads += int(field("Threads"))
		memory += field("RssAnon")
		mostShared = max(mostShared, field("RssShmem"))
	}
	return threads, (memory + mostShared) << 10
}

// DiskUse adds up the sizes of the files in a folder.
func DiskUse(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			info, err := entry.Info()
			if err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
