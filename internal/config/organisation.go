package config

import (
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
)

// Organisation says where repositories get their defaults, and which of those they cannot change.
type Organisation struct {
	// Defaults holds owner/name of one repository for each account that has any.
	Defaults []string `yaml:"defaults" json:"defaults,omitempty" form:"repository"`
	// Locked holds keys of a repository's settings, LockLoops or LockRoles.
	Locked []string `yaml:"locked" json:"locked,omitempty" form:"lock"`
}

// What can be locked beside a setting.
const (
	LockLoops = "loops"
	LockRoles = "roles"
)

func (o Organisation) check() error {
	for _, name := range o.Defaults {
		first := o.DefaultsFor(name)
		if first != name {
			return fmt.Errorf("both %s and %s are listed under defaults; keep one for each account", first, name)
		}
	}
	return nil
}

// DefaultsFor names the repository that holds the defaults for another, or is empty.
func (o Organisation) DefaultsFor(repository string) string {
	owner, _, _ := strings.Cut(repository, "/")
	for _, name := range o.Defaults {
		listed, _, _ := strings.Cut(name, "/")
		if strings.EqualFold(listed, owner) {
			return name
		}
	}
	return ""
}

// Defaults are what an organisation gives one of its repositories. The zero value gives nothing, and locks nothing.
type Defaults struct {
	// From is owner/name of the repository that holds them.
	From string
	// Files are those in its .huginn folder. Their paths start with From, so that errors say whose they are.
	Files map[string][]byte
	// Locked is as in Organisation.
	Locked []string
}

// Read gives one of Files, or fs.ErrNotExist.
func (d Defaults) Read(path string) ([]byte, error) {
	content, found := d.Files[path]
	if !found {
		return nil, fs.ErrNotExist
	}
	return content, nil
}

// Locks reports whether a key is locked, itself or with the group that it is in.
func (d Defaults) Locks(key string) bool {
	return slices.ContainsFunc(d.Locked, func(locked string) bool { return isWithin(key, locked) })
}

func isWithin(key, group string) bool { return strings.HasPrefix(key+".", group+".") }

func isLockable(key string) bool {
	leaves := setting{value: reflect.ValueOf(Repository{})}.leaves()
	return key == LockLoops || key == LockRoles ||
		slices.ContainsFunc(leaves, func(leaf setting) bool { return isWithin(leaf.path, key) })
}
