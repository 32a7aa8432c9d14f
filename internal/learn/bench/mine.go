package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// Seam is the part of a history to mine.
type Seam struct {
	// Repo is the name that the tasks get, and Tip a commit's full id.
	Repo, Tip string
	// Commits is how many of the newest are looked at, and MaxLines the size of the largest fix that makes a task.
	Commits, MaxLines int
}

// Yield is what came of mining.
type Yield struct {
	Commits int `json:"commits"`
	// Added are the ids of the new tasks. Passed counts the other commits, by the reason why they make none.
	Added  []string       `json:"added"`
	Passed map[string]int `json:"passed_over"`
}

// mined is a task as it is written, with the fields that other programs expect.
type mined struct {
	Task
	Hints   string    `json:"hints_text"`
	Version string    `json:"version"`
	Created time.Time `json:"created_at"`
	Fix     string    `json:"fix_commit"`
}

// unfit is why a commit makes no task.
type unfit string

func (u unfit) Error() string { return string(u) }

// Mine adds a task to a file for each commit whose tests fail before it and pass after it. Tasks that are there stay as
// they are.
func (b *Bench) Mine(ctx context.Context, path string, seam Seam) (Yield, error) {
	yield := Yield{Added: []string{}, Passed: map[string]int{}}
	if !repoForm.MatchString(seam.Repo) {
		return yield, fmt.Errorf("%q is no repository's name; give it as --repo owner/name", seam.Repo)
	}
	out, err := openTasks(path)
	if err != nil {
		return yield, err
	}
	s, err := b.openRepo(ctx, seam.Repo, seam.Tip)
	if err != nil {
		return yield, err
	}
	defer func() { _ = s.Close() }()
	log, err := s.Mirror.Log(ctx, seam.Tip, seam.Commits)
	tip, treeErr := s.Mirror.Tree(seam.Tip)
	err = errors.Join(err, treeErr)
	if err != nil {
		return yield, err
	}
	// Old commits are tested as the repository is today.
	settings, _ := tip.ReadFile(settingsFile)
	other, _ := tip.ReadFile(otherSettingsFile)
	var mu sync.Mutex
	err = each(ctx, b.Parallel, log, func(ctx context.Context, fix gitops.Logged) error {
		task := Task{
			ID:       fmt.Sprintf("%s-%.7s", strings.Replace(seam.Repo, "/", "__", 1), fix.ID),
			Repo:     seam.Repo,
			Base:     fix.Parent,
			Problem:  statement(fix.Message),
			Settings: cmp.Or(string(settings), string(other)),
		}
		var err error = unfit("is in the file already")
		if !out.known[task.ID] {
			err = b.assay(ctx, &task, fix.ID, seam.MaxLines)
		}
		mu.Lock()
		defer mu.Unlock()
		yield.Commits++
		reason, ok := errors.AsType[unfit](err)
		if ok {
			yield.Passed[string(reason)]++
			return nil
		} else if err != nil {
			return fmt.Errorf("commit %.7s: %w", fix.ID, err)
		}
		b.Say(
			"%s: %s from red to green. %s",
			task.ID,
			text.Plural(len(task.FailToPass), "test"),
			text.Line(task.Problem, 70),
		)
		yield.Added = append(yield.Added, task.ID)
		return out.add(mined{Task: task, Created: fix.Time, Fix: fix.ID})
	})
	return yield, err
}

// assay fills a task in from a commit, or says why that is unfit.
func (b *Bench) assay(ctx context.Context, task *Task, fix string, maxLines int) error {
	if task.Base == "" || task.Problem == "" {
		return unfit("has no parent or no message")
	}
	s, err := b.openRepo(ctx, task.Repo, fix)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	err = divide(ctx, s, task, fix, maxLines)
	if err != nil {
		return err
	}
	e, err := b.examine(ctx, s, *task)
	if err != nil {
		return err
	}
	// Both ends are tried twice, and a test only counts if it does the same both times.
	for round := range 2 {
		before, output, err := e.cases(ctx, e.Base, nil)
		if err != nil {
			return err
		} else if len(before) == 0 {
			b.Say("%s: no test runs without the fix. %s", task.ID, text.Line(output, 200))
			return unfit("has tests that do not run without the fix")
		}
		// Nobody could guess a name that only the real fix brings.
		red := ids(before, func(c lang.Case) bool { return c.Status == lang.Failed && len(c.Missing) == 0 })
		if len(red) == 0 {
			return unfit("has no test that fails without the fix, unless for a missing name")
		}
		after, _, err := e.cases(ctx, e.Fix, nil)
		if err != nil {
			return err
		}
		green := ids(after, passed)
		if round == 0 {
			task.FailToPass = green
			task.PassToPass = green
		}
		task.FailToPass = common(task.FailToPass, green, red)
		task.PassToPass = common(task.PassToPass, green, ids(before, passed))
		if len(task.FailToPass) == 0 {
			return unfit("takes no test from red to green every time")
		}
	}
	return nil
}

// divide gives a task its two patches.
func divide(ctx context.Context, s *datadir.Repo, task *Task, fix string, maxLines int) error {
	exam, err := s.Prover().Divide(ctx, task.Base, fix)
	if err != nil {
		return err
	}
	changes, err := s.Mirror.Changes(ctx, task.Base, exam.Fix)
	if err != nil {
		return err
	} else if !slices.ContainsFunc(changes, func(c gitops.Change) bool { return project.Classify(c.Path) == project.Source }) {
		return unfit("changes no source")
	}
	lines, err := s.Mirror.LinesChanged(ctx, task.Base, exam.Fix)
	if err != nil {
		return err
	} else if lines > maxLines {
		return unfit("changes more than " + text.Plural(maxLines, "line"))
	}
	task.TestPatch, err = s.Mirror.Patch(ctx, task.Base, exam.Tests)
	if err != nil {
		return err
	} else if task.TestPatch == "" {
		return unfit("changes no test")
	}
	task.Patch, err = s.Mirror.Patch(ctx, task.Base, exam.Fix)
	return err
}

func passed(c lang.Case) bool { return c.Status == lang.Passed }

// ids are those of some of the cases, sorted.
func ids(cases []lang.Case, keep func(lang.Case) bool) (kept Names) {
	for _, c := range cases {
		if keep(c) {
			kept = append(kept, c.ID)
		}
	}
	slices.Sort(kept)
	return kept
}

// common keeps the names that are in both of the sorted others too.
func common(names, a, b Names) Names {
	return slices.DeleteFunc(append(Names{}, names...), func(name string) bool {
		_, inA := slices.BinarySearch(a, name)
		_, inB := slices.BinarySearch(b, name)
		return !inA || !inB
	})
}

var trailer = regexp.MustCompile(`(?mi)^([\w-]+-(by|id)|huginn-[\w-]+): .*\n?`)

// statement is a commit's message without its trailers.
func statement(message string) string {
	return strings.TrimSpace(trailer.ReplaceAllString(text.Clean(message), ""))
}

// taskFile is a file of tasks that only grows.
type taskFile struct {
	path  string
	known map[string]bool
	// gap ends a last line that lacks its line break.
	gap string
}

func openTasks(path string) (*taskFile, error) {
	f := &taskFile{path: path, known: map[string]bool{}}
	data, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, os.WriteFile(path, nil, 0o644)
	} else if err != nil {
		return nil, err
	} else if isList(data) {
		return nil, fmt.Errorf("%s is a JSON list, and tasks are added a line at a time; name another file", path)
	} else if len(data) > 0 && data[len(data)-1] != '\n' {
		f.gap = "\n"
	}
	_, err = decode(path, data, func(task Task) (string, error) {
		f.known[task.ID] = true
		return task.ID, task.check()
	})
	return f, err
}

func (f *taskFile) add(task mined) error {
	line, err := json.Marshal(task)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	// SWE-bench's loader takes U+0085 for the end of a line.
	_, err = file.WriteString(f.gap + strings.ReplaceAll(string(line), "\u0085", `\u0085`) + "\n")
	f.gap = ""
	return errors.Join(err, file.Close())
}

var hosted = regexp.MustCompile(`^(?:\w+://[^/]+/|[^/]+:)(\w[\w.-]*/[\w.-]+?)(?:\.git)?/?$`)

// NameOf is the owner/name in the address of a clone's origin, or else one made of its folder's name.
func NameOf(ctx context.Context, clone gitops.Clone) string {
	match := hosted.FindStringSubmatch(clone.Origin(ctx))
	if match != nil {
		return match[1]
	}
	return "local/" + regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(filepath.Base(clone.Dir), "-")
}

func (y Yield) String() string {
	var lines []string
	for reason, count := range y.Passed {
		lines = append(lines, fmt.Sprintf("\n%6d  %s", count, reason))
	}
	slices.Sort(lines)
	slices.Reverse(lines)
	if lines != nil {
		lines = append([]string{" Each of the others:"}, lines...)
	}
	return fmt.Sprintf(
		"Made %s of %s.%s",
		text.Plural(len(y.Added), "task"),
		text.Plural(y.Commits, "commit"),
		strings.Join(lines, ""),
	)
}
