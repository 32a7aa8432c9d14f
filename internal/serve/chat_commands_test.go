package serve_test

import (
	"strings"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/ui/ptytest"
)

const counter = `import http.server, itertools
count = itertools.count(1)
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"visit {next(count)}: {open('README.md').read()}".encode())
http.server.HTTPServer(("127.0.0.1", 8123), Handler).serve_forever()
`

func TestAServerLivesOnBetweenCommandsAndTurns(t *testing.T) {
	t.Parallel()
	visit := Shell(`python3 -c 'import urllib.request as r; print(r.urlopen("http://localhost:8123/").read().decode())'`)
	start := func(command string) standin.Reply {
		return Call("start_server", `{"command": "`+command+`", "port": 8123}`)
	}
	s := newChatUser(t, script{
		"broken": {start("touch made")},
		"serve":  {start("python3 counter.py"), visit},
		"again":  {visit},
		"stop":   {Call("stop_server", `{"port": 8123}`), visit},
	})
	s.save("counter.py", counter)
	s.open(nil)
	s.say("broken")
	s.see("Done: broken")
	s.told("The command ended (exit code 1) before it listened", "Read-only file system")
	s.say("serve")
	s.see("Done: serve")
	s.told("visit 1: # ranges", `The server on port 8123 printed:`, `"GET / HTTP/1.1" 200`)
	s.save("README.md", "edited\n")
	s.say("again")
	s.see("Done: again")
	s.told("visit 2: edited")
	s.say("stop")
	s.see("Done: stop")
	s.told("Stopped.", "URLError")
	s.leave()
}

func TestAPersonChoosesWhatTheModelIsShown(t *testing.T) {
	t.Parallel()
	s := newChatUser(t, nil)
	shown := func() string { return lastShown(t, s.World, "chat") }
	s.save("AGENTS.md", "Indent with tabs.\n")
	s.save("notes.txt", "the cellar is damp\n")
	s.open(nil)
	token := "ghp_" + strings.Repeat("aB3", 12)
	s.say("!echo $((6 * 7)) > answer; cat answer; echo " + token + "; exit 3")
	s.see("42", "Exit code 3.")
	s.has(files{"answer": "42\n"})
	s.say("!echo $((2 + 2))ever; sleep 600")
	s.see("4ever")
	s.Send(ptytest.CtrlC)
	s.see("Interrupted.")
	s.say("ask @someone about @not" + ptytest.Tab + ", please")
	s.see("Done: ask @someone about @notes.txt, please")
	s.told("Indent with tabs.", "the cellar is damp", "42\n", "Exit code 3.")
	lacks(t, shown(), token)

	s.save("AGENTS.md", "Indent with spaces.\n")
	s.save(".git/info/exclude", "AGENTS.md\n")
	s.say("/model larger")
	s.see("The model is larger.")
	s.say("second")
	s.see("Done: second")
	s.told("earlier instructions no longer hold", "Indent with spaces.")
	same(t, "how often the output was shown", strings.Count(shown(), "Exit code 3."), 1)
	turns := s.Model.Turns("chat")
	same(t, "the first model was another", turns[0].Model != "larger", true)
	same(t, "the second model", turns[1].Model, "larger")

	s.say("/compact")
	s.see("shortened the conversation")
	s.say("third")
	s.see("Done: third")
	s.told("Your notes on them", "Indent with spaces.")
	lacks(t, shown(), "Done: ask")
	s.leave()

	s.open(nil, "--resume")
	s.see("with larger", "> ask @someone", "> second", "Done: second", "> third", "Done: third")
	s.say("/clear")
	s.say("fourth")
	s.see("Done: fourth")
	s.told("Indent with spaces.")
	lacks(t, shown(), "third", "cellar", "Indent with tabs.")
	s.leave()
}
