package nats

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

const sound = `{"version": 1, "id": "a-1", "repo": "o/r", "number": 7, "loop": "fix", "words": "Go."}`

func TestReadJob(t *testing.T) {
	for _, c := range []struct{ message, id, complaint string }{
		{sound, "a-1", ""},
		{"\uFEFF" + sound + "\r\n", "a-1", ""},
		{"", "", "not a JSON object"},
		{"null", "", "not a JSON object"},
		{sound + sound, "", "not a JSON object"},
		{strings.Repeat(" ", maxJob) + sound, "", "over the limit"},
		{`{"version": 1, "id": 7}`, "", `"id" must be`},
		{`{"version": 1, "id": "_"}`, "", `"id" must be`},
		{`{"version": 1, "id": "a\n"}`, "", `"id" must be`},
		{`{"id": "a"}`, "a", `"version" must be 1`},
		{`{"number": "7", "version": 1, "id": "a"}`, "a", `"number" cannot be a JSON string`},
		{`{"word": "Go.", "version": 1, "id": "a"}`, "a", `unknown field "word"`},
	} {
		j, err := readJob([]byte(c.message))
		if j.ID != c.id || (err == nil) != (c.complaint == "") || !strings.Contains(fmt.Sprint(err), c.complaint) {
			t.Errorf("%.60q: got the id %q and %v, want %q and %q", c.message, j.ID, err, c.id, c.complaint)
		}
	}
}

func FuzzReadJob(f *testing.F) {
	f.Add([]byte(sound))
	f.Add([]byte(`{"id": "a.*", "number": 1e99}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		j, err := readJob(data)
		if strings.ContainsAny(j.ID, ".*> \t\r\n\x00") {
			t.Errorf("%q is not one token of a subject", j.ID)
		}
		written, _ := json.Marshal(j)
		again, _ := readJob(written)
		if err == nil && again != j {
			t.Errorf("%+v is read back as %+v", j, again)
		}
	})
}

func TestAccessNeverShowsAPassword(t *testing.T) {
	dice, pieces := rand.New(rand.NewPCG(1, 1)), strings.Fields("/ , @ : ? # % [ ] %2F 1 \\ //")
	for range 5000 {
		password := ""
		for range dice.IntN(5) {
			password += []string{"", "77", "zz"}[dice.IntN(3)] + pieces[dice.IntN(len(pieces))]
		}
		password += "zz"
		for _, user := range []string{"me:" + password, password} {
			access, err := ReadAccess("nats://"+user+"@host:4222", "")
			if strings.Contains(fmt.Sprint(access, err), "zz") || strings.Contains(access.String(), "77") {
				t.Fatalf("%q is shown: %v %v", user, access, err)
			}
		}
		access, err := ReadAccess(fmt.Sprintf("tls://me:%s@one:1, nats://%[1]s@two", url.QueryEscape(password)), "")
		again, _ := ReadAccess(access.urls(), "")
		if !slices.Equal(again.Secrets(), access.Secrets()) {
			t.Fatalf("%q is handed on as %s", password, access.urls())
		}
		if err != nil || access.String() != "one:1,two" || !slices.Equal(access.Secrets(), []string{password, password}) {
			t.Fatalf("%q, encoded, gives %v, %q and %v", password, access, access.Secrets(), err)
		}
	}
}

func TestNoJobIsTriedForEver(t *testing.T) {
	for _, err := range []error{errors.New("GitHub is down"), permit.Refusal{Reason: "It is busy.", Busy: true}} {
		var waited time.Duration
		pause, reason := judge(err, 1)
		for tries := uint64(2); reason == "" && waited < 48*time.Hour; tries++ {
			waited += pause
			pause, reason = judge(err, tries)
		}
		if waited.Round(time.Hour) != 24*time.Hour || !strings.Contains(reason, err.Error()) {
			t.Errorf("%v: its pauses add up to %v, and the reason is %q", err, waited, reason)
		}
	}
	pause, reason := judge(store.Later(time.Hour), 1)
	if pause != time.Hour || reason != "" {
		t.Errorf("a rate limit gives %v and %q", pause, reason)
	}
}

func TestAFullFeedDropsEvents(t *testing.T) {
	w := &Worker{feed: make(chan event, feedRoom)}
	for seq := range 2 * feedRoom {
		w.Watch(run.TakenUp{}, &run.Run{Seq: seq})
	}
	if len(w.feed) != feedRoom {
		t.Errorf("%d events wait, want %d", len(w.feed), feedRoom)
	}
}
