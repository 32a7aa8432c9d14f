package lint

import (
	"encoding/json"
	"net/url"

	"github.com/huginn-bot/huginn/internal/lang"
)

// parseSARIF reads the report of a repository's own linter.
func parseSARIF(stdout, _ []byte) (found []lang.Complaint, err error) {
	var report struct {
		Runs []struct {
			Results []struct {
				RuleID, Level string
				Message       struct{ Text string }
				Locations     []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine int }
					}
				}
			}
		}
	}
	err = json.Unmarshal(stdout, &report)
	for _, run := range report.Runs {
		for _, said := range run.Results {
			if len(said.Locations) > 0 {
				at := said.Locations[0].PhysicalLocation
				file, _ := url.PathUnescape(at.ArtifactLocation.URI)
				found = append(found, lang.Complaint{
					Rule: said.RuleID, Path: file, Line: at.Region.StartLine, Message: said.Message.Text,
					Bug: said.Level == "error",
				})
			}
		}
	}
	return found, err
}
