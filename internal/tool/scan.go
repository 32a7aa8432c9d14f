package tool

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/huginn-bot/huginn/internal/text"
)

const (
	// A file is searched in blocks of whole lines, so only a line's length is limited.
	blockBytes   = 1 << 20
	maxLineBytes = 32 << 20
)

// errNotText is why a binary file, a link or a special file is not searched.
var errNotText = errors.New("it is not text")

// hit is a file with the number of its lines that match.
type hit struct {
	file  place
	count int
	// excerpts show the first matches in a file that is too large to be read again.
	excerpts []string
}

// findings are what a search came to.
type findings struct {
	hits []hit
	// files counts those that were searched to their end.
	files int
	// notText names the files that have no lines, and failed those that could not be read, each with its reason.
	notText, failed []string
}

func (f findings) failures() string {
	if f.failed == nil {
		return ""
	}
	return "These files could not be searched, and may hold matches; use run_command: " + enumerate(
		f.failed,
		maxNamedFiles,
	) + "\n"
}

func (f findings) omissions() string {
	if f.notText == nil {
		return ""
	}
	return "Binary files and links were not searched: " + enumerate(f.notText, maxNamedFiles) + "\n"
}

func scan(ctx context.Context, p pattern, top place, names []string) (findings, error) {
	ctx, cancel := context.WithTimeoutCause(
		ctx,
		surveyTimeout,
		errors.New("the search took too long; narrow it with a path, a glob or a plainer pattern"),
	)
	defer cancel()
	hits, errs := make([]hit, len(names)), make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(names) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			hits[i], errs[i] = scanFile(ctx, p, place{top.folder, top.scratch, names[i]})
			return context.Cause(ctx)
		})
	}
	if group.Wait() != nil || ctx.Err() != nil {
		return findings{}, context.Cause(ctx)
	}
	var found findings
	for i, h := range hits {
		if h.count > 0 {
			found.hits = append(found.hits, h)
		}
		switch {
		case errs[i] == nil:
			found.files++
		case errors.Is(errs[i], errNotText):
			found.notText = append(found.notText, names[i])
		default:
			found.failed = append(found.failed, errs[i].Error())
		}
	}
	return found, nil
}

func scanFile(ctx context.Context, p pattern, file place) (hit, error) {
	return inRoot(file, func(root *os.Root, name string) (hit, error) {
		h := hit{file: file}
		info, err := root.Lstat(name)
		if err != nil {
			return h, err
		} else if !info.Mode().IsRegular() {
			return h, errNotText
		}
		content, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return h, err
		}
		defer content.Close()
		blocks := bufio.NewScanner(fullReader{text.UnmarkedReader(content)})
		blocks.Buffer(make([]byte, min(info.Size()+1, 2*blockBytes)), maxLineBytes)
		blocks.Split(wholeLines)
		for before := 0; ctx.Err() == nil && blocks.Scan(); before += bytes.Count(blocks.Bytes(), []byte("\n")) {
			if before == 0 && isBinary(blocks.Bytes()) {
				return h, errNotText
			}
			for number, line := range p.lines(blocks.Bytes()) {
				h.count++
				if info.Size() > maxFileBytes && len(h.excerpts) < maxMatches {
					h.excerpts = append(h.excerpts, fmt.Sprintf("%d|%s\n", before+number, aroundMatch(p, line)))
				}
			}
		}
		if errors.Is(blocks.Err(), bufio.ErrTooLong) {
			return h, fmt.Errorf("%s: it has a line of over %d MB", file, maxLineBytes>>20)
		}
		return h, blocks.Err()
	})
}

// fullReader fills each buffer, so that a long line is not looked through again for every small read.
type fullReader struct{ io.Reader }

func (r fullReader) Read(buffer []byte) (int, error) {
	n, err := io.ReadFull(r.Reader, buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// wholeLines is a bufio.SplitFunc that gives about blockBytes at a time.
func wholeLines(data []byte, atEOF bool) (advance int, block []byte, err error) {
	switch {
	case len(data) == 0:
		return 0, nil, nil
	case atEOF:
		return len(data), data, nil
	case len(data) < blockBytes:
		return 0, nil, nil
	case isBinary(data): // it may have no line end to wait for
		return len(data), data, nil
	}
	end := bytes.LastIndexByte(data, '\n') + 1
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// aroundMatch shows the part of a line in which its first match begins.
func aroundMatch(p pattern, line []byte) string {
	const before, width = 100, 300
	start := max(p.regexp.FindIndex(line)[0]-before, 0)
	end := min(start+width, len(line))
	shown := strings.ToValidUTF8(string(line[start:end]), "")
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(line) {
		shown += "…"
	}
	return shown
}
