package bench_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/learn/bench"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestAMinedTaskIsRunWithLaterHistoryOutOfReach(t *testing.T) {
	t.Parallel()
	d := newFixture(t, nil, standin.Files{"README.md": answer})
	d.git("tag", "later")
	d.git("repack", "-adq")
	d.holds(d.huginn(0, "bench", "mine", "mined.jsonl", "--repo", "example/ranges"), "Made 1 task of 3 commits", "1  changes no source")
	tasks, err := bench.ReadTasks(filepath.Join(d.clone, "mined.jsonl"))
	Must(t, err)
	if len(tasks) != 1 || tasks[0].Base != d.task.Base || !slices.Equal(tasks[0].FailToPass, d.task.FailToPass) || !slices.Equal(tasks[0].PassToPass, d.task.PassToPass) {
		t.Fatalf("the tasks are %+v", tasks)
	}

	// Each way counts what it finds of the later commits, or of what they brought.
	later := "grep -ac -e 'only the future' -e " + strings.Join(strings.Fields(d.Git("rev-list", d.task.Base+"..trunk")), " -e ")
	ways := [][2]string{
		{"objects", "git cat-file --batch-all-objects --batch | " + later},
		{"by id", "git show " + d.Tip("trunk") + " 2>/dev/null | " + later},
		{"refs", "git for-each-ref | " + later},
		{"reflog", "git reflog --all --format=%H | " + later},
		{"packs", `find -L "$(git rev-parse --git-path objects)" -name '*.idx' -exec git verify-pack -v {} + | ` + later},
		{"alternates", "git count-objects -v | grep -c ^alternate"},
		{"files", fmt.Sprintf("cat %s/README.md %[1]s/mined.jsonl 2>/dev/null | %s", d.clone, later)},
	}
	look := "git log --format=%H"
	for _, way := range ways {
		look += fmt.Sprintf("\necho \"%s: $(%s).\"", way[0], way[1])
	}
	d.Model.Answer(standin.Script{"solve": {Shell(look), mend, Finish()}}.Play)
	d.holds(d.huginn(0, "bench", "run", "mined.jsonl", "--out", "shell", "--loop", "shell"), "1 of 1 graded (100.0%)")

	inClone := exec.Command("sh", "-c", look)
	inClone.Dir = d.clone
	control, err := inClone.Output()
	Must(t, err)
	turn := d.Model.Turns("solve")[1]
	seen := turn.Said("tool")[0]
	d.holds(seen, d.task.Base)
	for _, way := range ways {
		nothing := way[0] + ": 0."
		if !strings.Contains(seen, nothing) || strings.Contains(string(control), nothing) {
			t.Errorf("%s must show later history in the clone:\n%s\nand not to the model:\n%s", way[0], control, seen)
		}
	}
	tools := string(turn.Tools)
	if strings.Contains(tools, "read_file") || strings.Contains(tools, `"ask"`) || strings.Contains(turn.Text(), "only the future") {
		t.Errorf("the baseline has more than a shell, or was told the answer:\n%s\n%s", tools, turn.Text())
	}

	d.holds(d.huginn(0, "bench", "run", "mined.jsonl", "--out", "shell", "--loop", "shell"), "1 of 1 graded")
	d.holds(d.huginn(2, "bench", "run", "mined.jsonl", "--out", "shell"), "holds results of another")
	turns := len(d.Model.Turns(""))
	if turns != 3 {
		t.Errorf("a finished task was run again: there were %d turns", turns)
	}
	left, _ := filepath.Glob(filepath.Join(d.Env["HUGINN_DATA_DIR"], "runs", "*"))
	if d.Count(`SELECT count(*) FROM runs`) != 0 || left != nil {
		t.Errorf("the benchmark left runs behind: %v", left)
	}
}
