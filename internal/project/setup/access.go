package setup

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox/proxy"
)

// Access is the private code that a repository's set-ups may fetch. The zero value allows none.
type Access struct {
	// Site is the address of the server that has the repositories, and Reads holds patterns of their owner/name.
	Site  *url.URL
	Reads []string
	// Account owns the repository, and is spelt as GitHub spells it.
	Account string
	// Find gives one of them, with a token that can only read, or proxy.ErrNotAllowed.
	Find       func(ctx context.Context, name string) (gitops.Remote, error)
	Registries []config.Registry
	// Withheld is set if the repository would have had access, were it not public.
	Withheld bool
}

// Key differs between two that allow other things. It is empty if nothing is allowed.
func (a Access) Key() string {
	allowed := slices.Clone(a.Reads)
	for _, registry := range a.Registries {
		allowed = append(allowed, registry.URL)
	}
	if len(allowed) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(allowed, "\n"))))[:16]
}

// Remote gives the repository owner/name, or proxy.ErrNotAllowed.
func (a Access) Remote(ctx context.Context, name string) (gitops.Remote, error) {
	if !config.MatchesRepository(a.Reads, name) {
		return gitops.Remote{}, proxy.ErrNotAllowed
	}
	return a.Find(ctx, name)
}

// addTo gives a proxy the credentials.
func (a Access) addTo(rules proxy.Rules) (proxy.Rules, error) {
	for _, registry := range a.Registries {
		address, err := url.Parse(registry.URL)
		if err != nil {
			return rules, fmt.Errorf("read the address of a registry: %w", err)
		}
		rules.Registries = append(rules.Registries, proxy.Mirror{URL: address, Login: registry.Authorization()})
	}
	if len(a.Reads) > 0 {
		rules.Git = a.git()
	}
	return rules, nil
}

func (a Access) git() *proxy.Git {
	var owners []string
	for _, pattern := range a.Reads {
		owner, _, _ := strings.Cut(pattern, "/")
		owners = append(owners, owner)
		if strings.EqualFold(owner, a.Account) { // git tells letter cases apart, and projects copy GitHub's
			owners = append(owners, a.Account)
		}
	}
	slices.Sort(owners)
	return &proxy.Git{Site: a.Site, Owners: slices.Compact(owners), Find: a.Remote}
}

// env has the package managers fetch the repositories through git. getenv gives what they are told already.
func (a Access) env(getenv func(name string) string) []string {
	if len(a.Reads) == 0 {
		return nil
	}
	var paths []string
	for _, pattern := range a.Reads {
		paths = append(paths, a.Site.Hostname()+"/"+pattern)
	}
	return append(a.git().Env(), known.Gather(func(t *lang.Toolchain) []string {
		if t.Machine.PrivateGit == nil {
			return nil
		}
		return t.Machine.PrivateGit(paths, getenv)
	})...)
}
