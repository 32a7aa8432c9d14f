package nats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// version is that of every message. Within one, a message only gains fields.
const version = 1

// job asks for a run.
type job struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Repo    string `json:"repo"`
	Number  int    `json:"number"`
	Loop    string `json:"loop"`
	Words   string `json:"words"`
}

// maxJob leaves room for the longest words with every byte escaped.
const maxJob = 512 << 10

// An id is one token of a subject, and is never nameless.
var jobID = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,127}$`)

// nameless stands for the id of a message that has none.
const nameless = "_"

// readJob gives the id even beside an error, if there is one to reply to.
func readJob(data []byte) (job, error) {
	if len(data) > maxJob {
		return job{}, fmt.Errorf("it is over the limit of %d bytes", maxJob)
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if !json.Valid(data) || data[0] != '{' {
		return job{}, errors.New("it is not a JSON object")
	}
	var j job
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a misspelt field would lose what it holds
	err := decoder.Decode(&j)       // it reads on past a wrong field
	if !jobID.MatchString(j.ID) {
		return job{}, errors.New(
			`"id" must be a string of 1 to 128 letters, digits, - and _ that starts with a letter or a digit`,
		)
	}
	wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case j.Version != version:
		return j, fmt.Errorf(`"version" must be %d, the only one that this Huginn knows`, version)
	case mistyped:
		return j, fmt.Errorf("%q cannot be a JSON %s", wrong.Field, text.Line(wrong.Value, 40))
	case err != nil:
		return j, errors.New("it has an " + text.Line(strings.TrimPrefix(err.Error(), "json: "), 100))
	}
	return j, nil
}

// status is where a job stands.
type status string

const (
	accepted status = "accepted"
	waiting  status = "waiting"
	finished status = "finished"
	refused  status = "refused"
)

// result is a reply to a job. Each takes the place of those before it.
type result struct {
	Version int        `json:"version"`
	Job     string     `json:"job,omitempty"`
	Status  status     `json:"status"`
	Run     *store.Row `json:"run,omitempty"`
	// Error and Sequence are a refusal's. The sequence is the one that JetStream gave the sender for their message.
	Error    string `json:"error,omitempty"`
	Sequence uint64 `json:"sequence,omitempty"`
}

// maxReason keeps a result far below any server's limit, where it would hold up those behind it.
const maxReason = 4000

func resultOf(job string, row store.Row) result {
	row.Settings, row.Reason = nil, text.Cut(credential.Mask(row.Reason), maxReason)
	row.Title = credential.Mask(row.Title)
	r := result{Version: version, Job: job, Status: accepted, Run: &row}
	if row.State.Over() {
		r.Status = finished
	} else if row.State == run.Waiting {
		r.Status = waiting
	}
	return r
}

// event is a run as one record of its journal leaves it. It holds no transcript and no code.
type event struct {
	Version int       `json:"version"`
	Run     string    `json:"run"`
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time"`
	Repo    string    `json:"repo"`
	Number  int       `json:"number"`
	Loop    string    `json:"loop"`
	State   run.State `json:"state"`
	Stage   string    `json:"stage,omitempty"`
	Pull    int       `json:"pull,omitempty"`
	run.Spend
}

func eventOf(r *run.Run) event {
	return event{
		version,
		r.ID,
		r.Seq,
		r.Updated,
		r.Task.Repo.Name,
		r.Task.Number,
		r.Task.Loop,
		r.State(),
		r.Stage().ID,
		r.Pull,
		r.Spend,
	}
}
