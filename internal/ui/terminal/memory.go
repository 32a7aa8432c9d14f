package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/skill"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// Known is what `huginn memory` prints of one repository.
type Known struct {
	Repo string `json:"repo"`
	// Key tells it from an earlier one of the same name.
	Key    string        `json:"key"`
	Facts  []store.Fact  `json:"facts"`
	Skills []store.Skill `json:"skills"`
}

// WhoseMemory finds a repository on GitHub by its name. Without one, it is the clone that the person stands in.
func WhoseMemory(ctx context.Context, db *store.Store, name string) (store.Repo, error) {
	if name != "" {
		repo, err := db.Knowledge.FindRepository(ctx, text.Clean(name))
		if errors.Is(err, store.ErrNotFound) {
			err = fmt.Errorf("no repository called %q has had a run or has a memory here; write it as owner/name", name)
		}
		return repo, err
	}
	clone, err := gitops.FindClone(ctx, ".")
	if err != nil {
		return store.Repo{}, errors.New("this is no clone; name a repository with --repo owner/name")
	}
	return store.RepoOf(run.Repo{Name: clone.Dir}), nil
}

// AllKnown reads the memory of the repository with a name, or without one, of all.
func AllKnown(ctx context.Context, db *store.Store, name string) (all []Known, err error) {
	memories := make([]store.Memory, 1)
	if name == "" {
		memories, err = db.Knowledge.Memories(ctx)
	} else {
		memories[0].Repo, err = WhoseMemory(ctx, db, name)
	}
	all = []Known{}
	for i := 0; err == nil && i < len(memories); i++ {
		facts, factsErr := db.Knowledge.Facts(ctx, memories[i].Key, math.MaxInt32)
		skills, skillsErr := db.Knowledge.Skills(ctx, memories[i].Key)
		all = append(all, Known{memories[i].Name, memories[i].Key, facts, skills})
		err = cmp.Or(factsErr, skillsErr)
	}
	return all, err
}

// Known prints memories.
func (p Printer) Known(all []Known) {
	if len(all) == 0 {
		p.line("Nothing is known yet. Merged pull requests teach, and so does `huginn memory add`.")
	}
	for _, known := range all {
		sharesName := func(other Known) bool { return strings.EqualFold(other.Repo, known.Repo) && other.Key != known.Key }
		if slices.ContainsFunc(all, sharesName) {
			known.Repo += " (--repo " + known.Key + ")"
		}
		p.line(
			"%s: %s, %s",
			text.Line(known.Repo, 200),
			text.Plural(len(known.Facts), "fact"),
			text.Plural(len(known.Skills), "skill"),
		)
		for _, fact := range known.Facts {
			origin := strings.TrimSpace(
				fmt.Sprintf(
					"%s, from %s %s",
					fact.Kind,
					strings.TrimSpace(fact.Author+" "+fact.Source),
					strings.Join(fact.Files, " "),
				),
			)
			p.line(
				"  %s  %s\n  %*s  %s%s",
				fact.ID,
				fact.Text,
				len(fact.ID),
				"",
				map[bool]string{true: "stale; "}[fact.Stale],
				text.Line(origin, 200),
			)
		}
		for _, s := range known.Skills {
			p.line(
				"  %s  %s\n      %sskill, from %s; read by %s, %d merged, %d failed",
				s.Name,
				s.Description,
				map[bool]string{true: "retired; "}[s.Retired],
				s.Source,
				text.Plural(s.Uses, "run"),
				s.Merged,
				s.Failed,
			)
		}
	}
}

// ExportSkills writes one repository's skills into a folder, but for those that are retired or are there already.
func (p Printer) ExportSkills(all []Known, dir string) error {
	var skills []store.Skill
	for _, known := range all {
		if len(skills) > 0 && len(known.Skills) > 0 {
			return errors.New("several repositories have skills; name one with --repo owner/name")
		}
		skills = append(skills, known.Skills...)
	}
	if len(skills) == 0 {
		p.line("No skill has been learnt yet.")
	}
	for _, s := range skills {
		masked := skill.Skill{Name: s.Name, Description: credential.Mask(s.Description), Body: credential.Mask(s.Body)}
		if s.Retired {
			p.line("Left out %s, which is retired.", s.Name)
			continue
		}
		file, err := masked.Export(dir)
		if errors.Is(err, fs.ErrExist) {
			p.line("Kept %s as it is.", file)
		} else if err != nil {
			return err
		} else {
			p.line("Wrote %s.", file)
		}
	}
	return nil
}
