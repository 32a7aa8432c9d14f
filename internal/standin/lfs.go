package standin

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

const lfsPath = "/info/lfs/objects/"

// lfsObject is an entry in a request to the batch API, and in its answer.
type lfsObject struct {
	ID      string               `json:"oid"`
	Size    int64                `json:"size"`
	Error   *lfsError            `json:"error,omitempty"`
	Actions map[string]lfsAction `json:"actions,omitempty"`
}

type lfsError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

type lfsAction struct {
	Address string            `json:"href"`
	Header  map[string]string `json:"header"`
}

// Pointer is what a repository holds in place of a file in LFS.
func Pointer(content string) string {
	return fmt.Sprintf(
		"version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n",
		sha256.Sum256([]byte(content)),
		len(content),
	)
}

// StoreLFS puts an object on the repository's LFS server.
func (r *Repo) StoreLFS(content string) {
	r.Git(
		"update-ref",
		fmt.Sprintf("refs/lfs/%x", sha256.Sum256([]byte(content))),
		r.feed(content, "hash-object", "-w", "--stdin"),
	)
}

// serveLFS answers the batch API, and the downloads that it offers.
func (r *Repo) serveLFS(w http.ResponseWriter, request *http.Request, name string) {
	if name != "batch" {
		content, _ := r.git("", "cat-file", "blob", "refs/lfs/"+name)
		_, _ = io.WriteString(w, content)
		return
	}
	var batch struct {
		Objects []lfsObject `json:"objects"`
	}
	_ = json.NewDecoder(request.Body).Decode(&batch) // what does not parse asks for nothing
	for i, object := range batch.Objects {
		_, err := r.git("", "cat-file", "-e", "refs/lfs/"+object.ID)
		if err != nil {
			batch.Objects[i].Error = &lfsError{http.StatusNotFound, "Object does not exist on the server"}
			continue
		}
		header := map[string]string{"Authorization": request.Header.Get("Authorization")}
		batch.Objects[i].Actions = map[string]lfsAction{"download": {r.CloneURL + lfsPath + object.ID, header}}
	}
	_ = json.NewEncoder(w).Encode(batch)
}
