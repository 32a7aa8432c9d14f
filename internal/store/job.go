package store

import (
	"errors"
	"fmt"
	"time"
)

// JobKind is a kind of job. The values are a stored format.
type JobKind string

// The kinds. A delivery's key is its id, and the others' is a run's.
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
	if j.Kind == Deliver {
		return "delivery"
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
