package role

import "strings"

// memory keeps writers' own words apart from what a model made of earlier work, which may be wrong and is only
// evidence.
func (b Brief) memory() string {
	var told, learnt, skills []string
	for _, fact := range b.Context.Memory.Facts {
		if fact.Verbatim {
			told = append(told, "- "+fact.Text)
		} else {
			learnt = append(learnt, "- "+fact.Text)
		}
	}
	for _, skill := range b.Context.Memory.Skills {
		skills = append(skills, "- "+skill.Name+": "+skill.Description)
	}
	show := func(tag, source string, lines []string, percent int) string {
		content := strings.Join(lines, "\n")
		return optional(content, fence(tag, source, content, b.share(percent)))
	}
	return section(
		"From earlier work",
		show("maintainer", "maintainers, to be remembered", told, 8),
		show(
			"data",
			"notes on merged work and its reviews",
			learnt,
			8,
		),
		show("data", "skills; read one with load_skill if it fits the task", skills, 8),
	)
}
