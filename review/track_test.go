package review

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAFindingFollowsItsCode(t *testing.T) {
	const content = "open()\nreturn err\nclose()\nreturn err\n"
	pinned := Finding{Path: "a", StartLine: 3, Line: 4, Title: "Leak"}.Pin([]byte(content))
	got := pinned.Follow([]byte("a\nb\nc\n" + strings.ReplaceAll(content, "\n", "\r\n\t")))
	if got.Status != Open || got.StartLine != 6 || got.Line != 7 || got.ID != pinned.ID {
		t.Errorf("moved and indented: %+v", got)
	}
	followed := (Finding{Line: 4}).Pin([]byte(content)).Follow([]byte("open()\nreturn err\nclose()\nreturn nil\n"))
	if followed.Status != Fixed {
		t.Errorf("a line's twin stood in for it: %+v", followed)
	}
	whole := Finding{Line: 99}.Pin([]byte(content))
	if whole.Follow([]byte("other")).Status != Open || whole.Follow(nil).Status != Fixed {
		t.Error("a finding without code stands as long as its file")
	}
}

func TestAFindingStaysPutWhileItsCodeDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		block := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "}\n", "\n"}), 1, 8).Draw(t, "block")
		lines := slices.Repeat(block, rapid.IntRange(1, 4).Draw(t, "copies"))
		finding := Finding{Line: rapid.IntRange(1, len(lines)).Draw(t, "line")}
		finding.StartLine = rapid.IntRange(0, finding.Line).Draw(t, "start")
		content := strings.Join(lines, "")
		got := finding.Pin([]byte(content)).Follow([]byte(content + "more\n"))
		if got.Status != Open || got.Line != finding.Line || got.StartLine != finding.StartLine {
			t.Fatalf("%+v in %q became %+v", finding, content, got)
		}
	})
}

func TestRepeats(t *testing.T) {
	content := []byte(numbered(20))
	earlier := Finding{Severity: P2, Path: "a", Line: 5, Title: "The file is never closed", Status: Dismissed}.Pin(content)
	for _, test := range []struct {
		finding Finding
		want    bool
	}{
		{Finding{Severity: P2, Path: "a", Line: 5, Title: "Handle leak"}, true},
		{Finding{Severity: P0, Path: "a", Line: 5, Title: "File never closed"}, true},
		{Finding{Severity: P2, Path: "a", Line: 8, Title: "File never closed"}, true},
		{Finding{Severity: P0, Path: "a", Line: 5, Title: "Path traversal"}, false},
		{Finding{Severity: P2, Path: "a", Line: 9, Title: "File never closed"}, false},
		{Finding{Severity: P2, Path: "b", Line: 5, Title: "File never closed"}, false},
	} {
		if test.finding.Pin(content).Repeats(earlier) != test.want {
			t.Errorf("%+v: want %v", test.finding, test.want)
		}
	}
}

func TestOnlyGraveFindingsThatStandBlock(t *testing.T) {
	findings := []Finding{{ID: "a", Severity: P2}, {ID: "b", Severity: P1, Status: Open}, {ID: "c", Severity: P0, Status: Refuted}, {ID: "d", Severity: P0}, {ID: "e", Severity: P1}}
	Sort(findings)
	var ids string
	for _, finding := range Blocking(findings) {
		ids += finding.ID
	}
	if ids != "dbe" {
		t.Errorf("got %s", ids)
	}
	severity, _ := ParseSeverity(" p1")
	if severity != P1 {
		t.Errorf("got %q", severity)
	}
	_, err := ParseSeverity("high")
	if err == nil {
		t.Error("high was taken for a severity")
	}
}
