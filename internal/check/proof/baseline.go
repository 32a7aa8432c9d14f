package proof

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
)

const wholeSuite = "whole suite"

// baselineLife bounds how long results are believed, since toolchains and dates move on.
const baselineLife = 24 * time.Hour

func (l *lab) wholeSuite(ctx context.Context, v version) (results, error) {
	return l.run(ctx, wholeSuite, v, testrun.Request{Timeout: l.Settings.Proof.SuiteTimeout})
}

// baseline is the whole suite's results at the base, from an earlier proof if there was one.
func (l *lab) baseline(ctx context.Context) (results, error) {
	key, err := json.Marshal(struct {
		Version  int
		Base     string
		Suites   []config.Suite
		Settings config.Repository
	}{1, l.base, l.suites, l.Settings})
	if err != nil {
		return nil, err
	}
	kept := filepath.Join(l.Results, fmt.Sprintf("%x.json", sha256.Sum256(key)))
	var ran results
	if info, err := os.Stat(kept); err == nil && time.Since(info.ModTime()) < baselineLife {
		if data, err := os.ReadFile(kept); err == nil && json.Unmarshal(data, &ran) == nil && len(ran) == len(l.suites) {
			l.tabulate(wholeSuite, l.baseVersion(), ran)
			return ran, nil
		}
	}
	if ran, err = l.wholeSuite(ctx, l.baseVersion()); err != nil {
		return nil, err
	}
	if _, passing := ran.problem(testrun.Environment, testrun.Incomplete); passing { // the operator may mend it
		return ran, nil
	}
	data, err := json.Marshal(ran)
	// A reader that finds half a file takes it for none.
	if err := errors.Join(err, os.MkdirAll(l.Results, 0o700), os.WriteFile(kept, data, 0o600)); err != nil {
		return nil, fmt.Errorf("keep the base's test results: %w", err)
	}
	return ran, nil
}
