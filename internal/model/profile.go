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
	API   string   `yaml:"api" oneof:"chat responses anthropic"`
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
	// Thinking is how Anthropic's API is asked for it.
	Thinking string `yaml:"thinking" oneof:"adaptive budget off"`
	NoImages bool   `yaml:"no_images"`
	// SingleCalls is for chat templates that show only one call in a message.
	SingleCalls bool `yaml:"single_calls"`
	// Prices are dollars per million tokens. Those for reading and writing the cache are InputPrice unless set.
	InputPrice      float64 `yaml:"input_price" min:"0"`
	CachedPrice     float64 `yaml:"cached_price" min:"0"`
	CacheWritePrice float64 `yaml:"cache_write_price" min:"0"`
	OutputPrice     float64 `yaml:"output_price" min:"0"`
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
		err = config.Decode(path, data, &own)
		if err != nil {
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
		profile.InputPrice = cmp.Or(c.settings.InputPrice, profile.InputPrice)
		profile.OutputPrice = cmp.Or(c.settings.OutputPrice, profile.OutputPrice)
	}
	return profile
}

// with fills in what a server has told and the operator has not.
func (p Profile) with(told facts) Profile {
	p.API = cmp.Or(told.api, p.API)
	p.Window = cmp.Or(told.window, p.Window)
	p.NoImages = p.NoImages || told.noImages
	if told.maxOutput > 0 {
		p.MaxOutput = min(p.MaxOutput, told.maxOutput)
	}
	if p.InputPrice == 0 && p.OutputPrice == 0 {
		p.InputPrice = told.prices.input
		p.CachedPrice = told.prices.cacheRead
		p.CacheWritePrice = told.prices.cacheWrite
		p.OutputPrice = told.prices.output
	}
	if p.API == apiAnthropic {
		p.CachedPrice = cmp.Or(p.CachedPrice, p.InputPrice*anthropicCacheRead)
		p.CacheWritePrice = cmp.Or(p.CacheWritePrice, p.InputPrice*anthropicCacheWrite)
		p.MaxOutput = cmp.Or(p.MaxOutput, told.maxOutput, anthropicMaxOutput)
	}
	return p
}

// outputLimit is MaxOutput, or what a prompt of so many tokens leaves of the window. Several servers refuse a request
// whose limit would not fit.
func (p Profile) outputLimit(prompt int) int {
	if p.Window == 0 {
		return p.MaxOutput
	}
	room := p.Window - prompt*4/3 // the prompt's size is a guess, and code is denser than prose
	return min(p.MaxOutput, max(room, p.Window/8))
}
