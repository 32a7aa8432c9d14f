package ci

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// workflow is the part of a GitHub Actions workflow that decides what its jobs are given.
type workflow struct {
	On          triggers
	Env         words
	Permissions *words
	Jobs        map[string]job
}

type job struct {
	If          string
	Uses        string
	Permissions *words
	RunsOn      words `yaml:"runs-on"`
	Strategy    words
	Secrets     words
	// Rest holds its steps, its variables and all else.
	Rest map[string]words `yaml:",inline"`
}

var (
	hostedRunner = regexp.MustCompile(`(?i)^(ubuntu|windows|macos)-`)
	fromMatrix   = regexp.MustCompile(`^\$\{\{\s*matrix\.[\w.-]+\s*\}\}`)
)

// mayBeSelfHosted is false only for the labels of GitHub's own machines. A matrix has to name one of those.
func (j job) mayBeSelfHosted() bool {
	isSelfHosted := func(label string) bool { return strings.EqualFold(label, "self-hosted") }
	namesSystem := func(value string) bool { return hostedRunner.MatchString(value + "-") }
	matrixIsHosted := slices.ContainsFunc(j.Strategy, namesSystem) && !slices.ContainsFunc(j.Strategy, isSelfHosted)
	return slices.ContainsFunc(j.RunsOn, func(label string) bool {
		return !hostedRunner.MatchString(label) && (!fromMatrix.MatchString(label) || !matrixIsHosted)
	})
}

// words are all the values in a part of a workflow, however they are nested.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	var value any // decoding writes the aliases out, within the library's limits
	err := node.Decode(&value)
	if err != nil {
		return err
	}
	w.add(value)
	return nil
}

func (w *words) add(value any) {
	switch value := value.(type) {
	case string:
		*w = append(*w, value)
	case []any:
		for _, item := range value {
			w.add(item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			w.add(value[key])
		}
	case map[any]any:
		for _, item := range value {
			w.add(item)
		}
	}
}

// text is all that the job says, but for its condition.
func (j job) text() string {
	all := slices.Concat(j.Strategy, j.Secrets)
	for _, key := range slices.Sorted(maps.Keys(j.Rest)) {
		all = append(all, j.Rest[key]...)
	}
	return strings.Join(all, "\n")
}

const (
	unreadable = "cannot be read as a workflow"
	// maxCalls is GitHub's limit on workflows that call one another.
	maxCalls = 10
)

func readWorkflow(tree Tree, file string) (w workflow, readable bool) {
	content, err := tree.ReadFile(file)
	if err != nil {
		return w, false
	}
	return w, yaml.Unmarshal(content, &w) == nil
}

// workflowExposure is what follows the file's name in the reason, or empty.
func workflowExposure(tree Tree, file string, push Push) string {
	w, readable := readWorkflow(tree, file)
	if !readable {
		return unreadable
	}
	for _, event := range w.On.startedBy(push) {
		exposure := w.exposure(tree, event, 0)
		if exposure != "" {
			return exposure
		}
	}
	return ""
}

// fetchesBranch matches how a job gets the pushed code, or what was built from it, where its event does not bring that
// along.
var fetchesBranch = regexp.MustCompile(
	`(?i)\bhead[._](?:sha|ref|branch|commit)|merge_commit_sha|refs/pull/|\bpull/\S.*/(?:head|merge)|pr checkout|download-artifact|run download`,
)

func (w workflow) exposure(tree Tree, event event, calls int) string {
	for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
		j := w.Jobs[name]
		text := strings.Join(w.Env, "\n") + "\n" + j.text()
		if !event.mayMeet(j.If) || !event.bringsCode && j.Uses == "" && !fetchesBranch.MatchString(text) {
			continue
		}
		permissions := w.Permissions
		if j.Permissions != nil {
			permissions = j.Permissions
		}
		switch {
		case usesSecret(text) || slices.Equal(j.Secrets, words{"inherit"}):
			return "gives secrets to the job " + name
		case mayWrite(permissions):
			return "gives the job " + name + " a token that can write, or an OIDC token"
		case permissions == nil && event.name == "pull_request_target":
			return "gives the job " + name + " a token that can write"
		case j.mayBeSelfHosted():
			return "runs the job " + name + " on a machine that may be self-hosted, and whose secrets Huginn cannot see"
		case j.Uses != "":
			exposure := calledExposure(tree, j.Uses, event, calls+1)
			if exposure != "" {
				return "calls " + j.Uses + ", which " + exposure
			}
		}
	}
	return ""
}

func calledExposure(tree Tree, uses string, event event, calls int) string {
	file, isLocal := strings.CutPrefix(uses, "./")
	if !isLocal {
		return "is in another repository"
	}
	called, readable := readWorkflow(tree, file)
	if !readable || calls > maxCalls {
		return unreadable
	}
	if called.Permissions == nil { // it has the caller's, which were found not to write
		called.Permissions = &words{}
	}
	return called.exposure(tree, event, calls)
}

var (
	expression = regexp.MustCompile(`(?s)\$\{\{(?:'[^']*'|.)*?\}\}`)
	secrets    = regexp.MustCompile(`(?i)(?:^|[^\w.'-])secrets(?:$|[^\w-])`)
	// ownToken is worth what the job's permissions say.
	ownToken = regexp.MustCompile(`(?i)\bsecrets(?:\.GITHUB_TOKEN\b|\['GITHUB_TOKEN'\])`)
)

func usesSecret(text string) bool {
	return slices.ContainsFunc(expression.FindAllString(text, -1), func(found string) bool {
		return secrets.MatchString(ownToken.ReplaceAllString(found, ""))
	})
}

// mayWrite takes a token without stated permissions for one that only reads, which is GitHub's default.
func mayWrite(permissions *words) bool {
	return permissions != nil && (slices.Contains(*permissions, "write") || slices.Contains(*permissions, "write-all"))
}
