package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/review"
)

// Dismissals holds the findings that maintainers have dismissed.
type Dismissals struct {
	pool *pgxpool.Pool
}

// Add remembers that a repository's maintainers want to hear no more of a finding.
func (d *Dismissals) Add(ctx context.Context, repo int64, finding review.Finding) error {
	data, err := json.Marshal(
		review.Finding{
			ID:       finding.ID,
			Severity: finding.Severity,
			Path:     finding.Path,
			Line:     finding.Line,
			Title:    finding.Title,
			Code:     finding.Code,
		},
	)
	if err == nil {
		_, err = d.pool.Exec(
			ctx,
			`INSERT INTO dismissals (repo_id, id, finding) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			repo,
			finding.ID,
			string(data),
		)
	}
	return err
}

// List lists a repository's latest dismissed findings.
func (d *Dismissals) List(ctx context.Context, repo int64) ([]review.Finding, error) {
	rows, _ := d.pool.Query(
		ctx,
		`SELECT finding::json FROM dismissals WHERE repo_id = $1 ORDER BY created_at DESC LIMIT 1000`,
		repo,
	)
	return pgx.CollectRows(rows, pgx.RowTo[review.Finding])
}
