package agent

import (
	"context"
	"fmt"
	"regexp"
	"slices"
)

// The values of Message.Nudge. A rule's is nudgeRule and its name.
const (
	nudgeCall     = "call"
	nudgeStuck    = "stuck"
	nudgeConverge = "converge"
	nudgeFocus    = "focus"
	nudgeRule     = "rule:"
)

// focusEvery is the number of steps after which Focus is repeated.
const focusEvery = 25

// steer ends a conversation that has run out of steps or goes in circles, and nudges one that is about to.
func (c *conversation) steer(ctx context.Context) error {
	steps := c.stepsSince(0)
	nudge := func(kind, text string) error { return c.add(ctx, Message{Role: RoleUser, Text: text, Nudge: kind}) }
	warned, told := c.last(nudgeStuck), c.lastTold()
	circling := goesInCircles(c.messages[max(warned, told)+1:])
	switch {
	case c.MaxSteps > 0 && steps >= c.MaxSteps:
		return ErrStepLimit
	case circling && warned > told:
		return ErrStuck
	case circling:
		return nudge(
			nudgeStuck,
			"You are repeating the same calls and getting the same results. Try something different, or end the stage and say what stands in the way.",
		)
	case c.MaxSteps >= 10 && steps*10 >= c.MaxSteps*7 && c.last(nudgeConverge) < 0:
		return nudge(
			nudgeConverge,
			fmt.Sprintf(
				"You have used %d of %d steps. Stop exploring, and bring the stage to its end.",
				steps,
				c.MaxSteps,
			),
		)
	case c.Focus != "" && c.stepsSince(c.last(nudgeFocus)+1) >= focusEvery:
		return nudge(nudgeFocus, c.Focus)
	}
	return nil
}

func (c *conversation) stepsSince(index int) (steps int) {
	for _, message := range c.messages[index:] {
		if message.Role == RoleAssistant {
			steps++
		}
	}
	return steps
}

// last is the index of the latest nudge of a kind, or -1.
func (c *conversation) last(kind string) int {
	for i := len(c.messages) - 1; i >= 0; i-- {
		if c.messages[i].Nudge == kind {
			return i
		}
	}
	return -1
}

// lastTold is the index of a person's latest message, or -1. The same calls may be the right answer to new words.
func (c *conversation) lastTold() int {
	for i, message := range slices.Backward(c.messages) {
		if message.Role == RoleUser && message.Nudge == "" {
			return i
		}
	}
	return -1
}

// volatile matches what differs between two runs of the same thing: times, durations, addresses and process ids.
var volatile = regexp.MustCompile(
	`0x[0-9a-f]+|\d{4}-\d\d-\d\d|\d+(:\d\d){2}(\.\d+)?|\d+(\.\d+)? ?([mµun]?s|sec\w*)\b|\d{5,}(\.\d+)?|(?i:pid)\W+\d+`,
)

// goesInCircles reports whether the last calls are one, two or three that came round with the same results.
func goesInCircles(messages []Message) bool {
	// rounds[n-1] is how often a cycle of n calls must be seen.
	rounds := []int{4, 3, 2}
	const longest = 6
	var calls []Call
	var results []string
	for i := len(messages) - 1; i >= 0 && len(calls) < longest; i-- {
		if messages[i].Role == RoleTool {
			results = append(results, messages[i].Text)
		}
		for _, call := range slices.Backward(messages[i].Calls) {
			calls = append(calls, Call{Tool: call.Tool, Arguments: call.Arguments})
		}
	}
	for i, times := range rounds {
		period := i + 1
		span := period * times
		if min(len(calls), len(results)) >= span && slices.Equal(calls[:span-period], calls[period:span]) &&
			slices.EqualFunc(results[:span-period], results[period:span], sameResult) {
			return true
		}
	}
	return false
}

func sameResult(a, b string) bool {
	return a == b || volatile.ReplaceAllString(a, "") == volatile.ReplaceAllString(b, "")
}
