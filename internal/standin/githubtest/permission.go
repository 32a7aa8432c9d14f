package githubtest

import (
	"fmt"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn"
)

// permission is one of an App's, at a level.
type permission struct{ name, level string }

const (
	read  = "read"
	write = "write"
)

// needs gives the permissions for each call that Huginn makes. ~ stands for /repos/{owner}/{repo}.
//
// GitHub's OpenAPI description does not hold them. The REST rows follow its page "Permissions required for GitHub
// Apps". A call that serves both issues and pull requests needs both permissions. GitHub publishes nothing of the kind
// for GraphQL, so those rows follow the REST calls about the same things.
var needs = map[string][]permission{
	// These are made as the App itself, or are open to all.
	"GET /app":                                                {},
	"GET /app/hook/deliveries":                                {},
	"GET /app/hook/deliveries/{delivery_id}":                  {},
	"GET /app/installations":                                  {},
	"GET /installation/repositories":                          {},
	"GET /users/{username}":                                   {},
	"GET ~/installation":                                      {},
	"POST /app-manifests/{code}/conversions":                  {},
	"POST /app/installations/{installation_id}/access_tokens": {},

	// These sign a person in and out.
	"GET /user":               {},
	"GET /user/installations": {},
	"GET /user/installations/{installation_id}/repositories": {{"metadata", read}},
	"DELETE /applications/{client_id}/token":                 {},

	"GET ~":               {{"metadata", read}},
	"GET ~/collaborators": {{"metadata", read}},
	"GET ~/collaborators/{username}/permission": {{"metadata", read}},
	"GET ~/rules/branches/{branch}":             {{"metadata", read}},
	"GET ~/rulesets/{ruleset_id}":               {{"metadata", read}},

	"GET ~/actions/jobs/{job_id}/logs": {{"actions", read}},
	"GET ~/actions/runs/{run_id}/jobs": {{"actions", read}},
	"GET ~/commits/{ref}/statuses":     {{"statuses", read}},

	"GET ~/check-runs/{check_run_id}":   {{"checks", read}},
	"GET ~/commits/{ref}/check-runs":    {{"checks", read}},
	"PATCH ~/check-runs/{check_run_id}": {{"checks", write}},
	"POST ~/check-runs":                 {{"checks", write}},

	"GET ~/branches/{branch}":        {{"contents", read}},
	"GET ~/commits/{ref}":            {{"contents", read}},
	"GET ~/compare/{basehead}":       {{"contents", read}},
	"GET ~/contents/{path}":          {{"contents", read}},
	"GET ~/git/commits/{commit_sha}": {{"contents", read}},
	"GET ~/git/ref/{ref}":            {{"contents", read}},
	"PATCH ~/git/refs/{ref}":         {{"contents", write}},
	"POST ~/git/blobs":               {{"contents", write}},
	"POST ~/git/commits":             {{"contents", write}},
	"POST ~/git/refs":                {{"contents", write}},
	"POST ~/git/trees":               {{"contents", write}},

	"GET ~/issues":                                  {{"issues", read}},
	"GET ~/issues/comments/{comment_id}":            {{"issues", read}, {"pull_requests", read}},
	"GET ~/issues/{issue_number}":                   {{"issues", read}},
	"GET ~/issues/{issue_number}/comments":          {{"issues", read}, {"pull_requests", read}},
	"GET ~/issues/{issue_number}/events":            {{"issues", read}, {"pull_requests", read}},
	"PATCH ~/issues/comments/{comment_id}":          {{"issues", write}, {"pull_requests", write}},
	"POST ~/issues":                                 {{"issues", write}},
	"POST ~/issues/comments/{comment_id}/reactions": {{"issues", write}},
	"POST ~/issues/{issue_number}/comments":         {{"issues", write}, {"pull_requests", write}},

	"GET ~/commits/{commit_sha}/pulls":                         {{"pull_requests", read}},
	"GET ~/pulls":                                              {{"pull_requests", read}},
	"GET ~/pulls/comments/{comment_id}":                        {{"pull_requests", read}},
	"GET ~/pulls/{pull_number}":                                {{"pull_requests", read}},
	"GET ~/pulls/{pull_number}/comments":                       {{"pull_requests", read}},
	"GET ~/pulls/{pull_number}/files":                          {{"pull_requests", read}},
	"GET ~/pulls/{pull_number}/reviews":                        {{"pull_requests", read}},
	"PATCH ~/pulls/{pull_number}":                              {{"pull_requests", write}},
	"POST ~/pulls":                                             {{"pull_requests", write}},
	"POST ~/pulls/comments/{comment_id}/reactions":             {{"pull_requests", write}},
	"POST ~/pulls/{pull_number}/comments/{comment_id}/replies": {{"pull_requests", write}},
	"POST ~/pulls/{pull_number}/reviews":                       {{"pull_requests", write}},
	"PUT ~/pulls/{pull_number}/reviews/{review_id}":            {{"pull_requests", write}},

	"query repository.pullRequest": {{"pull_requests", read}},
	"query repository.ref":         {{"contents", read}},
	// Users report that these need to write contents too.
	"mutation convertPullRequestToDraft":     {{"pull_requests", write}, {"contents", write}},
	"mutation markPullRequestReadyForReview": {{"pull_requests", write}, {"contents", write}},
	"mutation resolveReviewThread":           {{"pull_requests", write}, {"contents", write}},
}

// shortName is a call's name as needs has it.
func shortName(call string) string { return strings.Replace(call, "/repos/{owner}/{repo}", "~", 1) }

// manifest is what app.yml asks for.
type manifest struct {
	Permissions map[string]string `yaml:"default_permissions"`
	Events      []string          `yaml:"default_events"`
}

var readManifest = sync.OnceValues(func() (app manifest, err error) {
	err = yaml.Unmarshal([]byte(huginn.Manifest()), &app)
	return app, err
})

func (m manifest) grants(needed permission) bool {
	level := m.Permissions[needed.name]
	return level == write || level == needed.level
}

func (m manifest) allows(call string) error {
	needed, known := needs[shortName(call)]
	if !known {
		return fmt.Errorf("add the permission for %q to internal/standin/githubtest/permission.go", shortName(call))
	}
	for _, p := range needed {
		if !m.grants(p) {
			return fmt.Errorf("%s needs %s: %s, which app.yml lacks", call, p.name, p.level)
		}
	}
	return nil
}
