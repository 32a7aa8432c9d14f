package tool

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/code/repomap"
)

const (
	// MapName is the name of the tool that RepoMap makes.
	MapName = "repo_map"
	// mapTokens is the budget of one answer.
	mapTokens  = 1500
	mapTimeout = time.Minute
	// mapGaps keeps a miss from being taken for an absence.
	mapGaps = "other languages, very large files, and in a huge repository tests and vendored code"
)

// RepoMap makes a tool that maps the work tree as it is at each call.
func RepoMap(workspace *gitops.Workspace, cacheDir string) agent.Tool {
	load := func(ctx context.Context) (*repomap.Index, error) {
		ctx, cancel := context.WithTimeout(ctx, mapTimeout)
		defer cancel()
		blobs, err := workspace.Blobs(ctx)
		if err != nil {
			return nil, err
		}
		return repomap.LoadDir(ctx, workspace.Dir(), blobs, cacheDir)
	}
	type arguments struct {
		About  string `json:"about,omitempty"`
		Path   string `json:"path,omitempty"`
		Symbol string `json:"symbol,omitempty"`
	}
	return newTool(
		MapName,
		"List the definitions under a path, ranked by what you ask about; or find a symbol and its users.",
		func(ctx context.Context, a arguments) (string, error) {
			index, err := load(ctx)
			if err != nil {
				return "", errors.New("the map cannot be made; use search and list_files")
			}
			found := index.Map(repomap.Query{About: a.About, Within: a.Path, Symbol: a.Symbol, Tokens: mapTokens})
			switch {
			case len(found.Definitions) > 0:
				return found.String(), nil
			case a.Symbol != "":
				return "", fmt.Errorf(
					"the map has no definition of %.100q. It leaves out %s; use search",
					a.Symbol,
					mapGaps,
				)
			}
			return "", fmt.Errorf(
				"the map has no definitions in %.200q. It leaves out %s; give a folder or a source file, relative to the repository's root",
				a.Path,
				mapGaps,
			)
		},
	)
}
