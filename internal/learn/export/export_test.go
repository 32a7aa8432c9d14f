package export_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/export"
	"github.com/huginn-bot/huginn/internal/learn/score"
	st "github.com/huginn-bot/huginn/internal/learn/score/scoretest"
	"github.com/huginn-bot/huginn/internal/text"
)

// shelved is a run with its journal.
type shelved struct {
	score.Run
	records []run.Record
}

type source []shelved

func (s source) Scored(_ context.Context, _ score.Filter, add func(score.Run)) error {
	for _, r := range s {
		r.Tokens = 1
		add(r.Run)
	}
	return nil
}

func (s source) Records(_ context.Context, id string) ([]run.Record, error) {
	return s[slices.IndexFunc(s, func(r shelved) bool { return r.ID == id })].records, nil
}

func done(t *testing.T, parts ...st.Events) source {
	return source{{score.Run{State: run.Done}, st.Records(t, parts...)}}
}

// finished is a stage that begins with a brief and ends with a result.
func finished(id, brief string, parts ...st.Events) st.Events {
	return st.Stage(id, "", st.Say(agent.RoleUser, brief), slices.Concat(parts...), st.Calls(1, "finish", "", false), st.Events{run.Finished{}})
}

func write(t *testing.T, e export.Export, from source) (string, export.Written) {
	t.Helper()
	var out bytes.Buffer
	written, err := e.Write(t.Context(), from, &out)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), written
}

// outline has a line for each example: the user's words, and each reply's calls with its weight. It checks that calls
// and answers pair up.
func outline(t *testing.T, file string) (lines []string) {
	t.Helper()
	for line := range strings.Lines(file) {
		var example struct {
			Messages []struct {
				Role, Content string
				Weight        *int
				CallID        string `json:"tool_call_id"`
				Calls         []struct {
					ID       string
					Function struct{ Name, Arguments string }
				} `json:"tool_calls"`
			}
		}
		err := json.Unmarshal([]byte(line), &example)
		if err != nil {
			t.Fatal(err)
		}
		var words, open []string
		for _, m := range example.Messages {
			if (m.Role == "tool") != (len(open) > 0) || m.Role == "tool" && m.CallID != open[0] {
				t.Fatalf("calls and answers do not pair up in %s", line)
			} else if m.Role == "tool" {
				open = open[1:]
			} else if m.Role == "user" {
				words = append(words, m.Content)
			}
			for _, call := range m.Calls {
				open, words = append(open, call.ID), append(words, fmt.Sprint(call.Function.Name, ":", *m.Weight))
				if !json.Valid([]byte(call.Function.Arguments)) {
					t.Errorf("the arguments %s are no JSON", call.Function.Arguments)
				}
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func TestALineIsInTheChatFormat(t *testing.T) {
	system := run.Said{Message: agent.Message{Role: agent.RoleSystem, Text: "Be brief."}, Tools: []run.Tool{{Name: "search", Description: "Finds.", Parameters: []byte(`{"type":"object"}`)}}}
	got, _ := write(t, export.Export{Outcome: export.Done}, done(t,
		st.Stage("plan", "", st.Events{system}, st.Say(agent.RoleUser, "a < b"), st.Calls(1, "search", `{"pattern":"x"}`, true), st.Calls(1, "finish", "", false), st.Events{run.Finished{}})))
	const want = `{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"a < b"},` +
		`{"role":"assistant","content":"","tool_calls":[{"id":"search0","type":"function","function":{"name":"search","arguments":"{\"pattern\":\"x\"}"}}],"weight":0},` +
		`{"role":"tool","content":"An answer.","tool_call_id":"search0"},` +
		`{"role":"assistant","content":"","tool_calls":[{"id":"finish0","type":"function","function":{"name":"finish","arguments":"{}"}}],"weight":1}],` +
		`"tools":[{"type":"function","function":{"name":"search","description":"Finds.","parameters":{"type":"object"}}}]}` + "\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestEachGoodReplyCountsOnceWithWhatTheModelSaw(t *testing.T) {
	inline := st.Prepared(t, "")[0].(run.Prepared)
	for i := range inline.Loop.Stages {
		inline.Loop.Stages[i].Context = "inline"
	}
	summary := st.Events{run.Said{Message: agent.Message{Role: agent.RoleCompaction, Text: "Notes.", Upto: 3}}}
	halted := st.Stage("plan", run.GaveUp, st.Say(agent.RoleUser, "Halts."), st.Calls(1, "give_up", "{}", false), st.Events{run.Abandoned{}})
	contest := st.Stage("candidates", "", st.Candidates(t), st.Within("a", finished("plan", "Loses.")), st.Within("b", finished("plan", "Wins.")), st.Events{run.Chose{Choice: run.Choice{Winner: 2}}})
	for name, c := range map[string]struct {
		outcome export.Outcome
		journal []st.Events
		want    []string
	}{
		"a summary": {export.Done, []st.Events{finished("plan", "Go.", st.Calls(1, "old", "{}", false), st.Calls(1, "recent", "{}", false), summary)},
			[]string{"Go. old:1 recent:1", "Go. Notes. recent:0 finish:1"}},
		"stages that share one": {export.Done, []st.Events{{inline}, finished("plan", "First."), finished("repair", "Second.")},
			[]string{"First. finish:1", "First. finish:0 Second. finish:1"}},
		"broken arguments":   {export.Done, []st.Events{finished("plan", "Go.", st.Calls(1, "search", `{"pattern`, true), st.Calls(1, "search", `[]`, true))}, []string{"Go. finish:1"}},
		"only the best":      {export.Done, []st.Events{halted, contest, st.Prove()}, []string{"Wins. finish:1"}},
		"failures on demand": {export.Any, []st.Events{halted, contest}, []string{"Halts. give_up:1", "Loses. finish:1", "Wins. finish:1"}},
	} {
		file, _ := write(t, export.Export{Outcome: c.outcome}, done(t, c.journal...))
		got := outline(t, file)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheOutcomeChoosesRuns(t *testing.T) {
	var all source
	for _, r := range []score.Run{
		{ID: "closed", State: run.Done, Closed: true}, {ID: "failed", State: run.Failed}, {ID: "merged", State: run.Done, Merged: true},
		{ID: "open", State: run.Done}, {ID: "reverted", State: run.Done, Merged: true, Reverted: true},
	} {
		all = append(all, shelved{r, st.Records(t, finished("plan", r.ID))})
	}
	all = append(all, shelved{Run: score.Run{ID: "pruned", State: run.Done, Merged: true}})
	all = append(all, shelved{score.Run{ID: "newer", State: run.Done, Merged: true}, []run.Record{{Seq: 1, Kind: "started.v999", Data: []byte("{}")}}})
	for outcome, want := range map[export.Outcome][]string{export.Merged: {"merged"}, export.Done: {"merged", "open"}, export.Any: {"closed", "failed", "merged", "open", "reverted"}} {
		file, written := write(t, export.Export{Outcome: outcome, Labels: true}, all)
		got := strings.Fields(strings.ReplaceAll(strings.Join(outline(t, file), " "), "finish:1", ""))
		if !slices.Equal(got, want) || written != (export.Written{Runs: len(want), Examples: len(want), Gone: 1, Unreadable: 1}) || !strings.Contains(file, `"metadata":{"run":"merged"`) {
			t.Errorf("%s: got %q and %+v from %s", outcome, got, written, file)
		}
	}
	_, err := (export.Export{Outcome: export.Any}).Write(t.Context(), all, fullDisk{})
	if !errors.Is(err, errFull) {
		t.Errorf("a full disk gave %v", err)
	}
}

var errFull = errors.New("no space left")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestSecretsAreMaskedAndCodeIsNot(t *testing.T) {
	made := func(prefix string, size int) string { return prefix + strings.Repeat("Q7", size/2) }
	own, keyLine := `made&up<"secret">`, made("MIIE", 60)
	secrets := []string{own, made("ghp_", 36), made("AKIA", 16), made("sk-", 24), "hunter2hunter2", made("b", 20), made("p", 12), keyLine, made("e", 12)}
	said := fmt.Sprintf("%s %s %s %s postgres://app:%s@db/app\nAuthorization: Bearer %s\nDB_PASSWORD=\"%s\"\n1ab|-----BEGIN RSA PRIVATE KEY-----\n2cd|%s\n3ef|-----END RSA PRIVATE KEY-----\nAPI_KEY=%s",
		secrets[0], secrets[1], secrets[2], secrets[3], secrets[4], secrets[5], secrets[6], secrets[7], secrets[8])
	const code = "token = lexer.next_token(); password := readPassword2(input); token = base64_encoded; MAX_TOKENS=100000000 ; task-list-with-a-long-name; http://localhost:8080/a@b"
	arguments, _ := json.Marshal(map[string]string{"content": said})
	for _, journal := range []st.Events{finished("plan", said+"\n"+code), finished("plan", code, st.Calls(1, "write_file", string(arguments), false))} {
		// A later stage repeats them with nothing around them.
		file, _ := write(t, export.Export{Outcome: export.Done, Masker: text.NewMasker(own)}, done(t, journal, finished("repair", strings.Join(secrets, " "))))
		lines := outline(t, file)
		if !strings.Contains(lines[0], code) || strings.Contains(file, "Q7") || strings.Contains(file, "hunter") || strings.Contains(file, "made") {
			t.Errorf("wrote %s", file)
		}
	}
}

func TestCredentialsAreMaskedAsPeopleWriteThem(t *testing.T) {
	for form, secret := range map[string]string{
		"postgres://app:%s@db/app":           "s3cret",
		"it printed %s, and stopped":         "shp" + "at_" + "0f3a9c7e1b5d2468ace013579bdf8642",
		"amqp://app:%s@queue":                "%21guest",
		"aws_secret_access_key = %s\n":       "madeUpMadeUp/K7MadeUp/madeUpMadeUpMadeUp",
		"password: %s\n":                     "hunter2hunter2",
		`password = "%s"`:                    "correct-horse-battery",
		"SECRET_KEY = '%s'":                  "made-up!7(x#q@z^",
		"DB_PASSWORD=%s\n":                   "Tr0ub4dor&3",
		"X-Api-Key: %s":                      "0a1b2c3d4e5f6a7b",
		"Authorization: token %s":            "0a1b2c3d4e5f6a7b",
		"GET /feed?page=2&access_token=%s&a": "0a1b2c3d4e5f6a7b",
		`'private_key' => '%s'`:              "0x0a1b2c3d4e5f",
	} {
		said := fmt.Sprintf(form, secret)
		encoded, _ := json.Marshal(map[string]string{"content": said})
		// Some models escape more than they need to.
		arguments := strings.NewReplacer("/", `\/`, "a", `\u0061`).Replace(string(encoded))
		for _, journal := range []st.Events{finished("plan", said), finished("plan", "Go.", st.Calls(1, "write_file", arguments, false))} {
			file, _ := write(t, export.Export{Outcome: export.Done}, done(t, journal))
			if strings.Contains(file, secret) || !strings.Contains(file, "[secret]") {
				t.Errorf("%s gave %s", said, file)
			}
		}
	}
	const code = "password = '${DB_PASSWORD}' postgres://%s:%s@db https://{user}:{password}@host API_KEY=$OAUTH2_API_KEY token = self.oauth2_session.access_token_of_the_user"
	file, _ := write(t, export.Export{Outcome: export.Done}, done(t, finished("plan", code)))
	if !strings.Contains(file, code) {
		t.Errorf("wrote %s", file)
	}
}
