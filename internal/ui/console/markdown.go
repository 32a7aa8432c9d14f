package console

import (
	"context"

	"github.com/huginn-bot/huginn/internal/ui/console/render"
)

// Texts are written in Markdown.
type Texts struct {
	Texts []string `json:"texts"`
}

// Trees has the nodes of each text, in order.
type Trees struct {
	Trees [][]render.Node `json:"trees"`
}

func (caller) markdown(ctx context.Context, in struct{ Body Texts }) (Trees, error) {
	trees := [][]render.Node{}
	for _, written := range in.Body.Texts {
		if ctx.Err() != nil {
			return Trees{}, ctx.Err()
		}
		trees = append(trees, append([]render.Node{}, render.Markdown(written)...))
	}
	return Trees{trees}, nil
}
