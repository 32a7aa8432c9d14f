package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// folder is where results are kept:
//
//	setup.json                           what was measured
//	tasks/ID.json, tasks/ID.jsonl        a task's result, and its run's journal
//	predictions.jsonl, results.jsonl     made of the former whenever a command ends
type folder string

const resultsFile = "results.jsonl"

func (f folder) at(name ...string) string {
	return filepath.Join(string(f), filepath.Join(name...))
}

// claim makes the folder, or checks that it is this set-up's.
func (f folder) claim(setup Setup) error {
	var kept Setup
	data, err := readFile(f.at("setup.json"))
	if errors.Is(err, fs.ErrNotExist) {
		entries, _ := os.ReadDir(string(f))
		if len(entries) > 0 {
			return fmt.Errorf("%s holds other files; name a new folder with --out", f)
		}
		data, err = json.MarshalIndent(setup, "", "  ")
		if err == nil {
			err = replace(f.at("setup.json"), append(data, '\n'))
		}
	}
	if err == nil && (json.Unmarshal(data, &kept) != nil || Digest(kept) != Digest(setup)) {
		return fmt.Errorf(
			"%s holds results of another model, profile, loop, tuning or limits, as its setup.json shows; name a new folder with --out",
			f,
		)
	}
	return errors.Join(err, os.MkdirAll(f.at("tasks"), 0o700))
}

// load gives a task's result so far. One for a task that has since been edited is none.
func (f folder) load(task Task, model string) (kept Result, err error) {
	kept, err = readResult(f.at("tasks", task.ID+".json"))
	digest := Digest(task)
	if errors.Is(err, fs.ErrNotExist) || err == nil && kept.Task != digest {
		return Result{Prediction: Prediction{ID: task.ID, Model: model}, Task: digest}, nil
	}
	return kept, err
}

func readResult(path string) (result Result, err error) {
	data, err := readFile(path)
	if err == nil && json.Unmarshal(data, &result) != nil {
		err = fmt.Errorf("%s is damaged; remove it to have the task done again", path)
	}
	return result, err
}

func (f folder) save(result Result) error {
	data, err := json.Marshal(result)
	return errors.Join(err, replace(f.at("tasks", result.ID+".json"), append(data, '\n')))
}

// all lists the results of every task that has ever been done here.
func (f folder) all() (results []Result, err error) {
	entries, err := os.ReadDir(f.at("tasks"))
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			result, err := readResult(f.at("tasks", entry.Name()))
			if err != nil {
				return nil, err
			}
			results = append(results, result)
		}
	}
	return results, err
}

func (f folder) export() error {
	all, err := f.all()
	if err != nil {
		return err
	}
	var predictions, results bytes.Buffer
	for _, result := range all {
		err = errors.Join(
			err,
			json.NewEncoder(&predictions).Encode(result.Prediction),
			json.NewEncoder(&results).Encode(result),
		)
	}
	return errors.Join(
		err,
		replace(f.at("predictions.jsonl"), predictions.Bytes()),
		replace(f.at(resultsFile), results.Bytes()),
	)
}

// replace writes a file whole or not at all.
func replace(path string, data []byte) error {
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}

// step takes a task's result further. Its error is that task's trouble, and stops no other.
type step func(ctx context.Context, task Task, result *Result) error

// fill takes each task through the steps, and saves its result after each of them.
func (b *Bench) fill(
	ctx context.Context,
	f folder,
	setup Setup,
	tasks []Task,
	steps ...step,
) (results []Result, err error) {
	err = os.MkdirAll(string(f), 0o700)
	if err != nil {
		return nil, err
	}
	lock := flock.New(string(f), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryLock()
	if !free {
		return nil, errors.Join(fmt.Errorf("another command is at work in %s", f), err)
	}
	defer func() { _ = lock.Close() }()
	err = f.claim(setup)
	if err != nil {
		return nil, err
	}
	results, places := make([]Result, len(tasks)), map[string]int{}
	for i, task := range tasks {
		places[task.ID] = i
	}
	err = each(ctx, b.Parallel, tasks, func(ctx context.Context, task Task) error {
		result, err := f.load(task, setup.Model)
		for i, failed := 0, false; err == nil && !failed && i < len(steps); i++ {
			trouble := steps[i](ctx, task, &result)
			failed = trouble != nil
			if failed && ctx.Err() != nil {
				return trouble
			} else if failed {
				result.Trouble = b.Masker.Mask(trouble.Error())
			}
			err = f.save(result)
		}
		results[places[task.ID]] = result
		if err == nil {
			b.Say("%s: %s", task.ID, result)
		}
		return err
	})
	return results, errors.Join(err, f.export())
}
