package testrun

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
)

// Tree is a commit's files. *gitops.Tree is one.
type Tree interface {
	Files() ([]string, error)
	ReadFile(path string) ([]byte, error)
}

var pythonProjects = []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"}

// Detect returns the configured suites if there are any, and otherwise those that it finds in the tree.
func Detect(tree Tree, configured []config.Suite) ([]config.Suite, error) {
	if len(configured) > 0 {
		return configured, nil
	}
	files, err := tree.Files()
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file string) bool { return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), foreignDir) })
	// Outer folders first, so that a workspace is seen before its members.
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	var suites []config.Suite
	add := func(runner, dir string) {
		if suite := (config.Suite{Runner: runner, Dir: dir}); runner != "" && !Has(suites, suite) {
			suites = append(suites, suite)
		}
	}
	var workspaces []string
	for _, file := range files {
		switch dir, name := path.Dir(file), path.Base(file); {
		case name == "go.mod":
			add(Go, dir)
		case name == "Cargo.toml" && !slices.ContainsFunc(workspaces, func(root string) bool { return within(root, file) }):
			if manifest, _ := tree.ReadFile(file); bytes.Contains(manifest, []byte("[workspace")) {
				workspaces = append(workspaces, dir)
			}
			add(Cargo, dir)
		case name == "package.json":
			add(javaScriptRunner(tree, files, file), dir)
		}
	}
	for _, file := range files {
		if name := path.Base(file); path.Ext(file) == ".py" && Classify(file) == TestCode {
			add(Pytest, nearest(files, file, pythonProjects))
		} else if dir := path.Dir(file); dir == "." && slices.Contains(pythonProjects, name) {
			add(Pytest, dir)
		}
	}
	return suites, nil
}

// Has reports whether one of the suites has the same runner and folder.
func Has(suites []config.Suite, suite config.Suite) bool {
	return slices.ContainsFunc(suites, func(s config.Suite) bool {
		return s.Runner == suite.Runner && path.Clean(s.Dir) == path.Clean(suite.Dir)
	})
}

// nearest is the closest folder above a file that holds one of the names, or the root.
func nearest(files []string, file string, names []string) string {
	dir := path.Dir(file)
	for dir != "." && !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(files, path.Join(dir, name)) }) {
		dir = path.Dir(dir)
	}
	return dir
}

func javaScriptRunner(tree Tree, files []string, manifest string) string {
	var project struct{ Scripts, Dependencies, DevDependencies map[string]string }
	content, _ := tree.ReadFile(manifest)
	_ = json.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), &project) // what does not parse names no runner
	script := strings.Fields(project.Scripts["test"])
	known := [][2]string{{"vitest", Vitest}, {"jest", Jest}, {"--test", Node}, {"tap", TAP}, {"tape", TAP}}
	for _, runner := range known {
		if slices.Contains(script, runner[0]) {
			return runner[1]
		}
	}
	for _, runner := range known {
		if cmp.Or(project.DevDependencies[runner[0]], project.Dependencies[runner[0]]) != "" {
			return runner[1]
		}
	}
	for _, file := range files {
		if slices.Contains(javaScript, path.Ext(file)) && Classify(file) == TestCode && nearest(files, file, []string{"package.json"}) == path.Dir(manifest) {
			if content, _ := tree.ReadFile(file); bytes.Contains(content, []byte("node:test")) {
				return Node
			}
		}
	}
	return ""
}

// foreignDir reports whether a folder holds no suite of the project's own.
func foreignDir(name string) bool {
	return name != "." && strings.HasPrefix(name, ".") || slices.Contains([]string{"node_modules", "vendor", "third_party", "venv"}, name) || slices.Contains(dataDirs, name)
}

func within(dir, file string) bool {
	return path.Clean(dir) == "." || strings.HasPrefix(file+"/", path.Clean(dir)+"/")
}

// covers reports whether a file is in the suite's folder and language.
func covers(suite config.Suite, file string) bool {
	own := extensions[suite.Runner]
	return within(suite.Dir, file) && (own == nil || slices.Contains(own, path.Ext(file)))
}

// SuiteOf returns the index of the innermost suite that a file belongs to, or -1.
func SuiteOf(suites []config.Suite, file string) int {
	found := -1
	for i, suite := range suites {
		if covers(suite, file) && (found < 0 || !within(suite.Dir, suites[found].Dir)) {
			found = i
		}
	}
	return found
}

// Describe tells a model how tests run in these suites and how to name one.
func Describe(suites []config.Suite) string {
	if len(suites) == 0 {
		return "No tests were found. The harness can run go test, pytest, cargo test, vitest, jest, node:test and TAP."
	}
	const maxShown = 10
	var lines []string
	for _, suite := range suites[:min(len(suites), maxShown)] {
		runner, place := runners[suite.Runner], "the root"
		if dir := path.Clean(suite.Dir); dir != "." {
			place = dir
		}
		command := cmp.Or(suite.Command, runner.program)
		if suite.Command == "" && (suite.Runner == Vitest || suite.Runner == Jest) {
			command = "npx " + command
		}
		lines = append(lines, fmt.Sprintf("Tests run with `%s` in %s. A test is named like this: %s", command, place, runner.naming))
	}
	return strings.Join(lines, "\n")
}
