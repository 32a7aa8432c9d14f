package store

import (
	"strconv"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Repo is the repository that facts, skills and a recipe belong to.
type Repo struct {
	// Key is GitHub's id, which outlasts a renaming and is never given to another, or a clone's path.
	Key  string `json:"key"`
	Name string `json:"name"`
}

// RepoOf gives the Repo that all runs in a repository share.
func RepoOf(repo run.Repo) Repo {
	name := text.Clean(repo.Name)
	if repo.ID == 0 {
		return Repo{name, name}
	}
	return Repo{strconv.FormatInt(repo.ID, 10), name}
}

// RunRepo is the repository as a run names it, with only its id and its name set.
func (r Repo) RunRepo() run.Repo {
	id, _ := strconv.ParseInt(r.Key, 10, 64) // a clone has none
	return run.Repo{ID: id, Name: r.Name}
}
