package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
)

// gitAlias is the host at which the sandbox asks for other repositories, over plain HTTP.
const gitAlias = "git.invalid"

// ErrNotAllowed means that a repository is not among those for which a set-up gets credentials.
// It is then fetched without any.
var ErrNotAllowed = errors.New("the operator has not allowed it")

// Git lets a set-up fetch private repositories.
type Git struct {
	// Site is the address of the server that has them, and Owners are their accounts.
	Site   *url.URL
	Owners []string
	// Find gives the repository owner/name, or ErrNotAllowed.
	Find func(ctx context.Context, name string) (gitops.Remote, error)
}

// Env has git ask the proxy for the owners' repositories, in whichever way a project writes their addresses.
func (g Git) Env() (env []string) {
	host := g.Site.Hostname()
	starts := []string{
		g.Site.Scheme + "://" + g.Site.Host + "/", "https://" + host + "/", "https://git@" + host + "/",
		"git://" + host + "/", "ssh://git@" + host + "/", "git@" + host + ":",
	}
	count := 0
	for _, owner := range g.Owners {
		for _, spelling := range slices.Compact([]string{owner, strings.ToLower(owner)}) {
			for _, start := range starts {
				env = append(env,
					fmt.Sprintf("GIT_CONFIG_KEY_%d=url.http://%s/%s/.insteadOf", count, gitAlias, spelling),
					fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s%s/", count, start, spelling))
				count++
			}
		}
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count))
}

// fetchRequest matches the two requests of a fetch, and nothing of a push.
var fetchRequest = regexp.MustCompile(
	`^(?:GET|POST) /([\w-]+/[\w.-]+?)(?:\.git)?/(info/refs\?service=git-upload-pack|git-upload-pack)$`)

func (p *Proxy) serveGit(w http.ResponseWriter, r *http.Request) {
	match := fetchRequest.FindStringSubmatch(r.Method + " " + r.URL.RequestURI())
	if match == nil {
		http.Error(w, "A set-up may only fetch.", http.StatusForbidden)
		return
	}
	name, service := match[1], match[2]
	target, login, err := p.rules.Git.locate(r.Context(), name, service)
	if errors.Is(err, ErrNotAllowed) { // it may be public
		p.note(p.anonymous, name)
		http.Redirect(w, r, p.rules.Git.Site.JoinPath(name+".git").String()+"/"+service, http.StatusFound)
		return
	}
	var dial dialer
	if err == nil {
		dial, err = p.connect(r.Context(), target, true)
	}
	if err != nil { // git shows a text to whoever ran it
		http.Error(w, fmt.Sprintf("Huginn cannot read %s: %v", name, err), http.StatusForbidden)
		return
	}
	forward(w, r, target, login, dial)
}

func (g Git) locate(ctx context.Context, name, service string) (target *url.URL, login string, err error) {
	remote, err := g.Find(ctx, name)
	if err != nil {
		return nil, "", err
	}
	token, err := remote.Token(ctx, false)
	if err != nil {
		return nil, "", err
	}
	target, err = url.Parse(remote.URL + "/" + service)
	return target, basic(url.UserPassword("x-access-token", token)), err
}
