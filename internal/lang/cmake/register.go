package cmake

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// testsFile is the script that CMake writes for CTest in each folder.
const testsFile = "CTestTestfile.cmake"

func isTestsFile(entry fs.DirEntry) bool { return entry.Name() == testsFile }

// notBuilt is in the name of the test that stands for those which are discovered once their program is built.
const notBuilt = "_NOT_BUILT"

// registration is a test as the generated scripts give it. CTest itself only tells what a test runs once that exists.
type registration struct {
	name string
	// program is the target that it runs, or nil.
	program *target
}

// register finds the project's tests, and makes sure that CTest does too from the top of the build folder.
func (b *build) register() error {
	scripts := b.walk(isTestsFile)
	b.registered, b.unregistered = nil, nil
	for _, script := range scripts {
		b.readRegistrations(script, 0)
	}
	switch {
	case len(b.registered) == 0:
		return b.registerPrograms()
	case slices.Contains(scripts, testsFile):
		return nil
	}
	// The project calls enable_testing only in folders below its top.
	var top strings.Builder
	for _, script := range scripts {
		dir := path.Dir(script)
		if !slices.Contains(scripts, path.Join(path.Dir(dir), testsFile)) {
			fmt.Fprintf(&top, "subdirs([==[%s]==])\n", dir)
		}
	}
	return b.write(testsFile, top.String())
}

// maxIncludes is deep enough for the modules that discover tests, and ends a script that includes itself.
const maxIncludes = 2

func (b *build) readRegistrations(script string, depth int) {
	for _, c := range parseScript(string(b.read(script))) {
		switch {
		case c.name == "include" && depth < maxIncludes:
			b.readRegistrations(c.arg(0), depth+1)
		case c.name == "add_test" && len(c.args) > 1:
			program := cmp.Or(b.programOf(c.args[1:]), b.namesake(c.arg(0)))
			b.registered = append(b.registered, registration{c.arg(0), program})
		}
	}
}

// programOf finds the target that a command runs, directly or through a wrapper.
func (b *build) programOf(command []string) *target {
	for _, word := range command {
		for _, t := range b.targets {
			if t.program && strings.HasSuffix(word, path.Base(t.file)) && path.Clean(word) == b.absolute(t.file) {
				return t
			}
		}
	}
	for _, t := range b.targets {
		if !t.program || len(command) == 0 {
			continue
		}
		relative := !path.IsAbs(command[0]) && path.Base(command[0]) == path.Base(t.file)
		if relative || strings.HasPrefix(command[0], t.name+notBuilt) {
			return t
		}
	}
	return nil
}

// namesake is the test program that has a test's name. A test that is a script most likely starts it.
func (b *build) namesake(name string) *target {
	for _, t := range b.targets {
		if t.program && t.name == name && len(t.testFiles()) > 0 {
			return t
		}
	}
	return nil
}

// registerPrograms makes a test of each test program, for a project that tells CTest of none.
func (b *build) registerPrograms() error {
	var script strings.Builder
	for _, t := range b.targets {
		if t.program && len(t.testFiles()) > 0 && namedLikeTest(t.name) {
			b.registered = append(b.registered, registration{t.name, t})
			fmt.Fprintf(&script, "add_test([==[%s]==] [==[%s]==])\n", t.name, b.absolute(t.file))
			b.unregistered = append(b.unregistered, t)
		}
	}
	return b.write(testsFile, script.String())
}

// testPrograms lists the targets that tests run.
func (b *build) testPrograms() (programs []*target) {
	for _, r := range b.registered {
		if r.program != nil && !slices.Contains(programs, r.program) {
			programs = append(programs, r.program)
		}
	}
	return programs
}
