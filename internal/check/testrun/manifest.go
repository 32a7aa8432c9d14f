package testrun

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// setupKeys are the parts of each kind of manifest that decide how tests run.
var setupKeys = map[string][]string{
	"pyproject.toml": {"tool.pytest", "project.entry-points.pytest11"},
	"package.json":   {"jest", "vitest", "tap", "scripts.test"},
	"Cargo.toml":     {"test", "profile.test", "lib.test", "lib.doctest", "lib.harness", "package.autotests"},
}

var setupSection = regexp.MustCompile(`(?m)^\[tool:pytest\].*(\n([^\[\n].*)?)*`)

// WithSetup returns a manifest with its test set-up replaced by that of another version of it, or the very
// same bytes if the two agree. Nil is an absent file. Layout may be lost, so the result is only for running.
func WithSetup(file string, manifest, setupFrom []byte) []byte {
	name := path.Base(file)
	if name == "setup.cfg" {
		if wanted := setupSection.Find(setupFrom); !bytes.Equal(bytes.TrimSpace(wanted), bytes.TrimSpace(setupSection.Find(manifest))) {
			return append(append(setupSection.ReplaceAll(manifest, nil), '\n'), wanted...)
		}
		return manifest
	}
	decode, encode := toml.Unmarshal, toml.Marshal
	if path.Ext(name) == ".json" {
		decode, encode = json.Unmarshal, json.Marshal
	}
	// A manifest's shape is its owner's, so it cannot be a struct.
	own, other := table{}, table{}
	if setupKeys[name] == nil || manifest != nil && decode(manifest, &own) != nil || setupFrom != nil && decode(setupFrom, &other) != nil {
		return manifest
	}
	changed := false
	for _, key := range setupKeys[name] {
		keys := strings.Split(key, ".")
		if wanted := lookUp(other, keys); !reflect.DeepEqual(wanted, lookUp(own, keys)) {
			own, changed = with(own, keys, wanted), true
		}
	}
	if encoded, err := encode(own); changed && err == nil {
		return encoded
	}
	return manifest
}

type table = map[string]any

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
	if inner, _ := t[keys[0]].(table); len(keys) > 1 {
		value = with(inner, keys[1:], value)
	}
	if changed[keys[0]] = value; value == nil {
		delete(changed, keys[0])
	}
	return changed
}
