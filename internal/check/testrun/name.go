package testrun

import (
	"regexp"
	"strings"
)

// nest separates a JavaScript test's file, groups and title.
const nest = " > "

// Matches reports whether a name selects the case: as itself, or as a sub-test or parameter set of it.
func (c Case) Matches(name string) bool {
	under := func(own, parent string, separators ...string) bool {
		for _, separator := range separators {
			if strings.HasPrefix(own+separator, parent+separator) {
				return true
			}
		}
		return false
	}
	switch name = strings.TrimPrefix(name, "./"); c.Runner {
	case Go:
		return under(c.Name, strings.ReplaceAll(name, " ", "_"), "/")
	case Pytest:
		return under(c.Name, name, "[", "::")
	case Cargo:
		return under(c.Name, name, "::") || strings.HasSuffix(c.Name, "::"+name)
	case JUnit:
		return under(c.Name, name, ".", "[", "(") || strings.HasSuffix(c.Name, "."+name)
	}
	name = strings.ReplaceAll(name, " › ", nest)
	titles := strings.TrimPrefix(c.Name, c.File+nest)
	return under(c.Name, name, nest) || under(titles, name, nest) || strings.HasSuffix(c.Name, nest+name) || strings.ReplaceAll(titles, nest, " ") == name
}

// Family is the name of the test function that the case is a row or a sub-test of, or else its own name.
func (c Case) Family() string {
	separator := map[string]string{Go: "/", Pytest: "[", JUnit: "["}[c.Runner]
	if family, _, found := strings.Cut(c.Name, separator); found && separator != "" {
		return family
	}
	return c.Name
}

var qualifiers = map[string]*regexp.Regexp{
	Pytest: regexp.MustCompile(`^.*::`), Cargo: regexp.MustCompile(`^.*(::| - )`), JUnit: regexp.MustCompile(`^.*\.`),
	Go: regexp.MustCompile(`^`),
}

// Title is the case's family without its file, module or group: what stays when a test is moved.
func (c Case) Title() string {
	family := c.Family()
	if qualifier, known := qualifiers[c.Runner]; known {
		return qualifier.ReplaceAllString(family, "")
	}
	parts := strings.Split(family, nest)
	return parts[len(parts)-1]
}
