package config

import (
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// DefaultLabel is the label of a worker that is given none, and of the runs of a repository that is sent to none.
const DefaultLabel = "default"

// Grant is what the operator gives to some repositories.
type Grant struct {
	// Match holds patterns of owner/name.
	Match []string `yaml:"match" required:"true" form:"repositories"`
	// Worker is the label of the workers that take their runs.
	Worker string `yaml:"worker" form:"label"`
	// Reads holds patterns for the other repositories that their set-ups may fetch.
	Reads      []string   `yaml:"reads" form:"repositories" max:"100"`
	Registries []Registry `yaml:"registries" max:"20"`
}

// Registry is a package registry that wants credentials.
type Registry struct {
	URL string `yaml:"url" required:"true" form:"url"`
	// Token is the password of Username, or without one, a bearer token.
	Username  string `yaml:"username"`
	Token     string `yaml:"token"`
	TokenFile string `yaml:"token_file"`
}

func (r Registry) check() error {
	switch {
	case (r.Token == "") == (r.TokenFile == ""):
		return errors.New("give either a token or a token_file")
	case passwords(r.URL) != nil:
		return errors.New("take the login out of the url, and give it as username and token")
	}
	return nil
}

// Authorization is the value of that HTTP header.
func (r Registry) Authorization() string {
	if r.Username == "" {
		return "Bearer " + r.Token
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(r.Username+":"+r.Token))
}

// GrantFor adds up the grants that match a repository. The first that names a worker decides that.
func (o Operator) GrantFor(repository string) Grant {
	var sum Grant
	for _, grant := range o.Repositories {
		if !MatchesRepository(grant.Match, repository) {
			continue
		}
		if sum.Worker == "" {
			sum.Worker = grant.Worker
		}
		sum.Reads = append(sum.Reads, grant.Reads...)
		sum.Registries = append(sum.Registries, grant.Registries...)
	}
	return sum
}

// MatchesRepository reports whether owner/name fits one of the patterns. As on GitHub, letter case does not count.
func MatchesRepository(patterns []string, repository string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(repository))
		return matches
	})
}

// readTokenFiles fills in the registries' tokens. Relative paths start from the settings file.
func (o *Operator) readTokenFiles(getenv func(string) string) error {
	var errs []error
	for _, grant := range o.Repositories {
		for i, registry := range grant.Registries {
			if registry.TokenFile == "" {
				continue
			}
			token, err := readSecret(absolute(registry.TokenFile, filepath.Dir(o.File), getenv))
			if err != nil {
				errs = append(errs, fmt.Errorf("the token_file of %s %w", registry.URL, err))
			}
			grant.Registries[i].Token = token
		}
	}
	return errors.Join(errs...)
}

func (o Operator) registryTokens() (tokens []string) {
	for _, grant := range o.Repositories {
		for _, registry := range grant.Registries {
			_, encoded, _ := strings.Cut(registry.Authorization(), " ")
			tokens = append(tokens, registry.Token, encoded)
		}
	}
	return tokens
}
