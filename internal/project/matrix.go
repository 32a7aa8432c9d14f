package project

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxVariants bounds how much of a matrix is looked at. GitHub allows no more jobs.
const maxVariants = 256

var (
	otherSystem = regexp.MustCompile(`(?i)windows|macos|darwin|msvc|mingw|\barm|-arm|aarch64`)
	unusual     = regexp.MustCompile(
		`(?i)nightly|beta|pypy|-dev\b|canary|miri|wasm|postgres|mysql|mariadb|mssql|oracle`,
	)
)

// variants lists contexts that together give each key of a matrix each of its values. The first is the most
// ordinary one: on Linux, with a stable toolchain.
func variants(matrix yaml.Node) []context {
	var keys map[string]yaml.Node
	if matrix.Decode(&keys) != nil { // an expression makes it
		return []context{{"matrix": unknown}}
	}
	usual, others := context{}, []context{}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if key == "include" || key == "exclude" {
			continue
		}
		values := choices("matrix."+key, keys[key])
		if values == nil {
			values = []context{{"matrix": unknown}}
		}
		maps.Copy(usual, values[0])
		others = append(others, values[1:]...)
	}
	included := choices("matrix", keys["include"])
	if len(usual) == 0 && len(included) > 0 {
		return included
	}
	first := maps.Clone(usual)
	for _, extra := range included {
		if extends(extra, usual) {
			maps.Copy(first, extra)
		}
	}
	all := []context{first}
	for _, other := range slices.Concat(others, included) {
		all = append(all, merged(usual, other))
	}
	return all[:min(len(all), maxVariants)]
}

// extends reports whether an entry of `include` changes none of a combination's own values.
func extends(extra, combination context) bool {
	for name, value := range extra {
		own, has := combination[name]
		if has && own != value {
			return false
		}
	}
	return true
}

// choices reads a list of values, the ordinary ones first.
func choices(name string, list yaml.Node) (all []context) {
	var items []yaml.Node
	_ = list.Decode(&items) // anything else has no values that can be known
	for _, item := range items[:min(len(items), maxVariants)] {
		values := context{}
		flatten(values, strings.ToLower(name), item)
		all = append(all, values)
	}
	slices.SortStableFunc(all, func(a, b context) int { return oddness(a) - oddness(b) })
	return all
}

func flatten(into context, name string, node yaml.Node) {
	const maxNesting = 3
	var value string
	var fields map[string]yaml.Node
	if node.Decode(&value) == nil {
		into[name] = value
	} else if node.Decode(&fields) == nil && strings.Count(name, ".") < maxNesting && len(into) < maxVariants {
		for key, field := range fields {
			flatten(into, name+"."+strings.ToLower(key), field)
		}
	}
}

func oddness(values context) (score int) {
	for _, value := range values {
		switch {
		case otherSystem.MatchString(value):
			score += 100
		case unusual.MatchString(value):
			score += 10
		case value == "stable":
			score--
		}
	}
	return score
}

func merged(contexts ...context) context {
	all := context{}
	for _, one := range contexts {
		maps.Copy(all, one)
	}
	return all
}
