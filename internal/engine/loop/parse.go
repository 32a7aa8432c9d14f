package loop

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/text"
)

var (
	//go:embed builtin
	builtIn embed.FS
	// Schema is the JSON Schema of a loop's file.
	//
	//go:embed schema.json
	Schema []byte
)

// BuiltIns holds the files of Huginn's own loops.
func BuiltIns() fs.FS {
	files, _ := fs.Sub(builtIn, "builtin") // the folder is there
	return files
}

// Cast is the roles that a loop may name.
type Cast interface {
	Roles() []string
	Role(name string) (Role, error)
}

// Word is the form of the name of a loop, a stage or a role.
var Word = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`)

// Parse reads a loop, fills in what it leaves to defaults, and checks it. Each line of the error names a line of the
// file.
func Parse(file string, data []byte, cast Cast) (Loop, error) {
	c := checker{Loop: Loop{Version: 1}, cast: cast}
	var err error
	c.Report, err = config.DecodeAndReport(file, data, &c.Loop)
	if err != nil {
		return Loop{}, err
	} else if len(c.Stages) == 0 {
		return Loop{}, fmt.Errorf(
			"%s:1: the file is empty; a loop needs a name and stages. `huginn loops new` writes one",
			file,
		)
	}
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if !Word.MatchString(c.Name) {
		c.At("name", "a name is one lower-case word, which may hold digits, - and _")
	} else if !strings.EqualFold(stem, c.Name) {
		c.At("name", "the loop is named %q, and its file %q; give both the same name", c.Name, stem)
	}
	for i := range c.Stages {
		err := c.complete(i)
		if err != nil {
			return Loop{}, err
		}
	}
	for i := range c.Stages {
		c.checkWords(i)
		c.checkFit(i)
	}
	c.checkWhole()
	if c.Err() == nil { // a graph with a misspelt edge would only add noise
		c.checkGraph()
	}
	return c.Loop, c.Err()
}

// checker gathers what is wrong with a loop.
type checker struct {
	Loop
	*config.Report
	cast Cast
}

// in reports a problem with one of a stage's keys.
func (c *checker) in(i int, key, format string, args ...any) {
	c.At(fmt.Sprintf("stages[%d].%s", i+1, key), "stage %q: %s", c.Stages[i].ID, fmt.Sprintf(format, args...))
}

// complete gives a stage its defaults. Its error is that of a role's own file.
func (c *checker) complete(i int) error {
	stage := &c.Stages[i]
	stage.Title = cmp.Or(text.Line(stage.Title, 100), defaultTitle(stage.ID))
	stage.Goal = strings.TrimSpace(stage.Goal)
	if stage.Goal != "" && stage.Produces == Spec {
		stage.Role = cmp.Or(stage.Role, "planner")
	} else if stage.Goal != "" {
		stage.Role = cmp.Or(stage.Role, "executor")
	}
	if stage.Role == "" {
		return nil
	} else if !slices.Contains(c.cast.Roles(), stage.Role) {
		c.in(i, "role", "%s", text.Unknown("role", stage.Role, c.cast.Roles()))
		return nil
	}
	role, err := c.cast.Role(stage.Role)
	stage.Context = cmp.Or(stage.Context, role.Context)
	if role.Writes() {
		stage.Produces = cmp.Or(stage.Produces, Change)
	} else if stage.Role == "critic" {
		stage.Produces = cmp.Or(stage.Produces, Findings)
	}
	stage.Produces = cmp.Or(stage.Produces, Artifact(stage.ID+".md"))
	if stage.Produces == Spec {
		stage.Interview = Interview{cmp.Or(stage.Interview.Threshold, 0.15), cmp.Or(stage.Interview.MaxRounds, 6)}
	}
	needsFiles := slices.Contains([]Artifact{Change, Repro, Cases, Regression, Stub}, stage.Produces)
	switch {
	case err != nil:
	case needsFiles && !role.Writes() && !slices.Contains(role.Tools, "run_command"):
		c.in(
			i,
			"produces",
			"the role %s has no tool that writes, so it cannot produce %s; use executor",
			stage.Role,
			stage.Produces,
		)
	case role.Blind && (stage.Context == Inline || needsFiles && stage.Produces != Cases):
		c.in(i, "role", "the role %s works blind, so it needs a fresh context, and can only write cases", stage.Role)
	}
	return err
}

// checkWords finds the names that name nothing.
func (c *checker) checkWords(i int) {
	stage := c.Stages[i]
	switch {
	case !Word.MatchString(stage.ID) || stage.ID == End:
		c.in(i, "id", "an id is one lower-case word other than %q, which may hold digits, - and _", End)
	case c.index(stage.ID) != i:
		c.in(i, "id", "an earlier stage has this id; give each its own")
	}
	made := stage.Produces
	if made == InterviewLog {
		c.in(i, "produces", "%s comes of an interview; write produces: %s", made, Spec)
	} else if made != "" && !made.Document() && !slices.Contains(producible, made) {
		c.in(
			i,
			"produces",
			"%s A document's name ends in .md and has no folder; to commit a file, write produces: change",
			sentence(text.Unknown("artifact to produce", made, producible)),
		)
	}
	known := slices.Clone(c.Given)
	for _, other := range c.Stages {
		known = append(known, other.yields()...)
	}
	for _, artifact := range stage.Consumes {
		if !slices.Contains(known, artifact) && !slices.Contains(producible, artifact) && artifact != Proof {
			c.in(
				i,
				"consumes",
				"%s",
				text.Unknown(
					"artifact",
					artifact,
					slices.DeleteFunc(
						slices.Compact(slices.Sorted(slices.Values(known))),
						func(a Artifact) bool { return a == "" },
					),
				),
			)
		}
	}
	name := stage.Gate.Check.Name
	if strings.ContainsAny(name, " /") {
		c.in(
			i,
			"gate.check",
			"this is no check's name; write {command: …} for a shell command, or {statement: …} for a judge",
		)
	} else if name != "" && !slices.Contains(Checks, name) {
		c.in(i, "gate.check", "%s", text.Unknown("check", name, Checks))
	}
	for _, edge := range [][2]string{{"then", stage.Then}, {"else", stage.Else}, {"gate.on_fail", stage.Gate.OnFail}} {
		target := edge[1]
		if target != "" && target != End && c.index(target) < 0 {
			c.in(i, edge[0], "%s", text.Unknown("stage", target, append(c.IDs(), End)))
		}
	}
}

func sentence(s string) string {
	if strings.HasSuffix(s, "?") {
		return s
	}
	return s + "."
}

// checkFit finds the keys of one stage that do not go together.
func (c *checker) checkFit(i int) {
	s := c.Stages[i]
	check, gated := s.Gate.Check.Name, s.Gate.Check != Check{} || s.Gate.Human()
	onFail := c.Stage(s.Gate.OnFail)
	mendable := onFail.Goal != "" ||
		onFail.ID == "" && s.Gate.OnFail != "" && s.Gate.OnFail != End // a misspelt one has been reported
	forOneFinding := s.Produces == Ruling || s.Produces == Regression && s.When != GivenTest
	for _, rule := range []struct {
		broken       bool
		key, problem string
	}{
		{s.Role == "" && !gated, "id", "it needs a goal, a gate or both"},
		{s.Role != "" && s.Goal == "", "role", "a role needs a goal"},
		{s.Role == "" && s.Produces != "", "produces", "only a stage with a goal produces something"},
		{s.Interview != Interview{} && s.Produces != Spec, "interview", "an interview goes with produces: " + string(Spec)},
		{s.Else != "" && s.When == "", "else", "else goes with when"},
		{s.Gate.OnFail != "" && !gated, "gate.on_fail", "without a check, the gate cannot fail; add one"},
		{s.Role == "" && s.Gate.Human() && !mendable, "gate.mode", "there is no goal here to revise; in on_fail, name a stage with a goal, which takes a writer's words"},
		{check == CheckNoHarm && c.Checker(CheckProof) != "", "gate.check", "a loop's commits are either proven or only harmless; use proof here too, or a {command: …}"},
		{forOneFinding && s.Each != BlockingFindings, "produces", "that is made for one finding; add each: charge"},
		{s.Each == Parts && s.Produces != Findings, "each", "parts are for a review; write produces: findings"},
		{s.Each != "" && s.Each != Parts && slices.ContainsFunc(s.yields(), func(a Artifact) bool { return a == Plan || a == Findings }), "each", "a stage cannot both go through a list and make one; split it in two"},
		{check == CheckStub && s.Produces != Stub, "gate.check", "this check goes with produces: stub"},
		{check == CheckCheckpoint && (s.Each != Phases || s.Produces != Change), "gate.check", "this check goes with each: phase and produces: change"},
		{slices.Contains([]string{CheckScope, CheckMerge, CheckCandidates}, check) && (s.Role != "" || s.Each != ""), "gate.check", "this check needs a stage of its own, with no goal and no list"},
		{check == CheckMerge && !slices.Contains(c.Given, Repro), "gate.check", "this check is for Huginn's own pull requests; add given: [repro, plan, proof, findings, change]"},
		{check == CheckCandidates && (c.Prover() == "" || s.When != Candidates || s.MaxEntries != 1 || c.Checker(check) != s.ID), "gate.check", "this check is used once, with when: candidates, max_entries: 1 and a later proof"},
		{c.Schedule != nil && s.Gate.Human(), "gate.mode", "nobody is there to approve a scheduled run; use mode: ai, or remove the schedule"},
		{c.Schedule != nil && s.Produces == Spec, "produces", "nobody is there to be interviewed by a scheduled run; remove this stage or the schedule"},
	} {
		if rule.broken {
			c.in(i, rule.key, "%s", rule.problem)
		}
	}
}

// checkWhole checks the loop's own keys.
func (c *checker) checkWhole() {
	given := []Artifact{Repro, Plan, Proof, Findings, Change, Spec}
	for _, artifact := range c.Given {
		if !slices.Contains(given, artifact) {
			c.At("given", "%s", text.Unknown("given artifact", artifact, given))
		}
	}
	if c.Rescue != "" && c.index(c.Rescue) < 0 {
		c.At("rescue", "%s", text.Unknown("stage", c.Rescue, c.IDs()))
	} else if c.Rescue != "" && c.Stage(c.Rescue).MaxEntries == 0 {
		c.At("rescue", "a rescue that fails would be tried for ever; give the stage %q a max_entries", c.Rescue)
	}
	if c.Schedule != nil {
		_, err := c.Schedule.Next(time.Now())
		if err != nil {
			c.At("schedule", "%v", err)
		} else if len(c.Given) > 0 {
			c.At("schedule", "a scheduled run has no pull request to be given; remove given or the schedule")
		}
	}
	c.checkKind()
}

// checkKind checks what commands expect of the loops that they start.
func (c *checker) checkKind() {
	kind := c.Kind()
	changesCode := cmp.Or(c.Producer(Change), c.Producer(Project), c.Producer(Regression), c.Prover()) != ""
	switch {
	case kind == KindRoute:
		c.At("name", "route is how Huginn reads a sentence, and cannot be replaced; give this loop another name")
	case c.DeclaredKind != "" && c.DeclaredKind != kind:
		c.At(
			"kind",
			"only a built-in loop of this kind, or one that replaces it by name, can declare it; remove this line",
		)
	case c.Schedule != nil && kind.needsSubject():
		c.At(
			"schedule",
			"%s needs a pull request or a question, which a schedule does not bring; give this loop another name",
			c.Name,
		)
	case kind == KindVerify && (c.Speaks() || c.Commits() || c.Stages[0].Gate.Check.Name != CheckProof):
		c.At(
			"name",
			"verify works without a model, commits nothing and begins with check: proof; give this loop another name",
		)
	case kind == KindReview && (c.Commits() || c.Stages[0].Gate.Check.Name != CheckScope || c.Stages[0].When != "" || c.Producer(Findings) == ""):
		c.At(
			"name",
			"review begins with check: scope, produces findings and commits nothing; give this loop another name",
		)
	case kind != KindChat && c.Producer(Reply) != "":
		c.in(c.index(c.Producer(Reply)), "produces", "only the loop %s produces %s; use %s", Chat, Reply, Answer)
	case kind == KindChat && (len(c.Stages) > 1 || c.Stages[0].Produces != Reply || c.Stages[0].Context != Inline || c.Stages[0].Gate != Gate{} || c.Schedule != nil):
		c.At(
			"name",
			"chat is one inline stage that produces a reply, with no gate and no schedule; give this loop another name",
		)
	case kind == KindReproduce && (c.Producer(Repro) == "" || changesCode):
		c.At("name", "reproduce produces a repro, changes nothing else and proves nothing; give this loop another name")
	case kind == KindAsk && (c.Commits() || c.Producer(Answer) == ""):
		c.At("name", "ask produces an answer and commits nothing; give this loop another name")
	}
}
