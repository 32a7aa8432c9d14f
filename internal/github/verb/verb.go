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
	"github.com/huginn-bot/huginn/internal/intent"
	"github.com/huginn-bot/huginn/internal/permit"
)

// action carries out a verb. It is given the writer's words after the verb, and is only called for a writer.
type action func(ctx context.Context, t *trigger.Trigger, words run.Post) error

type verb struct {
	name string
	do   action
	// args and help make its row in the help. A verb with no help shares the row of the verb before it.
	args, help string
	// synonyms, form, objects, grants, inReply and rare tell the command from a sentence, as in intent.Verb.
	synonyms              []string
	form                  intent.Form
	objects               string
	grants, inReply, rare bool
	// applies, if set, reports whether the thread has anything for the verb to act on. Where it has not, the verb with
	// words after it is the start of a sentence.
	applies func(*trigger.Trigger) bool
	// asksForWork is set if a run that is under way takes the verb as a further instruction.
	asksForWork bool
	// steers is set if the verb keeps its meaning while a run waits for an answer, or a stage for approval.
	// Then any other verb with words after it is the start of the reply, as in "change the second criterion".
	steers bool
	// opensIssue is set if a chat's thread is enough to start from: Huginn then opens an issue for the work.
	opensIssue bool
	// needsPull is set if the verb only acts on a pull request.
	needsPull bool
}

// What commands act on.
const (
	thisThing = "it, this, that, this one, "
	thePull   = "the pr, this pr, your pr, the pull request, this pull request, the branch, this branch, your branch, "
	theRun    = "the run, this run, the fix, the work, the review, the job, working, running, everything, " +
		"doing this, doing that, what you're doing, what you are doing, stop, "
	theResult = "the change, this change, the changes, the push, the plan, the spec, the command, "
	theBase   = "with, from, against, onto, to, the base, base, main, master, trunk, develop, the latest, latest, "
)

func onPull(t *trigger.Trigger) bool     { return t.Thread.IsPull }
func onIssue(t *trigger.Trigger) bool    { return !t.Thread.IsPull }
func hasRunning(t *trigger.Trigger) bool { return t.Has(permit.Unfinished) }

// mayRetry includes a run that is still ending.
func mayRetry(t *trigger.Trigger) bool {
	i := slices.IndexFunc(t.Runs, countsForRetry)
	return i >= 0 && t.Runs[i].State != run.Done && !permit.Waiting(t.Runs[i])
}

// all lists the verbs in the order of the help.
func all() []verb {
	return []verb{
		{name: "fix", do: Fix, objects: thisThing, inReply: true, asksForWork: true, opensIssue: true,
			help: "Writes a failing test, fixes it, and opens a pull request. " +
				"Takes further words, `base=BRANCH`, `repeat=N` and `candidates=N`. On my own pull request, revises it."},
		{name: "reproduce", do: reproduce, synonyms: []string{"repro"}, objects: thisThing + "the bug, the issue",
			applies: onIssue, opensIssue: true,
			help: "Writes a failing test and finds the commit that caused it. It pushes nothing."},
		{name: "change", do: change, args: "…", asksForWork: true, opensIssue: true,
			help: "Makes a change that fixes no bug, and shows that no test is harmed."},
		{name: "implement", do: implement, asksForWork: true, opensIssue: true,
			help: "Interviews you about a feature, writes a spec, and builds it against a test for each criterion."},
		{name: "build", do: build, args: "…", form: intent.Described, asksForWork: true, opensIssue: true,
			help: "Starts a project in an empty or new folder, and grows it checkpoint by checkpoint."},
		{name: "run", do: runNamed, args: "NAME …", form: intent.Named,
			help: "Runs one of the repository’s own loops."},
		{name: "review", do: review, applies: onPull, needsPull: true, help: "Reviews this pull request."},
		{name: "verify", do: verify, form: intent.Alone, objects: thisThing + thePull + "the fix, the change",
			needsPull: true, help: "Proves this pull request from its tests, with no model."},
		{name: "ask", do: ask, args: "…", form: intent.Text, steers: true, help: "Answers a question from the code."},
		{name: "update", do: update, form: intent.Alone, objects: thePull + theBase, needsPull: true,
			help: "Merges the base branch into my pull request, and proves it again."},
		{name: "retest", do: retest, args: "…", asksForWork: true, steers: true,
			help: "Has the failing test written anew."},
		{name: "status", do: status, form: intent.Alone, objects: "update", help: "Show where the run stands."},
		{name: "plan", do: plan, form: intent.Alone},
		{name: "stop", do: stop, synonyms: []string{"cancel", "abort"},
			form: intent.Reasoned, objects: thisThing + theRun, applies: hasRunning, steers: true,
			help: "End the run, or go on with one that ended badly."},
		{name: "retry", do: retry, objects: thisThing + theRun, applies: mayRetry},
		{name: "approve", do: approve, objects: thisThing + thePull + theResult, grants: true, steers: true,
			help: "Decide about what a run holds back."},
		{name: "reject", do: reject, form: intent.Reasoned, objects: thisThing + theResult, grants: true,
			applies: hasRunning, steers: true},
		{name: "step", do: step, args: "STAGE …", form: intent.Named, steers: true, help: "Runs one stage once more."},
		{name: "remember", do: remember, args: "…", form: intent.Text, grants: true, steers: true,
			help: "Add to what I know of this repository, or take from it."},
		{name: "forget", do: forget, args: "ID", form: intent.Named, grants: true, steers: true},
		{name: "dismiss", do: dismiss, form: intent.Reasoned, objects: thisThing + "the finding", grants: true,
			inReply: true, help: "Drops a finding for good: reply to it, or give its id."},
		{name: "waive", do: waive, args: "REASON", form: intent.Text, grants: true,
			help: "Makes the check of the proof neutral for this commit."},
		{name: "link", do: link, args: "CODE", form: intent.Named, applies: holdsLinkCode, grants: true, steers: true,
			rare: true, help: "Let your account in Slack, Discord or Telegram act as you, or end that."},
		{name: "unlink", do: unlink, form: intent.Alone, grants: true, steers: true},
		{name: "help", do: help, form: intent.Alone, help: "Lists the commands."},
	}
}

// grammar is the verbs as package intent needs them.
func grammar() (verbs []intent.Verb) {
	for _, v := range all() {
		verbs = append(
			verbs,
			intent.Verb{
				Name:     v.name,
				Synonyms: v.synonyms,
				Form:     v.form,
				Objects:  v.objects,
				Grants:   v.grants,
				InReply:  v.inReply,
				Rare:     v.rare,
			},
		)
	}
	return verbs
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

// OpensIssue reports whether a verb can start from a chat's thread alone.
func OpensIssue(name string) bool { return lookUp(name).opensIssue }

// NeedsPull reports whether a verb only acts on a pull request.
func NeedsPull(name string) bool { return lookUp(name).needsPull }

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
	table := "Tell me what you want in your own words, or use one of these. Both need write access.\n\n" +
		"| Command | What it does |\n|---|---|"
	for i := range commands {
		table += fmt.Sprintf("\n| %s | %s |", commands[i], helps[i])
	}
	return table
}
