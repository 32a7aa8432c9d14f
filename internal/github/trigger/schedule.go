package trigger

import (
	"context"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// Reschedule stores the default branch's schedules. A loop that has become invalid keeps its schedule, so that its
// next run says what is wrong.
func (t *Trigger) Reschedule(ctx context.Context) error {
	schedules := map[string]loop.Schedule{}
	var invalid []string
	err := t.GitHub.Catalog(ctx, t.Settings.Organisation, func(s catalog.Catalog) {
		for _, name := range s.OwnLoops() {
			found, err := s.Loop(name)
			if err != nil {
				t.Log.Warn("a loop cannot be used", "repo", t.Repo.Name, "error", err)
				invalid = append(invalid, name)
			} else if found.Schedule != nil {
				schedules[name] = *found.Schedule
			}
		}
	})
	if err != nil {
		return err
	}
	return t.Store.Schedules.Set(ctx, t.Repo, schedules, invalid)
}
