// Package ci reads what a repository's CI would give to the code on a branch.
package ci

import (
	"path"
	"slices"

	"github.com/huginn-bot/huginn/internal/config"
)

// Tree is the files of one commit.
type Tree interface {
	Files() ([]string, error)
	ReadFile(path string) ([]byte, error)
}

// Push is a push to Branch, from which a pull request into Base follows.
type Push struct{ Branch, Base string }

const workflowDir = ".github/workflows"

// otherServices are the files of services that build each branch, and that keep their secrets outside the repository.
var otherServices = []string{
	".appveyor.yml",
	"appveyor.yml",
	"amplify.yml",
	"azure-pipelines*.y*ml",
	".azure-pipelines*",
	"bitbucket-pipelines.yml",
	"bitrise.yml",
	".buildkite",
	"buildspec.y*ml",
	".circleci",
	".cirrus.yml",
	".cirrus.star",
	"cloudbuild.y*ml",
	"codefresh.yml",
	"codemagic.yaml",
	".drone.*",
	".gitlab-ci.yml",
	".harness",
	"Jenkinsfile*",
	"netlify.toml",
	".semaphore",
	".taskcluster.yml",
	".teamcity",
	".tekton",
	".travis.yml",
	"vercel.json",
	".woodpecker*",
	".zuul.*",
	"zuul.*",
}

// Exposure says why the pushed code could reach a secret, a token that writes or an OIDC token. It is empty if it could
// not. CI that cannot be read counts as exposure. The words start with a file's name, and have no full stop.
func Exposure(tree Tree, push Push) (string, error) {
	files, err := tree.Files()
	if err != nil {
		return "", err
	}
	for _, file := range files {
		isWorkflow := path.Dir(file) == workflowDir && slices.Contains([]string{".yml", ".yaml"}, path.Ext(file))
		if isWorkflow {
			exposure := workflowExposure(tree, file, push)
			if exposure != "" {
				return file + " " + exposure, nil
			}
		} else if config.Matches(otherServices, file) && !isSample(file) {
			return file + " is for a CI service whose secrets Huginn cannot see", nil
		}
	}
	return "", nil
}

// isSample reports whether a file is somebody else's, or an example, so that no service reads it.
func isSample(file string) bool {
	return config.Matches([]string{"testdata", "fixtures", "examples", "third_party", "vendor"}, file)
}
