package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/console/scoped"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

// storyCache keeps the stories that were last read, so that following a run only reads its new events.
type storyCache struct {
	mu      sync.Mutex
	entries []*cachedStory
}

type cachedStory struct {
	id    string
	mu    sync.Mutex
	story *story.Story
}

const storyCacheSize = 8

func (s *storyCache) get(id string) *cachedStory {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := &cachedStory{id: id, story: story.New(id)}
	i := slices.IndexFunc(s.entries, func(entry *cachedStory) bool { return entry.id == id })
	if i >= 0 {
		found = s.entries[i]
		s.entries = slices.Delete(s.entries, i, i+1)
	} else if len(s.entries) == storyCacheSize {
		s.entries = slices.Delete(s.entries, 0, 1)
	}
	s.entries = append(s.entries, found)
	return found
}

// read gives use a run as it now stands. What use returns must not share anything that a later event changes.
func read[T any](
	ctx context.Context,
	c caller,
	id string,
	use func(scoped.Run, *story.Story) (T, error),
) (none T, err error) {
	found, err := c.data.Run(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return none, problem(http.StatusNotFound, "There is no run with this id, or you have no access to it.")
	}
	if err != nil {
		return none, err
	}
	if found.Row().Pruned {
		return use(found, story.New(id))
	}
	entry := c.stories.get(id)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	records, err := found.RecordsAfter(ctx, entry.story.Run.Seq)
	if err == nil {
		err = entry.story.Add(records...)
	}
	if err != nil {
		return none, err
	}
	return use(found, entry.story)
}
