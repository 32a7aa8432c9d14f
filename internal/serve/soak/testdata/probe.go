// The soak test adds this file to its build of cmd/huginn, to see what only the process itself can tell.
package main

import (
	"fmt"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"time"
)

func init() {
	address := os.Getenv("PROBE_LISTEN")
	if address == "" {
		return
	}
	http.HandleFunc("GET /vitals", func(w http.ResponseWriter, _ *http.Request) {
		// How many connections lie idle is chance, and bounded. One that has leaked is not idle.
		http.DefaultClient.CloseIdleConnections()
		goroutines := runtime.NumGoroutine()
		for range 20 { // the queue's timers come and go
			time.Sleep(100 * time.Millisecond)
			goroutines = min(goroutines, runtime.NumGoroutine())
		}
		runtime.GC()
		runtime.GC() // a sync.Pool is emptied by the second
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		files, _ := os.ReadDir("/proc/self/fd")
		fmt.Fprintln(w, goroutines, memory.HeapAlloc, len(files))
	})
	go http.ListenAndServe(address, nil)
}
