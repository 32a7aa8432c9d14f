package setup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/proxy"
	"github.com/huginn-bot/huginn/internal/text"
)

// timeLimit bounds one command of a set-up.
const timeLimit = 20 * time.Minute

// session is one set-up while it runs.
type session struct {
	*Installer
	sandbox   *sandbox.Sandbox
	deps      *installed
	commit    string
	network   *proxy.Proxy
	workspace *gitops.Workspace
	box       *sandbox.Box
	cache     sandbox.Store
	// trust holds the variables with which commands trust the proxy's certificate.
	trust []string

	// prepared holds the steps that several parts share, once they have run.
	prepared map[[2]string]bool
	// added names the tools that were installed because an install lacked them.
	added []string
	// builders are the steps that were seen to add files of the project's own to the work tree.
	builders []builder
}

// begin gives a set-up its checkout, which the caller removes, and its toolchains.
func (i *Installer) begin(ctx context.Context, deps *installed, commit string, rules proxy.Rules) (*session, error) {
	rules, err := i.Access.addTo(rules)
	if err != nil {
		return nil, err
	}
	network, err := proxy.New(rules)
	if err != nil {
		return nil, err
	}
	workspace, err := i.Mirror.Checkout(ctx, filepath.Join(deps.dir, "checkout"), commit)
	if err != nil {
		return nil, err
	}
	s := &session{
		Installer: i,
		sandbox:   i.Machine.Sandbox,
		deps:      deps,
		commit:    commit,
		network:   network,
		workspace: workspace,
		cache:     i.setupCache(ctx, commit),
		prepared:  map[[2]string]bool{},
	}
	err = s.reopen()
	if err == nil && network.Authority() != nil {
		s.trust, err = s.box.Trust(network.Authority())
	}
	if err == nil {
		err = s.provideTools(ctx)
	}
	if err != nil {
		_ = workspace.Remove()
		return nil, err
	}
	return s, nil
}

func (i *Installer) install(ctx context.Context, deps *installed, commit string, rules proxy.Rules) error {
	s, err := i.begin(ctx, deps, commit, rules)
	if err != nil {
		return err
	}
	defer func() { _ = s.workspace.Remove() }()
	err = s.runAll(ctx)
	var refused []string
	deps.Hosts, refused = s.network.Hosts()
	if len(refused) > 0 {
		s.note("The set-up was not allowed to reach %s.", strings.Join(refused, ", "))
	}
	failed, ok := errors.AsType[*sandbox.SetupError](err)
	if ok || deps.Partial {
		s.noteMissingAccess()
	}
	if ok {
		failed.Output = strings.Join(slices.Concat(deps.recipe.unreadable, []string{failed.Output}, deps.Notes), "\n")
	}
	if err != nil {
		return err
	}
	deps.Products, err = keep(ctx, s.workspace, s.box)
	if err != nil {
		return err
	}
	return s.findBuilds(ctx)
}

// reopen gives the commands that follow the tools that have been installed.
func (s *session) reopen() (err error) {
	options := s.options(*s.deps)
	options.Deps.Write = true
	options.Cache = s.cache
	s.box, err = s.sandbox.Open(s.workspace, options)
	return err
}

// runAll fails if nothing could be installed. Where one of several parts fails, the others' tests can still run.
func (s *session) runAll(ctx context.Context) error {
	var failures []*sandbox.SetupError
	anyInstalled := false
	for _, part := range s.deps.recipe.Parts {
		err := s.runPart(ctx, part)
		failed, ok := errors.AsType[*sandbox.SetupError](err)
		if ok {
			failures = append(failures, failed)
		} else if err != nil {
			return err
		} else if len(part.Install) > 0 {
			anyInstalled = true
		}
	}
	if len(failures) > 0 && !anyInstalled {
		return failures[0]
	}
	for _, failed := range failures {
		s.deps.Partial = true
		s.noteFailure(failed)
	}
	for _, step := range s.deps.recipe.Setup {
		err := s.runInstall(ctx, step)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) prepare(ctx context.Context, part lang.Part) error {
	for _, step := range part.Prepare {
		key := [2]string{step.Dir, step.Line}
		if s.prepared[key] {
			continue
		}
		s.prepared[key] = true
		err := s.run(ctx, step, func(string) {})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) runPart(ctx context.Context, part lang.Part) error {
	err := s.prepare(ctx, part)
	if err != nil {
		return err
	}
	for _, step := range part.Install {
		if step.WarmsUp && s.isEarlier(ctx, s.commit) {
			continue
		}
		err := s.runInstall(ctx, step)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) runInstall(ctx context.Context, step lang.Step) error {
	err := s.run(ctx, step, s.progress)
	if err != nil {
		return err
	}
	return s.observe(ctx, step)
}

// run tries a step's lines in turn. The first one's failure is the one that is told.
func (s *session) run(ctx context.Context, step lang.Step, announce func(line string)) error {
	var first *sandbox.SetupError
	for _, line := range append([]string{step.Line}, step.Else...) {
		announce(line)
		said, worked, err := s.shellWithTools(ctx, step.Dir, line)
		switch {
		case err != nil:
			return err
		case worked && first != nil:
			s.deps.Replaced = append(s.deps.Replaced, *first)
			s.note(
				"`%s` failed, so `%s` was used. %s",
				text.Line(first.Command, 200),
				text.Line(line, 200),
				lang.FirstError(first.Output),
			)
			return nil
		case worked:
			return nil
		case first == nil:
			first = &sandbox.SetupError{Command: lang.FromRoot(step.Dir, line), Output: said}
		}
	}
	return s.goOnWithout(ctx, step, first, announce)
}

// goOnWithout installs what it can in place of an install that has failed. It gives that failure if the set-up cannot
// do without the rest.
func (s *session) goOnWithout(
	ctx context.Context, step lang.Step, failed *sandbox.SetupError, announce func(line string),
) error {
	installedSome := false
	if step.Partly != "" && regexp.MustCompile(step.PartlyIf).MatchString(failed.Output) {
		announce(step.Partly)
		var err error
		_, installedSome, err = s.shell(ctx, step.Dir, step.Partly, s.network)
		if err != nil {
			return err
		}
	}
	switch {
	case installedSome:
		const partly = "`%s` failed, so only those of its packages were installed that could be. %s"
		s.note(partly, text.Line(failed.Command, 200), lang.FirstError(failed.Output))
		s.deps.Partial = true
	case step.Optional:
		s.noteFailure(failed)
	default:
		return failed
	}
	if !step.WarmsUp {
		s.deps.Failures = append(s.deps.Failures, *failed)
	}
	return nil
}

// shell runs a line with the network that a proxy allows.
func (s *session) shell(
	ctx context.Context,
	dir, line string,
	network http.Handler,
) (said string, worked bool, err error) {
	var output text.Ends
	command := sandbox.Command{
		Args:    sandbox.Shell(line),
		Dir:     dir,
		Stdout:  &output,
		Stderr:  &output,
		Timeout: timeLimit,
		Proxy:   network,
	}
	if network != nil {
		command.Env = s.onlineEnv()
	}
	result, err := s.box.Run(ctx, command)
	if result.TimedOut {
		fmt.Fprintf(&output, "\nIt was killed after %v.", timeLimit)
	}
	return shorten(text.Terminal(output.String())), err == nil && result.ExitCode == 0, err
}

// shorten keeps the line that says most about a failure, which an installer often follows with a long traceback.
func shorten(output string) string {
	short := text.Cut(output, lang.MaxOutput)
	reason := lang.FirstError(output)
	if lang.FirstError(short) == reason {
		return short
	}
	return reason + "\n" + short
}

// onlineEnv holds the variables for a command that has the network. Later ones override earlier ones.
func (s *session) onlineEnv() []string {
	online := known.Gather(func(t *lang.Toolchain) []string { return t.Machine.Online })
	env := slices.Concat(s.box.Expand(online), s.Machine.registries.Env, s.trust)
	for _, toolchain := range known.Toolchains() {
		if toolchain.Machine.Dated != nil && !s.date.IsZero() {
			env = append(env, toolchain.Machine.Dated(s.date))
		}
	}
	getenv := func(name string) string { return s.box.GetenvWith(env, name) }
	return append(env, s.Access.env(getenv)...)
}

// noteMissingAccess says what private code a set-up that has failed was not given.
func (s *session) noteMissingAccess() {
	if s.Access.Withheld {
		s.note("This repository is public, so its set-up gets no private repository or registry.")
	}
	anonymous := s.network.Anonymous()
	if len(anonymous) > 0 {
		s.note("The set-up has no credentials for %s. If that is private, "+
			"the operator has to list it under `reads`, and install the App there.",
			text.Line(strings.Join(anonymous, ", "), 300))
	}
}

func (s *session) progress(doing string) {
	if s.Progress != nil {
		s.Progress(text.Line(doing, 200))
	}
}

func (s *session) note(format string, args ...any) {
	s.deps.Notes = append(s.deps.Notes, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (s *session) noteFailure(failed *sandbox.SetupError) {
	s.note(
		"The set-up went on although `%s` failed. %s",
		text.Line(failed.Command, 200),
		lang.FirstError(failed.Output),
	)
}
