package agent

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
)

const (
	// minClip is the least, in bytes, that is left of a result which is cut.
	minClip = 400
	// outputDensity is assumed for results that no server has counted yet. Code and logs take more tokens than prose.
	outputDensity = 4.0 / 3

	clipNotice = "\n[%d bytes are left out here, since this does not fit your window. " +
		"Ask for the part that you need, and for less at once.]\n"
)

// fit makes the next request fit the window. It gives up the oldest things first.
func (c *conversation) fit(ctx context.Context) error {
	if !c.fills(compactAt) {
		return nil
	}
	err := c.compact(ctx)
	if err != nil || !c.fills(compactAt) {
		return err
	}
	err = c.clipResults(ctx)
	if err != nil || !c.fills(100) {
		return err
	}
	// What is left is the last reply itself, or what people have said since.
	opening, summary, _ := compactions(c.messages)
	nothingNew := !slices.ContainsFunc(
		c.messages[summary.Upto:],
		func(m Message) bool { return m.Role != RoleCompaction },
	)
	if nothingNew || c.size(c.messages[:opening]) > c.Window {
		return nil
	}
	return c.summarise(ctx, len(c.messages))
}

// clipResults cuts the longest results to one length, so that short ones stay whole. They fill only a part of the room
// that is left, or the next step would drop them.
func (c *conversation) clipResults(ctx context.Context) error {
	longest := 0
	for _, message := range Visible(c.messages) {
		if message.Role == RoleTool {
			longest = max(longest, len(message.Text))
		}
	}
	if longest <= minClip {
		return nil
	}
	sizeAt := func(limit int) int { return c.sizeWith(Message{Role: RoleCompaction, Clip: limit}) }
	least := sizeAt(minClip)
	target := least + max((c.share(compactAt)-least)*2/3, (c.Window-least)/3)
	tooLong := sort.Search(longest, func(limit int) bool { return limit > minClip && sizeAt(limit) > target })
	return c.add(ctx, Message{Role: RoleCompaction, Clip: tooLong - 1})
}

// clipped gives the messages with each result cut as the compactions after it say.
func clipped(messages []Message) []Message {
	limit := 0
	for i, message := range slices.Backward(messages) {
		if message.Clip > 0 && limit == 0 {
			messages = slices.Clone(messages)
		}
		if message.Clip > 0 && (limit == 0 || message.Clip < limit) {
			limit = message.Clip
		}
		if message.Role == RoleTool && limit > 0 {
			messages[i].Text = clipResult(message.Text, limit)
		}
	}
	return messages
}

// clipResult keeps the start of a text, and a little of its end, where a command says how it went.
// It keeps whole lines, unless that would lose most of a part.
func clipResult(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	room := max(limit-len(fmt.Sprintf(clipNotice, len(text))), 0)
	head := text[:room*3/4]
	tail := text[len(text)-room/4:]
	lastBreak := strings.LastIndexByte(head, '\n')
	if lastBreak > len(head)/2 {
		head = head[:lastBreak]
	}
	firstBreak := strings.IndexByte(tail, '\n')
	if firstBreak < len(tail)/2 {
		tail = tail[firstBreak+1:]
	}
	return strings.ToValidUTF8(head+fmt.Sprintf(clipNotice, len(text)-len(head)-len(tail))+tail, "")
}

// share is so many percent of the window, in tokens.
func (c *conversation) share(percent int) int { return c.Window * percent / 100 }

// fills reports whether the next request would take more than a share of the window.
func (c *conversation) fills(percent int) bool {
	return c.Window > 0 && c.size(Visible(c.messages)) > c.share(percent)
}

// size guesses the tokens of a request.
func (c *conversation) size(messages []Message) int {
	return c.textSize(messages) + int(float64(estimateTokens(nil, c.specs))*c.density)
}

// sizeWith guesses the tokens of the next request, if a compaction came first.
func (c *conversation) sizeWith(compaction Message) int {
	return c.size(Visible(append(slices.Clip(c.messages), compaction)))
}

// textSize guesses the tokens of messages alone.
func (c *conversation) textSize(messages []Message) int {
	counted := lastReply(messages) + 1
	if counted == 0 {
		counted = len(messages)
	}
	before := float64(estimateTokens(messages[:counted], nil)) * c.density
	since := float64(estimateTokens(messages[counted:], nil)) * max(c.density, outputDensity)
	return int(before + since)
}

// learnDensity compares the guess at a request with what the server counted.
func (c *conversation) learnDensity(shown []Message, reply Message) {
	c.density = max(1, float64(reply.Usage.Prompt)/float64(estimateTokens(shown, c.specs)))
}

// recallDensity learns from a saved history, as a chat does at each turn.
func (c *conversation) recallDensity() {
	last := lastReply(c.messages)
	if last >= 0 {
		c.learnDensity(Visible(c.messages[:last]), c.messages[last])
	}
}

// lastReply is the index of the assistant's last message, or -1.
func lastReply(messages []Message) int {
	for i := len(messages) - 1; i >= 0; i-- {
		if messages[i].Role == RoleAssistant {
			return i
		}
	}
	return -1
}
