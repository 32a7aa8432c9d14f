//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

// The bug is one line of the release's own code. The report quotes an error that is raised a call away from it.
const (
	bugReport = "Edits are refused when the anchor was copied with a space in front of it\n\n" +
		"Our model often sends \" 12ab\" where the line was shown as 12ab. The edit then fails with " +
		"\"is not an anchor that was shown for this file\", and the model tries the same again. " +
		"Spaces around an anchor should not matter."

	folder      = "internal/code/anchor/"
	newTestFile = folder + "spaces_test.go"
	runTests    = "go test ./" + folder
	soundLine   = `text, _, _ = strings.Cut(strings.TrimSpace(text), "|")`
	faultyLine  = `text, _, _ = strings.Cut(text, "|")`
	errorWords  = "is not an anchor that was shown"

	testTemplate = `package anchor

import "testing"

func %s(t *testing.T) {
	for _, around := range []string{%s} {
		file := new(Ledger).Open("a.txt", []byte("one\ntwo\n"))
		given := around + file.anchorOf(2).String() + around
		number, err := file.Find(given)
		if number != 2 || err != nil {
			t.Errorf("Find(%%q) = %%d, %%v", given, number, err)
		}
	}
}
`
)

// function is one that the model needs to have seen.
type function struct {
	path, symbol string
	// inMap is the start of its entry in a map.
	inMap string
	// lines are its signature, and some of its body, to the end.
	lines []string
}

var (
	finder = function{
		folder + "edit.go",
		"File.find",
		"  138-148 ",
		[]string{"func (f *File) find(", errorWords, "return id.number, nil"},
	}
	parser = function{
		folder + "anchor.go",
		"parse",
		"  24-32 ",
		[]string{"func parse(", "text, _, _ =", "return anchor{number, tag}"},
	}
)

// faultyRepository is the release with the bug. It lacks the package's property tests, so that nothing is downloaded.
// The scout is turned off, as it is for any repository of under 500 source files.
func faultyRepository(t *testing.T) string {
	dir := t.TempDir()
	output(t, command(t, "", "tar", "-xf", peer(t, "huginn-"+release+".tar"), "-C", dir))
	source, err := os.ReadFile(filepath.Join(dir, parser.path))
	servetest.Must(t, err)
	for name, content := range map[string]string{
		parser.path:          strings.Replace(string(source), soundLine, faultyLine, 1),
		".huginn/config.yml": "scout_from: 0\nsetup: [go version]\ntests: [{runner: go, command: " + runTests + "}]\n" + servetest.Quick,
	} {
		servetest.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		servetest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	output(t, command(t, dir, "sh", "-ec", "rm "+folder+"property_test.go "+folder+`main_test.go
		git init -q; git add -A; git -c user.name=bench -c user.email=bench@example.com commit -qm Start`))
	return dir
}

// readingHabit is how much the model reads when it needs a function.
type readingHabit string

const (
	byFunction readingHabit = "functions"
	byFile     readingHabit = "whole files"
)

// step is one reply of the model, given all that it has been shown.
type step struct {
	reply func(shown string) standin.Reply
	// needless, if set, may leave the step out.
	needless func(shown string) bool
}

func always(reply standin.Reply) step {
	return step{reply: func(string) standin.Reply { return reply }}
}

// locate searches for a function, unless the model knows where it is.
func locate(f function, arguments ...string) step {
	search := always(servetest.With("search", arguments...))
	search.needless = func(shown string) bool {
		return strings.Contains(shown, f.inMap) || strings.Contains(shown, f.lines[0])
	}
	return search
}

// read reads a function, unless the model has seen all of it.
func (h readingHabit) read(f function) step {
	read := always(servetest.With("read_file", "path", f.path, "symbol", f.symbol))
	if h == byFile {
		read = always(servetest.With("read_file", "path", f.path))
	}
	read.needless = func(shown string) bool {
		return !slices.ContainsFunc(f.lines, func(line string) bool { return !strings.Contains(shown, line) })
	}
	return read
}

// stagesOfAFix is the same script for every version of Huginn.
func stagesOfAFix(habit readingHabit) map[string][]step {
	const blindFile = folder + "padding_test.go"
	findCause := []step{
		locate(finder, "pattern", errorWords),
		habit.read(finder),
		locate(parser, "pattern", `func parse\(`, "path", folder),
		habit.read(parser),
	}
	seeTheTests := always(servetest.Call("read_file", `{"path": "`+folder+`edit_test.go", "from": 1, "to": 40}`))
	return map[string][]step{
		"reproduce": append(slices.Clone(findCause),
			seeTheTests,
			always(servetest.Write(newTestFile, fmt.Sprintf(testTemplate, "TestSpaces", `"", " "`))),
			always(servetest.Shell(runTests+" -run TestSpaces")),
			always(servetest.Call("submit_repro", `{"files": ["`+newTestFile+`"], "tests": ["TestSpaces"]}`))),
		"plan": append(slices.Clone(findCause), always(servetest.Call(
			"submit_plan",
			`{"summary": "parse reads the number from the first byte, so a space makes it fail. It now trims the text first.",
			"phases": [{"title": "Ignore spaces around an anchor", "goal": "In `+parser.path+`, have parse trim its text."}]}`,
		))),
		"implement": {
			habit.read(parser),
			{reply: mendByAnchor},
			always(servetest.Shell(runTests)),
			always(servetest.With("finish", "summary", "parse trims spaces before it reads the number.")),
		},
		"blind_test": append(
			slices.Clone(findCause),
			seeTheTests,
			always(servetest.Write(blindFile, fmt.Sprintf(testTemplate, "TestPadding", `"\t", "   "`))),
			always(servetest.Shell(runTests+" -run TestPadding")),
			always(
				servetest.Call(
					"finish",
					`{"summary": "Tabs too.", "files": ["`+blindFile+`"], "tests": ["TestPadding"]}`,
				),
			),
		),
		"review": {
			habit.read(parser),
			always(servetest.With("search", "pattern", `\bparse\(`, "path", folder)),
			always(servetest.Findings()),
		},
	}
}

func mendByAnchor(shown string) standin.Reply {
	anchor := regexp.MustCompile(`(\w+)\|\t` + regexp.QuoteMeta(faultyLine)).FindStringSubmatch(shown)
	if anchor == nil {
		return servetest.With("give_up", "reason", "The faulty line was never shown with an anchor.")
	}
	return servetest.Call("edit_file", fmt.Sprintf(
		`{"path": %q, "edits": [{"op": "replace", "from": %q, "text": %q}]}`, parser.path, anchor[1], "\t"+soundLine))
}

// shellFix is the same work for an agent with one conversation and only a shell: no plan, second test or review.
func shellFix(habit readingHabit) (steps []step) {
	read := func(f function) string {
		if habit == byFile {
			return "cat " + f.path
		}
		return fmt.Sprintf("sed -n '/^%s/,/^}/p' %s", strings.ReplaceAll(f.lines[0], "*", `\*`), f.path)
	}
	for _, line := range []string{
		"grep -rn '" + errorWords + "' --include='*.go' .",
		read(finder),
		"grep -rn 'func parse(' " + folder,
		read(parser),
		"head -40 " + folder + "edit_test.go",
		"cat > " + newTestFile + " <<'EOF'\n" + fmt.Sprintf(testTemplate, "TestSpaces", `"", " "`) + "EOF",
		runTests + " -run TestSpaces",
		"sed -i 's/" + faultyLine + "/" + soundLine + "/' " + parser.path,
		runTests,
		"echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
	} {
		steps = append(steps, always(servetest.With("bash", "command", line)))
	}
	return steps
}

// modelRequest is what an agent has sent.
type modelRequest struct {
	stage    string
	Tools    json.RawMessage
	Messages []struct {
		Role, Content string
		Calls         []struct {
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
}

// replay is a model that goes through each stage's steps, and keeps the requests.
type replay struct {
	t   *testing.T
	url string

	mu    sync.Mutex
	steps map[string][]step
	seen  []modelRequest
}

func newReplay(t *testing.T, steps map[string][]step) *replay {
	r := &replay{t: t, steps: steps}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", r.complete)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	r.url = server.URL + "/v1"
	return r
}

func (r *replay) complete(w http.ResponseWriter, sent *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var request modelRequest
	request.stage, _, _ = strings.Cut(sent.Header.Get("X-Huginn-Stage"), "/")
	err := json.NewDecoder(sent.Body).Decode(&request)
	if err != nil {
		r.t.Errorf("a request cannot be read: %v", err)
	}
	r.seen = append(r.seen, request)
	var shown string
	for _, message := range request.Messages {
		shown += message.Content + "\n"
	}
	for i, next := range r.steps[request.stage] {
		if next.needless == nil || !next.needless(shown) {
			r.steps[request.stage] = r.steps[request.stage][i+1:]
			standin.WriteReply(w, next.reply(shown), fmt.Sprint("call_", len(r.seen)), len(shown)/4)
			return
		}
	}
	r.t.Errorf("the stage %q has no step left, after:\n%s", request.stage, shown[max(len(shown)-2000, 0):])
	http.Error(w, "the script has ended", http.StatusBadRequest)
}

func (r *replay) requests() []modelRequest {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.seen)
}
