//go:build soak

package soak_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/huginn-bot/huginn/internal/standin"
)

const failingShare = 0.05

// faults picks the calls to one server that fail.
type faults struct {
	mu            sync.Mutex
	dice          *rand.Rand
	calls, failed int
}

func newFaults(seed, stream uint64) *faults {
	return &faults{dice: rand.New(rand.NewPCG(seed, stream))}
}

// roll says whether a call fails, and in which of so many ways.
func (f *faults) roll(ways int) (way int, fails bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls++
	fails = f.dice.Float64() < failingShare
	if fails {
		f.failed++
	}
	return f.dice.IntN(ways), fails
}

func (f *faults) String() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return fmt.Sprintf("%d of %d", f.failed, f.calls)
}

// intercept fails a call to GitHub's API or git, before or after it takes effect, with an error or a cut connection.
func (f *faults) intercept(w http.ResponseWriter, r *http.Request, serve http.Handler) {
	way, fails := f.roll(4)
	if !fails {
		serve.ServeHTTP(w, r)
		return
	}
	lands := way%2 == 0
	if lands {
		serve.ServeHTTP(httptest.NewRecorder(), r)
	}
	cut := way < 2
	if cut {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(http.StatusBadGateway)
}

// before fails a call to the model with an error or a cut connection.
func (f *faults) before(answer func(standin.Turn) standin.Reply) func(standin.Turn) standin.Reply {
	statuses := []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable}
	return func(turn standin.Turn) standin.Reply {
		way, fails := f.roll(len(statuses) + 1)
		switch {
		case !fails:
			return answer(turn)
		case way < len(statuses):
			return standin.Reply{Status: statuses[way]}
		}
		panic(http.ErrAbortHandler)
	}
}
