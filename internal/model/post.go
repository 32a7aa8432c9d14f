package model

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// maxReply bounds a reply, streamed or not.
const maxReply = 64 << 20

// post sends a request, and gives take the body or each event of the stream.
func (m Model) post(ctx context.Context, host *host, path string, body []byte, take func([]byte) error) error {
	settings := m.client.settings
	ctx, cancel := context.WithTimeoutCause(
		ctx,
		settings.Timeout,
		fmt.Errorf("no whole reply within %s", settings.Timeout),
	)
	defer cancel()
	ctx, stall := context.WithCancelCause(ctx)
	defer stall(nil)
	request, err := host.request(ctx, http.MethodPost, host.url+path, body)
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

	if response.StatusCode != http.StatusOK || !strings.Contains(response.Header.Get("Content-Type"), "event-stream") {
		data, err := io.ReadAll(reply)
		if err != nil {
			return broken(ctx, err)
		}
		if err := refusal(response.StatusCode, response.Header, data); err != nil {
			return err
		}
		return take(data)
	}

	// The watch starts with the first event, since a local server may read a long prompt for minutes.
	watch := time.AfterFunc(settings.Timeout, func() { stall(fmt.Errorf("the reply stalled for %s", settings.Stall)) })
	defer watch.Stop()
	lines := bufio.NewScanner(reply)
	lines.Buffer(nil, maxReply)
	for lines.Scan() {
		field, data, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		data = bytes.TrimSpace(data)
		if string(field) != "data" && string(field) != "error" || len(data) == 0 || string(data) == "[DONE]" {
			continue
		}
		watch.Reset(settings.Stall)
		if string(field) == "error" {
			data = fmt.Appendf(nil, `{"error":%s}`, data)
		}
		if err := refusal(http.StatusOK, nil, data); err != nil {
			return err
		}
		if err := take(data); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return broken(ctx, err)
	}
	return nil
}

func (h *host) request(ctx context.Context, method, address string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, &Failure{"The model's URL cannot be used. Check HUGINN_MODEL_URL."}
	}
	request.Header.Set("Content-Type", "application/json")
	if h.key != "" {
		request.Header.Set("Authorization", "Bearer "+h.key)
	}
	return request, nil
}

func broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return &outage{reason: err.Error()}
}
