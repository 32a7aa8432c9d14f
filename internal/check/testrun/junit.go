package testrun

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/net/html/charset"
)

// runJUnit always runs the whole command, since there is no common way to select tests.
func runJUnit(ctx context.Context, j *job) error {
	reports := func() []string {
		files, _ := doublestar.Glob(j.tree.FS(), path.Join(j.suite.Dir, j.suite.Report), doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		return files
	}
	for _, stale := range reports() {
		if err := j.tree.Remove(stale); err != nil {
			return err
		}
	}
	j.show()
	r, err := j.start(ctx, call{})
	if err != nil {
		return err
	}
	written := reports()
	for _, file := range written {
		cases, err := parseJUnit(read(j.tree, file))
		if j.result.Cases = append(j.result.Cases, cases...); err != nil {
			j.problem(Problem{Kind: Incomplete, Output: file + " is not valid XML: " + err.Error()})
		}
	}
	if len(written) == 0 || r.TimedOut {
		j.broke(r, "")
	}
	return nil
}

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Failures []junitMessage `xml:"failure"`
	Flakes   []junitMessage `xml:"flakyFailure"`
	Errors   []junitMessage `xml:"error"`
	Skips    []junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func parseJUnit(report []byte) ([]Case, error) {
	decoder := xml.NewDecoder(bytes.NewReader(report))
	decoder.CharsetReader = charset.NewReaderLabel
	var cases []Case
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return cases, nil
		} else if err != nil {
			return cases, err
		}
		start, _ := token.(xml.StartElement)
		if start.Name.Local != "testcase" {
			continue
		}
		var test junitCase
		if err := decoder.DecodeElement(&test, &start); err != nil {
			return cases, err
		}
		c, said := Case{Name: strings.TrimPrefix(test.Class+"."+test.Name, "."), File: test.File, Status: Passed}, test.Skips
		switch failures := append(test.Failures, test.Flakes...); {
		case len(failures) > 0:
			c.Status, c.Cause, said = Failed, Assertion, failures
		case len(test.Errors) > 0:
			c.Status, c.Cause, said = Failed, Panic, test.Errors
		case len(test.Skips) > 0:
			c.Status = Skipped
		}
		if len(said) > 0 {
			c.Output = strings.TrimSpace(said[0].Message + "\n" + said[0].Text)
		}
		cases = append(cases, c)
	}
}
