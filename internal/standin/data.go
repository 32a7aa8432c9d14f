package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
)

type (
	object struct {
		SHA string `json:"sha"`
	}
	file struct {
		Type     string `json:"type,omitempty"`
		Name     string `json:"name,omitempty"`
		Path     string `json:"path,omitempty"`
		Size     int    `json:"size,omitempty"`
		Encoding string `json:"encoding,omitempty"`
		Content  []byte `json:"content,omitempty"`
		SHA      string `json:"sha,omitempty"`
	}
	newTree struct {
		Base string `json:"base_tree"`
		Tree []struct{ Path, Mode, SHA string }
	}
	newCommit struct {
		Message, Tree string
		Parents       []string
		Author        json.RawMessage
	}
	newRef struct {
		Ref, SHA string
		Force    bool
	}
)

// dataRoutes are those that read and make git's objects.
func (g *GitHub) dataRoutes(mux *http.ServeMux) {
	route(g, mux, "GET ~/contents/{path...}", contents)
	route(g, mux, "POST ~/git/blobs", func(c call, in file) (object, error) {
		return object{c.feed(string(in.Content), "hash-object", "-w", "--stdin")}, nil
	})
	route(g, mux, "POST ~/git/trees", func(c call, in newTree) (object, error) {
		var entries strings.Builder
		for _, entry := range in.Tree {
			fmt.Fprintf(
				&entries,
				"%s %s\t%s\n",
				map[bool]string{true: "0", false: entry.Mode}[entry.SHA == ""],
				cmp.Or(entry.SHA, in.Base),
				entry.Path,
			)
		}
		c.Git("read-tree", in.Base)
		c.feed(entries.String(), "update-index", "--index-info")
		return object{c.Git("write-tree")}, nil
	})
	route(g, mux, "POST ~/git/commits", func(c call, in newCommit) (object, error) {
		args := []string{"commit-tree", in.Tree}
		for _, parent := range in.Parents {
			args = append(args, "-p", parent)
		}
		made := c.feed(in.Message, args...)
		if in.Author == nil {
			c.signed = append(c.signed, made)
		}
		return object{made}, nil
	})
	route(g, mux, "POST ~/git/refs", func(c call, in newRef) (none, error) {
		_, err := c.git("", "update-ref", in.Ref, in.SHA, "")
		if err != nil {
			return none{}, invalid("Reference already exists")
		}
		return none{}, nil
	})
	route(g, mux, "PATCH ~/git/refs/{ref...}", func(c call, in newRef) (none, error) {
		name := "refs/" + c.request.PathValue("ref")
		_, err := c.git("", "merge-base", "--is-ancestor", name, in.SHA)
		if err != nil && !in.Force {
			return none{}, invalid("Update is not a fast forward")
		}
		c.Git("update-ref", name, in.SHA)
		c.followPush(c.by)
		return none{}, nil
	})
}

func contents(c call, _ none) (json.RawMessage, error) {
	name, revision := c.request.PathValue("path"), cmp.Or(c.request.FormValue("ref"), "HEAD")
	content := c.Read(revision, name)
	if content != Gone {
		return json.Marshal(file{"file", path.Base(name), name, len(content), "base64", []byte(content), ""})
	}
	entries, err := c.git("", "ls-tree", "-z", revision+":"+name)
	if err != nil {
		return nil, errNotFound
	}
	listed := []file{}
	for entry := range strings.SplitSeq(strings.TrimSuffix(entries, "\x00"), "\x00") {
		about, base, _ := strings.Cut(entry, "\t")
		shown := file{Type: "file", Name: base, Path: path.Join(name, base), SHA: strings.Fields(about)[2]}
		if strings.Contains(about, " tree ") {
			shown.Type = "dir"
		}
		listed = append(listed, shown)
	}
	return json.Marshal(listed)
}
