package model

import "github.com/huginn-bot/huginn/agent"

// bytesPerToken is the guess where no server has counted.
const bytesPerToken = 4

// progress is how far a reply has got.
type progress struct {
	// tokens is a guess at what the model has written, reasoning and calls included. It may have a fraction.
	tokens float64
	// counted is what the server has said, which most only do at the end.
	counted usage
	// ended is set once the model has stopped writing.
	ended bool
}

// grow counts a piece of so many bytes. Servers send at least one token at a time.
func (p *progress) grow(bytes int) {
	if bytes > 0 {
		p.tokens += max(float64(bytes)/bytesPerToken, 1)
	}
}

// usage is the server's count, or else a guess for a request of so many bytes.
func (p *progress) usage(sent int) usage {
	used := p.counted
	if used.prompt == 0 {
		used.prompt = sent / bytesPerToken
	}
	if !p.ended || used.completion == 0 {
		used.completion = max(used.completion, int(p.tokens))
	}
	return used
}

func (p Profile) priced(used usage) agent.Usage {
	return agent.Usage{Prompt: used.prompt, Completion: used.completion, Cost: p.cost(used)}
}
