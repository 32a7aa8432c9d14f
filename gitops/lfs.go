package gitops

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Huginn speaks the LFS batch API itself: the git-lfs program would obey the repository's .lfsconfig, and run in its
// work tree.

const (
	maxPointerSize = 1024
	lfsBatchSize   = 100
	lfsDownloads   = 8
	lfsMediaType   = "application/vnd.git-lfs+json"
	lfsHeader      = "version https://git-lfs"
)

var pointerForm = regexp.MustCompile(`^version \S+\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\s*$`)

// lfsObject is what a pointer names.
type lfsObject struct {
	ID   string `json:"oid"`
	Size int64  `json:"size"`
}

// lfsFile is a pointer in a checkout. One that cannot be read has no id.
type lfsFile struct {
	lfsObject
	path     string
	inModule bool
}

func parsePointer(content []byte) (object lfsObject, isPointer bool) {
	match := pointerForm.FindSubmatch(content)
	if match != nil {
		object.ID = string(match[1])
		object.Size, _ = strconv.ParseInt(string(match[2]), 10, 64)
	}
	return object, bytes.HasPrefix(content, []byte(lfsHeader))
}

// in is where a git directory keeps the object.
func (o lfsObject) in(gitDir string) string {
	return filepath.Join(gitDir, "lfs", "objects", o.ID[:2], o.ID[2:4], o.ID)
}

func (o lfsObject) storedIn(gitDir string) bool {
	if o.ID == "" {
		return false
	}
	info, err := os.Stat(o.in(gitDir))
	return err == nil && info.Size() == o.Size
}

// pointers picks those of the files that the attributes give to LFS.
func (m *Mirror) pointers(
	ctx context.Context,
	commit string,
	attributes, files []string,
) (pointers []lfsFile, err error) {
	tree, err := m.Tree(commit)
	if err != nil || len(files) == 0 || !slices.ContainsFunc(attributes, func(name string) bool {
		content, _ := tree.ReadFile(name)
		return bytes.Contains(content, []byte("filter=lfs"))
	}) {
		return nil, err
	}
	err = withIndex(ctx, m.git(), commit, func(git command) error {
		git.stdin = strings.Join(files, "\x00") + "\x00"
		answers, err := git.fields(ctx, "check-attr", "--cached", "-z", "--stdin", "filter")
		for answer := range slices.Chunk(answers, 3) { // path, attribute and value
			if answer[2] != "lfs" {
				continue
			}
			content, _ := tree.ReadFile(answer[0])
			object, isPointer := parsePointer(content)
			if isPointer {
				pointers = append(pointers, lfsFile{lfsObject: object, path: answer[0]})
			}
		}
		return err
	})
	return pointers, err
}

// gatherLFS fetches a source's objects. Small ones go first, so that a data set does not crowd out the fixtures.
func (s *supplier) gatherLFS(ctx context.Context, from source, files []lfsFile, found *contents) {
	slices.SortStableFunc(files, func(a, b lfsFile) int { return cmp.Compare(a.Size, b.Size) })
	var wanted []lfsFile
	fitting, asked := 0, map[string]bool{}
	for ; fitting < len(files) && found.bytes+files[fitting].Size <= s.MaxBytes; fitting++ {
		file := files[fitting]
		found.bytes += file.Size
		if file.ID != "" && !asked[file.ID] && s.failed[file.ID] == nil && !file.storedIn(s.dir) {
			wanted = append(wanted, file)
			asked[file.ID] = true
		}
	}
	for batch := range slices.Chunk(wanted, lfsBatchSize) {
		for i, err := range s.fetchLFS(ctx, from.remote, batch) {
			if err != nil {
				s.failed[batch[i].ID] = cmp.Or(context.Cause(ctx), err)
			}
		}
	}
	for i, file := range files {
		file.path = path.Join(from.at, file.path)
		file.inModule = from.depth > 0
		switch {
		case i >= fitting:
			found.gaps = append(
				found.gaps,
				Gap{Path: file.path, Reason: fmt.Sprintf("a checkout gets only %d MB from LFS", s.MaxBytes>>20)},
			)
		case file.storedIn(s.dir):
			found.files = append(found.files, file)
		default:
			found.gaps = append(
				found.gaps,
				Gap{
					Path:   file.path,
					Reason: cmp.Or(s.failed[file.ID], errors.New("the pointer is not well formed")).Error(),
				},
			)
		}
	}
}

// fetchLFS stores the files' objects, and gives an error or nil for each.
func (s *supplier) fetchLFS(ctx context.Context, remote Remote, files []lfsFile) []error {
	errs := make([]error, len(files))
	if remote.local() {
		gitDir, _ := Clone{remote.URL}.ask(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
		for i, file := range files {
			if s.storeFile(file.lfsObject, file.in(gitDir)) != nil &&
				s.storeFile(file.lfsObject, filepath.Join(remote.URL, file.path)) != nil {
				errs[i] = errors.New("the clone lacks it; run `git lfs fetch` there")
			}
		}
		return errs
	}
	offers, err := askBatch(ctx, remote, files)
	if err != nil {
		return slices.Repeat([]error{err}, len(files))
	}
	var downloads sync.WaitGroup
	slots := make(chan struct{}, lfsDownloads)
	for i, file := range files {
		slots <- struct{}{}
		downloads.Go(func() {
			errs[i] = s.download(ctx, file.lfsObject, offers[file.ID])
			<-slots
		})
	}
	downloads.Wait()
	return errs
}

// lfsOffer is the server's answer about one object.
type lfsOffer struct {
	lfsObject
	Error   struct{ Code int }
	Actions struct {
		Download struct {
			Href   string
			Header map[string]string
		}
	}
}

// lfsStatus is an answer other than success. The server's own words are left out, since they may repeat a credential.
type lfsStatus int

func (s lfsStatus) Error() string {
	return fmt.Sprintf("the LFS server answered %d %s", int(s), http.StatusText(int(s)))
}

func askBatch(ctx context.Context, remote Remote, files []lfsFile) (map[string]lfsOffer, error) {
	var objects []lfsObject
	for _, file := range files {
		objects = append(objects, file.lfsObject)
	}
	body, _ := json.Marshal(
		map[string]any{"operation": "download", "transfers": []string{"basic"}, "objects": objects},
	) // these cannot fail
	var answer struct{ Objects []lfsOffer }
	ask := func(renew bool) error {
		request, err := http.NewRequestWithContext(
			ctx,
			http.MethodPost,
			strings.TrimSuffix(remote.URL, ".git")+".git/info/lfs/objects/batch",
			bytes.NewReader(body),
		)
		if err != nil {
			return err
		}
		request.Header = http.Header{"Accept": {lfsMediaType}, "Content-Type": {lfsMediaType}}
		if remote.Token != nil {
			token, err := remote.Token(ctx, renew)
			if err != nil {
				return err
			}
			request.SetBasicAuth(tokenUser, token)
		}
		stay := &http.Client{
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
		return send(
			stay,
			request,
			func(body io.Reader) error { return json.NewDecoder(io.LimitReader(body, 8<<20)).Decode(&answer) },
		)
	}
	err := ask(false)
	if errors.Is(err, lfsStatus(http.StatusUnauthorized)) {
		err = ask(true)
	}
	offers := map[string]lfsOffer{}
	for _, offer := range answer.Objects {
		offers[offer.ID] = offer
	}
	return offers, err
}

// download goes where the remote says, with the headers that it gives and without the token.
func (s *supplier) download(ctx context.Context, object lfsObject, offer lfsOffer) error {
	if offer.Error.Code != 0 {
		return lfsStatus(offer.Error.Code)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, offer.Actions.Download.Href, nil)
	if err != nil || request.URL.Host == "" {
		return errors.New("the LFS server offered no download")
	}
	for name, value := range offer.Actions.Download.Header {
		request.Header.Set(name, value)
	}
	return send(http.DefaultClient, request, func(body io.Reader) error { return s.store(object, body) })
}

func send(client *http.Client, request *http.Request, read func(body io.Reader) error) error {
	response, err := client.Do(request)
	failed, ok := errors.AsType[*url.Error](err)
	if ok {
		return failed.Err // a download's address is a credential
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return lfsStatus(response.StatusCode)
	}
	return read(response.Body)
}

func (s *supplier) storeFile(object lfsObject, name string) error {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return os.ErrNotExist
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.store(object, file)
}

// store keeps content only if it is what the pointer names.
func (s *supplier) store(object lfsObject, content io.Reader) error {
	name := object.in(s.dir)
	err := os.MkdirAll(filepath.Dir(name), 0o700)
	if err != nil {
		return err
	}
	part, err := os.CreateTemp(filepath.Dir(name), "part-")
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	digest := sha256.New()
	size, err := io.Copy(io.MultiWriter(part, digest), io.LimitReader(content, object.Size+1))
	err = errors.Join(err, part.Close())
	if err != nil {
		return err
	}
	if size != object.Size || fmt.Sprintf("%x", digest.Sum(nil)) != object.ID {
		return errors.New("what arrived is not what the pointer names")
	}
	return os.Rename(part.Name(), name)
}

// copyTo writes the object over its pointer. A link would let the work tree change the mirror's copy.
func (f lfsFile) copyTo(root *os.Root, gitDir string) error {
	from, err := os.Open(f.in(gitDir))
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.OpenFile(f.path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
