package terminal

import (
	"cmp"
	"io"
	"net/url"

	"github.com/huginn-bot/huginn/review"
)

// The part of SARIF 2.1.0 that findings need.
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
		Results []sarifResult `json:"results"`
	}
	sarifResult struct {
		RuleID  string `json:"ruleId"`
		Level   string `json:"level"`
		Message struct {
			Text string `json:"text"`
		} `json:"message"`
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
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
)

// SARIF prints the findings that stand, for code scanning tools.
func SARIF(w io.Writer, findings []review.Finding) error {
	levels := map[review.Severity]string{review.P0: "error", review.P1: "error", review.P2: "warning", review.P3: "note"}
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver.Name = "Huginn"
	for _, f := range Standing(findings) {
		result := sarifResult{RuleID: string(f.Severity), Level: levels[f.Severity], Fingerprints: map[string]string{"huginn/v1": f.ID}}
		result.Message.Text = f.Title + "\n\n" + f.Body
		place := &result.Locations[0].Physical
		place.Artifact.URI = (&url.URL{Path: f.Path}).EscapedPath()
		place.Region.StartLine, place.Region.EndLine = max(cmp.Or(f.StartLine, f.Line), 1), max(f.Line, 1)
		run.Results = append(run.Results, result)
	}
	return JSON(w, sarifLog{"2.1.0", []sarifRun{run}})
}
