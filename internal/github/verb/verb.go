// Package verb is what a writer can tell Huginn in a comment.
//
// To add a verb, write a function like status, and give it an entry in all. That also puts it into `@huginn help`.
package verb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/trigger"
)

// action carries out a verb. It is given the writer's words after the verb, and is only called for a writer.
type action func(ctx context.Context, t *trigger.Trigger, words run.Post) error

type verb struct {
	name string
	do   action
	// args and help make its row in the help. A verb with no help shares the row of the verb before it.
	args, help string
	// asksForWork is set if a run that is under way takes the verb as a further instruction.
	asksForWork bool
	// steers is set if the verb keeps its meaning during an interview, or while a stage waits for approval.
	// Then any other verb with words after it is the start of a sentence, as in "update the second criterion".
	steers bool
}

// all lists the verbs in the order of the help.
func all() []verb {
	return []verb{
		{name: "fix", do: Fix, asksForWork: true, help: "Writes a failing test, fixes it, and opens a pull request. " +
			"Takes further words, `base=BRANCH`, `repeat=N` and `candidates=N`. On my own pull request, revises it."},
		{name: "change", do: change, args: "…", asksForWork: true,
			help: "Makes a change that fixes no bug, and shows that no test is harmed."},
		{name: "implement", do: implement, asksForWork: true,
			help: "Interviews you about a feature, writes a spec, and builds it against a test for each criterion."},
		{name: "build", do: build, args: "…", asksForWork: true,
			help: "Starts a project in an empty or new folder, and grows it checkpoint by checkpoint."},
		{name: "run", do: runNamed, args: "NAME …", help: "Runs one of the repository’s own loops."},
		{name: "review", do: review, help: "Reviews this pull request."},
		{name: "verify", do: verify, help: "Proves this pull request from its tests, with no model."},
		{name: "ask", do: ask, args: "…", help: "Answers a question from the code."},
		{name: "update", do: update, help: "Merges the base branch into my pull request, and proves it again."},
		{name: "retest", do: retest, args: "…", asksForWork: true, help: "Has the failing test written anew."},
		{name: "status", do: status, help: "Show where the run stands."},
		{name: "plan", do: plan},
		{name: "stop", do: stop, steers: true, help: "End the run, or go on with one that ended badly."},
		{name: "retry", do: retry},
		{name: "approve", do: approve, steers: true, help: "Decide about what a run holds back."},
		{name: "reject", do: reject, steers: true},
		{name: "step", do: step, args: "STAGE …", steers: true, help: "Runs one stage once more."},
		{name: "remember", do: remember, args: "…", steers: true,
			help: "Add to what I know of this repository, or take from it."},
		{name: "forget", do: forget, args: "ID", steers: true},
		{name: "dismiss", do: dismiss, help: "Drops a finding for good: reply to it, or give its id."},
		{name: "waive", do: waive, args: "REASON", help: "Makes the check of the proof neutral for this commit."},
		{name: "help", do: help, help: "Lists the commands."},
	}
}

// lookUp gives the zero verb for an unknown name.
func lookUp(name string) verb {
	for _, v := range all() {
		if v.name == name {
			return v
		}
	}
	return verb{}
}

func (v verb) known() bool { return v.do != nil }

func names() []string {
	var names []string
	for _, v := range all() {
		names = append(names, v.name)
	}
	slices.Sort(names)
	return names
}

func help(ctx context.Context, t *trigger.Trigger, _ run.Post) error {
	return t.Reply(ctx, helpText(t.Settings.GitHub.Handle))
}

func helpText(handle string) string {
	var commands, helps []string
	for _, v := range all() {
		usage := strings.TrimSpace(v.name + " " + v.args)
		if v.help == "" {
			commands[len(commands)-1] += ", `" + usage + "`"
			continue
		}
		commands = append(commands, "`@"+handle+" "+usage+"`")
		helps = append(helps, v.help)
	}
	table := "Start a comment with one of these. They need write access.\n\n| Command | What it does |\n|---|---|"
	for i := range commands {
		table += fmt.Sprintf("\n| %s | %s |", commands[i], helps[i])
	}
	return table
}
