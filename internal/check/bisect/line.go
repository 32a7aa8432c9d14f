package bisect

import (
	"maps"
	"slices"
)

// side says how a commit's result compares with today's.
type side int

const (
	// skipped does not build, or fails for another reason.
	skipped side = iota
	same
	opposite
)

// result is what one commit gave. Two with another detail may have a change of side between them.
type result struct {
	side   side
	detail string
}

// line is a branch's own commits, newest first, with the results so far by position. The first is on the same side.
type line struct {
	commits []string
	results map[int]result
}

const (
	// stride is the factor by which each step back is longer than the last.
	stride = 4
	// maxSkipped bounds the commits that are tried in vain.
	maxSkipped = 16
)

// bounds gives the newest position on the opposite side, or -1, and the oldest before that on the same side.
func (l line) bounds() (lastSame, firstOpposite int) {
	for _, at := range l.tried() {
		switch l.results[at].side {
		case opposite:
			return lastSame, at
		case same:
			lastSame = at
		}
	}
	return lastSame, -1
}

func (l line) tried() []int { return slices.Sorted(maps.Keys(l.results)) }

func (l line) skipped() (count int) {
	for _, r := range l.results {
		if r.side == skipped {
			count++
		}
	}
	return count
}

// firstSkippedAfter gives the newest commit that was skipped and is older than a position, or "".
func (l line) firstSkippedAfter(position int) string {
	for _, at := range l.tried() {
		if at > position && l.results[at].side == skipped {
			return l.commits[at]
		}
	}
	return ""
}

// hasRandomDetails reports whether the test has failed several times and never in the same words, as it does if those
// hold a random value. A change of words then says nothing about the commits in between.
func (l line) hasRandomDetails() bool {
	const enough = 4
	details := map[string]bool{}
	for _, r := range l.results {
		if r.side != same {
			continue
		}
		if details[r.detail] {
			return false
		}
		details[r.detail] = true
	}
	return len(details) >= enough
}

// next picks the position to try, or reports that no further try is worth its time.
func (l line) next() (at int, more bool) {
	if l.skipped() >= maxSkipped {
		return 0, false
	}
	lastSame, firstOpposite := l.bounds()
	isRandom := l.hasRandomDetails()
	differ := func(a, b int) bool {
		return l.results[a].side != l.results[b].side || !isRandom && l.results[a].detail != l.results[b].detail
	}
	if firstOpposite >= 0 {
		between := slices.DeleteFunc(l.tried(), func(at int) bool { return at < lastSame || at > firstOpposite })
		return middle(between, differ, func(int, int) bool { return true })
	}
	tried := l.tried()
	last := tried[len(tried)-1]
	isWide := func(a, b int) bool { return l.results[a].side == same && b > 2*a }
	// A short stretch that does not build is passed over. A long one is where the test's subject begins.
	const short = 16
	isStopped := last > short && l.results[last].side == skipped
	// Older commits are slow to install and unlikely to build, so the gap before them comes first.
	if isStopped && isWide(tried[len(tried)-2], last) {
		return (tried[len(tried)-2] + last) / 2, true
	}
	pastUse := isStopped && l.results[last/stride].side == skipped
	if last < len(l.commits)-1 && !pastUse {
		return min(max(1, stride*last), len(l.commits)-1), true
	}
	// The strides may have passed over the commits where it worked.
	changesAfterSame := func(a, b int) bool { return l.results[a].side == same && differ(a, b) }
	return middle(tried, changesAfterSame, isWide, differ)
}

// failureBegins gives the oldest position down to which every result is today's, if the one just before it differs.
func (l line) failureBegins() (at int, found bool) {
	for _, older := range l.tried() {
		if l.results[older] != l.results[0] {
			return at, older == at+1
		}
		at = older
	}
	return 0, false
}

// passedOver picks the middle of the widest gap between tried positions on today's side.
func (l line) passedOver() (at int, found bool) {
	lastSame, _ := l.bounds()
	tried, widest := l.tried(), 1
	for i := 1; i < len(tried) && tried[i] <= lastSame; i++ {
		width := tried[i] - tried[i-1]
		if width > widest {
			at, widest = tried[i-1]+width/2, width
		}
	}
	return at, widest > 1
}

// middle splits the newest gap between tried positions that meets the first condition, or failing that the next.
func middle(tried []int, conditions ...func(newer, older int) bool) (at int, found bool) {
	for _, holds := range conditions {
		for i := 1; i < len(tried); i++ {
			newer, older := tried[i-1], tried[i]
			if older-newer > 1 && holds(newer, older) {
				return (newer + older) / 2, true
			}
		}
	}
	return 0, false
}
