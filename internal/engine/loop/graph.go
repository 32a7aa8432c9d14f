package loop

import (
	"slices"
	"strings"
)

// edge leads from one stage to another. A capped one can only be taken so often.
type edge struct {
	key, to string
	capped  bool
}

// edges are all the ways on from a stage, whether it is entered or passed over.
func (l Loop) edges(s Stage) []edge {
	edges := []edge{{"then", l.following(s), s.MaxEntries > 0 && !s.Optional && s.Each == ""}}
	if s.Gate.OnFail != "" {
		edges = append(edges, edge{"gate.on_fail", s.Gate.OnFail, s.MaxEntries > 0 || l.MaxIterations > 0})
	}
	if s.When != "" {
		edges = append(edges, edge{"when", l.passedOver(s), false})
	}
	return slices.DeleteFunc(edges, func(e edge) bool { return e.to == End })
}

// reach is the set of stages that can follow the given ones, at any distance.
func (l Loop) reach(from ...string) map[string]bool {
	reached := map[string]bool{}
	for len(from) > 0 {
		for _, e := range l.edges(l.Stage(from[0])) {
			if !reached[e.to] {
				reached[e.to] = true
				from = append(from, e.to)
			}
		}
		from = from[1:]
	}
	return reached
}

func (c *checker) checkGraph() {
	starts := []string{c.Stages[0].ID}
	if c.Rescue != "" {
		starts = append(starts, c.Rescue)
	}
	retest := c.Producer(Repro)
	if retest != "" && slices.Contains(c.Given, Repro) { // a given test can be disputed
		starts = append(starts, retest)
	}
	reached := c.reach(starts...)
	for i, stage := range c.Stages {
		if !reached[stage.ID] && !slices.Contains(starts, stage.ID) {
			c.in(i, "id", "no run can get here; name it in a then or an on_fail, or remove it")
		} else {
			c.checkInputs(i)
		}
	}
	c.checkCycles()
}

// checkInputs wants whatever a stage reads to be made on some way that leads to it.
func (c *checker) checkInputs(i int) {
	stage := c.Stages[i]
	earlier := slices.DeleteFunc(slices.Clone(c.Stages), func(s Stage) bool { return !c.reach(s.ID)[stage.ID] })
	need := func(key string, artifact Artifact) {
		yields := func(s Stage) bool { return slices.Contains(s.yields(), artifact) }
		later := c.first(yields).ID
		switch {
		case slices.Contains(c.Given, artifact),
			slices.ContainsFunc(earlier, yields),
			key == "consumes" && artifact == stage.Produces:
		case later != "":
			c.in(i, key, "it needs %s before %q has produced it; move that stage up", artifact, later)
		case artifact == Change:
			c.in(i, key, "no stage produces a change; if the loop is run on pull requests, add given: [change]")
		default:
			c.in(i, key, "it needs %s, which no stage produces; add one before it", artifact)
		}
	}
	for _, artifact := range stage.Consumes {
		need("consumes", artifact)
	}
	switch {
	case stage.Each == Phases:
		need("each", Plan)
	case stage.Each == BlockingFindings:
		need("each", Findings)
	case stage.Each == Parts && !slices.ContainsFunc(earlier, func(s Stage) bool { return s.Gate.Check.Name == CheckScope }):
		c.in(i, "each", "parts come from check: scope; add a stage with it before this one")
	case stage.Produces == Stub:
		need("produces", Repro)
	}
	if stage.Gate.Check.Name == CheckFindings && stage.Produces != Findings {
		need("gate.check", Findings)
	}
}

// checkCycles finds a way round that nothing counts. One that is left after all capped edges are gone is such a way.
func (c *checker) checkCycles() {
	done := map[string]bool{}
	var visit func(way []string, sentBack bool) bool
	visit = func(way []string, sentBack bool) (found bool) {
		here := c.Stage(way[len(way)-1])
		for _, e := range c.edges(here) {
			back := sentBack || e.key == "gate.on_fail"
			start := slices.Index(way, e.to)
			switch {
			case e.capped, done[e.to]:
			case start >= 0:
				remedy := "give a max_entries to one of them that is never passed over"
				if back {
					remedy = "set max_iterations, or " + remedy
				}
				c.in(
					c.index(here.ID),
					e.key,
					"%s can go round for ever; %s",
					strings.Join(slices.Concat(way[start:], []string{e.to}), " → "),
					remedy,
				)
				return true
			case visit(append(way, e.to), back):
				return true
			}
		}
		done[here.ID] = true
		return false
	}
	for _, id := range c.IDs() {
		if visit([]string{id}, false) {
			return
		}
	}
}
