package prover

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/code/shape"
)

// function is a function or a titled block in a file of tests. Each is also listed without its path, for the runners
// that do not say in which file a test is.
type function struct{ path, name string }

// testsWhere lists the functions in the changed tests of which a condition holds. A body is empty where there is none.
func (c *change) testsWhere(keep func(before, after string) bool) map[function]bool {
	found := map[function]bool{}
	for _, f := range c.tests() {
		before, after := shape.Bodies(f.path, f.tests(f.before)), shape.Bodies(f.path, f.tests(f.after))
		for _, bodies := range []map[string]string{before, after} {
			for name := range bodies {
				if keep(marked(before, name), marked(after, name)) {
					found[function{f.path, name}] = true
					found[function{name: name}] = true
				}
			}
		}
	}
	return found
}

// marked tells an empty body from none.
func marked(bodies map[string]string, name string) string {
	body, exists := bodies[name]
	if !exists {
		return ""
	}
	return "body " + body
}

// writtenTests are those that are new, or whose meaning has changed.
func (c *change) writtenTests() map[function]bool {
	return c.testsWhere(func(before, after string) bool { return after != "" && after != before })
}

func (c *change) addedTests() map[function]bool {
	return c.testsWhere(func(before, _ string) bool { return before == "" })
}

// movedTests gives the old file of each test that is now in another, just as it was.
func (c *change) movedTests() map[function]string {
	type test struct{ name, body string }
	left := map[test]string{}
	arrived := map[function]test{}
	for _, f := range c.tests() {
		before, after := shape.Bodies(f.path, f.tests(f.before)), shape.Bodies(f.path, f.tests(f.after))
		for name, body := range before {
			if after[name] == "" {
				left[test{name, body}] = f.path
			}
		}
		for name, body := range after {
			arrived[function{f.path, name}] = test{name, body}
		}
	}
	origins := map[function]string{}
	for now, one := range arrived {
		if left[one] != "" {
			origins[now] = left[one]
		}
	}
	return origins
}

// editedTests are the old ones whose meaning has changed, or that are gone.
func (c *change) editedTests() map[function]bool {
	return c.testsWhere(func(before, after string) bool { return before != "" && after != before })
}

// testCode is the text of the changed tests at the head.
func (c *change) testCode() string {
	var code strings.Builder
	for _, f := range c.tests() {
		if shape.IsCode(f.path) {
			code.Write(f.tests(f.after))
		}
	}
	return code.String()
}

// newTestCode is the lines that the change wrote in tests.
func (c *change) newTestCode() string {
	var code strings.Builder
	for _, f := range c.tests() {
		if !shape.IsCode(f.path) {
			continue
		}
		for _, hunk := range shape.Hunks(f.tests(f.before), f.tests(f.after)) {
			code.WriteString(hunk.New)
		}
	}
	return code.String()
}

// titles gives the names of the cases' functions.
func (c cases) titles() map[string]bool {
	titles := map[string]bool{}
	for _, one := range c {
		titles[one.Title()] = true
	}
	return titles
}
