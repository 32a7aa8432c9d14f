package gateway

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// span is a text in one style, without credentials and with nothing hidden in it. An empty one is left out.
func span(style adapter.Style, s string) adapter.Text {
	s = text.Reveal(credential.Mask(s))
	if style == adapter.Block {
		s = strings.Trim(s, "\n")
	}
	if s == "" {
		return nil
	}
	return adapter.Text{{Style: style, Text: s}}
}

func plain(s string) adapter.Text { return span(adapter.Plain, s) }

// line is Markdown on a new line, or nothing.
func line(markdown string) adapter.Text {
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	return fromMarkdown("\n" + markdown)
}

// join puts texts one after the other, with each block on lines of its own.
func join(texts ...adapter.Text) (joined adapter.Text) {
	for _, next := range slices.Concat(texts...) {
		last := len(joined) - 1
		touchesBlock := last >= 0 && (joined[last].Style == adapter.Block || next.Style == adapter.Block)
		if touchesBlock && !strings.HasSuffix(joined[last].Text, "\n") && !strings.HasPrefix(next.Text, "\n") {
			joined = append(joined, adapter.Span{Text: "\n"})
		}
		joined = append(joined, next)
	}
	return joined
}

// mention notifies an account. Direct messages do that by themselves.
func (c *conversation) mention(account, name string) adapter.Text {
	if c.thread.Direct() || account == "" {
		return nil
	}
	// On some services a person chooses the name freely, so it could hold a mention itself.
	name = strings.Trim(strings.NewReplacer("@", "", "/", "").Replace(text.Line(name, 60)), " ")
	if name == "" {
		name = account
	}
	return adapter.Text{{Style: adapter.Mention, Text: name, Target: account}, {Text: " "}}
}

// styled matches a fenced block, a code span, or bold words.
var styled = regexp.MustCompile("(?ms)^```[\\w+-]*\\n(.*?)\\n```$|`([^`\\n]+)`|\\*\\*([^*`\\s][^*`\\n]*)\\*\\*")

// fromMarkdown keeps code and bold words. All else, links included, is shown as it was written.
func fromMarkdown(markdown string) adapter.Text {
	markdown = credential.Mask(markdown) // a credential could span two styles
	var parts []adapter.Text
	done := 0
	for _, match := range styled.FindAllStringSubmatchIndex(markdown, -1) {
		parts = append(parts, plain(markdown[done:match[0]]))
		for i, style := range []adapter.Style{adapter.Block, adapter.Code, adapter.Bold} {
			start, end := match[2*i+2], match[2*i+3]
			if start >= 0 {
				parts = append(parts, span(style, markdown[start:end]))
			}
		}
		done = match[1]
	}
	return join(append(parts, plain(markdown[done:]))...)
}

// split cuts a text into at most so many parts that fit, at the ends of lines where it can. It also returns the rest.
func split(whole adapter.Text, most int, fits func(adapter.Text) bool) (parts []adapter.Text, rest adapter.Text) {
	rest = slices.Clone(whole)
	for len(rest) > 0 && len(parts) < most {
		var part adapter.Text
		for len(rest) > 0 && fits(append(part, rest[0])) {
			part = append(part, rest[0])
			rest = rest[1:]
		}
		if len(rest) > 0 {
			head := headThatFits(part, rest[0], fits)
			if head != "" {
				part = append(part, adapter.Span{Style: rest[0].Style, Text: head})
				rest[0].Text = rest[0].Text[len(head):]
			}
		}
		if strings.TrimSpace(part.String()) != "" { // no service takes a blank message
			parts = append(parts, part)
		} else if len(part) == 0 { // not even a link fits, so nothing more would
			break
		}
	}
	return parts, rest
}

// headThatFits is the start of a span that can still follow a part. A link and a mention are never cut.
func headThatFits(part adapter.Text, next adapter.Span, fits func(adapter.Text) bool) string {
	if next.Target != "" {
		return ""
	}
	tooLong := sort.Search(len(next.Text), func(size int) bool {
		return !fits(append(part, adapter.Span{Style: next.Style, Text: text.Head(next.Text, size)}))
	})
	head := text.Head(next.Text, max(tooLong-1, 0))
	lineEnd := strings.LastIndexByte(head, '\n')
	if lineEnd > len(head)/2 {
		return head[:lineEnd+1]
	}
	return head
}
