package repl

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

var commands = []string{"/plan", "/diff", "/undo", "/cost", "/help", "/exit"}

const help = `/plan WORDS  plan that, and change nothing
/plan        show the last plan
/diff        show what this chat has written
/undo        take back the last turn that wrote; your own edits stay
/cost        show the tokens and dollars used
/exit        leave, as does Ctrl-D
Ctrl-C interrupts a turn. A line that ends in \ goes on in the next.`

// looksLikeCommand does not match a request that begins with a path.
var looksLikeCommand = regexp.MustCompile(`^(/[a-zA-Z]*)(?:\s+|$)`)

// prompt gets turns from the person.
type prompt struct {
	*session
	// editor is nil until the person has been greeted.
	editor *editor
}

// next does the commands that only show something, until there is a turn to take.
func (p *prompt) next(ctx context.Context) (run.Turn, error) {
	if p.editor == nil {
		p.greet()
	}
	for p.screen.line(plain, ""); ; {
		line, err := p.keyboard.readLine(ctx, p.editor)
		if err != nil {
			return run.Turn{}, err
		}
		command := looksLikeCommand.FindString(line)
		words := line[len(command):]
		command = strings.ToLower(strings.TrimSpace(command))
		switch {
		case line == "":
		case len(words) > maxRequest:
			p.screen.line(yellow, "%v", errTooLarge)
		case command == "", command == "/plan" && words != "":
			return run.Turn{Words: words, Plan: command != ""}, nil
		case command == "/exit", command == "/quit":
			return run.Turn{}, io.EOF
		case !slices.Contains(commands, command):
			p.screen.line(yellow, "%s", text.Unknown("command", command, commands))
		case words != "":
			p.screen.line(yellow, "%s takes no words.", command)
		case command == "/undo" && len(p.journal.Chat.Made) > 0:
			return run.Turn{Undo: true}, nil
		default:
			p.tellOf(command)
		}
	}
}

func (p *prompt) greet() {
	p.editor = p.keyboard.editor("> ")
	history := datadir.HistoryFile(p.Settings.DataDir, run.Repo{Name: p.Clone.Dir})
	_ = os.MkdirAll(filepath.Dir(history), 0o700) // the history can do without
	p.editor.History, p.editor.AutoCompleteCallback = loadHistory(history, p.Masker), complete
	p.screen.line(bold, "Huginn in %s, with %s", filepath.Base(p.Clone.Dir), p.Settings.Model.Name)
	waits := map[string]string{
		"always": "Each write waits for you.",
		"auto":   "Risky writes wait for you.",
		"never":  "Files are written without asking.",
	}
	p.screen.line(dim, "%s /help lists the commands.", waits[p.Settings.DiffReviewMode])
	r := p.journal
	if r.ID != "" {
		p.screen.line(plain, "\nResuming %q.", r.Task.Title)
		if r.Answer != "" {
			p.screen.line(dim, "> %s\n%s", text.Line(r.Chat.Turn.Words, 200), text.Cut(r.Answer, 1000))
		}
	}
}

// complete finishes a command's name on Tab.
func complete(line string, _ int, pressed rune) (string, int, bool) {
	i := slices.IndexFunc(commands, func(command string) bool { return strings.HasPrefix(command, line) })
	if pressed != '\t' || len(line) < 2 || i < 0 {
		return "", 0, false
	}
	return commands[i], len(commands[i]), true
}

// tellOf does a command that only reads the journal.
func (p *prompt) tellOf(command string) {
	r := p.journal
	switch {
	case command == "/help":
		p.screen.line(plain, help)
	case command == "/cost":
		p.screen.line(
			plain,
			"This chat: %s\nLast turn: %s",
			spent(r.Spend, run.Spend{}),
			spent(r.Spend, r.Granted.Spend),
		)
	case command == "/plan" && r.Work.Plan == nil:
		p.screen.line(plain, "There is no plan yet. Ask for one with /plan and what you want done.")
	case command == "/plan":
		p.screen.line(plain, "%s", role.Plan(*r.Work.Plan))
	case len(r.Chat.Made) == 0:
		p.screen.line(plain, "This chat has left no change in your work tree.")
	default:
		for _, made := range r.Chat.Made {
			p.screen.line(dim, "\nFor %q:", text.Line(made.Words, 200))
			for _, step := range made.Steps {
				for _, file := range step.Files {
					p.screen.write(file.Write, "")
				}
			}
		}
	}
}

// spent says what was used between two moments. It names no dollars where no prices are set.
func spent(now, then run.Spend) string {
	said := fmt.Sprintf(
		"%s, %s in and %s out",
		text.Plural(now.Steps-then.Steps, "step"),
		text.Plural(now.Prompt-then.Prompt, "token"),
		text.Number(now.Completion-then.Completion),
	)
	if now.Cost > 0 {
		said += fmt.Sprintf(", $%.4f", now.Cost-then.Cost)
	}
	return said
}
