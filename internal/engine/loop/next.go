package loop

import "slices"

// Ending is how one entry into a stage ended. The values are a stored format.
type Ending string

// The endings.
const (
	Passed Ending = "passed"
	// Failed is a gate's no.
	Failed Ending = "failed"
	// Halted is a role that gave up or ran into a limit.
	Halted Ending = "halted"
	// Retest sends the run back for another failing test.
	Retest Ending = "retest"
	// Again is a halt that a writer has overruled.
	Again Ending = "again"
)

// Visit is one finished entry into a stage.
type Visit struct {
	Stage  string
	Ending Ending
}

// Progress is all that Next needs to know of a run.
type Progress struct {
	Visits []Visit
	// Forgiven is how many of the first visits no longer count against a stage's entries.
	Forgiven int
	// Left counts the items of each list that are still to do.
	Left map[List]int
	// Holds lists the conditions that are true.
	Holds []Condition
}

// Entries counts the visits to a stage.
func Entries(visits []Visit, stage string) int {
	entries := 0
	for _, visit := range visits {
		if visit.Stage == stage {
			entries++
		}
	}
	return entries
}

// Next picks the stage to enter. Once there is none, complete says whether the loop got to its end.
func (l Loop) Next(p Progress) (stage string, complete bool) {
	target := l.after(p)
	// Each step passes over a stage, so more steps than stages would go round in a circle.
	for range len(l.Stages) + 1 {
		if target == End || target == "" {
			return "", target == End
		}
		next := l.Stage(target)
		spent := next.MaxEntries > 0 && Entries(p.Visits[p.Forgiven:], next.ID) >= next.MaxEntries
		switch {
		case next.When != "" && !slices.Contains(p.Holds, next.When), spent && next.Optional, next.Each != "" && p.Left[next.Each] == 0:
			target = l.following(next)
		case spent:
			return "", false
		default:
			return next.ID, false
		}
	}
	return "", false
}

// after is where the last visit leads, or empty if it leads nowhere.
func (l Loop) after(p Progress) string {
	if len(p.Visits) == 0 {
		return l.Stages[0].ID
	}
	last := p.Visits[len(p.Visits)-1]
	stage := l.Stage(last.Stage)
	switch {
	case last.Ending == Retest:
		return l.Producer(Repro)
	case last.Ending == Failed:
		return stage.Gate.OnFail
	case last.Ending == Halted && !stage.Optional:
		return ""
	case last.Ending == Again, stage.Each != "":
		return stage.ID
	}
	if asker := l.detouredFrom(p.Visits); asker != "" {
		return asker
	}
	return l.following(stage)
}

// detouredFrom is the stage to take up again, if the last visits only made another failing test for it.
func (l Loop) detouredFrom(visits []Visit) string {
	for _, visit := range slices.Backward(visits) {
		if l.Stage(visit.Stage).Produces == Repro {
			continue
		}
		if visit.Ending == Retest {
			return visit.Stage
		}
		break
	}
	return ""
}

func (l Loop) following(stage Stage) string {
	if stage.Then != "" {
		return stage.Then
	}
	if i := l.index(stage.ID) + 1; i < len(l.Stages) {
		return l.Stages[i].ID
	}
	return End
}
