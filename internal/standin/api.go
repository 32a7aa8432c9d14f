package standin

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// refusal is an answer other than success.
type refusal struct {
	status  int
	Message string `json:"message"`
}

func (r refusal) Error() string { return r.Message }

var errNotFound = refusal{http.StatusNotFound, "Not Found"}

func invalid(message string) error { return refusal{http.StatusUnprocessableEntity, message} }

// call is one request, and the repository that its token reaches.
type call struct {
	*Repo
	request *http.Request
	header  http.Header
	// by is the login of whose token it is.
	by string
}

func (c call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.request.PathValue(name), 10, 64)
	return n
}

// none is the body of a request that has none.
type none struct{}

// route serves a pattern under the lock. Those below /app are for the App itself, and the rest for a token.
func route[In, Out any](g *GitHub, mux *http.ServeMux, pattern string, serve func(call, In) (Out, error)) {
	address := strings.NewReplacer(" /", " /api/", " ~", " /api/v3/repos/example/{repo}").Replace(pattern)
	mux.HandleFunc(address, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		_ = json.NewDecoder(r.Body).Decode(&in) // what is missing is refused by its route
		g.Lock()
		defer g.Unlock()
		c, err := g.admit(r)
		w.Header().Set("X-RateLimit-Remaining", fmt.Sprint(5000-len(g.requests)%5000))
		c.header = w.Header()
		if err == nil {
			out, err = serve(c, in)
		}
		if err == nil {
			answer(w, successOf(pattern), out)
			return
		}
		refused, ok := errors.AsType[refusal](err)
		if !ok {
			refused = refusal{http.StatusInternalServerError, err.Error()}
		}
		answer(w, refused.status, refused)
	})
}

// successOf is the status of a route's success. A POST creates something, with two exceptions.
func successOf(pattern string) int {
	if !strings.HasPrefix(pattern, "POST") || pattern == "POST /graphql" || strings.HasSuffix(pattern, "/reviews") {
		return http.StatusOK
	}
	return http.StatusCreated
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

// NoRoute is the message for a call that the stand-in does not serve.
const NoRoute = "The stand-in does not serve this call."

func (g *GitHub) admit(r *http.Request) (call, error) {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.HasPrefix(r.URL.Path, "/api/v3/app-manifests/") {
		return call{request: r}, nil
	} else if strings.HasPrefix(r.URL.Path, "/api/v3/app") || strings.HasSuffix(r.URL.Path, "/installation") {
		_, err := jwt.Parse(credential, func(*jwt.Token) (any, error) { return &g.key.PublicKey, nil })
		if err == nil {
			return call{request: r}, nil
		}
		return call{}, refusal{http.StatusUnauthorized, "A JSON web token could not be decoded"}
	}
	for name, repo := range g.repos {
		asked := r.PathValue("repo")
		if repo.ID == g.tokens[credential] && asked != "" && asked != name {
			return call{}, errNotFound
		} else if repo.ID == g.tokens[credential] {
			return call{Repo: repo, request: r, by: cmp.Or(g.people[credential], Bot)}, nil
		}
	}
	return call{}, refusal{http.StatusUnauthorized, "Bad credentials"}
}

func (g *GitHub) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/git/{repo}/", g.serveGit)
	mux.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusNotFound, refusal{Message: NoRoute})
	})
	g.appRoutes(mux)
	g.registrationRoutes(mux)
	g.signInRoutes(mux)
	g.issueRoutes(mux)
	g.listRoutes(mux)
	g.personalRoutes(mux)
	g.pullRoutes(mux)
	g.checkRoutes(mux)
	g.dataRoutes(mux)
	g.branchRoutes(mux)
	g.historyRoutes(mux)
	g.linkRoutes(mux)
	route(g, mux, "POST /graphql", graphQL)
	return mux
}

type token struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires_at"`
}

func (g *GitHub) mint(repo int64) string {
	made := "ghs_" + rand.Text() + rand.Text()
	g.tokens[made] = repo
	g.issued = append(g.issued, made)
	return made
}

// Token makes one that reaches the repository, for a client other than the App.
func (r *Repo) Token() (made string) {
	r.hub.With(func() { made = r.hub.mint(r.ID) })
	return made
}

// Writable reports whether the App has asked for a token with all its permissions on the repository.
func (r *Repo) Writable() (asked bool) {
	r.hub.With(func() { asked = slices.Contains(r.hub.writable, r.ID) })
	return asked
}

func (g *GitHub) appRoutes(mux *http.ServeMux) {
	route(g, mux, "POST /v3/app/installations/1/access_tokens", func(_ call, in struct {
		Repositories []int64           `json:"repository_ids"`
		Names        []string          `json:"repositories"`
		Permissions  map[string]string `json:"permissions"`
	},
	) (token, error) {
		for _, name := range in.Names {
			repo := g.repos[name]
			if repo != nil {
				in.Repositories = append(in.Repositories, repo.ID)
			}
		}
		if in.Repositories == nil && in.Names == nil { // it is for all of them
			for _, repo := range g.repos {
				in.Repositories = append(in.Repositories, repo.ID)
			}
		}
		if len(in.Repositories) != 1 {
			return token{}, invalid("The stand-in only makes tokens for one repository.")
		}
		made := g.mint(in.Repositories[0])
		if in.Permissions == nil {
			g.writable = append(g.writable, in.Repositories[0])
		}
		return token{made, time.Now().Add(time.Hour)}, nil
	})
	route(g, mux, "GET /v3/app/hook/deliveries", func(call, none) ([]delivery, error) {
		listed := []delivery{}
		for _, d := range slices.Backward(g.deliveries) {
			d.Request.Payload = nil
			listed = append(listed, d)
		}
		return listed, nil
	})
	route(g, mux, "GET /v3/app/hook/deliveries/{id}", func(c call, _ none) (delivery, error) {
		i := slices.IndexFunc(g.deliveries, func(d delivery) bool { return d.ID == c.number("id") })
		if i >= 0 {
			return g.deliveries[i], nil
		}
		return delivery{}, errNotFound
	})
	route(
		g,
		mux,
		"GET /v3/users/{login}",
		func(c call, _ none) (User, error) { return user(c.request.PathValue("login")), nil },
	)
	route(g, mux, "GET ~/collaborators/{login}/permission", func(c call, _ none) (permissionLevel, error) {
		level, known := c.access[c.request.PathValue("login")]
		if !known {
			return permissionLevel{}, errNotFound
		}
		return permissionLevel{Permission: level, User: user(c.request.PathValue("login"))}, nil
	})
}

type permissionLevel struct {
	Permission string `json:"permission"`
	User       User   `json:"user"`
}

// page cuts a list as the request asks.
func page[T any](c call, all []T) ([]T, error) {
	size, _ := strconv.Atoi(c.request.FormValue("per_page"))
	number, _ := strconv.Atoi(c.request.FormValue("page"))
	size = min(cmp.Or(size, 30), 100)
	number = max(number, 1)
	if number*size < len(all) {
		c.header.Set("Link", fmt.Sprintf(`<%s?page=%d>; rel="next"`, c.request.URL.Path, number+1))
	}
	// An empty list is [], and never null.
	return append([]T{}, all[min((number-1)*size, len(all)):min(number*size, len(all))]...), nil
}

func (c call) issue() (*Issue, error) {
	n := int(c.number("number"))
	if n >= 1 && n <= len(c.issues) {
		return c.issues[n-1], nil
	}
	return nil, errNotFound
}

func (c call) pull() (*Issue, error) {
	issue, err := c.issue()
	if err != nil || issue.IsPull == nil {
		return nil, errNotFound
	}
	return issue, nil
}

func (c call) comment(list []*Comment) (*Comment, error) {
	i := slices.IndexFunc(list, func(comment *Comment) bool { return comment.ID == c.number("id") })
	if i >= 0 {
		return list[i], nil
	}
	return nil, errNotFound
}

func fits(body string) error {
	if len(body) > 65535 {
		return invalid("Body is too long")
	}
	return nil
}

func (c call) edit(list []*Comment, body string) (*Comment, error) {
	comment, err := c.comment(list)
	err = cmp.Or(err, fits(body))
	if err != nil {
		return nil, err
	}
	comment.Body = body
	if comment.State == "" { // a review has no such time
		comment.Updated = time.Now()
	}
	return comment, nil
}

func (g *GitHub) issueRoutes(mux *http.ServeMux) {
	route(g, mux, "GET ~/issues/{number}", func(c call, _ none) (*Issue, error) { return c.issue() })
	route(
		g,
		mux,
		"GET ~/issues/{number}/comments",
		func(c call, _ none) ([]Comment, error) { return page(c, pick(c.comments, on(int(c.number("number"))))) },
	)
	route(g, mux, "POST ~/issues/{number}/comments", func(c call, in Comment) (*Comment, error) {
		issue, err := c.issue()
		if err != nil {
			return nil, err
		}
		err = fits(in.Body)
		if err != nil {
			return nil, err
		}
		comment := c.add(&c.comments, issue.Number, c.by, in)
		g.echo(c.event("issue_comment", c.by, event{Action: "created", Issue: issue, Comment: comment}))
		return comment, nil
	})
	route(
		g,
		mux,
		"PATCH ~/issues/comments/{id}",
		func(c call, in Comment) (*Comment, error) { return c.edit(c.comments, in.Body) },
	)
	route(g, mux, "POST ~/{kind}/comments/{id}/reactions", func(call, none) (none, error) { return none{}, nil })
}
