package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/huginn-bot/huginn/internal/text"
)

// Record is an event as it is stored.
type Record struct {
	Seq  int             `json:"seq"`
	Time time.Time       `json:"time"`
	Kind string          `json:"kind"`
	Data json.RawMessage `json:"data"`
}

// kinds names the events in storage. An event whose JSON changes in any way but a new field
// gets a new name, and the old name keeps a type that reads it.
var kinds = map[string]Event{
	"started.v1":        Started{},
	"taken_up.v1":       TakenUp{},
	"thawed.v1":         Thawed{},
	"spent.v1":          Spent{},
	"held.v1":           ApprovalRequest{},
	"merging.v1":        Merging{},
	"moved.v1":          Moved{},
	"redirected.v1":     Redirected{},
	"scoped.v1":         Scoped{},
	"ruled.v1":          Ruled{},
	"answered.v1":       Answered{},
	"prepared.v1":       Prepared{},
	"entered.v1":        Entered{},
	"said.v1":           Said{},
	"asked.v1":          Asked{},
	"heard.v1":          Heard{},
	"reproduced.v1":     Reproduced{},
	"untestable.v1":     Untestable{},
	"planned.v1":        Planned{},
	"finished.v1":       Finished{},
	"cases.v1":          Cases{},
	"reviewed.v1":       Reviewed{},
	"disputed.v1":       Disputed{},
	"abandoned.v1":      Abandoned{},
	"committed.v1":      Committed{},
	"release_asked.v1":  ReleaseAsked{},
	"released.v1":       Released{},
	"proved.v1":         Proved{},
	"mistakes_tried.v1": MistakesTried{},
	"doubted.v1":        Doubted{},
	"left.v1":           Left{},
	"concluded.v1":      Concluded{},
	"spawned.v1":        Spawned{},
	"nested.v1":         Nested{},
	"chose.v1":          Chose{},
	"found.v1":          Found{},
	"judged.v1":         Judged{},
	"scaffolded.v1":     Scaffolded{},
	"assessed.v1":       Assessed{},
	"written.v1":        Written{},
	"stubbed.v1":        Stubbed{},
	"consulted.v1":      Consulted{},
	"learnt.v1":         Learnt{},
	"regressed.v1":      Regressed{},
	"applied.v1":        Applied{},
	"undone.v1":         Undone{},

	"search_began.v1": SearchBegan{},
	"recipe_tried.v1": RecipeTried{},

	"omitted.v1": Omitted{},
	"guided.v1":  Guided{},
	"writing.v1": Writing{},

	"routed.v1":   Routed{},
	"refrozen.v1": Refrozen{},
	"listed.v1":   Listed{},

	"inspected.v1":   Inspected{},
	"compared.v1":    Compared{},
	"test_placed.v1": TestPlaced{},
	"traced.v1":      Traced{},
}

// Encode makes the record of an event.
func Encode(seq int, event Event) (Record, error) {
	data, err := json.Marshal(event)
	if err != nil {
		return Record{}, fmt.Errorf("encode %T: %w", event, err)
	}
	for kind, sample := range kinds {
		if reflect.TypeOf(sample) == reflect.TypeOf(event) {
			// Postgres keeps microseconds and refuses invalid UTF-8, which raw messages may hold.
			return Record{
				seq,
				time.Now().UTC().Truncate(time.Microsecond),
				kind,
				bytes.ToValidUTF8(data, []byte("\uFFFD")),
			}, nil
		}
	}
	return Record{}, fmt.Errorf("%T is not a kind of event", event)
}

// Event decodes the record.
func (r Record) Event() (Event, error) {
	sample, known := kinds[r.Kind]
	if !known {
		return nil, fmt.Errorf("event %d is a %q, which only a newer Huginn can read", r.Seq, r.Kind)
	}
	event := reflect.New(reflect.TypeOf(sample))
	err := json.Unmarshal(r.Data, event.Interface())
	if err != nil {
		return nil, fmt.Errorf("read event %d (%s): %w", r.Seq, r.Kind, err)
	}
	return event.Elem().Interface().(Event), nil
}

// News says how soon people should see a record.
type News int

// The kinds of news.
const (
	NoNews News = iota
	Progressed
	Urgent
)

// News is what kind of news the record is.
func (r Record) News() News {
	switch kinds[r.Kind].(type) {
	case Started, Asked, Assessed, ApprovalRequest, ReleaseAsked, Concluded:
		return Urgent
	case Prepared, Entered, Committed:
		return Progressed
	case Heard:
		event, err := r.Event()
		if err == nil && event.(Heard).Input.Shown == nil {
			return Urgent
		}
	}
	return NoNews
}

// Apply adds the next record to the run.
func (r *Run) Apply(record Record) error {
	_, err := r.Read(record)
	return err
}

// Read is Apply for a reader that also wants the event, which is costly to decode twice.
func (r *Run) Read(record Record) (Event, error) {
	event, err := record.Event()
	if err != nil {
		return nil, err
	}
	_, fresh := event.(TakenUp)
	if !fresh && r.Seq > 1 && !r.Resting() {
		r.Worked += record.Time.Sub(r.Updated)
	}
	r.Seq = record.Seq
	r.Updated = record.Time
	event.apply(r)
	return event, nil
}

// Storage keeps one run's journal and inbox.
type Storage interface {
	// Append stores a record. The run is as that record leaves it.
	Append(ctx context.Context, record Record, after *Run) error
	// Inbox returns the inputs after the first so many. It may be called beside Append.
	Inbox(ctx context.Context, heard int) ([]Input, error)
}

// ErrJournal marks an error after which nothing more may be recorded: the run must be loaded anew.
var ErrJournal = errors.New("the journal cannot be written")

// Journal is a run in the hands of its one writer.
type Journal struct {
	*Run
	Storage Storage
	// Masker hides secrets in whatever is recorded.
	Masker *text.Masker
	// Watch, if set, is shown each event once it is stored.
	Watch func(Event, *Run)

	broken error
	// parent is set for a child, whose events it takes.
	parent *Journal
	// family guards a journal while its children work. reserved holds the tokens that their open requests may use.
	family   sync.Mutex
	reserved map[string]int
}

// Nest gives the journal of one of the entry's children. Those of several may be used at once, while this one is not.
func (j *Journal) Nest(child *Run) *Journal { return &Journal{Run: child, Masker: j.Masker, parent: j} }

// Reserve sets tokens aside until this journal's next event. It gives what the whole run has used since its limits
// began to count, with all that is set aside.
func (j *Journal) Reserve(tokens int) (used Spend, worked time.Duration) {
	root := j.root()
	root.family.Lock()
	defer root.family.Unlock()
	if root.reserved == nil {
		root.reserved = map[string]int{}
	}
	root.reserved[j.Name], used = tokens, Spend{}.plus(root.Spend, root.Granted.Spend)
	for _, tokens := range root.reserved {
		used.Prompt += tokens
	}
	return used, root.Worked - root.Granted.Worked
}

func (j *Journal) root() *Journal {
	for j.parent != nil {
		j = j.parent
	}
	return j
}

// appendLimit bounds one write. A write is not cancelled with its caller, so that what was paid for is kept.
const appendLimit = 20 * time.Second

// Add records an event. The run is given what was stored, so a resumed run is the same run.
func (j *Journal) Add(ctx context.Context, event Event) error {
	root := j.root()
	root.family.Lock()
	defer root.family.Unlock()
	delete(root.reserved, j.Name)
	for ; j.parent != nil; j = j.parent {
		event = Nested{j.Name, event}
	}
	if j.broken != nil {
		return j.broken
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), appendLimit)
	defer cancel()
	record, err := Encode(j.Seq+1, event)
	if err == nil {
		record.Data = j.Masker.MaskJSON(record.Data)
		err = j.Apply(record)
	}
	if err == nil {
		err = j.Storage.Append(ctx, record, j.Run)
	}
	if err != nil {
		j.broken = fmt.Errorf("%w: %w", ErrJournal, err)
	} else if j.Watch != nil {
		j.Watch(event, j.Run)
	}
	return j.broken
}

// Hear records whatever has arrived in the inbox.
func (j *Journal) Hear(ctx context.Context) error {
	if j.parent != nil {
		return nil
	}
	inputs, err := j.Storage.Inbox(ctx, j.Heard)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("%w: read the inbox: %w", ErrJournal, err)
	}
	for _, input := range inputs {
		err := j.Add(ctx, Heard{input})
		if err != nil {
			return err
		}
	}
	return nil
}

// ErrPaused means that work has stopped because the run waits for a person, or has heard from one.
var ErrPaused = errors.New("the run has paused")

// Pause records why the run has to wait, and returns ErrPaused.
func (j *Journal) Pause(ctx context.Context, why Event) error {
	err := j.Add(ctx, why)
	if err != nil {
		return err
	}
	return ErrPaused
}
