// Package repomap ranks a repository's definitions by how much they matter to a task, and prints as many
// as fit a budget of tokens. It reads source and runs none of it.
package repomap

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/code/syntax"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	maxWorkers = 8
	// Past these a repository is not mapped. Go's own source has a seventh of each.
	maxFiles, maxIndexBytes = 50_000, 400 << 20
)

// parsing bounds the bytes that a process parses at once, since a tree can take 300 times the memory of its source.
var parsing = semaphore.NewWeighted(syntax.MaxSize)

// Index holds the symbols of one version of a repository. It is safe for concurrent use.
type Index struct {
	// files are in the order of their folders, so that those of one folder, and their definitions, are neighbours.
	files []file
	// fileOf has an entry for each definition. Its place there is the definition's id.
	fileOf []int32
	graph  func() *graph
}

type file struct {
	path, dir string
	// first is the id of its first definition, and folder the range of the ids in its folder.
	first  int32
	folder [2]int32
	record
}

// reader gives a file's content, or false if it is not to be mapped. It is for one goroutine.
type reader func(path string) (content []byte, ok bool, err error)

// Load indexes a commit or a tree of the mirror. What it parses is kept in cacheDir, which any number of
// repositories and processes may share. If that is empty or cannot be written, nothing is kept.
func Load(ctx context.Context, mirror *gitops.Mirror, treeish, cacheDir string) (*Index, error) {
	blobs, err := mirror.Blobs(ctx, treeish)
	if err != nil {
		return nil, fmt.Errorf("map %.12s: %w", treeish, err)
	}
	return load(ctx, blobs, &cache{dir: cacheDir, limit: maxCacheBytes}, func() reader {
		open := sync.OnceValues(func() (*gitops.Tree, error) { return mirror.Tree(treeish) })
		return func(path string) ([]byte, bool, error) {
			tree, err := open()
			if err != nil {
				return nil, false, err
			}
			content, err := tree.ReadFile(path) // which refuses a huge file
			return content, err == nil, nil
		}
	})
}

// LoadDir is Load for a work tree as it is. Blobs names its files, each with the id of its content where git knows
// that. No link is followed out of dir.
func LoadDir(ctx context.Context, dir string, blobs map[string]string, cacheDir string) (*Index, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("map the repository: %w", err)
	}
	defer root.Close()
	read := func(path string) ([]byte, bool, error) {
		info, err := root.Lstat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > syntax.MaxSize {
			return nil, false, nil
		}
		file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe since
		if err != nil {
			return nil, false, nil
		}
		defer file.Close()
		content := make([]byte, info.Size())
		_, err = io.ReadFull(file, content)
		return content, err == nil, nil
	}
	return load(ctx, blobs, &cache{dir: cacheDir, limit: maxCacheBytes}, func() reader { return read })
}

// IsTest reports whether a file's name says that it holds tests.
func IsTest(file string) bool { return isTestName(path.Base(file)) }

// Covers reports whether a file is in a language that is mapped.
func Covers(path string) bool { return known.LanguageOf(path) != nil }

// sourceFiles leaves out borrowed code, and then tests, where there are too many files to map them all.
func sourceFiles(blobs map[string]string) ([]file, error) {
	var files []file
	for name := range blobs {
		if Covers(name) {
			files = append(files, file{path: name, dir: path.Dir(name)})
		}
	}
	for _, lesser := range []float32{borrowed, support} {
		if len(files) > maxFiles {
			files = slices.DeleteFunc(files, func(f file) bool { return f.standing() == lesser })
		}
	}
	if len(files) > maxFiles {
		return nil, fmt.Errorf(
			"the repository is too large to map: it has %s source files beside tests and vendored code, and the limit is %s",
			text.Number(len(files)),
			text.Number(maxFiles),
		)
	}
	slices.SortFunc(
		files,
		func(a, b file) int { return cmp.Or(strings.Compare(a.dir, b.dir), strings.Compare(a.path, b.path)) },
	)
	return files, nil
}

func load(ctx context.Context, blobs map[string]string, kept *cache, newReader func() reader) (*Index, error) {
	files, err := sourceFiles(blobs)
	if err != nil {
		return nil, err
	}
	defer kept.trim()
	var taken, size atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() (err error) {
			defer func() { // no file may take the service down
				failure := recover()
				if failure != nil {
					err = fmt.Errorf("a parser failed: %v", failure)
				}
			}()
			read := newReader()
			for i := int(taken.Add(1)) - 1; i < len(files) && err == nil; i = int(taken.Add(1)) - 1 {
				files[i].record, err = recordOf(ctx, files[i].path, blobs[files[i].path], kept, read)
				if size.Add(int64(files[i].size())) > maxIndexBytes {
					return fmt.Errorf("it is too large: its symbols take over %d MB", maxIndexBytes>>20)
				}
				err = cmp.Or(err, context.Cause(ctx))
			}
			return err
		})
	}
	err = workers.Wait()
	if err != nil {
		return nil, fmt.Errorf("map the repository: %w", err)
	}
	return newIndex(slices.DeleteFunc(files, func(f file) bool { return len(f.definitions) == 0 })), nil
}

func newIndex(files []file) *Index {
	x, opener := &Index{files: files}, 0
	for i := range files {
		files[i].first = int32(len(x.fileOf))
		for range files[i].definitions {
			x.fileOf = append(x.fileOf, int32(i))
		}
		if i+1 == len(files) || files[i+1].dir != files[i].dir {
			for first := files[opener].first; opener <= i; opener++ {
				files[opener].folder = [2]int32{first, int32(len(x.fileOf))}
			}
		}
	}
	x.graph = sync.OnceValue(x.link)
	return x
}

// recordOf stores a record under the id of the very bytes that it was made from. A work tree's may differ from those
// that git lists.
func recordOf(ctx context.Context, name, listed string, kept *cache, read reader) (record, error) {
	language := known.LanguageOf(name)
	r, found := kept.get(listed, language.Name)
	if found {
		return r, nil
	}
	content, ok, err := read(name)
	if !ok || len(content) > syntax.MaxSize {
		return record{}, err
	}
	id := blobID(content)
	if id != listed {
		r, found := kept.get(id, language.Name)
		if found {
			return r, nil
		}
	}
	if language.Grammar.Scan == nil { // only tree-sitter's trees are large
		err := parsing.Acquire(ctx, int64(len(content)))
		if err != nil {
			return record{}, err
		}
		defer parsing.Release(int64(len(content)))
	}
	r = summarise(name, content)
	kept.put(id, language.Name, r)
	return r, nil
}

func blobID(content []byte) string {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

func (x *Index) at(id int32) (*file, int) {
	f := &x.files[x.fileOf[id]]
	return f, int(id - f.first)
}

var (
	borrowedFolders = []string{"vendor", "third_party", "third-party", "testdata", "fixtures", "dist"}
	testFolders     = []string{
		"test",
		"tests",
		"__tests__",
		"spec",
		"specs",
		"example",
		"examples",
		"_examples",
		"bench",
		"benches",
		"benchmarks",
		"docs",
	}
	testFile = regexp.MustCompile(`(^|[_.-])(tests?|spec)[_.-]|Tests?\.`)
)

// The standings of files.
const (
	product  = 1
	support  = 0.25
	borrowed = 0.05
)

// standing says how likely a file is to be the place for a change.
func (f *file) standing() float32 {
	standing := float32(product)
	for folder := range strings.SplitSeq(f.dir, "/") {
		if slices.Contains(borrowedFolders, folder) || slices.Contains(known.LibraryFolders(), folder) {
			return borrowed
		} else if slices.Contains(testFolders, folder) {
			standing = support
		}
	}
	if f.generated {
		return borrowed
	}
	if isTestName(path.Base(f.path)) {
		return support
	}
	return standing
}

func isTestName(name string) bool {
	if !strings.Contains(name, "est") && !strings.Contains(name, "spec") { // far quicker than the pattern
		return false
	}
	return testFile.MatchString(name) || slices.Contains(known.Files().TestSetup, name)
}

// within reports whether the file is the given clean path, or lies below it.
func (f *file) within(place string) bool {
	rest, found := strings.CutPrefix(f.path, place)
	return place == "." || found && (rest == "" || rest[0] == '/')
}
