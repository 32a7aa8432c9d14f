package cmake

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// cases gives a test's own case, and then those that its program reported.
func (b *build) cases(t test, o outcome) []lang.Case {
	whole := lang.Case{Name: t.caseName(), Status: o.status, Cause: o.cause}
	if o.status != lang.Passed {
		whole.Output = strings.TrimSpace(o.reason + "\n" + o.printed)
	}
	var inner []lang.Case
	if o.status != lang.Skipped && !t.has("WILL_FAIL") {
		inner = innerCases(o, func(name string) bool { return b.fileOf(t.program, name) != "" })
	}
	if slices.ContainsFunc(inner, func(c lang.Case) bool { return c.Cause == lang.Exit }) && o.status == lang.Passed {
		whole.Status = lang.Failed
		whole.Cause = lang.Exit
		whole.Output = o.printed
	}
	if len(inner) == 1 && slices.ContainsFunc(t.Command, oneGoogleTest.MatchString) {
		// The test is that case. Older modules do not tell CTest of a skip.
		if inner[0].Status == lang.Skipped {
			whole.Status = lang.Skipped
		}
		inner = nil
	}
	failed := slices.IndexFunc(inner, func(c lang.Case) bool { return c.Status == lang.Failed })
	if failed >= 0 && whole.Status == lang.Failed {
		whole.Output = inner[failed].Name + " failed." // what it printed is with that case
	}
	if t.program != nil {
		whole.Package, whole.File = b.packageOf(t.program), b.fileOf(t.program, t.Name)
	}
	if t.program != nil && whole.File == "" {
		whole.File, whole.WholeProgram = t.program.mainTestFile(), true
	}
	for i, c := range inner {
		inner[i].Name = whole.Name + within + c.Name
		inner[i].Package, inner[i].File = whole.Package, b.fileOf(t.program, c.Name)
	}
	return append([]lang.Case{whole}, inner...)
}

var oneGoogleTest = regexp.MustCompile(`^--gtest_filter=[^*?:-]+$`)

// fileOf finds the test file of a program in which a case is written, or is empty.
func (b *build) fileOf(program *target, name string) string {
	if program == nil {
		return ""
	}
	if program.written == nil {
		program.written = map[string]string{}
		for _, file := range program.testFiles() {
			for _, written := range writtenCases(string(lang.Read(b.job.Tree, file))) {
				program.written[written] = file
			}
		}
	}
	file := program.written[name]
	if file != "" {
		return file
	}
	// GoogleTest names a case with parameters Instance/Suite.Name/Row.
	for part := range strings.SplitSeq(name, "/") {
		file := program.written[part]
		if file != "" && strings.Contains(part, ".") {
			return file
		}
	}
	return ""
}
