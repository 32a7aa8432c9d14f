package checkout

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// skillTools are offered to every role, where there are skills.
func (c *Checkout) skillTools() []agent.Tool {
	skills := c.run.Context.Memory.Skills
	if len(skills) == 0 {
		return nil
	}
	type arguments struct {
		Name string `json:"name"`
		File string `json:"file,omitempty" jsonschema:"A file that the skill refers to."`
	}
	return []agent.Tool{
		agent.NewTool(
			"load_skill",
			"Read one of the listed skills.",
			func(ctx context.Context, a arguments) (agent.Result, error) {
				i := slices.IndexFunc(skills, func(s run.Skill) bool { return s.Name == a.Name })
				switch {
				case i < 0:
					return agent.Result{}, agent.Refuse("No skill by that name is listed.")
				case skills[i].Dir != "":
					return c.readSkill(skills[i].Dir, cmp.Or(a.File, "SKILL.md"))
				}
				return agent.Result{Text: role.Data("the skill "+a.Name, skills[i].Body)}, c.run.Consult(ctx, a.Name)
			},
		),
	}
}

// readSkill reads from the default branch, since the work tree may hold a stranger's change.
func (c *Checkout) readSkill(dir, file string) (agent.Result, error) {
	trusted, err := c.repo.Mirror.Tree(c.run.Trusted)
	if err != nil {
		return agent.Result{}, err
	}
	name := path.Join(dir, path.Join("/", file))
	content, err := trusted.ReadFile(name)
	if err != nil || slices.Contains(content, 0) {
		return agent.Result{}, agent.Refuse("The skill has no such text file. Give a path within %s.", dir)
	}
	return agent.Result{Text: role.Data(name, string(content))}, nil
}
