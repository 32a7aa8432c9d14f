package prover

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/check/evidence"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// trackedBug tells a run that shows one bug from a run that fails for another reason.
type trackedBug struct {
	// tests decide. Once the bug has been seen today, they are the rows and sub-tests that failed, and no others.
	tests []string
	// areFiles is set if the tests are whole files, which may hold nothing that runs.
	areFiles bool
	// isReported is set if a runner has reported the tests by name, so that no exit code can stand for them.
	isReported bool
	// anyTest is set if one test's pass is enough.
	anyTest bool
	// unexplained are the candidates that still failed as they do today where another passed.
	unexplained []string
	// kind names the first failure. kinds and details hold how each test then failed, and what it said.
	kind           string
	kinds, details map[string]string
	// assertions has the one at which each test failed at first.
	assertions map[string]assertion
	// families has the test function of each row whose name may depend on its place in a table.
	families map[string]string
}

// answer is what one run showed.
type answer struct {
	bisect.Outcome
	worth  worth
	failed cases
	passed []string
	// assertions has the one at which each test failed, if it did so at an assertion.
	assertions map[string]assertion
	// environment is where it ran.
	environment *environment
	// onlyBuilt is set for a pass of files in which no test ran.
	onlyBuilt bool
	// cannotStart is set if the runner failed before it got to any file of tests.
	cannotStart bool
	// ranNeedlessSiblings is set if other tests ran beside the failed ones, and their runner could leave them out.
	ranNeedlessSiblings bool
}

// trouble is the same for runs that failed for one reason.
func (a answer) trouble() string { return cmp.Or(a.Kind, a.Detail) }

// worth says how well a run answers whether a commit has the bug.
type worth int

const (
	notRun worth = iota
	otherKind
	// sameKind is a failure of the bug's kind, in other words.
	sameKind
	// certain is a pass, or the bug's very failure.
	certain
)

// nameOf gives the name by which to run a test. In a file that is not whole, a numbered row may be another one.
func (t *trackedBug) nameOf(test string, whole bool) string {
	family, isNumbered := t.families[test]
	if isNumbered && !whole {
		return family
	}
	return test
}

func (t *trackedBug) names(whole bool) (names []string) {
	for _, test := range t.tests {
		names = append(names, t.nameOf(test, whole))
	}
	return lang.Distinct(names)
}

func (t *trackedBug) judge(ran results, whole bool) answer {
	all := ran.cases()
	if t.isReported {
		all = all.reported()
	}
	seen := answer{failed: all.named(t.names(whole)...).with(lang.Failed)}
	for _, test := range t.tests {
		own := all.named(t.nameOf(test, whole))
		if len(own.with(lang.Passed)) > 0 && len(own.with(lang.Failed)) == 0 {
			seen.passed = append(seen.passed, test)
		}
	}
	if t.areFiles && t.kind != "" && len(all.named(t.tests...))+len(ran.problems()) == 0 {
		seen.passed = t.tests
		seen.onlyBuilt = true
	}
	seen.ranNeedlessSiblings = slices.ContainsFunc(all.innermost().without(seen.failed), func(sibling lang.Case) bool {
		return known.Runner(sibling.Runner).RunsAlone
	})
	mayChoose := t.anyTest && t.kind != ""
	if len(seen.passed) == len(t.tests) || mayChoose && len(seen.passed) > 0 {
		seen.Passed = true
		seen.worth = certain
		return seen
	}
	seen.Outcome = t.failure(ran, seen.failed)
	broken, isBroken := ran.problem(lang.Environment)
	seen.cannotStart = isBroken && len(all) == 0 && broken.File == "" && broken.Package == "" && broken.Missing == nil
	switch {
	case seen.Kind == "":
	case seen.Kind == t.kind && t.isRepeatedBy(seen.failed):
		seen.worth = certain
	case seen.Kind == t.kind, t.kind == "" && !seen.Unbuilt:
		seen.worth = sameKind
	case !seen.Unbuilt:
		seen.worth = otherKind
	}
	return seen
}

// isRepeatedBy reports whether each test has failed in the same words as at first.
func (t *trackedBug) isRepeatedBy(failed cases) bool {
	now := detailsOf(failed)
	for _, test := range t.tests {
		detail, failedAtFirst := t.details[test]
		if !failedAtFirst || now[test] != detail {
			return false
		}
	}
	return true
}

// detailsOf gives what each test said. It does not depend on how many suites ran the test.
func detailsOf(failed cases) map[string]string {
	details := map[string]string{}
	for _, c := range failed {
		detail := evidence.Steady(evidence.Read(c.Runner, c.Output, "").String())
		if !strings.Contains(details[c.Name], detail) {
			details[c.Name] += detail
		}
	}
	return details
}

func (t *trackedBug) failure(ran results, failed cases) bisect.Outcome {
	outcome := bisect.Outcome{Failure: ran.evidence(failed, ""), Unbuilt: true}
	outcome.Detail = evidence.Steady(outcome.Failure)
	problems := ran.problems()
	switch {
	case slices.ContainsFunc(failed, func(c lang.Case) bool { return c.Cause == lang.Dependency }):
	case len(failed) > 0:
		rows := failed.innermost()
		alike := slices.IndexFunc(rows, t.failsAsAtFirst)
		telling := rows[max(alike, 0)]
		outcome.Kind = kindOfFailure(telling)
		if alike >= 0 {
			outcome.Kind = t.kind
		} else if outcome.Kind == t.kind {
			outcome.Kind += ", in another test"
		}
		outcome.Unbuilt = len(telling.Missing) > 0
	case len(ran.cases().named(t.tests...).with(lang.Skipped)) > 0:
		outcome.Failure = "The runner skipped " + strings.Join(t.tests, ", ") + ". It may need a package or a variable."
	case len(problems) == 0:
		outcome.Failure = "No test ran by the name " + strings.Join(t.tests, ", ") + "."
	case problems[0].Kind != lang.Environment:
		outcome.Kind = fmt.Sprint(problems[0].Kind, problems[0].Missing, errorType(problems[0].Output))
	}
	return outcome
}

// failsAsAtFirst compares a test with its own first failure, since one bug may crash one test and mislead another.
func (t *trackedBug) failsAsAtFirst(c lang.Case) bool {
	return kindOfFailure(c) == cmp.Or(t.kinds[c.Name], t.kinds[c.Family()], t.kind)
}

// learn takes the first failure for the bug's, and after that keeps only the candidates that pass wherever one does.
// Those are the ones that broke last.
func (t *trackedBug) learn(seen answer, today bool) {
	if seen.Passed && t.anyTest && t.kind != "" {
		t.unexplained = append(t.unexplained, seen.failed.innermost().where(t.failsAsAtFirst).names()...)
		t.tests = seen.passed
	}
	if t.kind != "" || seen.Kind == "" || seen.Unbuilt && !today {
		return
	}
	t.kind = seen.Kind
	t.details = detailsOf(seen.failed)
	rows := seen.failed.innermost()
	t.kinds = map[string]string{}
	t.assertions = seen.assertions
	for _, row := range rows {
		t.kinds[row.Name] = kindOfFailure(row)
		t.kinds[row.Family()] = cmp.Or(t.kinds[row.Family()], kindOfFailure(row))
	}
	if !today || len(rows) == 0 || len(rows) > maxNames {
		return
	}
	t.tests = rows.names()
	t.isReported = len(rows.reported()) == len(rows)
	t.areFiles = false
	t.families = map[string]string{}
	for _, row := range rows {
		if strings.ContainsAny(strings.TrimPrefix(row.Name, row.Family()), "0123456789") {
			t.families[row.Name] = row.Family()
		}
	}
}

// kindOfFailure tells a crash from a failed assertion, and from a crash of another type.
func kindOfFailure(c lang.Case) string {
	if c.Cause == lang.Assertion || c.Cause == lang.Hang {
		return string(c.Cause)
	}
	return fmt.Sprint(c.Cause, c.Missing, errorType(c.Output))
}

var typeOfError = regexp.MustCompile(`\b[A-Z]\w*(?:Error|Exception)\b`)

func errorType(output string) string {
	all := typeOfError.FindAllString(output, -1)
	if all == nil {
		return ""
	}
	return all[len(all)-1]
}
