//go:build soak

package soak_test

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/serve/servetest"
)

// member is one process of the service.
type member struct {
	*servetest.Process
	dir, probe string
}

func (s *soak) start(role, address, dir string) *member {
	probe := servetest.FreeAddress(s.t)
	return &member{s.Serve(servetest.Env{"HUGINN_LISTEN": address, "HUGINN_DATA_DIR": dir, "PROBE_LISTEN": probe}, "--role", role), dir, probe}
}

// replace kills a worker, and starts another on whatever it left on its disk.
func (s *soak) replace(i int) {
	old := s.workers[i]
	err := old.End(syscall.SIGKILL)
	if fmt.Sprint(err) != "signal: killed" {
		s.t.Errorf("a worker had ended by itself: %v", err)
	}
	s.kills++
	s.workers[i] = s.start("worker", old.Address, old.dir)
}

type vitals struct{ goroutines, heap, files, resident int }

func (v vitals) String() string {
	return fmt.Sprintf("%d goroutines, %d open files, %.1f MB of live heap, %.0f MB resident", v.goroutines, v.files, float64(v.heap)/1e6, float64(v.resident)/1e6)
}

func (m *member) vitals(t *testing.T) (v vitals) {
	t.Helper()
	response, err := (&http.Client{Timeout: time.Minute}).Get("http://" + m.probe + "/vitals")
	servetest.Must(t, err)
	defer response.Body.Close()
	_, err = fmt.Fscan(response.Body, &v.goroutines, &v.heap, &v.files)
	servetest.Must(t, err)
	v.resident = servetest.Resident(t, m.Pid)
	return v
}

// flat compares the last wave with the first. The room is for the queue's leader and the database's pool, and for what
// is kept per repository.
func flat(t *testing.T, who string, seen []vitals) {
	t.Helper()
	first, last := seen[0], seen[len(seen)-1]
	if last.goroutines > first.goroutines+15 || last.files > first.files+15 || last.heap > first.heap+2e6 || last.resident > first.resident*5/4 {
		t.Errorf("the %s grew from %v to %v", who, first, last)
	}
}
