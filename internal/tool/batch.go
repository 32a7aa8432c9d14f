package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"syscall"

	"github.com/huginn-bot/huginn/agent"
)

// revision is a file's next version. Nil content is an absent file.
type revision struct {
	file          place
	before, after []byte
}

// Write writes all of the files or none, under the same guards as any edit. Nil content deletes a file.
// Unless ctx has ended, its error is a refusal for the model. Since nobody can insist here, only the exact
// parsers, Go's and Python's, refuse a file's syntax.
func (k *Kit) Write(ctx context.Context, files map[string][]byte) error {
	err := k.write(ctx, files, true)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return agent.Refuse("%w", err)
}

// write passes over the doubts of inexact parsers if it is lenient.
func (k *Kit) write(ctx context.Context, files map[string][]byte, lenient bool) error {
	var deletions, writes []revision
	seen := map[place]bool{}
	for _, given := range slices.Sorted(maps.Keys(files)) {
		r, err := k.revise(ctx, given, files[given])
		if lenient && errors.As(err, new(doubt)) && !hasExactParser(r.file) {
			err = nil
		}
		switch {
		case err != nil:
			return fmt.Errorf("no file was changed, because of %.200s: %w", given, err)
		case seen[r.file]:
			return fmt.Errorf("no file was changed, because %s is named twice", r.file)
		case r.after == nil:
			deletions = append(deletions, r)
		case r.before == nil || !bytes.Equal(r.before, r.after):
			writes = append(writes, r)
		}
		seen[r.file] = true
	}
	k.listed = nil
	return k.apply(deletions, writes)
}

// revise checks one file of several.
func (k *Kit) revise(ctx context.Context, given string, after []byte) (r revision, err error) {
	err = checkFileName(given)
	if err != nil {
		return r, err
	}
	if after == nil {
		r.file, r.before, err = k.release(ctx, given)
		return r, err
	}
	r.file, err = locate(k.options.Box, given)
	if err != nil {
		return r, err
	}
	// A file that is in the way of a folder may be among the deleted.
	r.before, err = r.file.read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return r, err
	}
	r.after = after
	_, err = k.check(ctx, r.file, r.before, after)
	return r, err
}

// apply sets what is deleted aside until all is written, so that a failure can be undone.
func (k *Kit) apply(deletions, writes []revision) (err error) {
	var undo []func() error
	defer func() {
		if err != nil {
			for _, step := range slices.Backward(undo) {
				err = errors.Join(err, step())
			}
		}
	}()
	var asides []place
	for _, r := range deletions {
		aside := r.file.temporary()
		err := r.file.move(aside)
		if err != nil {
			return err
		}
		asides, undo = append(asides, aside), append(undo, func() error { return aside.move(r.file) })
	}
	for _, r := range writes {
		err := r.file.write(r.after)
		if err != nil {
			r.file.prune()
			return err
		}
		undo = append(undo, func() error {
			if r.before == nil {
				return r.file.remove()
			}
			return r.file.write(r.before)
		})
	}
	for _, aside := range asides {
		_ = aside.remove() // its folder was writable a moment ago
	}
	for _, r := range slices.Concat(deletions, writes) {
		k.markWritten(r.file)
	}
	return nil
}
