package loop

import (
	"cmp"
	"slices"
)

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
	// Revised is a writer's wish for changes, at a human gate.
	Revised Ending = "revised"
)

// Visit is one finished entry into a stage.
type Visit struct {
	Stage  string
	Ending Ending
	// Aside is set if a writer had the stage run once more, out of turn. It leads nowhere.
	Aside bool
}

// Progress is all that Next needs to know of a run.
type Progress struct {
	Visits []Visit
	// Forgiven is how many of the first visits no longer count against a stage's entries.
	Forgiven int
	// Left counts the items of its list that each stage has still to do.
	Left map[string]int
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

// maxRetests bounds the disputes about the failing test, whatever a loop says.
const maxRetests = 4

// Next picks the stage to enter. Once there is none, complete says whether the loop got to its end.
func (l Loop) Next(p Progress) (stage string, complete bool) {
	stage, complete = l.enter(l.after(p), p)
	if stage != "" || complete {
		return stage, complete
	}
	rescue := l.Stage(l.Rescue)
	if !l.spent(rescue, p) && (rescue.When == "" || slices.Contains(p.Holds, rescue.When)) &&
		(rescue.Each == "" || p.Left[rescue.ID] > 0) {
		return rescue.ID, false
	}
	return "", false
}

// enter goes from a stage to the first that is not passed over.
func (l Loop) enter(target string, p Progress) (stage string, complete bool) {
	// Each step passes over a stage, so more steps than stages would go round in a circle.
	for range len(l.Stages) + 1 {
		if target == End || target == "" {
			return "", target == End
		}
		next := l.Stage(target)
		switch {
		case next.When != "" && !slices.Contains(p.Holds, next.When):
			target = l.passedOver(next)
		case l.spent(next, p) && next.Optional, next.Each != "" && p.Left[next.ID] <= 0:
			target = l.following(next)
		case l.spent(next, p):
			return "", false
		default:
			return next.ID, false
		}
	}
	return "", false
}

func (Loop) spent(stage Stage, p Progress) bool {
	return stage.MaxEntries > 0 && Entries(p.Visits[p.Forgiven:], stage.ID) >= stage.MaxEntries
}

// after is where the last visit leads, or empty if it leads nowhere.
func (l Loop) after(p Progress) string {
	visits := slices.DeleteFunc(slices.Clone(p.Visits), func(visit Visit) bool { return visit.Aside })
	if len(visits) == 0 {
		return l.Stages[0].ID
	}
	last := visits[len(visits)-1]
	stage, alike := l.Stage(last.Stage), 0
	for _, visit := range p.Visits[p.Forgiven:] {
		if visit.Ending == last.Ending {
			alike++
		}
	}
	switch {
	case last.Ending == Retest && alike > maxRetests,
		last.Ending == Failed && l.MaxIterations > 0 && alike > l.MaxIterations:
		return ""
	case last.Ending == Retest:
		return l.Producer(Repro)
	case last.Ending == Failed, last.Ending == Revised && stage.Role == "":
		return stage.Gate.OnFail
	case last.Ending == Halted && !stage.Optional:
		return ""
	case last.Ending == Again, last.Ending == Revised, stage.Each != "":
		return stage.ID
	}
	return cmp.Or(l.detouredFrom(visits), l.following(stage))
}

// detouredFrom is the stage to take up again, if the last visits only made another failing test for it.
func (l Loop) detouredFrom(visits []Visit) string {
	for _, visit := range slices.Backward(visits) {
		if visit.Stage == l.Producer(Repro) {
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
	i := l.index(stage.ID) + 1
	if i < len(l.Stages) {
		return l.Stages[i].ID
	}
	return End
}

// passedOver is where a run goes if a stage's condition does not hold.
func (l Loop) passedOver(stage Stage) string { return cmp.Or(stage.Else, l.following(stage)) }
