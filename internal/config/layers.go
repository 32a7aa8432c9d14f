package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Layers are the sources of a repository's settings. Each overrides the one before: Huginn's defaults, the
// organisation's, and the repository's own file. Of the resulting limits and the operator's, the lower hold.
type Layers struct {
	Limits   Limits
	Defaults Defaults
	// Read gives the repository's files, or fs.ErrNotExist.
	Read func(path string) ([]byte, error)
	// Runners are the names that a suite may give.
	Runners []string
}

// Origin says where one setting's value came from.
type Origin struct{ Key, Value, From string }

const settingsStem = ".huginn/config"

// Load gives the settings that hold.
func (l Layers) Load() (Repository, error) {
	settings, _, err := l.resolve()
	return settings, err
}

// Explain lists every setting.
func (l Layers) Explain() ([]Origin, error) {
	settings, sources, err := l.resolve()
	if err != nil {
		return nil, err
	}
	var origins []Origin
	for _, leaf := range leavesOf(&settings) {
		origins = append(origins, Origin{Key: leaf.path, Value: leaf.written(), From: sources[leaf.path]})
	}
	return origins, nil
}

// resolve also gives each setting's source in words, by its key.
func (l Layers) resolve() (Repository, map[string]string, error) {
	// The organisation's file is read twice, so that the two share no map.
	inherited, settings := DefaultRepository(l.Limits), DefaultRepository(l.Limits)
	var shared *decoder
	for _, into := range []*Repository{&inherited, &settings} {
		var err error
		shared, err = l.decode(l.Defaults.From+"/"+settingsStem, l.Defaults.Read, into)
		if err != nil {
			return Repository{}, nil, err
		}
	}
	own, err := l.decode(settingsStem, l.Read, &settings)
	if err != nil {
		return Repository{}, nil, err
	}
	sources := map[string]string{}
	inheritedLeaves := leavesOf(&inherited)
	for i, leaf := range leavesOf(&settings) {
		sources[leaf.path] = l.combine(leaf, inheritedLeaves[i], own.place(leaf.path), shared.place(leaf.path))
	}
	l.tighten(&settings.Run, sources)
	return settings, sources, nil
}

func (l Layers) decode(stem string, read func(string) ([]byte, error), into *Repository) (*decoder, error) {
	path, data, err := readYAML(stem, read)
	if err != nil {
		return nil, err
	}
	d := &decoder{reserved: operatorOnly, runners: l.Runners}
	return d, d.file(path, data, into)
}

// combine settles one setting, which holds the repository's value, and gives its source.
func (l Layers) combine(leaf, inherited setting, ownPlace, sharedPlace string) string {
	inheritedSource := cmp.Or(sharedPlace, "Huginn's default")
	switch {
	case l.Defaults.Locks(leaf.path) && ownPlace != "":
		leaf.value.Set(inherited.value)
		return inheritedSource + "; locked, so " + ownPlace + " is ignored"
	case l.Defaults.Locks(leaf.path):
		return inheritedSource + "; locked"
	case ownPlace == "":
		return inheritedSource
	case sharedPlace == "":
		return ownPlace
	case leaf.tags.Get("adds") != "":
		leaf.value.Set(union(inherited.value, leaf.value))
		return sharedPlace + " and " + ownPlace
	case leaf.value.Kind() == reflect.Map: // the decoder has added to it
		return sharedPlace + " and " + ownPlace
	}
	return ownPlace
}

// union gives one list, and then the items of another that it lacks.
func union(first, second reflect.Value) reflect.Value {
	var items []any
	all := reflect.Zero(first.Type())
	for _, list := range []reflect.Value{first, second} {
		for _, item := range list.Seq2() {
			if !slices.ContainsFunc(items, func(seen any) bool { return reflect.DeepEqual(seen, item.Interface()) }) {
				items = append(items, item.Interface())
				all = reflect.Append(all, item)
			}
		}
	}
	return all
}

// tighten lowers each limit to the operator's. Zero is no limit.
func (l Layers) tighten(limits *Limits, sources map[string]string) {
	operators := leavesOf(&l.Limits)
	for i, leaf := range leavesOf(limits) {
		asked, allowed := leaf.amount(), operators[i].amount()
		if allowed != 0 && (asked == 0 || asked >= allowed) {
			leaf.value.Set(operators[i].value)
			sources["run."+leaf.path] = "the operator's limit"
		}
	}
}

func leavesOf[T any](settings *T) []setting {
	return setting{value: reflect.ValueOf(settings).Elem()}.leaves()
}

func (s setting) amount() float64 { return s.value.Convert(reflect.TypeFor[float64]()).Float() }

// written is a value as one line of YAML.
func (s setting) written() string {
	duration, isDuration := s.value.Interface().(time.Duration)
	if isDuration {
		return duration.String()
	}
	var node yaml.Node
	_ = node.Encode(s.value.Interface()) // it was read from YAML
	node.Style = yaml.FlowStyle
	line, _ := yaml.Marshal(&node)
	return strings.TrimSpace(string(line))
}

// place is the file and line that give a setting a value, or empty.
func (d *decoder) place(key string) string {
	if !d.given[key] {
		return ""
	}
	return fmt.Sprintf("%s:%d", d.Report.file, d.lines[key])
}
