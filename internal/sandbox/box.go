package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Options say what a box holds beside its workspace.
type Options struct {
	// Cache is the repository's build cache, and Deps, if set, its installed dependencies.
	Cache, Deps Store
	// Env holds NAME=value pairs, and Path folders that come first on PATH. In both, $HUGINN_ROOT stands for
	// the work tree and $HUGINN_DEPS for the dependencies.
	Env, Path []string
	// Layers are shown in the work tree, where the tier can do that.
	Layers   []Layer
	Services []config.Service
	Image    string
}

// Store is a folder that outlasts the workspace.
type Store struct {
	Dir string
	// Write lets commands change it. Otherwise their writes to a cache go to a layer that ends with the
	// workspace, so that code which nobody has reviewed cannot poison another run's build.
	Write bool
}

// Layer is a folder to show at a place in the work tree. What commands write there is gone when the box is next opened.
type Layer struct{ From, At string }

// Folder is one folder by its two names.
type Folder struct {
	// Host is its path on the machine, and Inside its path for a command.
	Host, Inside string
}

type mount struct {
	Folder
	writable bool
	// lower, if set, shows through it.
	lower string
}

// Box is the sandbox round one workspace. Its commands run one at a time.
type Box struct {
	// Dir is the work tree. Scratch is a temporary folder that lasts as long as the workspace.
	Dir, Scratch, Deps Folder

	sandbox   *Sandbox
	workspace *gitops.Workspace
	options   Options
	// own holds the folders that no other box has.
	own    string
	mounts []mount
	env    []string
	busy   sync.Mutex
}

// Open makes a box in which only the work tree and folders of the workspace's own can be written, and what the options
// allow.
func (s *Sandbox) Open(workspace *gitops.Workspace, options Options) (*Box, error) {
	return s.open(workspace, options, workspace.Root(), true)
}

// Beside makes a box whose commands may run while this one's do. It sees the same work tree and dependencies, and can
// write neither. Its scratch folder, home and layer of the cache go by the name, and last as long as the workspace.
func (b *Box) Beside(name string) (*Box, error) {
	options := b.options
	options.Deps.Write = false
	options.Services = nil
	return b.sandbox.open(b.workspace, options, filepath.Join(b.own, "beside", name), false)
}

func (s *Sandbox) open(workspace *gitops.Workspace, options Options, ownDir string, writable bool) (*Box, error) {
	own := func(name string) string { return filepath.Join(ownDir, name) }
	for _, dir := range []string{options.Cache.Dir, own("scratch"), own("home"), own("shm"), own("layer"), own("layer-work")} {
		err := os.MkdirAll(dir, 0o700)
		if err != nil {
			return nil, fmt.Errorf("prepare the sandbox: %w", err)
		}
	}
	b := &Box{sandbox: s, workspace: workspace, options: options, own: ownDir}
	at := func(host, inside string) Folder {
		if s.ownRoot {
			return Folder{host, inside}
		}
		return Folder{host, host}
	}
	b.Dir = at(workspace.Dir(), path.Join(rootDir, filepath.Base(workspace.Dir())))
	b.Scratch = at(own("scratch"), scratchDir)
	home := at(own("home"), rootDir+"/home")
	cache := mount{at(own("layer"), rootDir+"/cache"), true, ""}
	shared := at(options.Cache.Dir, rootDir+"/shared-cache")
	switch {
	case options.Cache.Write:
		cache.Folder = at(options.Cache.Dir, rootDir+"/cache")
	case s.layers:
		cache.lower = options.Cache.Dir
	default:
		err := linkLayer(cache.Host, shared)
		if err != nil {
			return nil, fmt.Errorf("prepare the sandbox's cache: %w", err)
		}
		b.mounts = append(b.mounts, mount{Folder: shared})
	}
	b.mounts = append(b.mounts, mount{b.Dir, writable, ""}, mount{home, true, ""}, cache)
	for _, name := range workspace.GitPaths() {
		b.mounts = append(b.mounts, mount{Folder: at(filepath.Join(workspace.Root(), name), path.Join(rootDir, name))})
	}
	err := b.addLayers()
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox's layers: %w", err)
	}
	if options.Deps.Dir != "" {
		b.Deps = at(options.Deps.Dir, rootDir+"/deps")
		b.mounts = append(b.mounts, mount{b.Deps, options.Deps.Write, ""})
	}

	b.env = slices.Concat(s.machine.env, []string{
		"HUGINN_ROOT=" + b.Dir.Inside,
		"HUGINN_DEPS=" + b.Deps.Inside,
		"HOME=" + home.Inside,
		"TMPDIR=" + b.Scratch.Inside,
		"XDG_CACHE_HOME=" + cache.Inside,
		"LANG=C.UTF-8",
		"TERM=dumb",
		"NO_COLOR=1",
		"CI=true",
		// Git stops at a settings file that it may not read.
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_ATTR_NOSYSTEM=1",
	})
	b.env = append(b.env, b.Expand(known.Gather(func(t *lang.Toolchain) []string { return t.Machine.Env }))...)
	if s.machine.path != nil {
		b.env = append(b.env, "PATH="+b.ownPath()+strings.Join(s.machine.path, ":"))
	}
	b.env = append(b.env, b.Expand(options.Env)...)
	return b, nil
}

// Expand puts the box's folders into the values of NAME=value pairs.
func (b *Box) Expand(pairs []string) (expanded []string) {
	folders := strings.NewReplacer(
		"$XDG_CACHE_HOME",
		b.Getenv("XDG_CACHE_HOME"),
		"$TMPDIR",
		b.Scratch.Inside,
		"$HOME",
		b.Getenv("HOME"),
	)
	for _, pair := range pairs {
		expanded = append(expanded, folders.Replace(b.expand(pair, b.Dir.Inside, b.Deps.Inside)))
	}
	return expanded
}

func (*Box) expand(s, root, deps string) string {
	return strings.NewReplacer("$HUGINN_ROOT", root, "$HUGINN_DEPS", deps).Replace(s)
}

// ownPath is the start of PATH, with its last colon.
func (b *Box) ownPath() (joined string) {
	for _, dir := range b.options.Path {
		joined += b.expand(dir, b.Dir.Inside, b.Deps.Inside) + ":"
	}
	return joined
}

// Getenv is a variable's value for commands.
func (b *Box) Getenv(name string) string { return b.GetenvWith(nil, name) }

// GetenvWith is Getenv for a command that has variables of its own, as in Command.Env.
func (b *Box) GetenvWith(env []string, name string) string {
	for _, variable := range slices.Backward(slices.Concat(b.env, env)) {
		value, found := strings.CutPrefix(variable, name+"=")
		if found {
			return value
		}
	}
	return ""
}

// Has reports whether a program is on the box's PATH. Of a container's image, nothing is known.
func (b *Box) Has(program string) bool {
	dirs := slices.Clone(b.sandbox.machine.path)
	for _, dir := range b.options.Path {
		dirs = append(dirs, b.expand(dir, b.Dir.Host, b.Deps.Host))
	}
	return lookPath(dirs, program) != ""
}

// Forget empties the home and the scratch folder but for incremental builds, so that what one tree's tests have left
// there does not reach the next.
func (b *Box) Forget() error {
	builds := known.Gather(func(t *lang.Toolchain) []string { return t.Machine.Builds })
	var err error
	for _, dir := range []string{b.Scratch.Host, filepath.Join(b.own, "home")} {
		entries, _ := os.ReadDir(dir) // a folder that cannot be listed fails the next command
		for _, entry := range entries {
			if dir != b.Scratch.Host || !lang.Match(builds, entry.Name()) {
				err = errors.Join(err, gitops.RemoveAll(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return err
}

// HasSockets reports whether a command's processes can reach one another over sockets.
func (b *Box) HasSockets() bool { return b.sandbox.sockets }

// SetupError says that a repository's dependencies could not be made ready.
type SetupError struct {
	Command string
	// Output is the end of what the command printed.
	Output string
}

func (e *SetupError) Error() string { return "the set-up command failed: " + e.Command }
