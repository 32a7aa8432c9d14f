package javascript

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	tapPoint  = regexp.MustCompile(`^(not )?ok\b ?\d* ?(?:- )?((?:[^#\\]|\\.|\\$)*)(?:#\s*(\w*).*)?$`)
	tapPlan   = regexp.MustCompile(`^1\.\.(\d+)`)
	tapLines  = regexp.MustCompile(`^\s*((not )?ok\b|1\.\.\d|# Subtest|---$|\.\.\.$)`)
	tapEscape = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

// tapLevel holds the points of one depth since their parent began.
type tapLevel struct {
	cases []lang.Case
	// announced is set once "# Subtest" has said that the next point is a test, and not one of its assertions.
	announced bool
	// failure is the output of the assertions that failed.
	failure string
}

// parseTAP reads one stream. Top-level points and sub-tests are cases; nested assertions count towards their test.
func parseTAP(output string) (cases []lang.Case, complete bool) {
	const maxDepth = 32
	var levels [maxDepth + 1]tapLevel
	points, planned := 0, -1
	lines := strings.Split(strings.ReplaceAll(output, "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], " ")
		indent := len(lines[i]) - len(line)
		depth := min(indent/4, maxDepth-1)
		level, inner := &levels[depth], &levels[depth+1]
		plan := tapPlan.FindStringSubmatch(line)
		if plan != nil && indent == 0 {
			planned, _ = strconv.Atoi(plan[1])
		}
		level.announced = level.announced || strings.HasPrefix(line, "# Subtest")
		point := tapPoint.FindStringSubmatch(line)
		if point == nil {
			continue
		}
		block := tapBlock(lines[i+1:], indent)
		i += len(block)
		c := lang.Case{Name: tapEscape.Replace(strings.TrimSpace(point[2])), Status: lang.Passed}
		directive := strings.ToUpper(point[3])
		if strings.HasPrefix(directive, "SKIP") || directive == "TODO" {
			c.Status = lang.Skipped
		} else if point[1] != "" || inner.failure != "" {
			c.Output = cmp.Or(inner.failure, line+"\n"+strings.Join(block, "\n")+"\n")
			markFailed(&c)
			if len(level.failure) < lang.MaxOutput {
				level.failure += c.Output
			}
		}
		if depth == 0 {
			points++
		}
		if depth == 0 || level.announced {
			level.cases = append(level.cases, c)
			for _, child := range inner.cases {
				child.Name = c.Name + nest + child.Name
				level.cases = append(level.cases, child)
			}
		}
		level.announced, *inner = false, tapLevel{}
	}
	return levels[0].cases, points == planned
}

// tapBlock is the YAML block at the start of lines, if there is one.
func tapBlock(lines []string, indent int) []string {
	margin := strings.Repeat(" ", indent+2)
	if len(lines) == 0 || lines[0] != margin+"---" {
		return nil
	}
	end := slices.Index(lines, margin+"...")
	if end >= 0 {
		return lines[:end+1]
	}
	return lines
}
