package standin

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// The App's credentials for signing people in.
const (
	ClientID     = "Iv23liStandIn"
	ClientSecret = "client-secret-0f-the-stand-in"
)

// signIns is the state of the web flow.
type signIns struct {
	// callbacks are the App's callback URLs.
	callbacks []string
	// codes are those that have yet to be exchanged.
	codes map[string]authorisation
	// users maps user access tokens to their owners.
	users map[string]string
}

type authorisation struct{ login, challenge string }

// AllowCallback adds a callback URL to the App's settings.
func (g *GitHub) AllowCallback(address string) {
	g.With(func() { g.callbacks = append(g.callbacks, address) })
}

// RevokeAuthorisation ends all of a person's user access tokens.
func (g *GitHub) RevokeAuthorisation(login string) {
	g.With(func() { maps.DeleteFunc(g.users, func(_, owner string) bool { return owner == login }) })
}

// UserTokens lists the user access tokens that still work.
func (g *GitHub) UserTokens() (tokens []string) {
	g.With(func() { tokens = slices.Collect(maps.Keys(g.users)) })
	return tokens
}

// SetAccess gives a person the permission admin, write, read or none.
func (r *Repo) SetAccess(login, level string) { r.hub.With(func() { r.access[login] = level }) }

func defaultAccess() map[string]string {
	return map[string]string{Maintainer: "admin", Colleague: "write", Stranger: "read"}
}

type (
	installationList struct {
		Total         int   `json:"total_count"`
		Installations []ref `json:"installations"`
	}
	reachableList struct {
		Total int         `json:"total_count"`
		Repos []reachable `json:"repositories"`
	}
	reachable struct {
		*Repo
		Permissions map[string]bool `json:"permissions"`
	}
)

func (g *GitHub) signInRoutes(mux *http.ServeMux) {
	g.codes = map[string]authorisation{}
	g.users = map[string]string{}
	mux.HandleFunc("GET /login/oauth/authorize", g.authorise)
	mux.HandleFunc("POST /login/oauth/access_token", g.exchange)
	mux.HandleFunc("DELETE /api/v3/applications/"+ClientID+"/token", g.revoke)
	g.userRoute(mux, "/user", func(c call) any { return user(c.by) })
	g.userRoute(mux, "/user/installations", func(c call) any {
		if len(g.reachableBy(c.by)) == 0 {
			return installationList{0, []ref{}}
		}
		return installationList{1, []ref{{1}}}
	})
	g.userRoute(mux, "/user/installations/1/repositories", func(c call) any {
		all := g.reachableBy(c.by)
		listed, _ := page(c, all) // it does not fail
		return reachableList{len(all), listed}
	})
}

// userRoute serves a path to user access tokens alone.
func (g *GitHub) userRoute(mux *http.ServeMux, path string, serve func(call) any) {
	mux.HandleFunc("GET /api/v3"+path, func(w http.ResponseWriter, r *http.Request) {
		g.Lock()
		defer g.Unlock()
		login := g.users[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		if login == "" {
			answer(w, http.StatusUnauthorized, refusal{Message: "Bad credentials"})
			return
		}
		answer(w, http.StatusOK, serve(call{request: r, header: w.Header(), by: login}))
	})
}

func (g *GitHub) reachableBy(login string) (repos []reachable) {
	for _, name := range slices.Sorted(maps.Keys(g.repos)) {
		level := g.repos[name].access[login]
		if level != "" && level != "none" {
			permissions := map[string]bool{"pull": true, "push": level != "read", "admin": level == "admin"}
			repos = append(repos, reachable{g.repos[name], permissions})
		}
	}
	return repos
}

// authorise is the page on which a person lets the App know them. It has a link for each person, and one to decline.
func (g *GitHub) authorise(w http.ResponseWriter, r *http.Request) {
	g.Lock()
	defer g.Unlock()
	query := r.URL.Query()
	if query.Get("client_id") != ClientID || !slices.Contains(g.callbacks, query.Get("redirect_uri")) ||
		query.Get("code_challenge_method") != "S256" {
		http.Error(w, "The redirect_uri is not associated with this application.", http.StatusNotFound)
		return
	}
	link := func(id string, values url.Values) {
		values.Set("state", query.Get("state"))
		back := html.EscapeString(query.Get("redirect_uri") + "?" + values.Encode())
		fmt.Fprintf(w, `<p><a id="%s" href="%s">%[1]s</a>`, id, back)
	}
	fmt.Fprint(w, "<!doctype html>")
	for _, login := range []string{Maintainer, Colleague, Stranger} {
		code := rand.Text()
		g.codes[code] = authorisation{login, query.Get("code_challenge")}
		link(login, url.Values{"code": {code}})
	}
	link("decline", url.Values{"error": {"access_denied"}})
}

// exchange answers as GitHub does: in the form of a query, and with the status 200 also for an error.
func (g *GitHub) exchange(w http.ResponseWriter, r *http.Request) {
	g.Lock()
	defer g.Unlock()
	given, known := g.codes[r.FormValue("code")]
	digest := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	reply := url.Values{}
	switch {
	case r.FormValue("client_id") != ClientID || r.FormValue("client_secret") != ClientSecret:
		reply.Set("error", "incorrect_client_credentials")
	case !known || base64.RawURLEncoding.EncodeToString(digest[:]) != given.challenge:
		reply.Set("error", "bad_verification_code")
	default:
		made := "ghu_" + rand.Text() + rand.Text()
		delete(g.codes, r.FormValue("code"))
		g.users[made] = given.login
		g.issued = append(g.issued, made)
		reply = url.Values{
			"access_token": {made}, "token_type": {"bearer"}, "expires_in": {"28800"},
			"refresh_token": {"ghr_" + rand.Text()},
		}
	}
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
	fmt.Fprint(w, reply.Encode())
}

func (g *GitHub) revoke(w http.ResponseWriter, r *http.Request) {
	var in struct {
		Token string `json:"access_token"`
	}
	id, secret, _ := r.BasicAuth()
	if json.NewDecoder(r.Body).Decode(&in) != nil || id != ClientID || secret != ClientSecret {
		answer(w, http.StatusUnprocessableEntity, refusal{Message: "Validation Failed"})
		return
	}
	g.With(func() { delete(g.users, in.Token) })
	w.WriteHeader(http.StatusNoContent)
}
