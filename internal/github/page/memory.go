package page

import (
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

func fact(id, words string) string { return markdown.Inline(words) + " " + markdown.Code(id) }

// remembered lists the facts that the run was given.
func (p Page) remembered() string {
	facts := p.Context.Memory.Facts
	listed := list(facts, len(facts), func(f run.Fact) string { return fact(f.ID, f.Text) })
	return folded(
		text.Plural(len(facts), "fact")+" from memory",
		listed,
		when(listed, "If one is wrong, "+p.command("forget ID")+" deletes it."),
	)
}

// WhichToForget answers a forget that names nothing, with the facts that it may have meant.
func WhichToForget(handle string, facts []store.Fact) string {
	return paragraphs(
		"I forgot nothing. "+Page{Handle: handle}.command("forget")+" takes the id of a fact, or the name of a skill.",
		list(facts, len(facts), func(f store.Fact) string { return fact(f.ID, f.Text) }),
	)
}
