package lang

import "testing"

func TestTheFirstErrorNamesTheCause(t *testing.T) {
	for want, output := range map[string]string{
		"[FATAL] Non-resolvable parent POM":     "[ERROR] Some problems were encountered\n[FATAL] Non-resolvable parent POM\n",
		"[ERROR] Failed to execute goal a:exec": "[ERROR] Failed to execute goal a:exec\n[ERROR] Could not find artifact a\n",
		"No module named 'tax'":                 "npm warn cannot find module x\nRuntimeError: load\nNo module named 'tax'\n",
		"the end":                               "the start\nthe end\n",
	} {
		got := FirstError(output)
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
