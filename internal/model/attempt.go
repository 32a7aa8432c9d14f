package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/huginn-bot/huginn/agent"
)

// The APIs. A profile may name any but Ollama's, which is used wherever it is found.
const (
	apiChat      = "chat"
	apiResponses = "responses"
	apiAnthropic = "anthropic"
	apiOllama    = "ollama"
)

// dialect is one request and its reply in one API.
type dialect interface {
	address(h *host) string
	encode(name string, profile Profile, request agent.Request) ([]byte, error)
	// take reads a whole body, or one event of a stream, and returns the text that it adds.
	take(data []byte) (delta string, err error)
	sofar() *progress
	result() (answer, error)
}

func newDialect(api string) dialect {
	switch api {
	case apiResponses:
		return new(responses)
	case apiAnthropic:
		return new(messages)
	case apiOllama:
		return &ollama{progress: progress{silent: true}}
	}
	return new(chat)
}

// target is a model on one host.
type target struct {
	host    *host
	name    string
	told    facts
	profile Profile
}

func (m Model) target(ctx context.Context, host *host) target {
	to := target{host: host, name: m.Name, profile: m.Profile}
	if host.model != "" {
		to.name = host.model
		to.profile = m.client.profile(host.model)
	}
	if !m.unasked {
		to.told = m.client.facts(ctx, host, to.name)
	}
	to.profile = to.profile.with(to.told)
	return to
}

// attempt asks one host once.
func (m Model) attempt(ctx context.Context, host *host, request agent.Request, written form) (agent.Message, error) {
	to := m.target(ctx, host)
	err := m.client.checkWindow(to)
	if err != nil {
		return agent.Message{}, err
	}
	if written.maxOutput > 0 {
		to.profile.MaxOutput = min(to.profile.MaxOutput, written.maxOutput)
	}
	sent := request
	sent.Messages = written.write(request.Messages, to.profile)
	sent.Tools = withProperties(request.Tools)
	reply, counted, err := m.exchange(ctx, to, sent)
	failure, failed := errors.AsType[*Failure](err)
	if failed && (failure.notFound || failure.forbidden) && to.profile.API == apiOllama {
		host.remember(to.name, to.told.withoutOllamaAPI())
		return m.attempt(ctx, host, request, written)
	}
	if err != nil {
		return agent.Message{}, err
	}
	err = m.checkNothingWasCut(ctx, to, sent, counted)
	if err != nil {
		return agent.Message{}, cmp.Or(lose(request, reply.Usage), err)
	}
	reply.ImagesLeftOut = hasImages(request) && !hasImages(sent)
	return reply, nil
}

// exchange sends a request as it is. Counted is the server's own count of the prompt, or zero.
func (m Model) exchange(ctx context.Context, to target, request agent.Request) (_ agent.Message, counted int, _ error) {
	api, size := newDialect(to.profile.API), promptTokens(request)
	to.profile.MaxOutput = to.profile.outputLimit(size)
	body, err := api.encode(to.name, to.profile, request)
	if err != nil {
		return agent.Message{}, 0, fmt.Errorf("write the request: %w", err)
	}
	used := func() agent.Usage { return to.profile.priced(api.sofar().usage(size)) }
	checkBudget := func() error {
		if request.OnUsage == nil || api.sofar().ended { // a whole reply has been paid for, and is kept
			return nil
		}
		return request.OnUsage(used())
	}
	err = checkBudget()
	if err != nil {
		return agent.Message{}, 0, err
	}
	began := false
	err = m.post(ctx, to, api, body, func(data []byte) error {
		delta, err := api.take(data)
		if err != nil {
			return err
		}
		began = true
		if delta != "" && request.OnDelta != nil {
			request.OnDelta(delta)
		}
		return checkBudget()
	})
	var reply answer
	if err == nil {
		reply, err = api.result()
	}
	if err != nil {
		if began { // a request that the server turned down cost nothing
			err = cmp.Or(lose(request, used()), err)
		}
		return agent.Message{}, 0, err
	}
	message, err := reply.message(to.name, request, used())
	message.Author = agent.Author{Name: to.name, Identity: identity(to, reply)}
	return message, api.sofar().counted.prompt, err
}

// lose reports the cost of an attempt that brings no message.
func lose(request agent.Request, used agent.Usage) error {
	if request.OnLoss == nil {
		return nil
	}
	return request.OnLoss(used)
}

// probed is what a probe has shown.
type probed struct {
	counted  int
	identity string
}

// probe sends a prompt only to see what the server does with it. It counts towards the payer's budget.
func (m Model) probe(ctx context.Context, to target, payer agent.Request, prompt string) (probed, error) {
	const leastOutput = 16 // OpenAI takes no lower limit
	to.profile.MaxOutput = leastOutput
	m.stage = "probe/1"
	request := agent.Request{
		Messages: []agent.Message{{Role: agent.RoleUser, Text: prompt}},
		OnUsage:  payer.OnUsage,
		OnLoss:   payer.OnLoss,
	}
	reply, counted, err := m.exchange(ctx, to, request)
	if err != nil {
		return probed{}, err
	}
	return probed{counted: counted, identity: reply.Author.Identity}, lose(request, reply.Usage)
}
