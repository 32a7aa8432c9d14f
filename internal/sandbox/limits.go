package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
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
	return []string{program, "--core=0", fmt.Sprintf("--nproc=%d", s.settings.Processes), fmt.Sprintf("--fsize=%d", s.settings.DiskMB<<20), "--"}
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
	if first := wrap(stdout); stdout == stderr {
		return first, first
	}
	return wrap(stdout), wrap(stderr)
}

// watch kills a command whose processes together pass a limit. It works without control groups, which few machines lend.
func (b *Box) watch(ctx context.Context, pid int, kill func(error)) {
	const interval = 200 * time.Millisecond
	limits, nextWalk := b.sandbox.settings, time.Now().Add(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		threads, memory := usage(strconv.Itoa(pid))
		switch {
		case threads > limits.Processes:
			kill(fmt.Errorf("it had more than %d processes and threads", limits.Processes))
		case memory > int64(limits.MemoryMB)<<20:
			kill(fmt.Errorf("it used more than %d MB of memory", limits.MemoryMB))
		case time.Now().After(nextWalk):
			began, size := time.Now(), DiskUse(b.root)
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

// usage adds up the threads and the private memory of a process and all below it.
func usage(pid string) (threads int, memory int64) {
	var size, resident, shared int64
	statm, _ := os.ReadFile("/proc/" + pid + "/statm")
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared)
	tasks, _ := os.ReadDir("/proc/" + pid + "/task")
	threads, memory = len(tasks), (resident-shared)*int64(os.Getpagesize())
	for _, task := range tasks {
		children, _ := os.ReadFile("/proc/" + pid + "/task/" + task.Name() + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			t, m := usage(child)
			threads, memory = threads+t, memory+m
		}
	}
	return threads, memory
}

// DiskUse adds up the sizes of the files in a folder.
func DiskUse(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
