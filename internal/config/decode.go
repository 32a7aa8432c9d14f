package config

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/text"
)

// Decode reads YAML strictly into the value that into points at, whose fields carry the package's tags.
// What the file leaves out or leaves empty keeps its value. The error has one line per problem, each
// starting with name and the line number; after an error, into is not to be used.
func Decode(name string, data []byte, into any) error {
	return new(decoder).file(name, data, into)
}

// DecodeAndReport is Decode for a caller with checks of its own, whose problems the report puts at their lines.
func DecodeAndReport(name string, data []byte, into any) (*Report, error) {
	d := new(decoder)
	return &d.Report, d.file(name, data, into)
}

type decoder struct {
	Report
	// reserved tells whether an unknown key is one that only the operator may set.
	reserved func(key string) bool
	// runners are the choices for a setting that names one.
	runners []string
	// given holds the paths of the settings that have a value in the file.
	given map[string]bool
}

// whole is a struct with a rule that spans its fields.
type whole interface{ check() error }

func (d *decoder) file(name string, data []byte, into any) error {
	d.Report = Report{file: name, lines: map[string]int{}}
	d.given = map[string]bool{}
	root, bad := parse(data)
	if bad != nil {
		return bad.in(name)
	}
	if root == nil {
		return nil
	}
	d.value(root, setting{value: reflect.ValueOf(into).Elem()})
	return d.Err()
}

func (d *decoder) report(at *yaml.Node, format string, args ...any) {
	d.problems = append(d.problems, problem{at.Line, fmt.Sprintf(format, args...)})
}

func (d *decoder) value(node *yaml.Node, s setting) {
	node = follow(node)
	_, ownWay := s.value.Addr().Interface().(yaml.Unmarshaler)
	kind := s.value.Kind()
	switch {
	case isNull(node):
	case ownWay, kind == reflect.Interface, s.value.Type() == reflect.TypeFor[yaml.Node]():
		err := node.Decode(s.value.Addr().Interface())
		if err != nil {
			d.report(node, "%s: %s", s.name(), strings.Join(strings.Fields(err.Error()), " "))
		}
	case kind == reflect.Pointer:
		if s.value.IsNil() {
			s.value.Set(reflect.New(s.value.Type().Elem()))
		}
		d.value(node, setting{s.path, s.tags, s.value.Elem()})
	case s.isScalar() && node.Kind != yaml.ScalarNode:
		d.report(
			node,
			"%s must be %s; if that starts with [ or { or holds a colon, put it in quotes",
			s.name(),
			s.expected(),
		)
	case s.isScalar():
		err := s.withRunners(d.runners).set(node.Value)
		if err != nil {
			d.report(node, "%s %v", s.name(), err)
		}
	case kind == reflect.Slice:
		d.list(node, s)
	case node.Kind != yaml.MappingNode:
		d.report(node, "%s must hold `key: value` lines, with a space after each colon%s", s.name(), keysOf(s))
	case kind == reflect.Map:
		d.table(node, s)
	default:
		d.record(node, s)
	}
}

func (d *decoder) list(node *yaml.Node, s setting) {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node} // one item needs no dash
	}
	most, err := strconv.Atoi(s.tags.Get("max"))
	if err == nil && len(items) > most {
		d.report(node, "%s may have at most %d items", s.name(), most)
		return
	}
	s.value.SetZero()
	for _, item := range items {
		if isNull(follow(item)) {
			continue // a dash whose item is commented out
		}
		value := reflect.New(s.value.Type().Elem()).Elem()
		path := fmt.Sprintf("%s[%d]", s.path, s.value.Len()+1)
		d.lines[path] = item.Line
		d.value(item, setting{path, s.tags, value})
		s.value.Set(reflect.Append(s.value, value))
	}
}

func (d *decoder) table(node *yaml.Node, s setting) {
	if s.value.IsNil() {
		s.value.Set(reflect.MakeMap(s.value.Type()))
	}
	for _, e := range d.entries(node) {
		key, value := reflect.New(s.value.Type().Key()).Elem(), reflect.New(s.value.Type().Elem()).Elem()
		path := join(s.path, shown(e.key.Value))
		d.value(e.key, setting{path, "", key})
		d.value(e.value, setting{path, s.tags, value})
		s.value.SetMapIndex(key, value)
	}
}

func (d *decoder) record(node *yaml.Node, s setting) {
	fields, before := s.fields(), len(d.problems)
	for _, e := range d.entries(node) {
		i := slices.IndexFunc(fields, func(f setting) bool { return f.key() == e.key.Value })
		if i >= 0 {
			d.lines[fields[i].path] = e.key.Line
			d.given[fields[i].path] = !isNull(e.value)
			d.value(e.value, fields[i])
		} else {
			d.unknown(e.key, s)
		}
	}
	if len(d.problems) > before {
		return // what seems to be missing is probably misspelt
	}
	for _, field := range fields {
		if field.tags.Get("required") != "" && field.value.IsZero() {
			d.report(node, "%s is missing; it must be %s", field.name(), field.expected())
		}
	}
	rule, ok := s.value.Interface().(whole)
	if ok {
		err := rule.check()
		if err != nil {
			d.report(node, "%s: %v", s.name(), err)
		}
	}
}

func (d *decoder) unknown(key *yaml.Node, parent setting) {
	name := shown(key.Value)
	unknown := fmt.Sprintf("unknown key %q", name)
	if parent.path != "" {
		unknown += " in " + parent.path
	}
	leaves := parent.leaves()
	misplaced := slices.IndexFunc(leaves, func(leaf setting) bool { return leaf.key() == name || leaf.path == name })
	near := text.Suggest(name, parent.keys())
	switch {
	case d.reserved != nil && d.reserved(name):
		d.report(key, "only the operator may set %q, in huginn.yml; remove it from this file", name)
	case misplaced >= 0:
		leaf := leaves[misplaced]
		d.report(key, "%s; indent %s under %s", unknown, leaf.key(), strings.TrimSuffix(leaf.path, "."+leaf.key()))
	case near != "":
		d.report(key, "%s; did you mean %q?", unknown, near)
	default:
		d.report(key, "%s%s", unknown, keysOf(parent))
	}
}

type entry struct{ key, value *yaml.Node }

// entries lists a mapping's own entries, then those that it merges in with <<.
func (d *decoder) entries(node *yaml.Node) []entry {
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := follow(pair[0]), follow(pair[1])
		first, repeated := lines[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			d.report(key, "a key must be a plain word; put a value that starts with { in quotes")
			continue
		case repeated:
			d.report(key, "%q was already set on line %d; keep one of them", shown(key.Value), first)
			continue
		case key.ShortTag() == "!!merge":
			merged = d.merge(value)
		default:
			own = append(own, entry{key, value})
		}
		lines[key.Value] = key.Line
	}
	for _, e := range merged {
		_, set := lines[e.key.Value]
		if !set {
			own = append(own, e)
			lines[e.key.Value] = e.key.Line
		}
	}
	return own
}

func (d *decoder) merge(node *yaml.Node) (merged []entry) {
	node = follow(node)
	switch node.Kind {
	case yaml.MappingNode:
		return d.entries(node)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			merged = append(merged, d.merge(item)...)
		}
	default:
		d.report(node, "<< must be followed by an alias of `key: value` lines")
	}
	return merged
}

var keyStart = regexp.MustCompile(`^[^:=\pC]{0,40}`)

// shown is the part of a key that an error may repeat. In {api_key:abc}, with no space, the value is part of the key.
func shown(key string) string {
	start := keyStart.FindString(key)
	if start != key {
		start += "…"
	}
	return start
}

func keysOf(s setting) string {
	if s.keys() == nil {
		return ""
	}
	return "; the keys are " + strings.Join(s.keys(), ", ")
}
