package serve_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/ui/steer"
)

// ask takes one turn without a terminal, and gives what the person is told.
func (s *chatUser) ask(args ...string) string {
	s.t.Helper()
	_, said, _ := s.Run(s.clone, nil, append([]string{"--permissions=auto"}, args...)...)
	return said
}

func TestAChatKeepsAPersonsSecretsAndLeavesNoCopies(t *testing.T) {
	t.Parallel()
	everything := Shell("git cat-file --batch-all-objects --batch | grep -a QUINCE; cat README.md")
	s := newChatUser(t, script{
		"look":            {With("search", "pattern", "QUINCE"), everything, Write(".env.local", "A=1\n"), Write(".env", "B=PLACEHOLDER\n"), Shell("rev .env")},
		"read .env.local": {everything},
		"look again":      {everything},
	})
	git(t, s.clone, "update-index", "--skip-worktree", "README.md")
	s.save("README.md", "QUINCE-skipped\n")
	s.save(".env.local", "A=QUINCE-local\n")
	s.save("notes.txt", "QUINCE-notes\n")
	holds(t, s.ask("-p", "look"), "left out .env.local", "left out README.md", "did not write .env.local: it was left out", "wrote .env")
	s.told("QUINCE-notes", "# ranges", "Your copy lacks these files", "REDLOHECALP")
	lacks(t, lastShown(t, s.World, "chat"), "QUINCE-local", "QUINCE-skipped")

	s.save(".env", "B=QUINCE-filled\n")
	s.ask("--resume", "-p", "read .env.local")
	s.told("QUINCE-local")
	lacks(t, lastShown(t, s.World, "chat"), "QUINCE-skipped", "QUINCE-filled")

	Must(t, os.Remove(filepath.Join(s.clone, "notes.txt")))
	s.ask("-p", "look again")
	s.told("# ranges")
	lacks(t, lastShown(t, s.World, "chat"), "QUINCE-")

	s.Exec(`UPDATE runs SET ended_at = NULL, lease_until = now()`) // as if their terminals had been killed
	printed, _, code := s.Run(s.clone, nil, "erase", "--yes")
	holds(t, printed, "2 runs", "copies of its files are gone")
	same(t, "the exit code", code, 0)
	left, _ := filepath.Glob(filepath.Join(s.Env["HUGINN_DATA_DIR"], "r*", "*", "*"))
	same(t, "what is left", fmt.Sprint(left, s.Count(`SELECT count(*) FROM events`)), "[] 0")
}

func TestAnAcceptedFileIsWrittenHoweverTheTurnEnds(t *testing.T) {
	t.Parallel()
	s := newChatUser(t, script{"three": {Shell("for name in a b c; do echo 1 > $name; done")}})
	console := steer.Frontend{User: permit.Operator("The console"), Store: s.DB}
	for i, end := range []func(id string){
		func(id string) { Must(t, console.Stop(t.Context(), id)) },
		func(string) { s.Signal(syscall.SIGHUP) },
	} {
		s.open(nil, "-p", "three")
		s.see("[R]eject the rest")
		id := s.Ends(i+1, run.Waiting).ID
		waiting, err := s.DB.Journals.Load(t.Context(), id)
		Must(t, err)
		first := waiting.Wait.Approval.Writes[0].Path
		Must(t, console.Decide(t.Context(), id, run.Decision{Wait: waiting.Wait.Seq, Path: first, Approved: true}))
		end(id)
		s.Exit()
		s.has(files{first: "1\n", "c": absent})
	}
}

func TestWritesThatAKillCutShortCanBeUndone(t *testing.T) {
	t.Parallel()
	s := newChatUser(t, script{"all": {Shell("rm private/last; mkdir -p empty new; touch empty/a new/a; sed -i s/old/new/ z*")}})
	before := files{"private/last": "old\n", "empty/a": absent, "new/a": absent}
	Must(t, errors.Join(os.Mkdir(filepath.Join(s.clone, "private"), 0o700), os.Mkdir(filepath.Join(s.clone, "empty"), 0o755)))
	s.save("private/last", "old\n")
	for n := range 60 {
		before[fmt.Sprintf("z%02d", n)] = "old\n"
		s.save(fmt.Sprintf("z%02d", n), "old\n")
	}
	status := git(t, s.clone, "status", "--short")
	// However late the kill comes, the outcome is not recorded.
	s.Exec(`ALTER TABLE events ADD CONSTRAINT unrecorded CHECK (kind <> 'applied.v1')`)
	command := s.Command(nil, "--permissions=auto", "-p", "all")
	command.Dir = s.clone
	Must(t, command.Start())
	s.Wait("the first write", func() bool {
		content, _ := os.ReadFile(filepath.Join(s.clone, "z00"))
		return string(content) == "new\n"
	})
	_, _ = command.Process.Kill(), command.Wait()
	s.Exec(`ALTER TABLE events DROP CONSTRAINT unrecorded`)
	s.SkipLeases()

	s.open(nil, "--resume")
	s.see("wrote z00")
	s.say("/undo")
	s.see("undid private/last")
	s.leave()
	s.has(before)
	same(t, "the work tree", git(t, s.clone, "status", "--short"), status)
	for folder, want := range map[string]string{"private": "drwx------", "empty": "d", "new": absent} {
		got := absent
		info, err := os.Stat(filepath.Join(s.clone, folder))
		if !errors.Is(err, fs.ErrNotExist) {
			got = info.Mode().String()
		}
		same(t, folder+" is "+got, strings.HasPrefix(got, want), true)
	}
}

func TestATerminalAppliesTheKeepSettings(t *testing.T) {
	t.Parallel()
	s := newChatUser(t, nil)
	s.ask("-p", "first")
	s.ask("-p", "elsewhere")
	s.Exec(`UPDATE runs SET ended_at = ended_at - interval '100 days'; UPDATE runs SET repo = '/elsewhere' WHERE title = 'elsewhere'`)
	data, then := s.Env["HUGINN_DATA_DIR"], time.Now().AddDate(0, 0, -40)
	unused := filepath.Join(data, "repositories", "unused")
	Must(t, errors.Join(os.Mkdir(unused, 0o700), os.Chtimes(unused, then, then), os.Chtimes(filepath.Join(data, "cleaned"), then, then)))
	s.ask("-p", "second")
	same(t, "the pruned runs", fmt.Sprint(s.Count(`SELECT count(*) FROM runs WHERE pruned`), s.Count(`SELECT count(*) FROM runs WHERE pruned AND title = 'first'`)), "1 1")
	_, err := os.Stat(unused)
	same(t, "the unused repository is gone", errors.Is(err, fs.ErrNotExist), true)
}

func TestAnEndlessReplyEndsTheTurnAndIsCharged(t *testing.T) {
	t.Parallel()
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for r.Context().Err() == nil {
			fmt.Fprint(w, `data: {"choices":[{"delta":{"reasoning":"hmm "}}]}`+"\n\n")
		}
	}))
	t.Cleanup(endless.Close)
	s := newChatUser(t, nil)
	_, said, _ := s.Run(s.clone, Env{"HUGINN_MODEL_URL": endless.URL + "/v1", "HUGINN_RUN_MAX_TOKENS": "10000"}, "-p", "think")
	holds(t, said, "limit of 10,000 tokens")
	same(t, "the tokens", s.Ends(1, run.Failed).Tokens(), 10_001)
}
