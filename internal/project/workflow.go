package project

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/lang"
)

const (
	workflowsDir = ".github/workflows"
	// maxNesting bounds how deep workflows and actions may use one another, and maxJobs how many are read in all.
	maxNesting = 3
	maxJobs    = 300
)

type workflow struct {
	On       yaml.Node
	Env      map[string]string
	Defaults workflowDefaults
	Jobs     map[string]workflowJob
}

type workflowDefaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	}
}

type workflowJob struct {
	RunsOn      yaml.Node `yaml:"runs-on"`
	Environment yaml.Node
	Services    yaml.Node
	Strategy    struct{ Matrix yaml.Node }
	Env, With   map[string]string
	Defaults    workflowDefaults
	If, Uses    string
	MayFail     string `yaml:"continue-on-error"`
	Steps       []workflowStep
}

type workflowStep struct {
	Name, If, Run, Uses, Shell string
	Dir                        string `yaml:"working-directory"`
	MayFail                    string `yaml:"continue-on-error"`
	Env, With                  map[string]string
}

type workflowInputs map[string]struct{ Default string }

// job is what one job of a project's CI runs.
type job struct {
	declaration
	// inputs holds what its actions are given, over its whole matrix.
	inputs map[string][]string
	// setsUp marks a job that only prepares a machine for work.
	setsUp bool
	// optional marks one that may fail, or that a pull request does not start.
	optional bool
}

// workflowReader reads GitHub Actions workflows.
type workflowReader struct {
	*expander
	jobs  []job
	notes []string
	read  int
}

// readWorkflows gives the jobs that run for a pull request or a push, and says which it could not look into.
func readWorkflows(e *expander) ([]job, []string) {
	r := &workflowReader{expander: e}
	for _, file := range e.tree.Glob(workflowsDir + "/*.{yml,yaml}") {
		var w workflow
		r.decode(file, &w)
		if isSetupWorkflow(file) || w.testsChanges() {
			r.workflow(file, w, context{}, 0)
		}
	}
	return r.jobs, r.notes
}

func isSetupWorkflow(file string) bool {
	return strings.HasPrefix(path.Base(file), "copilot-setup-steps.")
}

// decode passes over values of another type than expected, which expressions often are.
func (r *workflowReader) decode(file string, into any) {
	var document yaml.Node
	r.tree.Complain(file, yaml.Unmarshal(r.tree.Read(file), &document))
	_ = document.Decode(into)
}

// testsChanges reports whether the workflow runs for pull requests, or for pushes to a branch.
func (w workflow) testsChanges() bool {
	var one string
	var list []string
	var filtered map[string]struct{ Tags, Branches yaml.Node }
	_, _, _ = w.On.Decode(&one), w.On.Decode(&list), w.On.Decode(&filtered) // it has one of these forms
	events := append(list, one)
	for event, filter := range filtered {
		if filter.Tags.IsZero() || !filter.Branches.IsZero() {
			events = append(events, event)
		}
	}
	return slices.ContainsFunc(events, func(event string) bool {
		return event == "push" || event == "merge_group" || strings.HasPrefix(event, "pull_request")
	})
}

func (r *workflowReader) workflow(file string, w workflow, inputs context, depth int) {
	for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
		r.read++
		j, source := w.Jobs[name], file+", job "+name
		releases := roleOfName(name) == lang.Releases || !j.Environment.IsZero()
		if r.read > maxJobs || releases && j.Uses != "" || j.testsAnother() {
			continue
		}
		var contexts []context
		for _, variant := range variants(j.Strategy.Matrix) {
			contexts = append(contexts, merged(pullRequest, inputs, variant))
		}
		switch {
		case j.Uses != "":
			r.reuse(source, j, contexts[0], depth)
		case !otherSystem.MatchString(contexts[0].fill(j.RunsOn.Value)):
			steps := stepReader{
				workflowReader: r,
				source:         source,
				dir:            cmp.Or(j.Defaults.Run.Dir, w.Defaults.Run.Dir),
				inputs:         map[string][]string{},
			}
			steps.env = slices.Concat(setEnv(contexts, w.Env), setEnv(contexts, j.Env))
			steps.all(j.Steps, contexts, 0)
			if releases { // the name may be that of a mode in which tests are built, and the environment one for tests
				steps.commands = upToLastTests(steps.commands)
			}
			if releases && len(steps.commands) == 0 {
				continue
			}
			if !j.Services.IsZero() {
				forgetServices(steps.commands)
			}
			r.jobs = append(r.jobs, job{
				declaration: declaration{source: source, commands: steps.commands},
				inputs:      steps.inputs,
				setsUp:      isSetupWorkflow(file),
				optional:    truthy(contexts[0].fill(j.MayFail)) || !contexts[0].allows(j.If),
			})
		}
	}
}

func upToLastTests(commands []command) []command {
	for i, c := range slices.Backward(commands) {
		if c.role == lang.Tests {
			return commands[:i+1]
		}
	}
	return nil
}

var serviceAddress = regexp.MustCompile(`localhost|127\.0\.0\.1|://`)

// forgetServices drops the variables that lead to a job's services, which the sandbox does not have.
func forgetServices(commands []command) {
	for i := range commands {
		c := &commands[i]
		c.Env = slices.DeleteFunc(slices.Clone(c.Env), serviceAddress.MatchString)
		c.suite.Env = slices.DeleteFunc(slices.Clone(c.suite.Env), serviceAddress.MatchString)
	}
}

// testsAnother reports whether a job checks out another repository, as one does that tests a user of the project.
func (j workflowJob) testsAnother() bool {
	return slices.ContainsFunc(j.Steps, func(step workflowStep) bool {
		repository := step.With["repository"]
		return strings.HasPrefix(step.Uses, "actions/checkout") && repository != "" &&
			!strings.Contains(repository, "github.")
	})
}

// reuse reads the workflow that a job calls.
func (r *workflowReader) reuse(source string, j workflowJob, c context, depth int) {
	file := path.Clean(j.Uses)
	if !r.tree.Has(file) {
		r.notes = append(
			r.notes,
			fmt.Sprintf("%s uses a workflow of another repository, whose commands cannot be read.", source),
		)
		return
	}
	var w workflow
	var declared struct {
		On struct {
			Call struct{ Inputs workflowInputs } `yaml:"workflow_call"`
		}
	}
	r.decode(file, &w)
	r.decode(file, &declared)
	if depth < maxNesting {
		r.workflow(file, w, declared.On.Call.Inputs.given(j.With, c), depth+1)
	}
}

// given is the context of a called workflow or action.
func (inputs workflowInputs) given(with map[string]string, caller context) context {
	called := context{}
	for name, input := range inputs {
		called["inputs."+strings.ToLower(name)] = caller.fill(input.Default)
	}
	for name, value := range with {
		called["inputs."+strings.ToLower(name)] = caller.fill(value)
	}
	return called
}

// setEnv lets later expressions refer to variables, and gives them as shell assignments.
func setEnv(contexts []context, env map[string]string) (assignments []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		for _, c := range contexts {
			c["env."+strings.ToLower(name)] = c.fill(env[name])
		}
		// Colour would only be in the way, and the others would undo the sandbox's own.
		unwanted := strings.Contains(name, "COLOR") || slices.Contains([]string{"PATH", "HOME", "TERM"}, name)
		if assignment.MatchString(name+"=") && !unwanted {
			assignments = append(assignments, name+"="+envValue(contexts[0]["env."+strings.ToLower(name)]))
		}
	}
	return assignments
}

// envValue quotes a value, in which only the variables that an expression gave are variables.
func envValue(value string) string {
	if strings.Contains(value, "$HUGINN_ROOT") || strings.Contains(value, "$TMPDIR") {
		return doubleQuoted(value)
	}
	return lang.Quote(value)
}

// stepReader collects the commands of one job.
type stepReader struct {
	*workflowReader
	source, dir string
	env         []string
	commands    []command
	inputs      map[string][]string
	steps       int
	checkout    checkoutFolder
	// downloaded is set once the job has taken what another job built.
	downloaded bool
}

func (r *stepReader) all(steps []workflowStep, contexts []context, depth int) {
	for _, step := range steps {
		r.steps++
		if r.steps > maxCommands || !contexts[0].allows(step.If) {
			continue
		}
		switch {
		case step.Uses != "":
			r.use(step, contexts, depth)
		case step.Shell == "" || strings.Contains(step.Shell, "bash") || strings.HasPrefix(step.Shell, "sh"):
			r.run(step, contexts[0])
		case step.Shell == "python" || strings.HasSuffix(step.Shell, " {0}"):
			r.interpret(step, contexts[0])
		}
	}
}

// interpret is for a step that is written in another language than the shell's. One that tells later steps something
// is left out, since only GitHub has the files for that.
func (r *stepReader) interpret(step workflowStep, c context) {
	program := c.fill(step.Run)
	if strings.Contains(program, "GITHUB_") || strings.Contains(program, unknown) {
		return
	}
	step.Run = "printf %s " + lang.Quote(program) + " | " + strings.TrimSuffix(step.Shell, " {0}") + " -"
	r.run(step, c)
}

var workspaceVariable = strings.NewReplacer(
	"${GITHUB_WORKSPACE}",
	"$HUGINN_ROOT",
	"$GITHUB_WORKSPACE",
	"$HUGINN_ROOT",
	"$RUNNER_TEMP",
	"$TMPDIR",
	"${GITHUB_STEP_SUMMARY}",
	"/dev/null",
	"$GITHUB_STEP_SUMMARY",
	"/dev/null",
)

func (r *stepReader) script(step workflowStep, c context) lang.Script {
	dir := inWorkspace(c.fill(cmp.Or(step.Dir, r.dir)))
	script := lang.Script{Dir: dir, Text: workspaceVariable.Replace(c.fill(step.Run)), Source: r.source}
	script.Env = slices.Concat(r.env, setEnv([]context{c}, step.Env))
	if roleOfName(step.Name) == lang.Releases {
		script.Name = step.Name
	}
	return r.checkout.rebase(script)
}

func (r *stepReader) run(step workflowStep, c context) {
	script := r.script(step, maps.Clone(c))
	for _, found := range r.expand(script) {
		if r.downloaded && found.role == lang.Builds { // it would work on files that are not there
			found.role = lang.Unusable
		}
		found.optional = truthy(c.fill(step.MayFail))
		r.commands = append(r.commands, found)
	}
	r.env = append(r.env, exportsOf(script.Text)...)
}

// exportsOf lists the variables that a step sets for those after it.
func exportsOf(script string) (assignments []string) {
	for line := range strings.Lines(script) {
		words, target, _ := strings.Cut(line, ">>")
		value, echoes := strings.CutPrefix(words, "echo ")
		if !echoes || !strings.Contains(target, "GITHUB_ENV") {
			continue
		}
		name, value, _ := strings.Cut(lang.Unquote(strings.TrimSpace(value)), "=")
		if assignment.MatchString(name+"=") && !strings.ContainsAny(value, "$`") {
			assignments = append(assignments, name+"="+lang.Quote(value))
		}
	}
	return assignments
}

func (r *stepReader) use(step workflowStep, contexts []context, depth int) {
	with := map[string]string{}
	for name, value := range step.With {
		with[name] = contexts[0].fill(value)
		for _, c := range contexts {
			filled := c.fill(value)
			if filled != "" && !strings.Contains(filled, unknown) {
				r.inputs[name] = append(r.inputs[name], filled)
			}
		}
	}
	for _, name := range []string{"action.yml", "action.yaml"} {
		file := path.Join(step.Uses, name)
		if r.tree.Has(file) && depth < maxNesting {
			r.composite(file, step, contexts, depth)
			return
		}
	}
	script := r.script(step, maps.Clone(contexts[0]))
	action, _, _ := strings.Cut(step.Uses, "@")
	if action == "actions/checkout" {
		r.checkout = checkoutFolderOf(with["path"])
	}
	r.downloaded = r.downloaded || action == "actions/download-artifact"
	r.budget = maxCommands
	s := scope{dir: script.Dir, env: script.Env, source: r.source}
	commands, _ := r.inner(lang.Command{Dir: s.dir, Source: s.source, Action: action, With: with}, s)
	r.commands = append(r.commands, commands...)
}

// composite reads an action of the repository's own.
func (r *stepReader) composite(file string, step workflowStep, contexts []context, depth int) {
	var action struct {
		Inputs workflowInputs
		Runs   struct{ Steps []workflowStep }
	}
	r.decode(file, &action)
	var called []context
	for _, c := range contexts {
		called = append(called, merged(c, action.Inputs.given(step.With, c)))
	}
	r.all(action.Runs.Steps, called, depth+1)
}
