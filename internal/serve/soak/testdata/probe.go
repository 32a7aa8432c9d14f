// The soak test adds this file to its build of cmd/huginn, to see what only the process itself can tell.
package main

import (
	"fmt"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
)

func init() {
	address := os.Getenv("PROBE_LISTEN")
	if address == "" {
		return
	}
	http.HandleFunc("GET /vitals", func(w http.ResponseWriter, _ *http.Request) {
		runtime.GC()
		runtime.GC() // a sync.Pool is emptied by the second
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		files, _ := os.ReadDir("/proc/self/fd")
		fmt.Fprintln(w, runtime.NumGoroutine(), memory.HeapAlloc, len(files))
	})
	go http.ListenAndServe(address, nil)
}
