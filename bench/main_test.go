//go:build bench

// Package bench measures bin/huginn beside a peer or a baseline, and fails where a target is missed.
// `make bench` runs it, and docs/performance.md gives the methods.
package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/serve/servetest"
)

// patience bounds each single wait.
const patience = 5 * time.Minute

// table gathers the figures as the rows of docs/performance.md, and missed names those that fell short.
var table, missed []string

func TestMain(m *testing.M) {
	sandbox.Helper()
	before := load()
	code := servetest.MainWith(m, "../bin/huginn")
	fmt.Printf("\n| Figure | Huginn | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|\n%s\n", strings.Join(table, "\n"))
	fmt.Printf("\n%d cores, %s, %s/%s; load average %s before and %s after\n", runtime.NumCPU(), runtime.Version(), runtime.GOOS, runtime.GOARCH, before, load())
	for _, name := range missed {
		fmt.Println("FAIL: a target was missed:", name)
		code = 1
	}
	os.Exit(code)
}

func load() string {
	averages, _ := os.ReadFile("/proc/loadavg")
	minute, _, _ := strings.Cut(string(averages), " ")
	return minute
}

// unit is the format of an amount.
type unit string

const (
	millis    unit = "%.1f ms"
	seconds   unit = "%.2f s"
	megabytes unit = "%.0f MB"
	perSecond unit = "%.0f/s"
	count     unit = "%.0f"
)

// figure is one of Huginn's, and that of whatever it is compared with.
type figure struct {
	name       string
	unit       unit
	own, other float64
	baseline   string
}

func (f figure) ratio() float64 { return f.own / f.other }

// show reports a figure that has no target.
func (f figure) show(t *testing.T) {
	t.Helper()
	f.report(t, "none", "")
}

// want reports a figure, and fails the whole run unless it has met its target. A test itself only fails if it cannot
// measure.
func (f figure) want(t *testing.T, target string, met bool) {
	t.Helper()
	f.report(t, target, map[bool]string{true: "yes", false: "NO"}[met])
	if !met {
		missed = append(missed, f.name)
	}
}

func (f figure) wantRatioAtMost(t *testing.T, most float64) {
	t.Helper()
	f.want(t, fmt.Sprint("ratio ≤ ", most), f.ratio() <= most)
}

func (f figure) report(t *testing.T, target, met string) {
	t.Helper()
	amount := func(value float64) string { return fmt.Sprintf(string(f.unit), value) }
	row := fmt.Sprintf("| %s | %s | %s, %s | %.3g | %s | %s |", f.name, amount(f.own), amount(f.other), f.baseline, f.ratio(), target, met)
	table = append(table, row)
	t.Log(row)
}

// times are the samples of one measurement.
type times []time.Duration

func (s times) quantile(share float64) time.Duration {
	return slices.Sorted(slices.Values(s))[int(share*float64(len(s)))]
}

func (s times) seconds() float64 { return s.quantile(0.5).Seconds() }
func (s times) millis() float64  { return 1000 * s.seconds() }

// interleave samples two things in turn, so that whatever else the machine does weighs on both.
func interleave(rounds int, first, second func() time.Duration) (a, b times) {
	for range rounds {
		a, b = append(a, first()), append(b, second())
	}
	return a, b
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// command is a program that is killed when the test or its patience ends.
func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	return cmd
}

// output runs a program that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	said, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, said)
	}
	return strings.TrimSpace(string(said))
}

// peer is the path of something that scripts/peers.sh installs.
func peer(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", ".tools", "peers", name))
	servetest.Must(t, err)
	_, err = os.Stat(path)
	if err != nil {
		t.Fatalf("%v; run scripts/peers.sh", err)
	}
	return path
}
