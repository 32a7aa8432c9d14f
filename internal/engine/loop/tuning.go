package loop

import "slices"

// never is a condition that does not hold.
const never Condition = "never"

// WithoutReview is a loop that commits, with its critic passed over. A critic stays if more than its findings hangs on
// it: the proof, a command or a person's approval is never left out this way.
func (l Loop) WithoutReview() Loop {
	if !l.Commits() || l.first(func(s Stage) bool {
		return s.Produces == Findings &&
			(s.Gate.Human() || s.Gate.Check != Check{} && s.Gate.Check != Check{Name: CheckFindings})
	}).ID != "" {
		return l
	}
	l.Stages = slices.Clone(l.Stages)
	for i, stage := range l.Stages {
		if stage.Produces == Findings {
			l.Stages[i] = Stage{ID: stage.ID, When: never, Then: stage.Then}
		}
	}
	return l
}
