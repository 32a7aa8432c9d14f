package model

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
)

// Profile is how to get the best out of one family of models.
type Profile struct {
	// Match lists parts of a model's name. The first profile with one that occurs in the name is used.
	Match []string `yaml:"match" required:"true"`
	API   string   `yaml:"api" oneof:"chat responses"`
	// Prompt is "guided" for models that need the way of working spelt out.
	Prompt string `yaml:"prompt" oneof:"standard guided"`
	// Edit is "replace" for models that do better without anchors.
	Edit           string   `yaml:"edit" oneof:"anchors replace"`
	NoStream       bool     `yaml:"no_stream"`
	TokenParameter string   `yaml:"token_parameter" oneof:"max_tokens max_completion_tokens"`
	MaxOutput      int      `yaml:"max_output" min:"1"`
	Temperature    *float64 `yaml:"temperature" min:"0" max:"2"`
	Effort         string   `yaml:"reasoning_effort"`
	CacheMarkers   bool     `yaml:"cache_markers"`
	Window         int      `yaml:"window" min:"1000"`
	// Prices are dollars per million tokens. CachedPrice is InputPrice unless set.
	InputPrice  float64 `yaml:"input_price" min:"0"`
	CachedPrice float64 `yaml:"cached_price" min:"0"`
	OutputPrice float64 `yaml:"output_price" min:"0"`
}

//go:embed profiles.yml
var builtInProfiles []byte

func loadProfiles(path string) ([]Profile, error) {
	var own, builtIn []Profile
	if path != "" {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf(
				"HUGINN_MODEL_PROFILES (model.profiles in huginn.yml) must name a YAML file: %w",
				err,
			)
		}
		if err := config.Decode(path, data, &own); err != nil {
			return nil, err
		}
	}
	err := config.Decode("profiles.yml", builtInProfiles, &builtIn)
	return append(own, builtIn...), err
}

func (c *Client) profile(name string) (profile Profile) {
	matches := func(part string) bool { return strings.Contains("/"+strings.ToLower(name), strings.ToLower(part)) }
	i := slices.IndexFunc(c.profiles, func(p Profile) bool { return slices.ContainsFunc(p.Match, matches) })
	if i >= 0 {
		profile = c.profiles[i]
	}
	if name == c.settings.Name {
		profile.Window = cmp.Or(c.settings.Context, profile.Window)
		profile.InputPrice, profile.OutputPrice = cmp.Or(
			c.settings.InputPrice,
			profile.InputPrice,
		), cmp.Or(
			c.settings.OutputPrice,
			profile.OutputPrice,
		)
	}
	return profile
}

func (p Profile) cost(u usage) float64 {
	return (float64(u.prompt-u.cached)*p.InputPrice + float64(u.cached)*cmp.Or(p.CachedPrice, p.InputPrice) + float64(u.completion)*p.OutputPrice) / 1e6
}
