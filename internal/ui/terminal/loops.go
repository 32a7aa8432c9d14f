package terminal

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/text"
)

// Listed is a line of `huginn loops list`.
type Listed struct {
	Name string `json:"name"`
	// Own is set for one of the repository's.
	Own         bool       `json:"own"`
	Version     int        `json:"version,omitempty"`
	Description string     `json:"description,omitempty"`
	Stages      []string   `json:"stages,omitempty"`
	Next        *time.Time `json:"next_run,omitempty"`
	Error       string     `json:"error,omitempty"`
}

// ListLoops reads all that a catalog has.
func ListLoops(here catalog.Catalog) (all []Listed) {
	for _, name := range here.Loops() {
		listed := Listed{Name: name, Own: slices.Contains(here.OwnLoops(), name)}
		found, err := here.Loop(name)
		if err != nil {
			listed.Error = err.Error()
		} else {
			listed.Version = found.Version
			listed.Description = found.Description
			listed.Stages = found.IDs()
			if found.Schedule != nil {
				next, _ := found.Schedule.Next(time.Now()) // it has been checked
				listed.Next = &next
			}
		}
		all = append(all, listed)
	}
	return all
}

// Loops prints them.
func (p Printer) Loops(all []Listed) {
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tFROM\tWHAT IT DOES")
	for _, l := range all {
		about := cmp.Or(
			l.Description,
			strings.Join(l.Stages, ", "),
			"It cannot be used: `huginn loops check` says why.",
		)
		about = text.Line(about, 120)
		if l.Next != nil {
			about += l.Next.Format(" (next on Mon Jan 2 at 15:04 MST)")
		}
		from := "built in"
		if l.Own {
			from = "this clone"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", text.Line(l.Name, 40), from, about)
	}
	_ = table.Flush()
}

// CheckLoops prints what is wrong with the files, or without any, with the catalog's own. It reports whether nothing
// is.
func (p Printer) CheckLoops(here catalog.Catalog, files []string) (sound bool) {
	var problems []string
	note := func(err error) {
		if err != nil && !slices.Contains(problems, err.Error()) { // a role's fault is also that of its loops
			problems = append(problems, err.Error())
		}
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err == nil {
			_, err = here.Parse(file, data)
		}
		note(err)
	}
	checked := text.Plural(len(files), "loop")
	if len(files) == 0 {
		checked = text.Plural(len(here.OwnLoops()), "loop") + " and " + text.Plural(len(here.OwnRoles()), "role")
		for _, name := range here.OwnRoles() {
			_, err := here.Role(name)
			note(err)
		}
		for _, name := range here.Loops() { // the repository's roles also play in Huginn's loops
			_, err := here.Loop(name)
			note(err)
		}
	}
	p.line("%s", cmp.Or(strings.Join(problems, "\n"), "Nothing is wrong with "+checked+"."))
	return problems == nil
}

// Text prints a file's content.
func (p Printer) Text(content string) {
	p.line("%s", strings.TrimRight(text.Unmarked(content), "\r\n"))
}
