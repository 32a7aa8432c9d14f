package bench

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
)

// Task is an instance in SWE-bench's format. Its hints are not read, since they often give the fix away.
type Task struct {
	ID      string `json:"instance_id"`
	Repo    string `json:"repo"`
	Base    string `json:"base_commit"`
	Problem string `json:"problem_statement"`
	// Patch is the real fix, and TestPatch its tests. Both apply to the base.
	Patch      string `json:"patch"`
	TestPatch  string `json:"test_patch"`
	FailToPass Names  `json:"FAIL_TO_PASS"`
	PassToPass Names  `json:"PASS_TO_PASS"`
	// Settings, if set, take the place of the base's .huginn/config.yml.
	Settings string `json:"huginn_config,omitempty"`
}

// Names are those of tests.
type Names []string

// UnmarshalJSON also takes a list that is itself in a string, as the published data sets have it.
func (n *Names) UnmarshalJSON(data []byte) error {
	var quoted string
	if json.Unmarshal(data, &quoted) == nil {
		data = []byte(quoted)
		if quoted == "" {
			return nil
		}
	}
	if json.Unmarshal(data, (*[]string)(n)) != nil {
		return errors.New("FAIL_TO_PASS and PASS_TO_PASS must be lists of names")
	}
	return nil
}

// An id names files, and a repository's name goes into paths.
var (
	idForm     = regexp.MustCompile(`^\w[\w.+@-]{0,199}$`)
	repoForm   = regexp.MustCompile(`^\w[\w.-]*/\.?[\w-][\w.-]*$`)
	commitForm = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

func (t Task) check() error {
	switch {
	case !idForm.MatchString(t.ID):
		return errors.New("instance_id must be a word of letters, digits and . + @ - _")
	case !repoForm.MatchString(t.Repo):
		return errors.New("repo must be owner/name")
	case !commitForm.MatchString(t.Base):
		return errors.New("base_commit must be a commit's full id")
	case strings.TrimSpace(t.Problem) == "":
		return errors.New("problem_statement is empty")
	}
	return nil
}

// Digest tells values apart by their JSON.
func Digest[T Task | Setup](value T) string {
	data, _ := json.Marshal(value) // neither type can fail
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// ReadTasks reads a file of tasks. Ids, if given, narrow them down.
func ReadTasks(path string, ids ...string) ([]Task, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	var known []string
	tasks, err := decode(path, data, func(task Task) (string, error) {
		known = append(known, task.ID)
		return task.ID, task.check()
	})
	if err != nil || len(ids) == 0 {
		return tasks, err
	}
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return nil, fmt.Errorf("%s has no task %q", path, id)
		}
	}
	return slices.DeleteFunc(tasks, func(task Task) bool { return !slices.Contains(ids, task.ID) }), nil
}

// Prediction is a patch for a task, as SWE-bench's harness takes it.
type Prediction struct {
	ID    string `json:"instance_id"`
	Model string `json:"model_name_or_path"`
	Patch string `json:"model_patch"`
}

// ReadPredictions reads a file of them. The names gold and empty stand for the tasks' real patches, and for none.
func ReadPredictions(path string, tasks []Task) (predictions []Prediction, err error) {
	if path == "gold" || path == "empty" {
		for _, task := range tasks {
			if path == "empty" {
				task.Patch = ""
			}
			predictions = append(predictions, Prediction{task.ID, path, task.Patch})
		}
		return predictions, nil
	}
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	var byID map[string]written
	if json.Unmarshal(data, &byID) == nil {
		data, _ = json.Marshal(slices.AppendSeq([]written{}, maps.Values(byID))) // it has just been read
	}
	_, err = decode(path, data, func(w written) (string, error) {
		if json.Unmarshal(w.Patch, &w.Prediction.Patch) != nil {
			return "", errors.New("model_patch must be there, as a string or null")
		}
		predictions = append(predictions, w.Prediction)
		return w.ID, nil
	})
	return predictions, err
}

// written tells a prediction with no patch from something else, such as a task, which would be graded as one.
type written struct {
	Prediction
	Patch json.RawMessage `json:"model_patch,omitempty"`
}

const maxFile = 1 << 30

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && info.Size() > maxFile {
		return nil, fmt.Errorf("%s is larger than 1 GB; split it", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile))
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

func isList(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) }

// decode reads JSON objects, one a line or in a list. Each needs an id of its own, which identify gives.
func decode[T any](path string, data []byte, identify func(T) (string, error)) (values []T, err error) {
	const space = " \t\r\n,"
	decoder, seen := json.NewDecoder(bytes.NewReader(data)), map[string]bool{}
	closing := ""
	if isList(data) {
		closing = "]"
		_, _ = decoder.Token() // the bracket
	}
	for decoder.More() {
		var value T
		var id string
		start := len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], space))
		err = decoder.Decode(&value)
		if err != nil {
			err = fmt.Errorf("this is not a JSON object of the right form: %w", err)
		} else {
			id, err = identify(value)
			if err == nil && id == "" {
				err = errors.New("instance_id is missing")
			} else if err == nil && seen[id] {
				err = fmt.Errorf("%s comes twice; keep one", text.Line(id, 200))
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, 1+bytes.Count(data[:start], []byte("\n")), err)
		}
		values = append(values, value)
		seen[id] = true
	}
	if string(bytes.TrimSpace(data[decoder.InputOffset():])) != closing {
		return nil, fmt.Errorf("%s: the JSON is cut short, or something follows it", path)
	}
	return values, nil
}
