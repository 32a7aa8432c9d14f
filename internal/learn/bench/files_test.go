package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/lang"
)

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.jsonl")
	err := os.WriteFile(path, []byte(content), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

const published = `{"instance_id": "a__b-1", "repo": "a/b", "base_commit": "0123456789012345678901234567890123456789", "problem_statement": "It breaks.",` +
	` "version": 4.1, "hints_text": "Do this.", "FAIL_TO_PASS": "[\"t.py::one\"]", "PASS_TO_PASS": ["t.py::two"]}`

func TestTasksAreReadAsPeopleSaveThem(t *testing.T) {
	second := strings.Replace(published, "b-1", "b-2", 1)
	for _, content := range []string{published + "\n" + second, "\uFEFF" + published + "\r\n\r\n" + second + "\r\n", " [\n" + published + ",\n" + second + "\n]\n"} {
		tasks, err := ReadTasks(saved(t, content), "a__b-2")
		if err != nil || len(tasks) != 1 || fmt.Sprint(tasks[0].ID, tasks[0].FailToPass, tasks[0].PassToPass) != "a__b-2[t.py::one] [t.py::two]" {
			t.Errorf("%v: %+v", err, tasks)
		}
	}
	for content, want := range map[string]string{
		published + "\n" + published:                                    ":2: a__b-1 comes twice",
		published + "\n\n" + second[:50]:                                ":3: this is not a JSON object",
		"[" + published:                                                 "file.jsonl",
		published + "}":                                                 "something follows",
		strings.Replace(published, "a__b-1", "../x", 1):                 "instance_id must be",
		strings.Replace(published, "a/b", "a/..", 1):                    "repo must be",
		strings.Replace(published, "0123456789", "--upload-p", 1):       "base_commit must be",
		strings.Replace(published, `["t.py::two"]`, `"t.py::two"`, 1):   "must be lists",
		strings.Replace(published, "problem_statement", "statement", 1): "problem_statement is empty",
	} {
		_, err := ReadTasks(saved(t, content))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", content, err, want)
		}
	}
}

func TestPredictionsAreReadInEachOfTheHarnesssForms(t *testing.T) {
	id := rapid.StringMatching(`[a-z]{1,8}`)
	for seed := range 20 {
		want := Prediction{id.Example(seed), rapid.String().Example(seed), rapid.String().Example(seed + 100)}
		line, _ := json.Marshal(want)
		for _, form := range []string{"%s\n", "[%s]", `{"key": %s}`} {
			got, err := ReadPredictions(saved(t, fmt.Sprintf(form, line)), nil)
			if err != nil || !reflect.DeepEqual(got, []Prediction{want}) {
				t.Fatalf("%v: %+v, want %+v", err, got, want)
			}
		}
	}
}

func FuzzTasks(f *testing.F) {
	f.Add([]byte(published))
	f.Add([]byte("[" + published + ",]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		tasks, _ := decode("file", data, func(task Task) (string, error) { return task.ID, task.check() })
		for _, task := range tasks {
			if filepath.Base(task.ID) != task.ID || !filepath.IsLocal(task.ID) || filepath.Clean(task.Repo) != task.Repo {
				t.Fatalf("%q of %q would leave its folder", task.ID, task.Repo)
			}
		}
	})
}

func TestMcNemar(t *testing.T) {
	for _, c := range []struct {
		a, b          int
		chiSquared, p float64
	}{{32, 42, 1.0946, 0.2955}, {42, 32, 1.0946, 0.2955}, {0, 0, 0, 1}, {20, 20, 0, 1}, {0, 6, 4.1667, 0.03125}, {2, 10, 4.0833, 0.03857}} {
		chiSquared, p, _ := mcNemar(c.a, c.b)
		if math.Abs(chiSquared-c.chiSquared) > 1e-4 || math.Abs(p-c.p) > 1e-4 {
			t.Errorf("%d against %d gave χ² = %v, p = %v", c.a, c.b, chiSquared, p)
		}
	}
}

func TestTheHarnesssReportsAreCompared(t *testing.T) {
	report := func(from, to int) []Result {
		var submitted, resolved []string
		for i := range 200 + from {
			submitted = append(submitted, fmt.Sprint(i))
			if i >= from && i < to {
				resolved = append(resolved, fmt.Sprint(i))
			}
		}
		data, _ := json.Marshal(map[string][]string{"submitted_ids": submitted, "resolved_ids": resolved, "infra_failure_ids": {"199"}})
		results, err := ReadResults(saved(t, string(data)))
		if err != nil {
			t.Fatal(err)
		}
		return results
	}
	c, err := Compare(report(0, 100), report(32, 142))
	if err != nil || c.Both != 68 || c.Neither != 57 || c.LeftOut != 33 || !strings.Contains(c.String(), "χ² = 1.09, p = 0.295. Chance") {
		t.Fatalf("%v:\n%s", err, c)
	}
}

func TestATestIsKnownByEachOfItsNames(t *testing.T) {
	passes := passing([]lang.Case{
		{ID: "TestA", Name: "TestA", Status: lang.Passed}, {ID: "TestA in sub", Name: "TestA", Status: lang.Failed},
		{ID: "TestB in sub", Name: "TestB", Status: lang.Passed}, {ID: "TestC", Name: "TestC", Status: lang.Skipped},
		{ID: "t[1 kB]", Name: "t[1 kB]", Status: lang.Passed},
		{ID: "t[2 kB]", Name: "t[2 kB]", Status: lang.Failed}, {ID: "t[2 MB]", Name: "t[2 MB]", Status: lang.Passed},
	})
	for name, want := range map[string]bool{"TestA": true, "TestA in sub": false, "TestB": true, "TestC": false, "TestD": false, "t[1": true, "t[2": false} {
		if passes(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestACloneIsNamedByItsOrigin(t *testing.T) {
	for origin, want := range map[string]string{
		"git@example.com:owner/name.git": "owner/name", "https://example.com/owner/name.js/": "owner/name.js", "/srv/owner/name": "local/my-clone",
	} {
		dir := filepath.Join(t.TempDir(), "my clone")
		err := exec.Command("sh", "-c", `git init -q "$0" && git -C "$0" remote add origin "$1"`, dir, origin).Run()
		got := NameOf(t.Context(), gitops.Clone{Dir: dir})
		if err != nil || got != want {
			t.Errorf("%v: %s gave %s", err, origin, got)
		}
	}
}

func TestEveryCloneOnThisMachineIsHidden(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "[old]")
	clone := filepath.Join(dir, "bench-acme__shop")
	err := os.MkdirAll(clone, 0o700)
	if err != nil {
		t.Fatal(err)
	}
	for _, from := range []string{clone, "file://" + clone, dir + "/bench-{owner}__{name}"} {
		got := clones(from)
		if !reflect.DeepEqual(got, []string{clone}) {
			t.Errorf("%s hides %q", from, got)
		}
	}
}

func TestOtherFilesAreNotTakenForPredictionsOrResults(t *testing.T) {
	for content, want := range map[string]string{
		published: "model_patch must be", `{"a": {"instance_id": "a", "patch": "x"}}`: "model_patch must be", `{"instance_id": "a", "model_patch": null}`: "<nil>",
	} {
		_, err := ReadPredictions(saved(t, content), nil)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %q", content, err, want)
		}
	}
	_, err := ReadResults(t.TempDir())
	if !strings.Contains(fmt.Sprint(err), "holds no results") {
		t.Errorf("an empty folder gave %v", err)
	}
}

func TestNoTaskStartsAfterAnInterruption(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		err := each(ctx, 1, []int{1, 2}, func(_ context.Context, task int) error {
			synctest.Wait() // until the next waits for its turn
			interrupt()
			if task > 1 {
				t.Error("another task was started")
			}
			return nil
		})
		if err == nil {
			t.Error("it seems to have finished")
		}
	})
}
