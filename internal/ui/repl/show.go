package repl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

// show tells the person of an event.
func (s *session) show(event run.Event, _ *run.Run) {
	switch event := event.(type) {
	case run.Said:
		s.said(event.Message)
	case run.Planned:
		s.screen.line(plain, "%s", role.Plan(event.Plan))
	case run.Omitted:
		s.withheld(event.Files)
	case run.Applied:
		for _, file := range event.Files {
			if file.Refusal != "" {
				s.missed = true
				s.screen.line(yellow, "  did not write %s: %s", text.Reveal(file.Path), file.Refusal)
			} else if file.Kind == run.Deleted {
				s.screen.line(green, "  deleted %s", text.Reveal(file.Path))
			} else {
				s.screen.line(green, "  wrote %s", strings.TrimSpace(text.Reveal(file.Path)+" "+counts(file.Diff)))
			}
		}
	case run.Undone:
		for _, file := range event.Files {
			if file.Refusal != "" {
				s.screen.line(yellow, "  kept %s: %s", text.Reveal(file.Path), file.Refusal)
			} else {
				s.screen.line(green, "  undid %s", text.Reveal(file.Path))
			}
		}
	case run.Concluded:
		if event.State != run.Done {
			s.screen.line(yellow, "%s", strings.TrimSpace(event.Reason+"\n"+event.Output))
		}
	}
}

func (s *session) withheld(files []run.Omission) {
	const most = 10
	for _, file := range files[:min(len(files), most)] {
		s.screen.line(yellow, "  left out %s: %s", text.Reveal(file.Path), file.Reason)
	}
	if len(files) > most {
		s.screen.line(yellow, "  left out %s more", text.Number(len(files)-most))
	}
	if slices.ContainsFunc(files, func(file run.Omission) bool { return file.Private }) {
		s.screen.line(dim, "  To show the model a private file, name its path in a request.")
	}
}

func (s *session) said(message agent.Message) {
	switch {
	case message.Role == agent.RoleAssistant:
		if s.streams || len(message.Calls) > 0 { // otherwise it is the reply, which goes to standard output
			s.screen.reply(message.Text)
		}
		s.tools = map[string]string{}
		for _, call := range message.Calls {
			s.tools[call.ID] = call.Tool
			s.screen.aside(
				"  " + cmp.Or(map[string]string{"run_command": "$"}[call.Tool], call.Tool) + " " + story.About(call),
			)
		}
	case message.Role == agent.RoleCompaction:
		s.screen.aside("  shortened the conversation to make room")
	case message.Refused:
		s.screen.aside("    " + text.Line(message.Text, 300))
	case message.Role == agent.RoleTool && s.tools[message.CallID] == "run_command":
		const tail = 4
		lines := strings.Split(message.Text, "\n")
		for _, line := range append(lines[max(len(lines)-tail, 1):], lines[0]) {
			s.screen.aside("    " + line)
		}
	case message.Role == agent.RoleUser: // a reply that a rule has dropped may have begun to stream
		s.screen.reply("")
	}
}
