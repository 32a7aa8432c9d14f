package role

import (
	_ "embed"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Router is the prompt of the model that reads a sentence with no verb.
//
//go:embed prompts/route.txt
var Router string

// Summariser is the prompt of the model that writes an issue for a chat thread.
//
//go:embed prompts/summary.txt
var Summariser string

// SummaryBrief is what that model is shown.
func SummaryBrief(r *run.Run, size int) string {
	b := Brief{Run: r, Size: size}
	var thread []string
	for _, p := range r.Task.Posts {
		thread = append(thread, post(p, b.share(70)))
	}
	request := optional(r.Task.Request.Text, post(r.Task.Request, b.share(20)))
	return join("\n\n", section("The thread", thread...), section("The maintainer's request", request))
}

// RouteBrief shows that model the sentence, and where it was said.
func RouteBrief(r *run.Run, size int) string {
	b := Brief{Run: r, Size: size}
	parts := []string{r.Task.Situation, data("the title", text.Visible(r.Task.Title), 1000)}
	for _, p := range r.Task.Posts {
		parts = append(parts, optional(p.Text, post(p, b.share(20))))
	}
	parts = append(parts, b.conversation(), b.threads())
	return join("\n\n", section("The thread", parts...), section("The message", post(r.Task.Request, b.share(30))))
}
