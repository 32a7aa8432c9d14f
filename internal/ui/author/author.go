// Package author writes a loop from a person's answers. It needs no model.
package author

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/text"
)

// The part of a loop's file that the questions fill.
type (
	draft struct {
		Name          string    `yaml:"name"`
		Version       int       `yaml:"version"`
		Description   string    `yaml:"description,omitempty"`
		MaxIterations int       `yaml:"max_iterations,omitempty"`
		Given         []string  `yaml:"given,omitempty,flow"`
		Schedule      *schedule `yaml:"schedule,omitempty"`
		Stages        []stage   `yaml:"stages"`
	}
	schedule struct {
		Cron     string `yaml:"cron"`
		TimeZone string `yaml:"time_zone"`
	}
	stage struct {
		ID       string   `yaml:"id"`
		Role     string   `yaml:"role,omitempty"`
		Goal     string   `yaml:"goal,omitempty"`
		Consumes []string `yaml:"consumes,omitempty,flow"`
		Produces string   `yaml:"produces,omitempty"`
		Gate     gate     `yaml:"gate,omitempty"`
	}
	gate struct {
		Mode string `yaml:"mode,omitempty"`
		// Check is a name, or a key with its text.
		Check  yaml.Node `yaml:"check,omitempty"`
		OnFail string    `yaml:"on_fail,omitempty"`
	}
)

// Interview asks about a loop, and writes it into the clone at dir. It writes nothing unless the loop is sound.
func Interview(ctx context.Context, dir string, here catalog.Catalog, name string, in io.Reader, out io.Writer) error {
	q := &questioner{ctx: ctx, in: bufio.NewScanner(in), out: out}
	d := q.loop(here, name)
	if q.err != nil {
		return q.err
	}
	content := bytes.NewBufferString("# yaml-language-server: $schema=../loop.schema.json\n")
	encoder := yaml.NewEncoder(content)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(d), encoder.Close())
	if err != nil {
		return err
	}
	file := path.Join(catalog.LoopsDir, d.Name+".yml")
	_, err = here.Parse(file, content.Bytes())
	if err != nil {
		return fmt.Errorf("these answers make no sound loop, so it was not written:\n%s\n%w", content, err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = root.MkdirAll(catalog.LoopsDir, 0o755)
	if err != nil {
		return err
	}
	err = errors.Join(
		root.WriteFile(file, content.Bytes(), 0o644),
		root.WriteFile(".huginn/loop.schema.json", loop.Schema, 0o644),
	)
	if err != nil {
		return err
	}
	trial := "huginn run " + d.Name
	if d.Given != nil {
		trial += " --base REV"
	}
	fmt.Fprintf(
		out,
		"\nWrote %s. Try it with `%s`. On GitHub it counts once it is on the default branch.\n",
		file,
		trial,
	)
	return nil
}

// questioner gives empty answers once it has an error, so that the questions read as a plain sequence.
type questioner struct {
	ctx context.Context //nolint:containedctx // it lives for one interview
	in  *bufio.Scanner
	out io.Writer
	err error
}

// ask repeats a question until check has no complaint about the answer.
func (q *questioner) ask(question, usual string, check func(answer string) (complaint string)) string {
	if usual != "" {
		question += " [" + usual + "]"
	}
	for q.err == nil {
		fmt.Fprint(q.out, question, " ")
		scanned := make(chan bool, 1)
		go func() { scanned <- q.in.Scan() }()
		select {
		case <-q.ctx.Done():
			q.err = errors.New("interrupted; nothing was written")
			return ""
		case ok := <-scanned:
			if !ok {
				q.err = cmp.Or(q.in.Err(), errors.New("the answers ended early; nothing was written"))
				return ""
			}
		}
		answer := cmp.Or(strings.TrimSpace(text.Terminal(strings.TrimPrefix(q.in.Text(), "\uFEFF"))), usual)
		if check == nil || check(answer) == "" {
			return answer
		}
		fmt.Fprintln(q.out, " ", text.Terminal(check(answer)))
	}
	return ""
}

func (q *questioner) choose(question, usual string, choices ...string) string {
	return strings.ToLower(q.ask(question+" ("+strings.Join(choices, ", ")+")", usual, func(answer string) string {
		if slices.Contains(choices, strings.ToLower(answer)) {
			return ""
		}
		return text.Unknown("choice", answer, choices)
	}))
}

func (q *questioner) yes(question string) bool {
	return strings.HasPrefix(q.choose(question, "no", "yes", "no", "y", "n"), "y")
}

func filled(answer string) string {
	if answer == "" {
		return "This needs an answer."
	}
	return ""
}

// unused complains of what is no word, or is taken.
func unused(taken []string) func(string) string {
	return func(answer string) string {
		switch {
		case !loop.Word.MatchString(answer):
			return "Write one lower-case word. It may hold digits, - and _."
		case slices.Contains(taken, answer):
			return "That name is taken."
		}
		return ""
	}
}

func (q *questioner) loop(here catalog.Catalog, name string) draft {
	d := draft{Name: name, Version: 1}
	free := unused(here.Loops())
	if free(name) != "" {
		if name != "" {
			fmt.Fprintln(q.out, " ", free(name))
		}
		d.Name = q.ask("What is the loop called?", "", free)
	}
	d.Description = q.ask("What does it do, in one line?", "", nil)
	starts := q.choose("What does it work on?", "issue", "issue", "pull", "schedule")
	switch starts {
	case "pull":
		d.Given = []string{string(loop.Change)}
	case "schedule":
		d.Schedule = &schedule{
			Cron: q.ask(
				"When? Minute, hour, day, month and weekday:",
				"0 3 * * 1-5",
				func(line string) string { return complaint(loop.Schedule{Cron: line}) },
			),
		}
		d.Schedule.TimeZone = q.ask(
			"In which time zone?",
			"UTC",
			func(zone string) string { return complaint(loop.Schedule{Cron: "@daily", TimeZone: zone}) },
		)
	}
	for made := slices.Clone(d.Given); q.err == nil; {
		s := q.stage(here, d, made)
		if s.ID == "" {
			break
		}
		d.Stages = append(d.Stages, s)
		if !slices.Contains(made, s.Produces) {
			made = append(made, s.Produces)
		}
	}
	i := slices.IndexFunc(d.Stages, func(s stage) bool { return s.Produces == string(loop.Change) })
	if i >= 0 {
		proves := q.choose(
			"Its commits need a proof. Do they fix something, with a test that goes from red to green, or only have to harm no test?",
			"harmless",
			"fix",
			"harmless",
		)
		check := map[string]string{"fix": loop.CheckProof, "harmless": loop.CheckNoHarm}[proves]
		d.Stages = append(
			d.Stages,
			stage{
				ID:   "prove",
				Gate: gate{Check: yaml.Node{Kind: yaml.ScalarNode, Value: check}, OnFail: d.Stages[i].ID},
			},
		)
	}
	if slices.ContainsFunc(d.Stages, func(s stage) bool { return s.Gate.OnFail != "" }) {
		d.MaxIterations = 3
	}
	return d
}

func complaint(schedule loop.Schedule) string {
	_, err := schedule.Next(time.Now())
	if err != nil {
		return err.Error()
	}
	return ""
}

// stage has no id if the person wants no further one. It is shown all that earlier stages have made.
func (q *questioner) stage(here catalog.Catalog, d draft, made []string) (s stage) {
	var earlier []string
	for _, other := range d.Stages {
		earlier = append(earlier, other.ID)
	}
	// The documents of the last two would be an interview's.
	free := unused(append([]string{loop.End, "prove", "spec", "interview"}, earlier...))
	question := fmt.Sprintf("\nWhat is stage %d called?", len(d.Stages)+1)
	if len(d.Stages) > 0 {
		question += " (nothing if there are no more)"
	}
	s.ID = q.ask(question, "", func(id string) string {
		if id == "" && len(earlier) > 0 {
			return ""
		}
		return free(id)
	})
	if s.ID == "" {
		return s
	}
	s.Goal, s.Consumes = q.ask("What is its goal?", "", filled), slices.Clone(made)
	roles := slices.Compact(
		slices.Sorted(
			slices.Values(append([]string{"explore", "planner", "executor", "critic", "reviewer"}, here.OwnRoles()...)),
		),
	)
	s.Role = q.choose("Who does it? Of Huginn's own, only executor changes files.", "executor", roles...)
	role, _ := here.Role(s.Role)
	switch { // the check of the whole loop says what is wrong with one
	case role.Writes():
		s.Produces = string(loop.Change)
	case s.Role == "critic":
		s.Produces = string(loop.Findings)
	default:
		s.Produces = s.ID + ".md"
	}
	kind := q.choose("What must hold before the run goes on?", "nothing", "nothing", "command", "statement")
	switch kind {
	case "command", "statement":
		said := q.ask(
			map[string]string{"command": "Which shell command must succeed?", "statement": "What must a fresh judge find true?"}[kind],
			"",
			filled,
		)
		_ = s.Gate.Check.Encode(map[string]string{kind: said}) // strings cannot fail
		s.Gate.OnFail = q.choose("If it does not, which stage is next?", s.ID, append(earlier, s.ID)...)
	}
	if d.Schedule == nil && q.yes("Must a writer approve it?") {
		s.Gate.Mode = "ai+human"
	}
	return s
}
