package python

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

//go:embed installed.py
var installedProgram string

var (
	setupName     = regexp.MustCompile(`(?m)(?:^\s*|setup\(\s*)name\s*=\s*["']?([\w.-]+)["']?\s*(?:,|$)`)
	packagesList  = regexp.MustCompile(`(?m)(?:^\s*|[(,]\s*)packages\s*=\s*\[([\s\w.,"']*)\]\s*(?:[,)]|$)`)
	quotedPackage = regexp.MustCompile(`["']([\w.]+)["']`)
	// tracksFiles matches a plug-in with which setuptools also ships whatever git tracks below a package.
	tracksFiles = regexp.MustCompile(`setuptools[-_](scm|git)|use_scm_version`)
)

// distribution names the project if its own metadata lists all that it depends on. An application may well keep that
// in another file.
func (m manifests) distribution() string {
	mainFiles, _ := m.requirementsFiles()
	if !m.isPackage() || mainFiles != nil || m.tree.Has(m.dir, "Pipfile") {
		return ""
	}
	names := lang.Captures(setupName, m.tree.Text(m.dir, "setup.cfg")+"\n"+m.tree.Text(m.dir, "setup.py"))
	if m.name() == "" && len(names) > 0 {
		return normalised(names[0])
	}
	return m.name()
}

// leftOut lists the packages that a file could import in a checkout, and that the project's users do not get. root is
// the folder from which its own name starts.
func (m manifests) leftOut(root, file string) (packages []string) {
	for _, folder := range []string{"test", "tests"} {
		if m.tree.HasDir(folder) {
			packages = append(packages, folder)
		}
	}
	isShipped := m.shipping(root)
	if isShipped == nil || !isShipped(path.Dir(file)) {
		return packages
	}
	top := path.Join(root, strings.Split(lang.Relative(root, file), "/")[0])
	for _, other := range m.tree.Own {
		dir := path.Dir(other)
		if path.Ext(other) == ".py" && lang.Within(top, dir) && !isShipped(dir) && isShipped(path.Dir(dir)) {
			packages = append(packages, dotted(lang.Relative(root, dir)))
		}
	}
	return lang.Distinct(packages)
}

// shipping tells which folders setuptools takes for packages. It is nil if only a build could tell.
func (m manifests) shipping(root string) func(dir string) bool {
	settings := m.tree.Text(m.dir, "setup.py") + "\n" + m.tree.Text(m.dir, "pyproject.toml")
	usesSetuptools := m.tree.Has(m.dir, "setup.py") || m.meta.IsDefined("tool", "setuptools", "packages")
	shipsData := m.tree.Has(m.dir, "MANIFEST.in") || strings.Contains(settings, "package_data") ||
		strings.Contains(settings, "package-data") || tracksFiles.MatchString(settings)
	if !usesSetuptools || shipsData {
		return nil
	}
	lists := lang.Captures(packagesList, settings)
	if len(lists) == 1 {
		listed := lang.Captures(quotedPackage, lists[0])
		return func(dir string) bool { return slices.Contains(listed, dotted(lang.Relative(root, dir))) }
	}
	if strings.Contains(settings, "find_packages(") && !strings.Contains(settings, "find_namespace_packages") {
		return func(dir string) bool { return m.tree.Has(dir, "__init__.py") }
	}
	return nil
}
