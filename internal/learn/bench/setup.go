package bench

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/model"
)

// baseline holds the loop shell. It proves nothing, so it is not among those that can be asked for on GitHub.
//
//go:embed all:baseline
var baseline embed.FS

// Setup is what is being measured. A folder only ever holds the results of one. It is a stored format.
type Setup struct {
	Model string `json:"model"`
	// Identity is only set for a promotion, so that an earlier model's results do not serve as its baseline.
	Identity string        `json:"model_identity,omitempty"`
	Profile  model.Profile `json:"profile,omitzero"`
	Roles    config.Roles  `json:"roles,omitzero"`
	Tuning   run.Tuning    `json:"tuning,omitzero"`
	Limits   config.Limits `json:"limits,omitzero"`
	Loop     loop.Loop     `json:"loop,omitzero"`
}

// NewSetup is a loop from the catalog, or the baseline, as the settings would run it with no tuning.
func NewSetup(settings config.Operator, loops catalog.Catalog, name string) (Setup, error) {
	if name == "shell" {
		files, _ := fs.Sub(baseline, "baseline") // the path is sound
		loops = catalog.In(files)
	}
	l, err := loops.Loop(name)
	err = cmp.Or(err, settings.CheckModel(), catalog.CheckModels(l, settings.Model))
	if err != nil {
		return Setup{}, err
	}
	if !l.Commits() || !l.Speaks() || len(l.Given) > 0 {
		return Setup{}, fmt.Errorf("the loop %s makes no patch of a report; use one such as fix or shell", name)
	}
	models, err := model.New(settings.Model, slog.New(slog.DiscardHandler))
	if err != nil {
		return Setup{}, err
	}
	return Setup{
		Model:   models.Name(),
		Profile: models.Profile(),
		Roles:   settings.Model.Roles,
		Limits:  settings.Run,
		Loop:    l,
	}, nil
}

// Identify asks the server which model is behind the name.
func (s *Setup) Identify(ctx context.Context, settings config.Model) error {
	models, err := model.New(settings, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	s.Identity, err = models.Identity(ctx)
	return err
}
