// Package catalog finds loops and roles by name: a repository's own, then its organisation's, and then Huginn's.
package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/text"
)

// Where a repository keeps its own.
const (
	LoopsDir = ".huginn/loops"
	RolesDir = ".huginn/agents"
)

// Catalog is a repository's files. The zero value has only Huginn's own loops and roles.
type Catalog struct {
	// Paths must hold those in LoopsDir and RolesDir, and may hold any others.
	Paths []string
	Read  func(path string) ([]byte, error)
	// Defaults hold the organisation's, which count as the repository's own unless it has one by the same name.
	Defaults config.Defaults
}

// In is the catalog of a folder.
func In(root fs.FS) Catalog {
	loops, _ := fs.Glob(root, LoopsDir+"/*") // the patterns are sound
	roles, _ := fs.Glob(root, RolesDir+"/*")
	read := func(path string) ([]byte, error) { return fs.ReadFile(root, path) }
	return Catalog{Paths: slices.Concat(loops, roles), Read: read}
}

func (c Catalog) loopFiles() map[string][]string {
	return c.own(config.LockLoops, LoopsDir, ".yml", ".yaml")
}

func (c Catalog) roleFiles() map[string][]string { return c.own(config.LockRoles, RolesDir, ".md") }

// own maps names to the repository's files of one kind, or else to the organisation's.
func (c Catalog) own(lock, dir string, endings ...string) map[string][]string {
	files := byName(slices.Sorted(maps.Keys(c.Defaults.Files)), c.Defaults.From+"/"+dir, endings)
	if !c.Defaults.Locks(lock) {
		maps.Copy(files, byName(c.Paths, dir, endings))
	}
	return files
}

// byName maps names to the files in a folder that have one of the endings.
func byName(paths []string, dir string, endings []string) map[string][]string {
	files := map[string][]string{}
	for _, file := range paths {
		base := strings.ToLower(path.Base(file))
		ending := path.Ext(base)
		if path.Dir(file) == dir && slices.Contains(endings, ending) && !strings.HasPrefix(base, ".") &&
			base != "readme.md" {
			name := strings.TrimSuffix(base, ending)
			files[name] = append(files[name], file)
		}
	}
	return files
}

func (c Catalog) read(files []string) (file string, data []byte, err error) {
	if len(files) > 1 {
		return "", nil, fmt.Errorf("both %s and %s exist; keep one of them", files[0], files[1])
	}
	data, shared := c.Defaults.Files[files[0]]
	if !shared {
		data, err = c.Read(files[0])
	}
	if err != nil {
		return "", nil, fmt.Errorf("read %s: %w", files[0], err)
	}
	return files[0], data, nil
}

// OwnLoops lists the repository's.
func (c Catalog) OwnLoops() []string { return slices.Sorted(maps.Keys(c.loopFiles())) }

// OwnRoles lists the repository's.
func (c Catalog) OwnRoles() []string { return slices.Sorted(maps.Keys(c.roleFiles())) }

// Origins names the file of each of those loops and roles.
func (c Catalog) Origins() (origins []config.Origin) {
	for kind, files := range map[string]map[string][]string{"loop": c.loopFiles(), "role": c.roleFiles()} {
		for name, paths := range files {
			origins = append(origins, config.Origin{Key: kind, Value: name, From: strings.Join(paths, " and ")})
		}
	}
	slices.SortFunc(origins, func(a, b config.Origin) int { return strings.Compare(a.Key+a.Value, b.Key+b.Value) })
	return origins
}

// Loops lists all that can be run.
func (c Catalog) Loops() []string {
	names := c.OwnLoops()
	files, _ := fs.Glob(loop.BuiltIns(), "*.yml")
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file, ".yml"))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Roles lists all that a loop can name.
func (c Catalog) Roles() []string {
	return slices.Compact(slices.Sorted(slices.Values(append(c.OwnRoles(), role.Names()...))))
}

// Source gives a loop's file as it is written.
func (c Catalog) Source(name string) (file string, data []byte, err error) {
	files := c.loopFiles()[name]
	if files != nil {
		return c.read(files)
	} else if !slices.Contains(c.Loops(), name) {
		return "", nil, errors.New(text.Unknown("loop", name, c.Loops()))
	}
	data, err = fs.ReadFile(loop.BuiltIns(), name+".yml")
	return name + ".yml", data, err
}

// Role reads one.
func (c Catalog) Role(name string) (loop.Role, error) {
	files := c.roleFiles()[name]
	if files == nil {
		builtIn, err := role.Load(name, nil)
		return builtIn.Role, err
	}
	file, data, err := c.read(files)
	if err != nil {
		return loop.Role{}, err
	}
	return role.Parse(file, data)
}

// Loop reads one, with the repository's roles that it needs. A fault in another loop's files does not matter.
func (c Catalog) Loop(name string) (loop.Loop, error) {
	file, data, err := c.Source(name)
	if err != nil {
		return loop.Loop{}, err
	}
	return c.Parse(file, data)
}

// Parse is Loop for a file that need not be in the catalog.
func (c Catalog) Parse(file string, data []byte) (loop.Loop, error) {
	l, err := loop.Parse(file, data, c)
	if err != nil || !l.Speaks() {
		return l, err
	}
	for _, name := range c.OwnRoles() {
		// Huginn's own are also played by helpers and judges.
		if slices.Contains(role.Names(), name) ||
			slices.ContainsFunc(l.Stages, func(stage loop.Stage) bool { return stage.Role == name }) {
			if l.Roles == nil {
				l.Roles = map[string]loop.Role{}
			}
			l.Roles[name], err = c.Role(name)
			if err != nil {
				return loop.Loop{}, err
			}
		}
	}
	return l, nil
}

// CheckModels refuses a loop whose roles name a model that the operator does not offer.
func CheckModels(l loop.Loop, offered config.Model) error {
	known := append([]string{"main", "planner", "tester", "critic", "summary"}, offered.Others...)
	for _, name := range slices.Sorted(maps.Keys(l.Roles)) {
		model := l.Roles[name].Model
		if model != "" && model != offered.Name && !slices.Contains(known, model) {
			return fmt.Errorf(
				"%s/%s.md: %s (the operator offers further ones with model.others)",
				RolesDir,
				name,
				text.Unknown("model", model, known),
			)
		}
	}
	return nil
}
