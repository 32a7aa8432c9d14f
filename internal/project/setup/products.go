package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// productsDir is where, among the dependencies, the files are kept that a set-up added to the work tree.
const productsDir = "products"

// keep moves a set-up's work tree to its dependencies, and lists what it added.
func keep(ctx context.Context, workspace *gitops.Workspace, box *sandbox.Box) ([]string, error) {
	products, err := workspace.Untracked(ctx)
	if err != nil || len(products) == 0 {
		return nil, err
	}
	kept := path.Join(box.Deps.Host, productsDir)
	err = gitops.RemoveAll(kept)
	if err != nil { // the set-up could have left a link there
		return nil, err
	}
	return products, os.Rename(box.Dir.Host, kept)
}

// restore gives a work tree the products that it lacks. Both sides are a stranger's, so neither is left by a link.
func restore(box *sandbox.Box, products []string) error {
	if len(products) == 0 {
		return nil
	}
	from, err := os.OpenRoot(path.Join(box.Deps.Host, productsDir))
	if err != nil {
		return fmt.Errorf("restore the set-up's files: %w", err)
	}
	defer from.Close()
	to, err := os.OpenRoot(box.Dir.Host)
	if err != nil {
		return err
	}
	defer to.Close()
	for _, product := range products {
		// Where the commit has the path itself, or no longer has its folder, the product is not wanted.
		_, taken := to.Lstat(product)
		parent, err := to.Stat(path.Dir(product))
		if err != nil || !parent.IsDir() || !errors.Is(taken, fs.ErrNotExist) {
			continue
		}
		err = place(from, to, product, path.Join(box.Deps.Inside, productsDir))
		if err != nil {
			return fmt.Errorf("restore the set-up's %s: %w", product, err)
		}
	}
	return nil
}

// layers are the folders of installed packages that a sandbox can show in their own place, over the links that restore
// makes. A package then finds the checkout's other packages, and a tool can keep its cache among them.
func layers(workspace *gitops.Workspace, depsDir string, products []string) (found []sandbox.Layer) {
	const maxLayers = 12 // each costs every command a mount
	folders := slices.DeleteFunc(slices.Clone(products), func(product string) bool { return !isDependencies(product) })
	slices.SortStableFunc(folders, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, folder := range folders {
		from := path.Join(depsDir, productsDir, folder)
		if len(found) < maxLayers && isPlainFolder(depsDir, path.Join(productsDir, folder)) &&
			isPlainFolder(workspace.Dir(), path.Dir(folder)) {
			found = append(found, sandbox.Layer{From: from, At: folder})
		}
	}
	return found
}

// isPlainFolder reports whether a path below a folder is one too, and leads through no link.
func isPlainFolder(root, below string) bool {
	for ; below != "."; below = path.Dir(below) {
		info, err := os.Lstat(path.Join(root, below))
		if err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// discard removes the installed packages of an earlier set-up. Other products may have been committed since.
func discard(box *sandbox.Box, products []string) {
	tree, err := os.OpenRoot(box.Dir.Host)
	if err == nil {
		defer tree.Close()
		for _, product := range products {
			if isDependencies(product) {
				_ = tree.RemoveAll(product)
			}
		}
	}
}

// place copies a product. Installed packages are linked to instead, for their size. Links are copied as they are,
// so a workspace's own packages lead to the checkout.
func place(from, to *os.Root, name, inside string) error {
	info, err := from.Lstat(name)
	if err != nil {
		return err
	}
	inDependencies := slices.ContainsFunc(strings.Split(path.Dir(name), "/"), isDependencies)
	isPackage := inDependencies && !strings.HasPrefix(path.Base(name), "@") && path.Base(name) != ".bin"
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := from.Readlink(name)
		return errors.Join(err, to.Symlink(target, name))
	case info.IsDir() && isPackage:
		return to.Symlink(path.Join(inside, name), name)
	case info.Mode().IsRegular():
		content, err := from.ReadFile(name)
		return errors.Join(err, to.WriteFile(name, content, info.Mode().Perm()))
	case !info.IsDir():
		return nil
	}
	entries, err := fs.ReadDir(from.FS(), name)
	err = errors.Join(err, to.Mkdir(name, 0o755))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		err := place(from, to, path.Join(name, entry.Name()), inside)
		if err != nil {
			return err
		}
	}
	return nil
}
