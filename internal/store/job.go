package store

import (
	"errors"
	"fmt"
	"time"
)

// JobKind is a kind of job. The values are a stored format.
type JobKind string

// The kinds. A job's key is the id of its subject.
const (
	// Deliver acts on a webhook.
	Deliver JobKind = "deliver"
	// Drive works on a run.
	Drive JobKind = "drive"
	// Listen has a run read its inbox.
	Listen JobKind = "listen"
	// Show brings GitHub up to date.
	Show JobKind = "show"
	// Learn draws the lesson of a run's merged pull request. It has a worker of its own, so nothing waits for it.
	Learn JobKind = "learn"
	// HandleChat acts on an event from a chat service, and ShowChat brings one of its threads up to date.
	HandleChat JobKind = "handle_chat"
	ShowChat   JobKind = "show_chat"
)

// Job is something to do, perhaps more than once. It is kept until it has been done.
type Job struct {
	Kind JobKind
	Key  string
	// Failures counts the tries in a row that ended in an error.
	Failures int
}

// subject is what its key is the id of.
func (j Job) subject() string {
	switch j.Kind {
	case Deliver:
		return "delivery"
	case HandleChat:
		return "event"
	case ShowChat:
		return "thread"
	}
	return "run"
}

// Later is the error of a job that cannot be done yet. It does not count as a failure.
// Any error with a method RetryAfter is taken the same way.
type Later time.Duration

func (l Later) Error() string { return fmt.Sprintf("try again in %v", time.Duration(l)) }

// RetryAfter is how long to wait.
func (l Later) RetryAfter() time.Duration { return time.Duration(l) }

// Postponed reports whether an error only asks to wait, and for how long.
func Postponed(err error) (time.Duration, bool) {
	later, ok := errors.AsType[interface {
		error
		RetryAfter() time.Duration
	}](err)
	if !ok {
		return 0, false
	}
	return later.RetryAfter(), true
}
