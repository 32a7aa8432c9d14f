package serve_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

// trap holds each append to the journal just before its commit, until the test has decided about it.
const trap = `
	CREATE TABLE passes (seq integer);
	CREATE FUNCTION trap() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		PERFORM set_config('application_name', 'trapped ' || NEW.seq || ' ' || CASE
			WHEN NEW.data LIKE '%"tool":"run_command"%' THEN 'command' WHEN NEW.data LIKE '%Exit code%' THEN 'output' ELSE NEW.kind END, true);
		WHILE NOT EXISTS (SELECT FROM passes WHERE seq = NEW.seq) LOOP PERFORM pg_sleep(0.005); END LOOP;
		RETURN NULL;
	END $$;
	CREATE CONSTRAINT TRIGGER trap AFTER INSERT ON events INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.kind <> 'taken_up.v1') EXECUTE FUNCTION trap()`

// crasher kills the service before and after the appends and writes that its dice pick.
type crasher struct {
	*World
	dice  *rand.Rand
	share float64
	// spared are the points at which it has been killed before, so that the next try gets through.
	spared        map[string]bool
	before, after int
	// writes hands each write to GitHub over, and waits to be told whether it lands.
	writes chan write
}

type write struct {
	name  string
	lands chan bool
	done  *sync.WaitGroup
}

func (c *crasher) intercept(w http.ResponseWriter, r *http.Request, serve http.Handler) {
	if r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "upload-pack") || strings.HasSuffix(r.URL.Path, "access_tokens") {
		serve.ServeHTTP(w, r)
		return
	}
	pending := write{r.Method + " " + r.URL.Path, make(chan bool), new(sync.WaitGroup)}
	pending.done.Add(1)
	select {
	case c.writes <- pending:
	case <-r.Context().Done():
		return
	}
	answer := httptest.NewRecorder()
	if <-pending.lands {
		serve.ServeHTTP(answer, r)
	}
	pending.done.Done()
	if <-pending.lands {
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}
}

// decide gives "before", "after" or nothing. A point that is picked for both has the one and then the other.
func (c *crasher) decide(point string) string {
	switch {
	case !c.spared[point] && c.dice.Float64() < c.share:
		c.spared[point], c.before = true, c.before+1
		return "before"
	case c.dice.Float64() < c.share && !c.spared[point+" after"]:
		c.spared[point+" after"], c.after = true, c.after+1
		return "after"
	}
	return ""
}

func (c *crasher) restart() {
	c.Exec(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'trapped%'`)
	c.Exec(`UPDATE runs SET lease_until = NULL; UPDATE chores SET due_at = now()`) // so many crashes in a row would set the run aside
	c.Service = c.Serve(nil)
}

func (c *crasher) attendWrite(pending write) {
	when := c.decide(fmt.Sprint(pending.name, c.Git("for-each-ref", "refs/heads")))
	pending.lands <- when != "before"
	pending.done.Wait()
	if when != "" {
		_ = c.Service.End(syscall.SIGKILL)
		defer c.restart()
	}
	pending.lands <- when == ""
}

func (c *crasher) attendAppend(t *testing.T) {
	var seq, kept int
	var kind string
	err := c.SQL.QueryRow(t.Context(), `
		SELECT split_part(application_name, ' ', 2)::int, split_part(application_name, ' ', 3), (SELECT count(*) FROM events WHERE kind <> 'taken_up.v1')
		FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'trapped%'
		AND split_part(application_name, ' ', 2) NOT IN (SELECT seq::text FROM passes)`).Scan(&seq, &kind, &kept)
	if err != nil {
		return
	}
	if kind == "command" || kind == "output" { // the model repeats an interrupted command, and those are the same points again
		kept = 0
	}
	when := c.decide(fmt.Sprint(kept, kind))
	if when != "" {
		_ = c.Service.End(syscall.SIGKILL)
		defer c.restart()
	}
	if when != "before" {
		c.Exec(fmt.Sprintf(`INSERT INTO passes VALUES (%d)`, seq))
		c.Wait("the append", func() bool { return when == "" || c.Count(`SELECT coalesce(max(seq), 0) FROM events`) >= seq })
	}
}

// crashThrough takes one fix through a share of all the points at which it can be killed.
func crashThrough(t *testing.T, seed uint64, share float64) {
	t.Helper()
	c := &crasher{World: Start(t, Sample(nil), twoPhases(), nil), dice: rand.New(rand.NewPCG(seed, 0)), share: share, spared: map[string]bool{}, writes: make(chan write)}
	c.Exec(trap)
	c.Hub.Intercept(c.intercept)
	issue := c.Ask("@huginn fix")
	for progress := -1; c.Count(`SELECT count(*) FROM runs WHERE ended_at IS NOT NULL AND state <> 'running'`) == 0 || c.Count(`SELECT count(*) FROM chores`) > 0; {
		c.Wait("the run to go on", func() bool {
			select {
			case pending := <-c.writes:
				c.attendWrite(pending)
			default:
				c.attendAppend(t)
			}
			return c.Count(`SELECT count(*) FROM events`) > progress || c.Count(`SELECT count(*) FROM chores`) == 0
		})
		progress = c.Count(`SELECT count(*) FROM events`)
	}
	t.Logf("killed before %d and after %d points", c.before, c.after)
	pull := c.Proven(1)
	same(t, "the change", c.Git("diff", "--name-only", "trunk", pull.Head.SHA), "README.md\nranges.py\ntest_upper.py")
	for path, content := range (files{"README.md": "# ranges\n\nBounds.\n", "ranges.py": Fixed(), "test_upper.py": Test}) {
		same(t, path, c.Read(pull.Head.SHA, path), content)
	}
	same(t, "commits", c.Git("rev-list", "--count", "trunk.."+pull.Head.SHA), "3")
	same(t, "comments, pull requests and checks", [3]int{len(c.Shown(issue).Comments), len(c.Pulls()), len(c.Checks(pull.Head.SHA, "huginn/proof"))}, [3]int{1, 1, 1})
	if c.before == 0 || c.after == 0 {
		t.Error("the seed picked no point")
	}
}

func TestCrashesAtSomePoints(t *testing.T) {
	t.Parallel()
	crashThrough(t, 1, 0.1)
}
