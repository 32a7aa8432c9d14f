package prover

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
)

const wholeSuite = "whole suite"

// baselineLife bounds how long results are believed, since toolchains and dates move on.
const baselineLife = 24 * time.Hour

// baseline is the whole suite's results at the base, from earlier proofs as far as there were any.
func (l *lab) baseline(ctx context.Context) (results, error) {
	return l.eachSuite(ctx, l.firstThatPasses)
}

func (l *lab) eachSuite(
	ctx context.Context,
	run func(ctx context.Context, suite int) (lang.Result, error),
) (results, error) {
	all := make(results, len(l.suites))
	for i := range l.suites {
		result, err := run(ctx, i)
		if err != nil {
			return nil, err
		}
		all[i] = result
	}
	return all, nil
}

// firstThatPasses runs a suite at the base. If none of its tests passes, the first fallback of which one does takes its
// place.
func (l *lab) firstThatPasses(ctx context.Context, i int) (lang.Result, error) {
	declared := l.suites[i]
	first, err := l.runAtBase(ctx, i)
	if err != nil || (results{first}).anyPassed() {
		return first, err
	}
	var tried []lang.Suite
	for l.suites[i].Else != nil {
		tried = append(tried, l.suites[i])
		l.suites[i] = fallback(l.suites[i])
		result, err := l.runAtBase(ctx, i)
		if err != nil {
			return result, err
		} else if !(results{result}).anyPassed() {
			continue
		}
		for _, replaced := range tried {
			err = errors.Join(err, l.keep(l.keptFile(l.base, "replaced", unnarrowed(replaced)), first))
		}
		l.notes = append(l.notes, replacedNote(declared, l.suites[i], first))
		delete(l.redeclared, i)
		return result, err
	}
	l.suites[i] = declared
	return first, nil
}

func fallback(suite lang.Suite) lang.Suite {
	other := *suite.Else
	other.Label = suite.Label
	return other
}

func unnarrowed(suite lang.Suite) lang.Suite {
	return lang.Suite{Runner: suite.Runner, Dir: suite.Dir, Command: suite.Line()}
}

func replacedNote(declared, used lang.Suite, failed lang.Result) string {
	return fmt.Sprintf("No test passed with `%s` (%s), so `%s` was used. %s",
		declared.Line(), declared.Source, used.Line(), lang.FirstError(results{failed}.trouble()))
}

// settled is the suite that an earlier run at the base has put in the place of this one, or else itself.
func (p Prover) settled(base string, suite lang.Suite) (used lang.Suite, notes []string) {
	for suite.Else != nil {
		failed, replaced := recall(p.keptFile(base, "replaced", unnarrowed(suite)))
		if !replaced {
			break
		}
		notes = append(notes, replacedNote(suite, *suite.Else, failed))
		suite = fallback(suite)
	}
	return suite, notes
}

// knownBaseline is the baseline if it needs no run, and else nil.
func (l *lab) knownBaseline() results {
	all := make(results, len(l.suites))
	for i, suite := range l.suites {
		result, known := recall(l.keptFile(l.base, "result", suite))
		if !known {
			return nil
		}
		all[i] = result
	}
	return all
}

// runAtBase runs one suite at the base, unless its result is known.
func (l *lab) runAtBase(ctx context.Context, i int) (lang.Result, error) {
	file := l.keptFile(l.base, "result", l.suites[i])
	result, known := l.baseResults[file]
	if known {
		return result, nil
	}
	result, known = recall(file)
	if !known {
		ran, err := l.runSome(ctx, wholeSuite, l.untouchedBase(), lang.Request{Hang: l.hangInWhole()}, []int{i})
		if err != nil {
			return lang.Result{}, err
		}
		result = ran[i]
	}
	l.saw(i, result)
	l.baseResults[file] = result
	l.tabulate(wholeSuite, l.baseVersion(), results{result})
	_, incomplete := results{result}.problem(lang.Environment, lang.Incomplete, lang.TimedOut)
	if known || incomplete {
		return result, nil
	}
	return result, l.keep(file, result)
}

// keptFile is where something that is known of a suite at the base is kept.
func (p Prover) keptFile(base, kind string, suite lang.Suite) string {
	suite.Else = nil
	key, _ := json.Marshal(struct { // plain data cannot fail
		Version    int
		Base, Kind string
		Suite      lang.Suite
		Settings   config.Repository
	}{3, base, kind, suite, p.Settings})
	return filepath.Join(p.Results, fmt.Sprintf("%x.json", sha256.Sum256(key)))
}

// recall takes half a file, or an old one, for none.
func recall(file string) (result lang.Result, known bool) {
	info, err := os.Stat(file)
	if err != nil || time.Since(info.ModTime()) > baselineLife {
		return result, false
	}
	data, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(data, &result) != nil {
		return lang.Result{}, false
	}
	testrun.Bind(&result)
	return result, true
}

func (p Prover) keep(file string, result lang.Result) error {
	data, err := json.Marshal(result)
	err = errors.Join(err, os.MkdirAll(p.Results, 0o700), os.WriteFile(file, data, 0o600))
	if err != nil {
		return fmt.Errorf("keep the base's test results: %w", err)
	}
	return nil
}
