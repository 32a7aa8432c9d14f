// Package agent takes turns between a model and its tools until the work is done or a budget runs out.
//
// The conversation is the loop's only state: save each message as Record is given it, and pass
// the saved messages to Run to go on from there.
package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The reasons for which Run gives up.
var (
	ErrStepLimit  = errors.New("the step limit was reached")
	ErrTokenLimit = errors.New("the token limit was reached")
	ErrNoToolCall = errors.New("the model kept answering without calling a tool")
	ErrStuck      = errors.New("the model kept repeating the same calls with the same results")
	ErrOverflow   = errors.New("the conversation does not fit the model's window")
)

// maxReminders is how many replies in a row may lack a tool call.
const maxReminders = 3

// Agent is a model with tools and budgets. Only Model is required.
type Agent struct {
	Model Model
	Tools []Tool
	// MaxSteps and MaxTokens bound the whole conversation, saved history included. Zero is no limit.
	MaxSteps, MaxTokens int
	// Reminder answers a reply that calls no tool. If it is empty, such a reply ends the loop.
	Reminder string
	// News is asked before each turn for messages that have arrived meanwhile.
	News func(ctx context.Context) ([]Message, error)
	// Filter rewrites the text of every message that the model did not write, for example to mask secrets.
	Filter func(text string) string
	// Record is given each new message before anything is done about it. An error ends the loop.
	Record func(ctx context.Context, message Message) error
	// OnDelta is passed on to the model.
	OnDelta func(text string)
	// Allow is asked before each request, with a guess at its size in tokens. An error ends the loop.
	Allow func(ctx context.Context, tokens int) error
	// OnUsage is told what the request under way has used so far, while its reply arrives. An error cuts
	// the reply off and ends the loop, as passing MaxTokens does.
	OnUsage func(used Usage) error
	// OnLoss is given the cost of each attempt that brought no message, which Record therefore never sees.
	// It counts towards MaxTokens until Run returns. An error ends the loop.
	OnLoss func(ctx context.Context, lost Usage) error
	// Repeatable says whether a call whose result was never recorded may be made again. Otherwise the
	// model is told that it was interrupted.
	Repeatable func(call Call) bool
	// Rules cost nothing until the model writes something that matches.
	Rules []Rule

	// Window is the model's, in tokens. Near it, old tool output is dropped, and then Summarizer, or else
	// Model, sums up the oldest messages. New results that still do not fit are cut. With zero, all that waits
	// until the model reports an overflow.
	Window     int
	Summarizer Model
	// Restate gives the facts that must outlive a summary. Focus is repeated now and then in a long conversation.
	Restate func(ctx context.Context) (string, error)
	Focus   string
}

// Run adds news to history and takes turns until a tool's result is final. It returns the
// whole conversation, also beside an error.
func (a Agent) Run(ctx context.Context, history []Message, news ...Message) ([]Message, error) {
	c := &conversation{Agent: a, messages: slices.Clone(history), specs: Offered(a.Tools, history), density: 1}
	c.recallDensity()
	done, err := c.resume(ctx)
	last := len(history) - 1
	if len(news) == 0 && last >= 0 && history[last].Role == RoleAssistant && len(history[last].Calls) == 0 {
		done, err = c.afterPlainReply(ctx) // it has been paid for
	}
	if err == nil && !done {
		err = c.add(ctx, news...)
	}
	for err == nil && !done {
		done, err = c.turn(ctx)
	}
	return c.messages, err
}

type conversation struct {
	Agent
	specs     []ToolSpec
	messages  []Message
	reminders int
	// lost counts the tokens of attempts that brought no message.
	lost int
	// density corrects guesses at size by what the server last counted.
	density float64
}

func (c *conversation) turn(ctx context.Context) (done bool, err error) {
	err = c.addNews(ctx)
	if err != nil {
		return false, err
	}
	err = c.steer(ctx)
	if err != nil {
		return false, err
	}
	c.specs = Offered(c.Tools, c.messages)
	reply, err := c.replyWithinWindow(ctx)
	if err != nil {
		return false, err
	}
	err = c.add(ctx, reply)
	if err != nil {
		return false, err
	}
	switch {
	case reply.Role != RoleAssistant: // a rule's reminder in its place
		return false, nil
	case len(reply.Calls) > 0:
		c.reminders = 0
		return c.callAll(ctx, reply.Calls)
	}
	return c.afterPlainReply(ctx)
}

func (c *conversation) afterPlainReply(ctx context.Context) (done bool, err error) {
	switch {
	case c.Reminder == "":
		return true, nil
	case c.reminders == maxReminders:
		return false, ErrNoToolCall
	}
	c.reminders++
	return false, c.add(ctx, Message{Role: RoleUser, Text: c.Reminder, Nudge: nudgeCall})
}

func (c *conversation) addNews(ctx context.Context) error {
	if c.News == nil {
		return nil
	}
	news, err := c.News(ctx)
	if err != nil {
		return err
	}
	return c.add(ctx, news...)
}

// callAll answers every call, since servers refuse a conversation in which one has no result.
func (c *conversation) callAll(ctx context.Context, calls []Call) (done bool, err error) {
	for _, call := range calls {
		var result Result
		if done {
			err = Refuse("Not carried out: an earlier call ended the turn.")
		} else {
			result, err = c.call(ctx, call)
		}
		if Refused(err) {
			result.Text = err.Error()
			result.Final = false
		} else if err != nil {
			return false, fmt.Errorf("%s: %w", call.Tool, err)
		}
		done = done || result.Final
		answer := Message{Role: RoleTool, CallID: call.ID, Text: result.Text, Refused: err != nil, Note: result.Note}
		err := c.add(ctx, answer)
		if err != nil {
			return false, err
		}
	}
	return done, nil
}

func (c *conversation) call(ctx context.Context, call Call) (Result, error) {
	for _, tool := range c.Tools {
		if tool.Spec().Name == call.Tool {
			return tool.Call(ctx, call.Arguments)
		}
	}
	var names []string
	for _, spec := range c.specs {
		names = append(names, spec.Name)
	}
	if call.Tool == loaderName && slices.Contains(names, loaderName) {
		return load(c.Tools, call)
	}
	return Result{}, Refuse("There is no tool %q. The tools are: %s.", call.Tool, strings.Join(names, ", "))
}

func (c *conversation) add(ctx context.Context, messages ...Message) error {
	for _, message := range messages {
		if c.Filter != nil && message.Role != RoleAssistant {
			message.Text = c.Filter(message.Text)
		}
		if c.Record != nil {
			err := c.Record(ctx, message)
			if err != nil {
				return err
			}
		}
		c.messages = append(c.messages, message)
	}
	return nil
}

// unanswered finds the calls whose results were never recorded.
func unanswered(history []Message) (open []Call) {
	for _, message := range history {
		if message.Role == RoleAssistant {
			open = message.Calls
		} else if message.Role == RoleTool && len(open) > 0 {
			open = open[1:]
		}
	}
	return open
}

// resume answers the open calls. Only the first can have begun, so only it may have taken effect.
func (c *conversation) resume(ctx context.Context) (done bool, err error) {
	open := unanswered(c.messages)
	if len(open) > 0 && (c.Repeatable == nil || !c.Repeatable(open[0])) {
		const text = "This call was interrupted, and may or may not have taken effect. Check before you repeat it."
		err := c.add(ctx, Message{Role: RoleTool, CallID: open[0].ID, Refused: true, Text: text})
		if err != nil {
			return false, err
		}
		open = open[1:]
	}
	return c.callAll(ctx, open)
}
