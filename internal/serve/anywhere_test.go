package serve_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/ui/ptytest"
)

// bare takes away all that the proof is meant to work without.
var bare = Env{"HUGINN_DATABASE_URL": "postgres://127.0.0.1:1/none", "HUGINN_MODEL_URL": ""}

// workTree is a person's clone of a world's repository.
type workTree struct {
	*World
	t   *testing.T
	dir string
}

func newWorkTree(t *testing.T, more files, s script) workTree {
	t.Helper()
	t.Parallel()
	w := workTree{New(t, Sample(more), s, nil), t, t.TempDir()}
	git(t, w.dir, "clone", "--quiet", "file://"+w.Dir, ".")
	return w
}

func (w workTree) save(name, content string) {
	w.t.Helper()
	Must(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o644))
}

func TestAMergeThatIsResolvedButNotCommittedIsProven(t *testing.T) {
	w := newWorkTree(t, nil, nil)
	git(t, w.dir, "config", "user.name", "Maintainer")
	git(t, w.dir, "config", "user.email", "maintainer@example.com")
	w.save("README.md", "theirs\n")
	git(t, w.dir, "commit", "--all", "--message", "Theirs")
	git(t, w.dir, "switch", "--quiet", "--create", "work", "HEAD~")
	w.save("README.md", "ours\n")
	git(t, w.dir, "commit", "--all", "--message", "Ours")
	git(t, w.dir, "merge", "--no-commit", "--strategy=ours", "trunk")
	w.save("ranges.py", Fixed())
	w.save("test_upper.py", Test)
	printed, _, _ := w.Run(w.dir, bare, "verify", "--uncommitted", "--base", "trunk", "--json")
	holds(t, printed, `"verdict": "proven"`)
}

func TestALongStepShowsItsTimeAndItsTests(t *testing.T) {
	w := newWorkTree(t, files{"test_zslow.py": "import time\n\n\ndef test_slow():\n    time.sleep(600)\n"}, nil)
	w.save("ranges.py", Fixed())
	command := w.Command(Env{"TERM": "xterm"}, "verify", "--uncommitted")
	command.Dir = w.dir
	screen := ptytest.Start(t, command, 100, 20)
	screen.WaitFor("whole suite at", "s, 2 tests done")
	screen.Signal(os.Interrupt)
	screen.Exit()
}

func TestTheHookSendsAnAgentBackOnceAndLetsItGoWithATest(t *testing.T) {
	w := newWorkTree(t, nil, nil)
	hook := func(event string, args ...string) string {
		t.Helper()
		command := w.Command(bare, append([]string{"hook"}, args...)...)
		command.Stdin = strings.NewReader(fmt.Sprintf(`{"cwd": %q, %s}`, w.dir, event))
		said, err := command.Output()
		Must(t, err)
		return string(said)
	}
	const stop = `"session_id": "a", "hook_event_name": "Stop"`
	w.save("README.md", "prose\n")
	same(t, "without a change to code", hook(stop), "")
	w.save("ranges.py", Fixed())
	holds(t, hook(stop), `"decision": "block"`, "Add a test that fails without your change")
	ignored := hook(stop + `, "stop_hook_active": true`)
	holds(t, ignored, "systemMessage", "Not reproduced")
	lacks(t, ignored, "decision")
	same(t, "for the same files once more", hook(stop), "")
	w.save("ranges.py", Fixed()+"# Still no test.\n")
	again := hook(stop + `, "stop_hook_active": true`)
	holds(t, again, "systemMessage", "Not reproduced")
	lacks(t, again, "decision")
	holds(t, hook(`"conversation_id": "b", "hook_event_name": "stop", "status": "completed"`), "followup_message")
	same(t, "at a start", hook(`"session_id": "c", "hook_event_name": "SessionStart"`), "")
	same(t, "for what was there at the start", hook(`"session_id": "c", "hook_event_name": "Stop"`), "")
	w.save("test_upper.py", Test)
	same(t, "with the test", hook(stop+`, "stop_hook_active": true`), "")

	git(t, w.dir, "clean", "--force", "--quiet")
	git(t, w.dir, "reset", "--hard", "--quiet")
	git(t, w.dir, "remote", "remove", "origin")
	git(t, w.dir, "branch", "--move", "main")
	const other = `"session_id": "d", "hook_event_name": `
	hook(other + `"SessionStart"`)
	git(t, w.dir, "rm", "--quiet", "test_ranges.py")
	holds(t, hook(other+`"Stop"`), "systemMessage", "test_lower")
	git(t, w.dir, "reset", "--hard", "--quiet")
	w.save("ranges.py", Fixed())
	git(t, w.dir, "-c", "user.name=Agent", "-c", "user.email=agent@example.com", "commit", "--all", "--message", "Fix")
	holds(t, hook(other+`"Stop"`), `"decision": "block"`)

	holds(t, hook(stop, "--config", "absent.yml"), "could not be checked")
	_, _, code := w.Run(w.dir, bare, "hook", "--unknown")
	same(t, "the exit code for a wrong flag", code, 1)
}

// The client is MCP's own for TypeScript, which shares no code with the server.
func TestAnMCPClientUsesTheTools(t *testing.T) {
	w := newWorkTree(t, nil, nil)
	w.save("ranges.py", Fixed())
	w.save("test_upper.py", Test)
	server := w.Command(bare)
	const program = `
		import {Client} from "@modelcontextprotocol/sdk/client/index.js";
		import {StdioClientTransport} from "@modelcontextprotocol/sdk/client/stdio.js";
		const [command, cwd] = process.argv.slice(1);
		const client = new Client({name: "test", version: "1"});
		await client.connect(new StdioClientTransport({command, args: ["mcp"], cwd, env: process.env}));
		console.log((await client.listTools()).tools.map((tool) => tool.name).join());
		const options = {timeout: 600000, onprogress: (progress) => console.log("progress:", progress.message)};
		for (const [name, args] of [["verify", {}], ["map", {symbol: "clamp"}], ["bisect", {}], ["verify", {base: "absent"}]]) {
			const result = await client.callTool({name, arguments: args}, undefined, options);
			console.log(name, result.isError ? "error" : result.structuredContent.verdict, result.content[0].text);
		}
		await client.close();`
	client := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", program, server.Path, w.dir)
	client.Dir, client.Env = filepath.Join("..", "..", ".tools"), server.Env
	said, err := client.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	holds(t, string(said), "bisect,map,verify", "progress: whole suite", "verify proven", "def clamp(",
		"There is no earlier commit", `verify error "absent" names no commit`)
}

func TestTheActionsScriptProvesForksAndMergeQueuesFromAShallowCheckout(t *testing.T) {
	t.Parallel()
	w := New(t, Sample(nil), nil, nil)
	loud := strings.Replace(Test, "    assert", "    print('\\n::error::from a test')\n    assert", 1)
	open := func(branch string, change files) string {
		number := w.OpenPull(stranger, standin.Proposal{Branch: branch, Files: change, Fork: true})
		return w.Shown(number).Head.SHA
	}
	start := w.Tip("trunk")
	fix := open("fix", files{"ranges.py": Fixed(), "test_upper.py": loud})
	docs := open("docs", files{"README.md": "better\n"})
	broken := open("broken", files{"ranges.py": strings.Replace(Source, "high - low", "high + low", 1)})
	w.Push(colleague, "trunk", files{"NOTES.md": "later\n"})
	const pull = `"pull_request": {"base": {"ref": "trunk"}, "head": {"sha": %q}}`
	for _, job := range []struct {
		name, event, verdict, annotation string
		code                             int
	}{
		{"pull_request", fmt.Sprintf(pull, fix), "proven", "::notice title=Proven::", 0},
		{"pull_request", fmt.Sprintf(pull, docs), "no_test_applies", "::notice ", 0},
		{"merge_group", fmt.Sprintf(`"merge_group": {"base_sha": %q, "head_sha": %q}`, start, broken), "not_reproduced",
			"::error title=Tests fail that did not fail at the base.,file=test_ranges.py,line=9::", 1},
	} {
		temp, checkout := t.TempDir(), t.TempDir()
		git(t, checkout, "clone", "--quiet", "--depth=1", "file://"+w.Dir, ".")
		event := `{"repository": {"default_branch": "trunk"}, ` + job.event + `}`
		Must(t, os.WriteFile(filepath.Join(temp, "event"), []byte(event), 0o644))
		huginn := w.Command(Env{
			"RUNNER_TEMP": temp, "GITHUB_EVENT_NAME": job.name, "GITHUB_EVENT_PATH": filepath.Join(temp, "event"),
			"GITHUB_OUTPUT": filepath.Join(temp, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(temp, "summary"),
			"GITHUB_SERVER_URL": "https://github.com", "INPUT_TOKEN": "token", "INPUT_NO_HARM": "false",
			"INPUT_ACCEPT": "no_test_applies, behaviour_changed",
		})
		Must(t, os.MkdirAll(filepath.Join(temp, "huginn", "bin"), 0o755))
		Must(t, os.Symlink(huginn.Path, filepath.Join(temp, "huginn", "bin", "huginn")))
		path, err := filepath.Abs("../../scripts/action.sh")
		Must(t, err)
		step := exec.CommandContext(t.Context(), path, "prove")
		step.Dir, step.Env = checkout, huginn.Env
		log, _ := step.CombinedOutput()
		same(t, "the exit code of "+string(log), step.ProcessState.ExitCode(), job.code)
		output, _ := os.ReadFile(filepath.Join(temp, "output"))
		summary, _ := os.ReadFile(filepath.Join(temp, "summary"))
		same(t, "the output", string(output), "verdict="+job.verdict+"\n")
		holds(t, string(summary), "| whole suite", "huginn verify --base")
		_, muted, _ := strings.Cut(string(log), "::stop-commands::")
		token, _, _ := strings.Cut(muted, "\n")
		_, commands, _ := strings.Cut(muted, "\n::"+token+"::\n")
		holds(t, commands, job.annotation)
		lacks(t, commands, "\n::error::from a test")
	}
}
