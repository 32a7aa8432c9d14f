package story

import "github.com/huginn-bot/huginn/internal/engine/run"

// Pending says in a line what an input is, before its run has heard it. It is empty for one that is no person's.
func Pending(input run.Input) string {
	switch {
	case input.Halt != nil:
		return input.Halt.Reason
	case input.Shown != nil:
		return ""
	}
	return heard(input).Title
}
