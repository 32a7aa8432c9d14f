package jvm

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// culprit is a test that hung or ended its process, as support/Watchdog.java saw it.
type culprit struct {
	cause                lang.Cause
	class, method, stack string
}

func (c culprit) name() string { return c.class + "." + c.method }

func (c culprit) same(other culprit) bool { return c.name() == other.name() }

func parseCulprits(report []byte) (culprits []culprit) {
	headings := map[lang.Cause]string{
		lang.Hang: "The test did not end. It was here:",
		lang.Exit: "The test ended its process:",
	}
	for line := range strings.Lines(string(report)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		cause := lang.Cause(fields[0])
		if len(fields) < 3 || headings[cause] == "" {
			continue
		}
		stack := strings.Join(append([]string{headings[cause]}, fields[3:]...), "\n\t")
		culprits = append(culprits, culprit{cause: cause, class: fields[1], method: fields[2], stack: stack})
	}
	return culprits
}
