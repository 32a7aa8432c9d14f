package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

type checkList struct {
	Total  int     `json:"total_count"`
	Checks []Check `json:"check_runs"`
}

func (g *GitHub) checkRoutes(mux *http.ServeMux) {
	route(g, mux, "POST ~/check-runs", func(c call, in Check) (*Check, error) {
		_, err := c.git("", "cat-file", "-e", in.HeadSHA)
		if err != nil {
			return nil, invalid("No commit found for SHA")
		}
		in.ID = g.nextID()
		in.App = ref{AppID}
		in.Status = cmp.Or(in.Status, "queued")
		c.checks = append(c.checks, &in)
		return &in, fits(in.Output.Summary)
	})
	route(g, mux, "GET ~/check-runs/{id}", func(c call, _ none) (*Check, error) { return c.check() })
	route(g, mux, "PATCH ~/check-runs/{id}", func(c call, in Check) (*Check, error) {
		check, err := c.check()
		if err != nil {
			return nil, err
		}
		check.Status = cmp.Or(in.Status, check.Status)
		check.Conclusion = in.Conclusion
		check.Output = in.Output
		return check, fits(in.Output.Summary)
	})
	route(g, mux, "GET ~/commits/{commit}/check-runs", listChecks)
	route(g, mux, "GET ~/actions/jobs/{id}/logs", func(c call, _ none) (none, error) {
		c.header.Set("Location", fmt.Sprintf("%s/logs/%s/%d", g.URL, c.Name, c.number("id")))
		return none{}, refusal{http.StatusFound, "Found"}
	})
	mux.HandleFunc("GET /logs/{repo}/{id}", func(w http.ResponseWriter, r *http.Request) {
		g.Lock()
		defer g.Unlock()
		for _, check := range g.repos[r.PathValue("repo")].checks {
			if fmt.Sprint(check.ID) == r.PathValue("id") && r.Header.Get("Authorization") == "" {
				fmt.Fprint(w, check.log)
			}
		}
	})
}

func (c call) check() (*Check, error) {
	i := slices.IndexFunc(c.checks, func(check *Check) bool { return check.ID == c.number("id") })
	if i < 0 {
		return nil, errNotFound
	}
	return c.checks[i], nil
}

// listChecks gives only the latest of an App's check runs that have one name, unless the filter is "all".
func listChecks(c call, _ none) (checkList, error) {
	name, all := c.request.FormValue("check_name"), c.request.FormValue("filter") == "all"
	checks := pick(c.checks, func(check *Check) bool {
		replaced := slices.ContainsFunc(c.checks, func(other *Check) bool {
			return other.ID > check.ID && other.HeadSHA == check.HeadSHA && other.Name == check.Name &&
				other.App == check.App
		})
		return check.HeadSHA == c.request.PathValue("commit") && (name == "" || check.Name == name) &&
			(all || !replaced)
	})
	listed, err := page(c, checks)
	return checkList{len(checks), listed}, err
}
