package terminal

import (
	"cmp"
	"io"
	"net/url"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/review"
)

// The part of SARIF 2.1.0 that a review needs.
type (
	sarifLog struct {
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name string `json:"name"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations [1]struct {
			Successful    bool                `json:"executionSuccessful"`
			Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
		} `json:"invocations"`
		Results []sarifResult `json:"results"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string       `json:"ruleId"`
		Level     string       `json:"level"`
		Message   sarifMessage `json:"message"`
		Locations [1]struct {
			Physical struct {
				Artifact struct {
					URI string `json:"uri"`
				} `json:"artifactLocation"`
				Region struct {
					StartLine int `json:"startLine"`
					EndLine   int `json:"endLine"`
				} `json:"region"`
			} `json:"physicalLocation"`
		} `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints,omitempty"`
	}
)

// SARIF prints a review for code scanning tools. Each unread file is a result too, since many tools show nothing else.
func SARIF(w io.Writer, whole run.Review) error {
	levels := map[review.Severity]string{
		review.P0: "error",
		review.P1: "error",
		review.P2: "warning",
		review.P3: "note",
	}
	scan := sarifRun{Results: []sarifResult{}}
	scan.Tool.Driver.Name = "Huginn"
	for _, f := range Standing(whole.Findings) {
		result := sarifResult{
			RuleID:       string(f.Severity),
			Level:        levels[f.Severity],
			Fingerprints: map[string]string{"huginn/v1": f.ID},
		}
		result.Message.Text = f.Title + "\n\n" + f.Body
		result.place(f.Path, cmp.Or(f.StartLine, f.Line), f.Line)
		scan.Results = append(scan.Results, result)
	}
	for _, file := range whole.Unread() {
		result := sarifResult{
			RuleID:  "unread",
			Level:   "error",
			Message: sarifMessage{"This file was not reviewed in full: " + file.Reason + "."},
		}
		result.place(file.Path, 1, 1)
		scan.Results = append(scan.Results, result)
	}
	invocation := &scan.Invocations[0]
	invocation.Successful = whole.Shortfall() == ""
	if !invocation.Successful {
		invocation.Notifications = []sarifNotification{{"error", sarifMessage{whole.Shortfall() + "."}}}
	}
	return JSON(w, sarifLog{"2.1.0", []sarifRun{scan}})
}

func (r *sarifResult) place(path string, first, last int) {
	place := &r.Locations[0].Physical
	place.Artifact.URI = (&url.URL{Path: path}).EscapedPath()
	place.Region.StartLine = max(first, 1)
	place.Region.EndLine = max(last, 1)
}
