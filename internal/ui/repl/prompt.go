package repl

import (
	"cmp"
	"context"
	"errors"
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

// bareCommands take no words.
var (
	bareCommands = []string{"/diff", "/undo", "/compact", "/clear", "/cost", "/help", "/exit"}
	commands     = append([]string{"/plan", "/verify", "/commit", "/model"}, bareCommands...)
)

const help = `/plan [WORDS]      plan that and change nothing, or show the last plan
/diff              show what this chat has written
/undo              take back the last turn that wrote; your own edits stay
/verify [BASE]     prove the work tree against the default branch, or BASE
/commit [MESSAGE]  commit the files that this chat has written
/model [NAME]      show the model, or go on with another
/compact           summarise the conversation to make room
/clear             start a new conversation
/cost              show the tokens and dollars used
/exit              leave, as does Ctrl-D
!COMMAND           run it in your work tree; the model sees its output with your next request
@FILE              in a request, give the model that file
Tab completes commands and files. Ctrl-C interrupts. A line that ends in \ goes on in the next.`

// looksLikeCommand does not match a request that begins with a path.
var looksLikeCommand = regexp.MustCompile(`^(/[a-zA-Z]*)(?:\s+|$)`)

// prompt gets turns from the person.
type prompt struct {
	*session
	// editor is nil until the person has been greeted.
	editor *editor
	// shown goes to the model with the next request.
	shown []run.Excerpt
	// wantsCommit is set while the model writes a commit message.
	wantsCommit bool
}

// next does the commands that need no model, until there is a turn to take.
func (p *prompt) next(ctx context.Context) (run.Turn, error) {
	if p.editor == nil {
		p.greet()
	}
	p.afterTurn(ctx)
	for p.screen.line(plain, ""); ; {
		line, err := p.keyboard.readLine(ctx, p.editor)
		if err != nil {
			return run.Turn{}, err
		}
		turn, err := p.obey(ctx, line)
		switch {
		case errors.Is(err, io.EOF):
			return run.Turn{}, err
		case err != nil:
			p.warn(err)
		case turn == nil:
		case turn.Words == "":
			return *turn, nil
		default:
			turn.Shown = p.shown
			p.shown = nil
			return *turn, nil
		}
	}
}

func (p *prompt) warn(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		p.screen.line(yellow, "%v", err)
	}
}

// afterTurn commits with the message that the model was asked for.
func (p *prompt) afterTurn(ctx context.Context) {
	message := strings.TrimSpace(p.journal.Answer)
	if p.wantsCommit && message != "" {
		p.warn(p.commit(ctx, p.screen.safe(message)))
	}
	p.wantsCommit = false
}

// obey does what a line says, or else returns the turn that it asks for. Its error is io.EOF if the person leaves.
func (p *prompt) obey(ctx context.Context, line string) (*run.Turn, error) {
	command := looksLikeCommand.FindString(line)
	words := line[len(command):]
	command = strings.ToLower(strings.TrimSpace(command))
	switch {
	case line == "":
	case len(words) > maxRequest:
		return nil, errTooLarge
	case strings.HasPrefix(line, "!"):
		p.act(ctx, func(ctx context.Context) error { return p.shell(ctx, line[1:]) })
	case command == "":
		return &run.Turn{Words: words}, nil
	case command == "/exit", command == "/quit":
		return nil, io.EOF
	case !slices.Contains(commands, command):
		p.screen.line(yellow, "%s", text.Unknown("command", command, commands))
	case words != "" && slices.Contains(bareCommands, command):
		p.screen.line(yellow, "%s takes no words.", command)
	default:
		return p.command(ctx, command, words)
	}
	return nil, nil
}

func (p *prompt) command(ctx context.Context, command, words string) (*run.Turn, error) {
	hasSpoken := len(p.journal.Chat.Requests) > 0
	switch {
	case command == "/plan" && words != "":
		return &run.Turn{Words: words, Plan: true}, nil
	case command == "/undo" && len(p.journal.Chat.Made) > 0:
		return &run.Turn{Undo: true}, nil
	case command == "/compact" && hasSpoken:
		return &run.Turn{Compact: true}, nil
	case command == "/compact":
		p.screen.line(plain, "There is no conversation yet.")
	case command == "/clear":
		p.shown = nil
		p.screen.line(plain, "Your next request starts a new conversation. Your files stay as they are.")
		if hasSpoken {
			return &run.Turn{Clear: true}, nil
		}
	case command == "/verify":
		p.act(ctx, func(ctx context.Context) error { return p.verify(ctx, words) })
	case command == "/commit" && words == "":
		return p.askForMessage(ctx)
	case command == "/commit":
		return nil, p.commit(ctx, words)
	case command == "/model":
		p.chooseModel(words)
	default:
		p.tellOf(command)
	}
	return nil, nil
}

func (p *prompt) chooseModel(name string) {
	if len(strings.Fields(name)) > 1 {
		p.screen.line(yellow, "/model takes one name.")
		return
	}
	p.model = cmp.Or(name, p.model)
	p.screen.line(plain, "The model is %s.", p.modelName())
	if name == "" && len(p.Settings.Model.Others) > 0 {
		p.screen.line(dim, "Your settings also name %s.", strings.Join(p.Settings.Model.Others, ", "))
	}
}

func (p *prompt) modelName() string { return cmp.Or(p.model, p.Settings.Model.Name) }

func (p *prompt) greet() {
	p.editor = p.keyboard.editor("> ")
	history := datadir.HistoryFile(p.Settings.DataDir, run.Repo{Name: p.Clone.Dir})
	_ = os.MkdirAll(filepath.Dir(history), 0o700) // the history can do without
	p.editor.History = loadHistory(history, p.Masker)
	p.editor.AutoCompleteCallback = p.complete
	p.screen.line(bold, "Huginn in %s, with %s", filepath.Base(p.Clone.Dir), p.modelName())
	waits := map[string]string{
		"always": "Each write waits for you.",
		"auto":   "Risky writes wait for you.",
		"never":  "Files are written without asking.",
	}
	p.screen.line(dim, "%s /help lists the commands.", waits[p.Settings.DiffReviewMode])
	if p.journal.ID != "" {
		p.screen.line(plain, "\nResuming %q.", p.journal.Task.Title)
		p.recap()
	}
}

// recap shows the end of the conversation.
func (p *prompt) recap() {
	const turns = 3
	chat := p.journal.Chat
	first := max(len(chat.Requests)-turns, 0)
	if first > 0 {
		p.screen.line(dim, "(%s)", text.Plural(first, "earlier turn"))
	}
	for i := first; i < len(chat.Requests); i++ {
		p.screen.line(dim, "  > %s", text.Line(chat.Requests[i], 200))
		p.screen.line(plain, "%s", cmp.Or(text.Cut(chat.Replies[i], 2000), "(no reply)"))
	}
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
