package cmake

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// build is a project's build folder. It lies in the checkout's scratch folder, and so outlasts the tree.
type build struct {
	job    *lang.Job
	recipe recipe
	// dir is its name in the scratch folder, and inside its path for a command.
	dir, inside string
	// targets and registered are known once it is configured.
	targets    []*target
	registered []registration
	// unregistered are the programs that are run as tests though the project does not tell CTest of them.
	unregistered []*target
}

// Huginn's own files in a build folder.
const (
	// scriptsStamp holds a hash of the scripts that it was configured with.
	scriptsStamp = "huginn-scripts"
	// makeStamp is there if Ninja is missing, or cannot build the project.
	makeStamp = "huginn-make"
)

func newBuild(j *lang.Job) *build {
	suite := sha256.Sum256([]byte(lang.FromRoot(j.Suite.Dir, j.Suite.Line())))
	dir := fmt.Sprintf("cmake-%x/build", suite[:4])
	return &build{job: j, recipe: parseRecipe(j.Suite.Line()), dir: dir, inside: path.Join(j.ScratchDir, dir)}
}

// shell runs a line in the suite's folder, with the suite's variables.
func (b *build) shell(ctx context.Context, line string) (lang.Ran, error) {
	return b.job.Shell(ctx, lang.Exports(b.job.Suite.Env)+line, 0)
}

// absolute is the path, for a command, of a file that CMake names.
func (b *build) absolute(file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Join(b.inside, file)
}

// locate finds a file that CMake names. Some projects have their programs written into the work tree.
func (b *build) locate(file string) (root *os.Root, name string) {
	file = b.absolute(file)
	name, inTree := strings.CutPrefix(file, b.job.Root+"/")
	if inTree {
		return b.job.Tree, name
	}
	return b.job.Scratch, strings.TrimPrefix(file, b.job.ScratchDir+"/")
}

func (b *build) read(file string) []byte { return lang.Read(b.locate(file)) }

func (b *build) has(file string) bool {
	root, name := b.locate(file)
	_, err := root.Lstat(name)
	return err == nil
}

func (b *build) remove(file string) {
	root, name := b.locate(file)
	_ = root.Remove(name) // it is often not there
}

func (b *build) write(file, content string) error {
	root, name := b.locate(file)
	// Whatever a test has put in its place may be a pipe.
	err := errors.Join(root.RemoveAll(name), root.MkdirAll(path.Dir(name), 0o755))
	if err != nil {
		return err
	}
	return root.WriteFile(name, []byte(content), 0o644)
}

// walk lists the build folder's files, from there.
func (b *build) walk(keep func(fs.DirEntry) bool) (found []string) {
	_ = fs.WalkDir(b.job.Scratch.FS(), b.dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == "CMakeFiles":
			return fs.SkipDir
		case !entry.IsDir() && keep(entry):
			found = append(found, lang.Relative(b.dir, file))
		}
		return nil
	})
	return found
}

var ninjaTrouble = regexp.MustCompile(`(?m)^\s*ninja: error: |build program corresponding to "Ninja"`)

func (b *build) usesNinja() bool { return !b.has(makeStamp) }

// configure runs CMake. It does so for each job, since a pattern in a script may match other files than before.
func (b *build) configure(ctx context.Context) (lang.Ran, error) {
	err := b.prepare()
	if err != nil {
		return lang.Ran{}, fmt.Errorf("prepare the build folder: %w", err)
	}
	generator := "Unix Makefiles"
	if b.usesNinja() {
		generator = "Ninja"
	}
	line := b.recipe.configureLine(lang.Quote(b.inside))
	ran, err := b.shell(ctx, join(line, "-G", lang.Quote(generator), "-Wno-dev"))
	switch {
	case err != nil:
		return ran, err
	case ran.ExitCode == 0:
		b.targets = b.readTargets()
		return ran, b.register()
	case b.usesNinja() && ninjaTrouble.MatchString(ran.Output):
		return b.configureForMake(ctx)
	}
	b.remove(scriptsStamp) // the cache may remember what was not found
	return ran, nil
}

func (b *build) configureForMake(ctx context.Context) (lang.Ran, error) {
	err := errors.Join(b.job.Scratch.RemoveAll(b.dir), b.write(makeStamp, ""))
	if err != nil {
		return lang.Ran{}, fmt.Errorf("empty the build folder: %w", err)
	}
	return b.configure(ctx)
}

// prepare removes whatever CMake would carry over from an earlier tree. Object files stay.
func (b *build) prepare() error {
	stale := isTestsFile
	stamp := b.hashScripts()
	if string(b.read(scriptsStamp)) != stamp {
		// An option keeps its cached value, and a program stays when its target has gone.
		stale = func(entry fs.DirEntry) bool {
			return isTestsFile(entry) || entry.Name() == "CMakeCache.txt" || isLinked(entry)
		}
	}
	for _, file := range b.walk(stale) {
		b.remove(file)
	}
	return errors.Join(b.write(scriptsStamp, stamp), b.write(queryFile, ""), b.linkSources())
}

// isLinked reports whether a file is a program or a shared library.
func isLinked(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0
}

func (b *build) hashScripts() string {
	hash := sha256.New()
	scripts := b.job.Walk(func(file string) bool { return isScript(file) || path.Base(file) == presetsFile })
	for _, file := range scripts {
		fmt.Fprintf(hash, "%s %x\n", file, sha256.Sum256(lang.Read(b.job.Tree, file)))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// linkSources makes the build folder seem to lie in the project's, for tests that read paths such as ../data.
func (b *build) linkSources() error {
	entries, err := fs.ReadDir(b.job.Tree.FS(), b.job.Suite.Dir)
	for _, entry := range entries {
		source := path.Join(b.job.Root, b.job.Suite.Dir, entry.Name())
		_ = b.job.Scratch.Symlink(source, path.Join(path.Dir(b.dir), entry.Name())) // it may be there already
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // CMake will say so
	}
	return err
}
