package console

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

// shelf keeps the stories that were last read, so that following a run only reads its new events.
type shelf struct {
	mu    sync.Mutex
	books []*book
}

type book struct {
	id    string
	mu    sync.Mutex
	story *story.Story
}

const shelfSize = 8

func (s *shelf) take(id string) *book {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := &book{id: id, story: story.New(id)}
	if i := slices.IndexFunc(s.books, func(b *book) bool { return b.id == id }); i >= 0 {
		taken = s.books[i]
		s.books = slices.Delete(s.books, i, i+1)
	} else if len(s.books) == shelfSize {
		s.books = slices.Delete(s.books, 0, 1)
	}
	s.books = append(s.books, taken)
	return taken
}

// read gives use a run as it now stands. What use returns must not share anything that a later event changes.
func read[T any](ctx context.Context, c *Console, id string, use func(store.Row, *story.Story) (T, error)) (none T, err error) {
	rows, err := c.Store.Ledger.Rows(ctx, id)
	if err != nil {
		return none, err
	} else if len(rows) == 0 {
		return none, problem(http.StatusNotFound, "There is no run with this id.")
	} else if rows[0].Pruned {
		return use(rows[0], story.New(id))
	}
	b := c.shelf.take(id)
	b.mu.Lock()
	defer b.mu.Unlock()
	records, err := c.Store.Journals.RecordsAfter(ctx, id, b.story.Run.Seq)
	if err == nil {
		err = b.story.Add(records...)
	}
	if err != nil {
		return none, err
	}
	return use(rows[0], b.story)
}
