//go:build bench

package bench

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

// bug is a project with a bug in one file, and what a fix does to that file and to the tests.
type bug struct {
	files                standin.Files
	source, fixed        string
	tests                standin.Files
	commentMark, command string
}

func cut(t *testing.T, text, old, replacement string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("this Go's source no longer has %q", old)
	}
	return strings.Replace(text, old, replacement, 1)
}

// goBug is five packages of the standard library as a module, in which the CSV writer has forgotten a case.
func goBug(t *testing.T, editsOldTest bool) bug {
	t.Helper()
	files := standin.Files{"go.mod": "module example.com/formats\n\ngo 1.26\n"}
	for _, dir := range []string{"encoding/base32", "encoding/csv", "encoding/hex", "mime/quotedprintable", "text/scanner"} {
		maps.Copy(files, goSource(t, dir))
		delete(files, path.Join(dir, "example_test.go")) // it imports the real package
	}
	const source, oldTests, row = "encoding/csv/writer.go", "encoding/csv/writer_test.go", "{Input: [][]string{{`\\.`}}, Output: \"\\\"\\\\.\\\"\\n\"},"
	b := bug{files: files, source: source, fixed: files[source], commentMark: "//", command: "go test"}
	files[source] = cut(t, files[source], "\tif field == `\\.` {\n\t\treturn true\n\t}\n\n", "")
	if editsOldTest {
		b.tests = standin.Files{oldTests: files[oldTests]}
		files[oldTests] = cut(t, files[oldTests], row, "{Input: [][]string{{`\\.`}}, Output: \"\\\\.\\n\"},")
		return b
	}
	b.tests = standin.Files{"encoding/csv/end_test.go": "package csv\n\nimport \"testing\"\n\nfunc TestEndOfData(t *testing.T) {\n" +
		"\tif !NewWriter(nil).fieldNeedsQuotes(`\\.`) {\n\t\tt.Error(\"the end-of-data marker is not quoted\")\n\t}\n}\n"}
	files[oldTests] = cut(t, files[oldTests], "\t"+row+"\n", "")
	return b
}

// pythonBug has tests that take no time, so it shows the harness at its worst.
func pythonBug() bug {
	files := servetest.Sample(nil)
	delete(files, ".huginn/config.yml")
	return bug{files, "ranges.py", servetest.Fixed(), standin.Files{"test_upper.py": servetest.Test}, "#", "pytest"}
}

// clone is a person's checkout of a project with a bug.
type clone struct {
	bug
	t   *testing.T
	dir string
	// stamp is a comment in the source that is new each round, so that no earlier build or result serves.
	stamp string
}

// lay puts the source and the tests into the work tree, each as at the base or as at the head.
func (c *clone) lay(fixed, newTests bool) {
	files := maps.Clone(c.files)
	if fixed {
		files[c.source] = c.fixed
	}
	if newTests {
		maps.Copy(files, c.tests)
	}
	files[c.source] += c.stamp
	for name := range c.tests {
		servetest.Must(c.t, os.RemoveAll(filepath.Join(c.dir, name)))
	}
	for name, content := range files {
		file := filepath.Join(c.dir, name)
		if old, _ := os.ReadFile(file); string(old) != content {
			servetest.Must(c.t, os.MkdirAll(filepath.Dir(file), 0o755))
			servetest.Must(c.t, os.WriteFile(file, []byte(content), 0o644))
		}
	}
}

func (c *clone) restamp() { c.stamp = fmt.Sprintf("\n%s %s\n", c.commentMark, rand.Text()) }

func (c *clone) commit() {
	output(c.t, command(c.t, c.dir, "sh", "-c", "git add --all && git -c user.name=someone -c user.email=someone@example.com commit --quiet --message Change"))
}

// prove commits the bug and its fix, and times `huginn verify` with its default settings.
func (c *clone) prove(w *servetest.World) (result proof.Proof, took time.Duration) {
	c.restamp()
	for _, atHead := range []bool{false, true} {
		c.lay(atHead, atHead)
		c.commit()
	}
	var stdout, stderr string
	took = timed(func() { stdout, stderr, _ = w.Run(c.dir, nil, "verify", "--base", "HEAD~", "--json") })
	if json.Unmarshal([]byte(stdout), &result) != nil || result.Verdict != proof.Proven {
		c.t.Fatalf("the fix is not proven:\n%s%s", stdout, stderr)
	}
	return result, took
}

// replay runs the test commands in a proof's table as a person would, and adds up their time alone.
// Linters are left out, so they count against the proof.
func (c *clone) replay(result proof.Proof) (took time.Duration, commands int) {
	var last string
	for _, row := range result.Runs {
		mistakes := row.Commit == "head + deliberate mistakes"
		if mistakes { // they share a row, which names no command
			var noticed int
			_, err := fmt.Sscanf(row.Outcome, "%d of %d", &noticed, &row.Times)
			servetest.Must(c.t, err)
			row.Command = last
		} else if !strings.Contains(row.Command, c.command) {
			continue
		} else if row.What == "named tests" {
			last = row.Command
		}
		oldSource := row.Commit == result.Base || strings.HasPrefix(row.Commit, "base")
		oldTests := row.Commit == result.Base || strings.HasSuffix(row.Commit, "old tests")
		for range row.Times {
			if mistakes { // each has to be built
				c.restamp()
			}
			c.lay(!oldSource, !oldTests)
			cmd := command(c.t, c.dir, "sh", "-c", row.Command)
			cmd.Env = append(cmd.Env, "GOFLAGS=-vet=off", "PYTHONDONTWRITEBYTECODE=1", "PYTEST_ADDOPTS=-p no:cacheprovider") // as in the proof
			var said []byte
			var err error
			took += timed(func() { said, err = cmd.CombinedOutput() })
			if commands++; (err != nil) != strings.Contains(row.Outcome, "failed") {
				c.t.Fatalf("`%s` at %s had %s in the proof, and now: %v\n%s", row.Command, row.Commit, row.Outcome, err, said)
			}
		}
	}
	return took, commands
}

// wholeSuites counts by the command, whatever a row is called. A proof starts with the whole suite.
func wholeSuites(result proof.Proof) (runs int) {
	for _, row := range result.Runs {
		if row.Command == result.Runs[0].Command {
			runs += row.Times
		}
	}
	return runs
}

func TestProof(t *testing.T) {
	w := servetest.New(t, servetest.Sample(nil), nil, nil)
	// The Go samples share a folder, and with it a build cache.
	goDir := t.TempDir()
	for _, sample := range []struct {
		name, dir string
		bug       bug
		suites    int
	}{
		{"Go, a new test", goDir, goBug(t, false), 2},
		{"Go, an old test edited", goDir, goBug(t, true), 3},
		{"Python, three instant tests", t.TempDir(), pythonBug(), 2},
	} {
		t.Run(sample.name, func(t *testing.T) {
			c := &clone{bug: sample.bug, t: t, dir: sample.dir}
			output(t, command(t, c.dir, "sh", "-c", "git init --quiet && git rm -rq --ignore-unmatch --force ."))
			var result proof.Proof
			var commands int
			own, bare := interleave(4,
				func() (took time.Duration) { result, took = c.prove(w); return took },
				func() (took time.Duration) { took, commands = c.replay(result); return took })
			for _, row := range result.Runs {
				t.Logf("%d × %s at %s: %v", row.Times, row.What, proof.Short(row.Commit), row.Took.Round(time.Millisecond))
			}
			// The first round fills both build caches.
			figure{"A proof: " + sample.name, seconds, own[1:].seconds(), bare[1:].seconds(), "its test commands, bare"}.wantRatioAtMost(t, 1.3)
			suites := wholeSuites(result)
			figure{"Its runs of the whole suite", count, float64(suites), float64(commands), "all its test runs"}.want(t, fmt.Sprint("≤ ", sample.suites), suites <= sample.suites)
		})
	}
}
