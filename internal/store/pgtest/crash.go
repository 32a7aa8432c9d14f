package pgtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/huginn-bot/huginn/internal/store/cluster"
)

// Crash kills every process of the throwaway cluster, calls meanwhile, and starts the cluster again.
// No other test of the package may be running. It needs Linux.
func Crash(t testing.TB, meanwhile func()) {
	t.Helper()
	dir := os.Getenv(folderVariable)
	if dir == "" {
		t.Fatal("pgtest: no cluster; call pgtest.Main from this package's TestMain")
	}
	err := kill(filepath.Join(dir, "postgres", "data", "postmaster.pid"))
	if err != nil {
		t.Fatalf("pgtest: kill the server: %v", err)
	}
	meanwhile()
	db, err := cluster.Open(t.Context(), dir)
	if err == nil {
		err = db.Close() // Main's hold keeps it running
	}
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}

func kill(pidFile string) error {
	content, err := os.ReadFile(pidFile)
	if err != nil {
		return err
	}
	var server int
	_, err = fmt.Sscan(string(content), &server)
	if err != nil || server <= 1 {
		return errors.New("postmaster.pid names no process")
	}
	// A stopped server neither starts nor reaps a child, so the ids of its children stay theirs.
	err = syscall.Kill(server, syscall.SIGSTOP)
	if err != nil {
		return err
	}
	for _, pid := range append(children(server), server) {
		err = errors.Join(err, syscall.Kill(pid, syscall.SIGKILL))
	}
	return err
}

func children(parent int) (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range files {
		var pid int
		status, _ := os.ReadFile(file) // it may have ended
		_, err := fmt.Sscanf(file, "/proc/%d/status", &pid)
		if err == nil &&
			strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
			pids = append(pids, pid)
		}
	}
	return pids
}
