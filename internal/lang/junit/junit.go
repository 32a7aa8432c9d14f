// Package junit reads the XML reports that JUnit made common.
package junit

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Naming is for names made of a class and a test.
func Naming(example string) lang.Naming {
	return lang.Naming{
		Example: example, Below: []string{".", "[", "(", "$"}, Qualifiers: []string{"."}, Rows: []string{"[", "("},
		Also: func(c lang.Case, name string) bool {
			name = "." + strings.TrimSuffix(strings.ReplaceAll(name, "#", "."), "()")
			return strings.HasSuffix("."+c.Name, name) || strings.HasSuffix("."+c.Family(), name)
		},
	}
}

type testCase struct {
	Name  string `xml:"name,attr"`
	Class string `xml:"classname,attr"`
	File  string `xml:"file,attr"`
	// CTest and GoogleTest tell by these alone that a test did not run.
	Status string `xml:"status,attr"`
	Result string `xml:"result,attr"`

	Failures    []message `xml:"failure"`
	Flakes      []message `xml:"flakyFailure"`
	Errors      []message `xml:"error"`
	FlakyErrors []message `xml:"flakyError"`
	Skips       []message `xml:"skipped"`
	Printed     string    `xml:"system-out"`
}

type message struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Parse returns the cases of a report. With an error, those are the ones before the place that does not parse.
func Parse(report []byte) (cases []lang.Case, err error) {
	decoder := xml.NewDecoder(bytes.NewReader(report))
	decoder.CharsetReader = charset.NewReaderLabel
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
		var test testCase
		err = decoder.DecodeElement(&test, &start)
		if err != nil {
			return cases, err
		}
		cases = append(cases, test.asCase())
	}
}

var notRun = []string{"disabled", "notrun", "skipped", "suppressed"}

func (t testCase) asCase() lang.Case {
	c := lang.Case{Name: t.Name, File: t.File, Status: lang.Passed}
	if t.Class != "" && t.Class != t.Name {
		c.Name = t.Class + "." + t.Name
	}
	failures, errs := slices.Concat(t.Failures, t.Flakes), slices.Concat(t.Errors, t.FlakyErrors)
	var said []message
	switch {
	case len(failures) > 0, t.Status == "fail", t.Status == "failed":
		c.Status = lang.Failed
		c.Cause = lang.Assertion
		said = failures
	case len(errs) > 0:
		c.Status = lang.Failed
		c.Cause = lang.Panic
		said = errs
	case len(t.Skips) > 0, slices.Contains(notRun, t.Status), slices.Contains(notRun, t.Result):
		c.Status, said = lang.Skipped, t.Skips
	}
	if len(said) > 0 {
		c.Output = cmp.Or(said[0].Text, t.Printed)
		// A stack trace starts with the message, whose line breaks an attribute may have lost.
		if !strings.Contains(spaced(c.Output), spaced(said[0].Message)) {
			c.Output = said[0].Message + "\n" + c.Output
		}
		c.Output = strings.TrimSpace(c.Output)
	}
	return c
}

func spaced(text string) string { return strings.Join(strings.Fields(text), " ") }
