package model

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// assumedWindow is for a model of which nothing is known. If it is smaller, its overflow error compacts.
	assumedWindow = 128_000
	// ollamaWindow is what Ollama gives a model on a small GPU unless told otherwise.
	ollamaWindow = 4096
)

// window asks the first host for a model's window, once. It is zero if the server does not tell.
func (c *Client) window(ctx context.Context, name string) int {
	known, ok := c.windows.Load(name)
	if ok {
		return known.(int)
	}
	host := c.hosts.peers[0]
	var list struct {
		Data []struct {
			ID         string
			Owner      string `json:"owned_by"`
			VLLM       int    `json:"max_model_len"`
			OpenRouter int    `json:"context_length"`
		}
	}
	if !c.get(ctx, host, host.url+"/models", &list) {
		return 0
	}
	window, root := 0, strings.TrimSuffix(host.url, "/v1")
	for _, model := range list.Data {
		switch {
		case model.Owner == "llamacpp":
			var props struct {
				Settings struct {
					Window int `json:"n_ctx"`
				} `json:"default_generation_settings"`
			}
			c.get(ctx, host, root+"/props", &props)
			window = props.Settings.Window
		case strings.TrimSuffix(model.ID, ":latest") != strings.TrimSuffix(name, ":latest"):
		case model.Owner == "library":
			window = c.ollamaWindow(ctx, host, root, model.ID)
			if window == 0 { // it is asked again, since the first request loads the model
				return 0
			}
		default:
			window = cmp.Or(model.VLLM, model.OpenRouter)
		}
	}
	c.windows.Store(name, window)
	return window
}

// ollamaWindow is zero until the model has been loaded.
func (c *Client) ollamaWindow(ctx context.Context, host *host, root, name string) (window int) {
	var loaded struct {
		Models []struct {
			Name   string
			Window int `json:"context_length"`
		}
	}
	c.get(ctx, host, root+"/api/ps", &loaded)
	for _, model := range loaded.Models {
		if model.Name == name {
			window = model.Window
		}
	}
	if window > ollamaWindow {
		return window
	}
	_, warned := c.truncating.LoadOrStore(name, true)
	if !warned {
		c.log.Warn("Ollama cuts long prompts without saying so, and its window may be only 4,096 tokens; "+
			"set OLLAMA_CONTEXT_LENGTH there, and HUGINN_MODEL_CONTEXT here, to 32000 or more", "model", name)
	}
	return window
}

// get reports whether the server answered at all.
func (c *Client) get(ctx context.Context, host *host, address string, into any) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := host.request(ctx, http.MethodGet, address, nil)
	if err != nil {
		return false
	}
	response, err := c.http.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_ = json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(into) // most servers tell nothing
	return response.StatusCode < http.StatusInternalServerError
}
