package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	// maxReply bounds a reply, streamed or not.
	maxReply = 64 << 20
	// usageWait is how long the count may take to follow a whole reply. Some proxies never close the stream.
	usageWait = 5 * time.Second
)

// post sends a request, and gives take the body or each event of the stream.
func (m Model) post(ctx context.Context, to target, api dialect, body []byte, take func([]byte) error) error {
	settings := m.client.settings
	ctx, cancel := context.WithTimeoutCause(
		ctx,
		settings.Timeout,
		fmt.Errorf("no whole reply within %s", settings.Timeout),
	)
	defer cancel()
	ctx, stall := context.WithCancelCause(ctx)
	defer stall(nil)
	request, err := to.host.request(ctx, to.profile.API, api.address(to.host), body)
	if err != nil {
		return err
	}
	request.Header.Set("X-Huginn-Run", m.run)
	request.Header.Set("X-Huginn-Stage", m.stage)
	response, err := m.client.http.Do(request)
	if err != nil {
		return broken(ctx, err)
	}
	defer response.Body.Close()
	reply := io.LimitReader(response.Body, maxReply)
	if response.StatusCode != http.StatusOK {
		data, err := io.ReadAll(reply)
		if err != nil {
			return broken(ctx, err)
		}
		return refusal(response.StatusCode, response.Header, data)
	}

	// The watch starts with the first event, since a local server may read a long prompt for minutes.
	watch := time.AfterFunc(settings.Timeout, func() { stall(fmt.Errorf("the reply stalled for %s", settings.Stall)) })
	defer watch.Stop()
	progress, began := api.sofar(), false
	for data, err := range events(reply) {
		switch {
		case err != nil && progress.ended:
			return nil
		case err != nil:
			return broken(ctx, err)
		case data != nil:
			began = true
			err := refusal(http.StatusOK, nil, data)
			if err != nil {
				return err
			}
			err = take(data)
			if err != nil || string(data) == endMark {
				return err
			}
		}
		switch {
		case progress.ended && data != nil:
			watch.Reset(min(settings.Stall, usageWait))
		case !progress.ended && began && !progress.silent:
			watch.Reset(settings.Stall)
		}
	}
	return nil
}

// request is a POST if it has a body, and else a GET.
func (h *host) request(ctx context.Context, api, address string, body []byte) (*http.Request, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, &Failure{Reason: "The model's URL cannot be used. Check HUGINN_MODEL_URL."}
	}
	request.Header.Set("Content-Type", "application/json")
	if api == apiAnthropic {
		signForAnthropic(request, h.key)
	} else if h.key != "" {
		request.Header.Set("Authorization", "Bearer "+h.key)
	}
	return request, nil
}

func broken(ctx context.Context, err error) error {
	withURL, hasURL := errors.AsType[*url.Error](err)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if hasURL {
		err = withURL.Err
	}
	return &outage{reason: err.Error()}
}
