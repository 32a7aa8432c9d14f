package lint

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/text"
)

// linter is one that Huginn knows how to start and to read.
type linter struct {
	name       string
	extensions []string
	// project matches the file that marks the folder in which it starts. Without one, it starts at the root.
	project string
	command func(files []string) string
	parse   func(stdout, stderr []byte) ([]Diagnostic, error)
}

var builtIn = []linter{
	{"go vet", []string{".go"}, "go.mod", vetCommand, parseVet},
	{"ruff", []string{".py"}, "", withFiles("ruff check --no-cache --no-fix --force-exclude --output-format=json"), parseRuff},
	{"eslint", []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}, "*eslint[.r]c*", withFiles("eslint --format=json"), parseESLint},
	{"clippy", []string{".rs"}, cargoManifest, func([]string) string { return "cargo clippy --workspace --all-targets --message-format=json" }, parseClippy},
}

func withFiles(command string) func([]string) string {
	return func(files []string) string { return command + " " + text.Shell(files...) }
}

func vetCommand(files []string) string {
	var packages []string
	for _, file := range files {
		packages = append(packages, strings.TrimSuffix("./"+path.Dir(file), "/."))
	}
	slices.Sort(packages)
	return "go vet -json " + text.Shell(slices.Compact(packages)...)
}

func calls(tree fs.FS, files []string, own []config.Linter) []call {
	var all []call
	for _, l := range builtIn {
		byProject := map[string][]string{}
		for _, file := range files {
			if dir, found := l.projectOf(tree, file); found && slices.Contains(l.extensions, path.Ext(file)) && !strings.Contains("/"+file, "/testdata/") {
				byProject[dir] = append(byProject[dir], "./"+strings.TrimPrefix(file, dir+"/"))
			}
		}
		for _, dir := range slices.Sorted(maps.Keys(byProject)) {
			all = append(all, call{l.name, dir, l.command(byProject[dir]), l.parse})
		}
	}
	for _, l := range own {
		if len(files) > 0 {
			all = append(all, call{l.Name, ".", l.Command, parseSARIF})
		}
	}
	return all
}

func (l linter) projectOf(tree fs.FS, file string) (dir string, found bool) {
	if l.project == "" {
		return ".", true
	}
	for dir = path.Dir(file); ; dir = path.Dir(dir) {
		entries, _ := fs.ReadDir(tree, dir)
		found = slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			matched, _ := path.Match(l.project, entry.Name())
			return matched
		})
		if found && l.project == cargoManifest {
			return cargoWorkspace(tree, dir), true
		} else if found || dir == "." {
			return dir, found
		}
	}
}

const cargoManifest = "Cargo.toml"

var workspaceTable = regexp.MustCompile(`(?m)^\s*\[workspace[].]`)

// cargoWorkspace is the folder to which cargo's paths are relative, wherever in it cargo starts.
func cargoWorkspace(tree fs.FS, crate string) string {
	for dir := crate; ; dir = path.Dir(dir) {
		name := path.Join(dir, cargoManifest)
		// A pipe in its place would block the read.
		if info, err := fs.Stat(tree, name); err == nil && info.Mode().IsRegular() {
			if manifest, _ := fs.ReadFile(tree, name); workspaceTable.Match(manifest) {
				return dir
			}
		}
		if dir == "." {
			return crate
		}
	}
}

var (
	vetHeading  = regexp.MustCompile(`(?m)^#.*$`)
	vetPosition = regexp.MustCompile(`^(.*?):(\d+)(?::\d+)?$`)
)

// parseVet reads both streams, since Go releases differ in which one they use.
func parseVet(stdout, stderr []byte) (found []Diagnostic, err error) {
	decoder := json.NewDecoder(bytes.NewReader(vetHeading.ReplaceAll(append(stdout, stderr...), nil)))
	for {
		var packages map[string]map[string][]struct{ Posn, Message string }
		if err := decoder.Decode(&packages); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, err
		}
		for _, name := range slices.Sorted(maps.Keys(packages)) {
			for _, rule := range slices.Sorted(maps.Keys(packages[name])) {
				for _, said := range packages[name][rule] {
					if at := vetPosition.FindStringSubmatch(said.Posn); at != nil {
						line, _ := strconv.Atoi(at[2])
						found = append(found, Diagnostic{Rule: rule, Path: at[1], Line: line, Message: said.Message, Bug: rule != "composites"})
					}
				}
			}
		}
	}
}

// ruffBugs are undefined names, wrong format strings, misplaced statements and the like, but nothing merely unused.
var ruffBugs = regexp.MustCompile(`^(|invalid-syntax|E9\d+|F5[02]\d|F6\d\d|F7\d\d|F82\d|F811|PLE\d+|B0(02|06|12|15|16|23))$`)

func parseRuff(stdout, _ []byte) (found []Diagnostic, err error) {
	var report []struct {
		Code, Filename, Message string
		Location                struct{ Row int }
	}
	err = json.Unmarshal(stdout, &report)
	for _, said := range report {
		found = append(found, Diagnostic{Rule: said.Code, Path: said.Filename, Line: said.Location.Row, Message: said.Message, Bug: ruffBugs.MatchString(said.Code)})
	}
	return found, err
}

var eslintBugs = regexp.MustCompile(`(^|/)(no-(undef|unreachable|dupe-.*|duplicate-case|.*-assign|constant-.*|unsafe-(finally|negation|optional-chaining)|` +
	`obj-calls|invalid-regexp|this-before-super|floating-promises|misused-promises)|use-isnan|valid-typeof|for-direction|getter-return|constructor-super|rules-of-hooks)$`)

func parseESLint(stdout, _ []byte) (found []Diagnostic, err error) {
	var report []struct {
		FilePath string
		Messages []struct {
			RuleID, Message string
			Line            int
			Fatal           bool
		}
	}
	err = json.Unmarshal(stdout, &report)
	for _, file := range report {
		for _, said := range file.Messages {
			if said.RuleID != "" || said.Fatal {
				found = append(found, Diagnostic{Rule: said.RuleID, Path: file.FilePath, Line: said.Line, Message: said.Message, Bug: said.Fatal || eslintBugs.MatchString(said.RuleID)})
			}
		}
	}
	return found, err
}

// parseClippy counts as bugs what clippy denies, which by default is its correctness group.
func parseClippy(stdout, _ []byte) (found []Diagnostic, err error) {
	for line := range bytes.Lines(stdout) {
		var said struct {
			Message struct {
				Level, Message string
				Code           struct{ Code string }
				Spans          []struct {
					File    string `json:"file_name"`
					Line    int    `json:"line_start"`
					Primary bool   `json:"is_primary"`
				}
			}
		}
		_ = json.Unmarshal(line, &said) // build scripts print here too
		for _, span := range said.Message.Spans {
			if m := said.Message; span.Primary {
				found = append(found, Diagnostic{Rule: m.Code.Code, Path: span.File, Line: span.Line, Message: m.Message, Bug: m.Level == "error"})
			}
		}
	}
	return found, nil
}

func parseSARIF(stdout, _ []byte) (found []Diagnostic, err error) {
	var report struct {
		Runs []struct {
			Results []struct {
				RuleID, Level string
				Message       struct{ Text string }
				Locations     []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine int }
					}
				}
			}
		}
	}
	err = json.Unmarshal(stdout, &report)
	for _, run := range report.Runs {
		for _, said := range run.Results {
			if len(said.Locations) > 0 {
				at := said.Locations[0].PhysicalLocation
				file, _ := url.PathUnescape(at.ArtifactLocation.URI)
				found = append(found, Diagnostic{Rule: said.RuleID, Path: file, Line: at.Region.StartLine, Message: said.Message.Text, Bug: said.Level == "error"})
			}
		}
	}
	return found, err
}
