package sandbox

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// machine is what a sandbox shows of the host: an allow-list of read-only folders, and a fresh environment.
// A home folder is never shown whole, because even read-only it gives away tokens and sockets.
type machine struct {
	// hidden are the paths within those shown that must stay out of sight.
	shown, hidden []string
	env, path     []string
	home          string
}

var (
	systemDirs = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}

	systemSettings = []string{
		"alternatives",
		"fonts",
		"group",
		"hosts",
		"ld.so.*",
		"localtime",
		"mime.types",
		"nsswitch.conf",
		"*-release",
		"debian_version",
		"passwd",
		"protocols",
		"services",
		"ssl/certs",
		"ssl/openssl.cnf",
		"pki/tls/certs",
		"pki/ca-trust",
		"ca-certificates",
		"timezone",
	}

	// privateSettings may hold a global npmrc.
	privateSettings = []string{"/usr/etc", "/usr/local/etc"}

	certificateVariables = append([]string{"SSL_CERT_DIR"}, bundleVariables...)
)

func survey(ctx context.Context, getenv func(string) string, hidden []string) machine {
	m := &machine{home: cmp.Or(getenv("HOME"), "/nonexistent")}
	m.showSystem()
	for _, name := range certificateVariables {
		m.showAs(name, getenv(name))
	}
	m.showPath(filepath.SplitList(getenv("PATH")))
	for _, toolchain := range known.Toolchains() {
		m.showToolchain(ctx, toolchain.Machine, getenv)
	}
	for _, name := range known.LanguagePrograms() {
		m.showInstallation(lookPath(m.path, name))
	}
	m.hide(hidden)
	return *m
}

func (m *machine) showSystem() {
	for _, dir := range systemDirs {
		m.show(dir)
	}
	m.showSettings(systemSettings)
}

func (m *machine) showSettings(patterns []string) {
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join("/etc", pattern))
		for _, match := range matches {
			m.show(match)
		}
	}
}

func (m *machine) showPath(dirs []string) {
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue
		}
		dir = filepath.Clean(dir)
		if filepath.Base(dir) == "shims" { // pyenv, rbenv and asdf keep their versions beside them
			m.show(filepath.Dir(dir))
		}
		if m.show(dir) && !slices.Contains(m.path, dir) {
			m.path = append(m.path, dir)
		}
	}
}

// showInstallation follows a program's links, and shows the installation that each one lies in.
func (m *machine) showInstallation(program string) {
	const maxLinks = 10
	for range maxLinks {
		if program == "" {
			return
		}
		dir := filepath.Dir(program)
		packages := packagesAbove(program)
		if packages != "" {
			m.show(packages)
		} else if filepath.Base(dir) == "bin" {
			// The parts of a prefix that hold programs. Settings and credentials lie beside them.
			for _, part := range []string{"bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"} {
				m.show(filepath.Join(filepath.Dir(dir), part))
			}
		}
		m.show(program)
		target, err := os.Readlink(program)
		if err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		program = target
	}
}

// packagesAbove is the folder of installed packages that holds a program, or empty.
func packagesAbove(program string) string {
	for _, name := range known.Files().Dependencies {
		before, _, found := strings.Cut(program, "/"+name+"/")
		if found {
			return before + "/" + name
		}
	}
	return ""
}

// showToolchain shows a toolchain's programs, settings and folders, and passes on its variables.
func (m *machine) showToolchain(ctx context.Context, needs lang.Machine, getenv func(string) string) {
	for _, name := range needs.Variables {
		value := getenv(name)
		if value != "" {
			m.env = append(m.env, name+"="+value)
		}
	}
	m.showSettings(needs.Settings)
	for _, name := range needs.Programs {
		m.showInstallation(lookPath(m.path, name))
	}
	if needs.Folders == nil {
		return
	}
	for _, folder := range needs.Folders(ctx, getenv) {
		if m.show(folder.Path) && folder.Variable != "" {
			m.env = append(m.env, folder.Variable+"="+cmp.Or(folder.Value, folder.Path))
		}
	}
}

// show lets a path be read at its own place, and reports whether it is in sight.
func (m *machine) show(path string) bool {
	_, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) || within(m.home, path) || path == scratchDir {
		return false
	}
	if !m.shows(path) {
		m.shown = append(slices.DeleteFunc(m.shown, func(inner string) bool { return within(inner, path) }), path)
	}
	return true
}

func (m *machine) showAs(variable, path string) {
	if m.show(path) {
		m.env = append(m.env, variable+"="+path)
	}
}

func (m *machine) shows(path string) bool {
	return slices.ContainsFunc(m.shown, func(dir string) bool { return within(path, dir) })
}

// hide covers those of the paths that would be in sight.
func (m *machine) hide(paths []string) {
	for _, path := range resolved(slices.Concat(privateSettings, paths)) {
		for _, shown := range m.shown {
			// A folder that is shown by way of a link has the path under another name.
			target, err := filepath.EvalSymlinks(shown)
			below, _ := filepath.Rel(target, path)
			if err == nil && within(path, target) && (target == shown || !slices.Contains(systemDirs, shown)) {
				m.hidden = append(m.hidden, filepath.Join(shown, below))
			}
		}
	}
}

// resolved gives the real places of those paths that exist.
func resolved(paths []string) (places []string) {
	for _, path := range paths {
		absolute, _ := filepath.Abs(path)
		place, err := filepath.EvalSymlinks(absolute)
		if err == nil && path != "" {
			places = append(places, place)
		}
	}
	return places
}

func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func lookPath(dirs []string, name string) string {
	for _, dir := range dirs {
		program := filepath.Join(dir, name)
		info, err := os.Stat(program)
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return program
		}
	}
	return ""
}
