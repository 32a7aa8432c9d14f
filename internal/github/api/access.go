package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// WriterWithID is Writer for a login that was stored some time ago. It may since have passed to someone else.
func (r *Repo) WriterWithID(ctx context.Context, login string, id int64) (bool, error) {
	level, _, err := r.Repositories.GetPermissionLevel(ctx, r.Owner, r.Name, url.PathEscape(login))
	if err != nil && Status(err) != http.StatusNotFound {
		return false, fmt.Errorf("ask for %s's permission: %w", login, err)
	}
	return level.GetUser().GetID() == id && slices.Contains([]string{"admin", "write"}, level.GetPermission()), nil
}

// IsPrivate asks whether the repository is hidden from the public.
func (r *Repo) IsPrivate(ctx context.Context) (bool, error) {
	repo, _, err := r.Repositories.Get(ctx, r.Owner, r.Name)
	if err != nil {
		return false, fmt.Errorf("read %s: %w", r.repo.Name, err)
	}
	return repo.GetPrivate(), nil
}
