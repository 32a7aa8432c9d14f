package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/catalog"
)

// Catalog lets use read the default branch's loops. If GitHub fails meanwhile, that is the error, and what use found
// counts for nothing.
func (r *Repo) Catalog(ctx context.Context, settings config.Organisation, use func(catalog.Catalog)) (failure error) {
	defaults, err := r.Defaults(ctx, settings)
	if err != nil {
		return err
	}
	var paths []string
	for _, dir := range []string{catalog.LoopsDir, catalog.RolesDir} {
		_, listed, _, err := r.Repositories.GetContents(ctx, r.Owner, r.Name, dir, nil)
		if Status(err) == http.StatusNotFound && defaults.From == "" {
			break // without any loops but Huginn's, its roles can wait until a run reads them
		} else if err != nil && Status(err) != http.StatusNotFound {
			return err
		}
		for _, entry := range listed {
			paths = append(paths, dir+"/"+entry.GetName())
		}
	}
	use(catalog.Catalog{Paths: paths, Defaults: defaults, Read: func(path string) ([]byte, error) {
		file, _, _, err := r.Repositories.GetContents(ctx, r.Owner, r.Name, path, nil)
		failure = cmp.Or(failure, err)
		if file == nil {
			return nil, cmp.Or(err, errors.New("it is a folder"))
		}
		content, err := file.GetContent()
		return []byte(content), err
	}})
	return failure
}
