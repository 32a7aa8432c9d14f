package standin

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
)

type (
	changedFile struct {
		Name   string `json:"filename"`
		Status string `json:"status"`
		Patch  string `json:"patch,omitempty"`
	}
	shownCommit struct {
		SHA    string `json:"sha"`
		Commit struct {
			Message string `json:"message"`
		} `json:"commit"`
		Files []changedFile `json:"files"`
	}
	comparison struct {
		Status string `json:"status"`
	}
	job struct {
		ID         int64  `json:"id"`
		Name       string `json:"name"`
		Conclusion string `json:"conclusion"`
	}
	jobList struct {
		Total int   `json:"total_count"`
		Jobs  []job `json:"jobs"`
	}
)

// WorkflowRun is the id of the one workflow run that a repository's failed jobs all belong to.
const WorkflowRun = 1

// linkRoutes serve what a post may point at.
func (g *GitHub) linkRoutes(mux *http.ServeMux) {
	route(g, mux, "GET ~/commits/{commit}", func(c call, _ none) (shown shownCommit, err error) {
		shown.SHA, err = c.resolve(c.request.PathValue("commit"))
		if err != nil {
			return shown, invalid("No commit found for SHA: " + c.request.PathValue("commit"))
		}
		shown.Commit.Message = c.Git("log", "-1", "--format=%B", shown.SHA)
		shown.Files = c.changedFiles("--root", shown.SHA)
		return shown, nil
	})
	route(g, mux, "GET ~/compare/{ends...}", compare)
	route(g, mux, "GET ~/pulls/{number}/files", func(c call, _ none) ([]changedFile, error) {
		pull, err := c.issue()
		if err != nil {
			return nil, err
		}
		return page(c, c.changedFiles(pull.Base.SHA, pull.Head.SHA))
	})
	route(g, mux, "GET ~/actions/runs/{id}/jobs", func(c call, _ none) (jobList, error) {
		if c.number("id") != WorkflowRun {
			return jobList{}, errNotFound
		}
		jobs := []job{}
		for _, check := range c.checks {
			if check.log != "" {
				jobs = append(jobs, job{check.ID, check.Name, check.Conclusion})
			}
		}
		return jobList{len(jobs), jobs}, nil
	})
	// As on GitHub, an attachment's address only leads to where it is stored.
	mux.HandleFunc("GET /user-attachments/", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/stored"+r.URL.Path, http.StatusFound)
	})
	mux.HandleFunc("GET /stored/", func(w http.ResponseWriter, r *http.Request) {
		content, found := g.uploads.Load(strings.TrimPrefix(r.URL.Path, "/stored"))
		if !found || r.Header.Get("Authorization") != "" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, content)
	})
}

func compare(c call, _ none) (comparison, error) {
	from, to, _ := strings.Cut(c.request.PathValue("ends"), "...")
	base, baseErr := c.resolve(from)
	head, headErr := c.resolve(to)
	if baseErr != nil || headErr != nil {
		return comparison{}, errNotFound
	}
	switch common := c.Git("merge-base", base, head); {
	case base == head:
		return comparison{"identical"}, nil
	case common == head:
		return comparison{"behind"}, nil
	case common == base:
		return comparison{"ahead"}, nil
	}
	return comparison{"diverged"}, nil
}

// Upload stores an attachment, and gives its address. As on GitHub, an image's has no name.
func (g *GitHub) Upload(name, content string) (address string) {
	var id int64
	g.With(func() { id = g.nextID() })
	path := fmt.Sprintf("/user-attachments/files/%d/%s", id, name)
	if name == "" {
		path = "/user-attachments/assets/" + strings.ToLower(rand.Text())
	}
	g.uploads.Store(path, content)
	return g.URL + path
}
