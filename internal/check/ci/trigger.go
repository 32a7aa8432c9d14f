package ci

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// triggers are the events on which a workflow runs, each with its filter.
type triggers map[string]filter

type filter struct {
	Branches, Tags words
	BranchesIgnore words `yaml:"branches-ignore"`
	TagsIgnore     words `yaml:"tags-ignore"`
}

func (t *triggers) UnmarshalYAML(node *yaml.Node) error {
	*t = triggers{}
	var events map[string]yaml.Node
	if node.Decode(&events) != nil { // it is one name, or a list of names
		var names words
		err := node.Decode(&names)
		for _, name := range names {
			(*t)[name] = filter{}
		}
		return err
	}
	for name, details := range events {
		var f filter
		if name != "schedule" { // whose details are a list
			err := details.Decode(&f)
			if err != nil {
				return err
			}
		}
		(*t)[name] = f
	}
	return nil
}

// event is one that the push or its pull request causes.
type event struct {
	name string
	// ref is github.ref, or its start for a pull request, whose number is not known yet. It is empty where it is not
	// known at all.
	ref string
	// bringsCode is set if a job's checkout is the pushed code. Otherwise the job has to ask for that.
	bringsCode bool
}

const pullRef = "refs/pull/"

// startedBy lists the events by which a push starts the workflow. Filters on paths and on kinds of action are taken to
// match.
func (t triggers) startedBy(push Push) (events []event) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		f := t[name]
		switch name {
		case "push", "create":
			onlyTags := f.Branches == nil && f.BranchesIgnore == nil && (f.Tags != nil || f.TagsIgnore != nil)
			if name == "create" || !onlyTags && f.admits(push.Branch) {
				events = append(events, event{name, "refs/heads/" + push.Branch, true})
			}
		case "pull_request":
			if f.admits(push.Base) {
				events = append(events, event{name, pullRef, true})
			}
		case "pull_request_review", "pull_request_review_comment":
			events = append(events, event{name, pullRef, true})
		case "pull_request_target":
			if f.admits(push.Base) {
				events = append(events, event{name: name})
			}
		case "workflow_run":
			if f.admits(push.Branch) {
				events = append(events, event{name: name})
			}
		case "check_run", "check_suite", "deployment", "deployment_status", "status":
			events = append(events, event{name: name})
		}
	}
	return events
}

// admits applies a filter on branches, in which the last pattern that matches decides.
func (f filter) admits(branch string) bool {
	if f.Branches == nil {
		return !slices.ContainsFunc(f.BranchesIgnore, func(pattern string) bool {
			matches, _ := matchBranch(pattern, branch)
			return matches
		})
	}
	admitted := false
	for _, written := range f.Branches {
		pattern, excludes := strings.CutPrefix(written, "!")
		matches, readable := matchBranch(pattern, branch)
		if !readable {
			return true
		} else if matches {
			admitted = !excludes
		}
	}
	return admitted
}

// In GitHub's patterns, ?, + and brackets mean what they do in a regular expression.
var toRegexp = strings.NewReplacer(
	`\*`,
	`\*`,
	"**",
	".*",
	"*",
	"[^/]*",
	".",
	`\.`,
	"(",
	`\(`,
	")",
	`\)`,
	"|",
	`\|`,
	"$",
	`\$`,
	"{",
	`\{`,
)

func matchBranch(pattern, branch string) (matches, readable bool) {
	matches, err := regexp.MatchString("^(?:"+toRegexp.Replace(pattern)+")$", branch)
	return matches, err == nil
}
