package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ChatAccounts holds which chat accounts act as which GitHub users, and the requests for that.
type ChatAccounts struct {
	pool  *pgxpool.Pool
	queue *Queue
}

// ChatAccount is an account in a chat service that is linked to a GitHub user.
type ChatAccount struct {
	Service, ID, Name string
	Login             string
	// GitHubID tells the user from whoever takes the login later.
	GitHubID int64
	// NotifyThread is their direct messages, if they want to hear there of the runs that they ask for on GitHub.
	NotifyThread string
}

// ChatLink is a chat account's request to act as a login.
type ChatLink struct {
	Service, Account, Name string
	Login                  string
	// ThreadID and EventID are the direct message that asked for it.
	ThreadID, EventID string
	// Code is shown in the chat. Confirmation is only shown on GitHub, beside a warning.
	Code, Confirmation string
	Confirmed          bool
}

// ChatLinkTime is how long a request's codes work.
const ChatLinkTime = 15 * time.Minute

const chatLinkColumns = `service, account, name, login, thread_id, event_id, code, confirmation, confirmed`

// ErrLinked means that the chat account, or the GitHub user in that service, has another link already.
var ErrLinked = errors.New("linked already")

// Get reads an account, or gives ErrNotFound if it is not linked.
func (a *ChatAccounts) Get(ctx context.Context, service, id string) (ChatAccount, error) {
	rows, _ := a.pool.Query(ctx, `
		SELECT service, account, name, login, github_id, coalesce(notify_thread, '')
		FROM gateway_accounts WHERE (service, account) = ($1, $2)`, service, id)
	account, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[ChatAccount])
	return account, notFound(err)
}

// Request stores a request in place of the account's earlier one, and gives its code. Asked twice for one event, it
// keeps the first.
func (a *ChatAccounts) Request(ctx context.Context, link ChatLink) (code string, err error) {
	err = pgx.BeginFunc(ctx, a.pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM gateway_links WHERE (service, account) = ($1, $2) AND event_id <> $3`,
			link.Service, link.Account, link.EventID)
		if err != nil {
			return err
		}
		return tx.QueryRow(ctx, `
			INSERT INTO gateway_links (`+chatLinkColumns+`, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, false, now() + $9)
			ON CONFLICT (service, account) DO UPDATE SET code = gateway_links.code RETURNING code`,
			link.Service, link.Account, link.Name, link.Login, link.ThreadID, link.EventID,
			link.Code, link.Confirmation, ChatLinkTime).Scan(&code)
	})
	return code, err
}

// Requested finds the request for a login that has a code or a confirmation, or gives ErrNotFound.
func (a *ChatAccounts) Requested(ctx context.Context, login, code string) (ChatLink, error) {
	rows, _ := a.pool.Query(ctx, `
		SELECT `+chatLinkColumns+` FROM gateway_links
		WHERE lower(login) = lower($1) AND $2 IN (code, confirmation) AND expires_at > now()`, login, code)
	link, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[ChatLink])
	return link, notFound(err)
}

// Confirm links the request's account to a GitHub user, and has its thread told of that, and later of their runs.
// It never replaces a link.
func (a *ChatAccounts) Confirm(ctx context.Context, link ChatLink, login string, gitHubID int64) error {
	return pgx.BeginFunc(ctx, a.pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx,
			`UPDATE gateway_links SET confirmed = true, login = $2 WHERE confirmation = $1 AND NOT confirmed`,
			link.Confirmation, login)
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return ErrNotFound
		}
		tag, err = tx.Exec(ctx, `
			INSERT INTO gateway_accounts (service, account, name, login, github_id, notify_thread)
			VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT DO NOTHING`, link.Service, link.Account, link.Name, login, gitHubID, link.ThreadID)
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return ErrLinked
		}
		return a.queue.enqueue(ctx, tx, ShowChat, link.ThreadID)
	})
}

// Confirmed lists the requests that were made in a thread, and have been confirmed.
func (a *ChatAccounts) Confirmed(ctx context.Context, threadID string) ([]ChatLink, error) {
	rows, _ := a.pool.Query(ctx,
		`SELECT `+chatLinkColumns+` FROM gateway_links WHERE thread_id = $1 AND confirmed`, threadID)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ChatLink])
}

// Notify sets an account's NotifyThread.
func (a *ChatAccounts) Notify(ctx context.Context, account ChatAccount) error {
	_, err := a.pool.Exec(ctx,
		`UPDATE gateway_accounts SET notify_thread = nullif($3, '') WHERE (service, account) = ($1, $2)`,
		account.Service, account.ID, account.NotifyThread)
	return err
}

// Unlink ends a chat account's link and its request for one.
func (a *ChatAccounts) Unlink(ctx context.Context, service, id string) error {
	_, err := a.pool.Exec(ctx, `
		WITH requests AS (DELETE FROM gateway_links WHERE (service, account) = ($1, $2))
		DELETE FROM gateway_accounts WHERE (service, account) = ($1, $2)`, service, id)
	return err
}

// UnlinkUser ends all of a GitHub user's links, and all requests to act as them.
func (a *ChatAccounts) UnlinkUser(ctx context.Context, login string, gitHubID int64) error {
	_, err := a.pool.Exec(ctx, `
		WITH requests AS (DELETE FROM gateway_links WHERE lower(login) = lower($1))
		DELETE FROM gateway_accounts WHERE github_id = $2`, login, gitHubID)
	return err
}
