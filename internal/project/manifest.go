package project

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/aymanbagabas/go-udiff"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// table is a decoded manifest. Its shape is its owner's, so it cannot be a struct.
type table = map[string]any

// format reads and writes manifests that are tables.
type format struct {
	decode func([]byte, any) error
	encode func(any) ([]byte, error)
}

var formats = map[string]format{".json": {json.Unmarshal, json.Marshal}, ".toml": {toml.Unmarshal, toml.Marshal}}

// combine applies an edit to a manifest, given another version of it. It returns the very same bytes if that changes
// nothing, or if either does not parse.
func (f format) combine(manifest, version []byte, edit func(own, other table) table) []byte {
	own, other := table{}, table{}
	if manifest != nil && f.decode(manifest, &own) != nil || version != nil && f.decode(version, &other) != nil {
		return manifest
	}
	edited := edit(own, other)
	encoded, err := f.encode(edited)
	if err != nil || reflect.DeepEqual(edited, own) {
		return manifest
	}
	return encoded
}

// WithSetup returns a manifest with its test set-up replaced by that of another version of it, or the very
// same bytes if the two agree. Nil is an absent file. Layout may be lost, so the result is only for running.
func WithSetup(file string, manifest, setupFrom []byte) []byte {
	toolchain := listingToolchain(file)
	if toolchain != nil {
		return toolchain.WithTests(file, manifest, setupFrom)
	}
	keys := known.Files().SetupKeys[path.Base(file)]
	format, isTable := formats[path.Ext(file)]
	if path.Ext(file) == ".xml" {
		return withElements(keys, manifest, setupFrom)
	}
	if !isTable {
		return withSections(keys, manifest, setupFrom)
	}
	return format.combine(manifest, setupFrom, func(own, other table) table {
		for _, key := range keys {
			steps := strings.Split(key, ".")
			wanted := lookUp(other, steps)
			if !reflect.DeepEqual(wanted, lookUp(own, steps)) {
				own = with(own, steps, wanted)
			}
		}
		return own
	})
}

// ListsTests reports whether a file is a manifest in which each test is listed. What it says of tests is then part
// of them, and not of their set-up.
func ListsTests(file string) bool { return listingToolchain(file) != nil }

func listingToolchain(file string) *lang.Toolchain {
	for _, toolchain := range known.Toolchains() {
		if toolchain.WithTests != nil && lang.Match(toolchain.Files.Manifests, file) {
			return toolchain
		}
	}
	return nil
}

// withElements replaces those that both versions have, in their order.
func withElements(patterns []string, manifest, from []byte) []byte {
	for _, pattern := range patterns {
		element := regexp.MustCompile(pattern)
		wanted := element.FindAll(from, -1)
		if len(wanted) == 0 || len(wanted) != len(element.FindAll(manifest, -1)) {
			continue
		}
		manifest = element.ReplaceAllFunc(manifest, func([]byte) []byte {
			next := wanted[0]
			wanted = wanted[1:]
			return next
		})
	}
	return manifest
}

func withSections(names []string, manifest, from []byte) []byte {
	for _, name := range names {
		section := regexp.MustCompile(`(?m)^\[` + regexp.QuoteMeta(name) + `\].*(\n([^\[\n].*)?)*`)
		wanted := section.Find(from)
		if !bytes.Equal(bytes.TrimSpace(wanted), bytes.TrimSpace(section.Find(manifest))) {
			manifest = slices.Concat(section.ReplaceAll(manifest, nil), []byte("\n"), wanted)
		}
	}
	return manifest
}

func lookUp(t table, keys []string) any {
	if len(keys) == 1 {
		return t[keys[0]]
	}
	inner, _ := t[keys[0]].(table)
	return lookUp(inner, keys[1:])
}

// with sets a value, or removes it if it is nil.
func with(t table, keys []string, value any) table {
	changed := table{}
	maps.Copy(changed, t)
	if len(keys) > 1 {
		inner, _ := t[keys[0]].(table)
		value = with(inner, keys[1:], value)
	}
	changed[keys[0]] = value
	if value == nil {
		delete(changed, keys[0])
	}
	return changed
}

// WithAdditions returns a manifest with what a later version adds to it, and with that one's versions of what is only
// for development. So the base can run a test that needs a dependency, and still has its own versions of the product's.
func WithAdditions(file string, manifest, later []byte) []byte {
	format, isTable := formats[path.Ext(file)]
	switch {
	case later == nil, ListsTests(file), IsLockfile(file) && !lang.Match(known.Files().Checksums, file):
		return manifest
	case listsDevelopmentPackages.MatchString(file):
		return later
	case isTable && manifest != nil:
		return format.combine(
			manifest,
			later,
			func(own, other table) table { return withDependencies(own, other, false) },
		)
	}
	edits := udiff.Lines(string(manifest), string(later))
	edits = slices.DeleteFunc(edits, func(edit udiff.Edit) bool { return edit.Start != edit.End })
	extended, err := udiff.Apply(string(manifest), edits)
	if err != nil || len(edits) == 0 {
		return manifest
	}
	return []byte(extended)
}

var (
	dependencyKey  = regexp.MustCompile(`(?i)dependenc`)
	neverShipped   = regexp.MustCompile(`(?i)^(dev.?dependencies|dependency-groups)$`)
	dependencyName = regexp.MustCompile(`^[\w.-]*`)
	// listsDevelopmentPackages matches the name of a plain list that users never install.
	listsDevelopmentPackages = regexp.MustCompile(`(^|[-_/])(dev|tests?|testing)([-_][^/]*)?\.txt$`)
)

// withDependencies adds the entries that own lacks below any key that is about dependencies.
func withDependencies(own, other table, listed bool) table {
	merged := table{}
	maps.Copy(merged, own)
	for key, added := range other {
		inList := listed || dependencyKey.MatchString(key)
		addedTable, isTable := added.(table)
		ownTable, wasTable := own[key].(table)
		addedList, _ := added.([]any)
		ownList, wasList := own[key].([]any)
		switch {
		case own[key] == nil && inList:
			merged[key] = added
		case neverShipped.MatchString(key) && isTable && wasTable:
			upgraded := maps.Clone(ownTable)
			maps.Copy(upgraded, addedTable)
			merged[key] = upgraded
		case isTable && (wasTable || own[key] == nil):
			inner := withDependencies(ownTable, addedTable, inList)
			if len(inner) > 0 {
				merged[key] = inner
			}
		case wasList && inList:
			merged[key] = withNewNames(ownList, addedList)
		}
	}
	return merged
}

func withNewNames(own, other []any) []any {
	name := func(entry any) string {
		requirement, _ := entry.(string)
		return strings.ToLower(dependencyName.FindString(requirement))
	}
	merged := slices.Clone(own)
	for _, entry := range other {
		if !slices.ContainsFunc(own, func(old any) bool { return name(old) == name(entry) }) {
			merged = append(merged, entry)
		}
	}
	return merged
}

var developmentKey = regexp.MustCompile(`(?i)dev|test|optional|group`)

// OnlyAddsForTests reports whether all that changed in a manifest is its test set-up, and new dependencies for
// development.
func OnlyAddsForTests(file string, before, after []byte) bool {
	format, isTable := formats[path.Ext(file)]
	extended := WithSetup(file, WithAdditions(file, before, after), after)
	if !isTable {
		return bytes.Equal(extended, after)
	}
	var old, got, wanted table
	if format.decode(before, &old) != nil || format.decode(extended, &got) != nil ||
		format.decode(after, &wanted) != nil {
		return false
	}
	sorted(got)
	sorted(wanted)
	sorted(old)
	return reflect.DeepEqual(got, wanted) && sameForUsers(old, wanted)
}

// AddsOnlyForDevelopment reports whether a manifest says, of each dependency that it gains, that users do not need it.
func AddsOnlyForDevelopment(file string, before, after []byte) bool {
	if listsDevelopmentPackages.MatchString(file) {
		return true
	}
	format, isTable := formats[path.Ext(file)]
	var old, extended table
	if !isTable || format.decode(before, &old) != nil ||
		format.decode(WithAdditions(file, before, after), &extended) != nil {
		return false
	}
	return sameForUsers(old, extended)
}

// sorted orders a table's lists of words, since a new dependency may go anywhere in one.
func sorted(t table) {
	for _, value := range t {
		switch value := value.(type) {
		case table:
			sorted(value)
		case []any:
			slices.SortStableFunc(value, func(a, b any) int {
				first, _ := a.(string)
				second, _ := b.(string)
				return strings.Compare(first, second)
			})
		}
	}
}

// sameForUsers reports whether two versions have the same dependencies but for those for development.
func sameForUsers(before, after table) bool {
	for key, value := range after {
		inner, isTable := value.(table)
		old, _ := before[key].(table)
		switch {
		case developmentKey.MatchString(key):
		case dependencyKey.MatchString(key) && !reflect.DeepEqual(value, before[key]):
			return false
		case isTable && !sameForUsers(old, inner):
			return false
		}
	}
	return true
}
