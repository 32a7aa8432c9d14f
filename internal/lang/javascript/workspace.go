package javascript

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
)

func packagesOf(members []manifest) (packages []lang.Package) {
	byName := map[string]string{}
	for _, m := range members {
		byName[m.Name] = m.dir
	}
	for _, m := range members {
		member := lang.Package{Name: m.Name, Dir: m.dir}
		for _, name := range m.dependencyNames() {
			dir, known := byName[name]
			if known {
				member.Uses = append(member.Uses, dir)
			}
		}
		packages = append(packages, member)
	}
	return packages
}

// addMembers adds each member's own suites. Where the root's runner finds the members' tests itself, those are held in
// reserve.
func (f finder) addMembers(part *lang.Part, root manifest, members []manifest) {
	builds := newBuildOrder(f, root, members, part.Packages)
	rootRunsAll := false
	for i, suite := range part.Suites {
		if !suite.Reserve && suite.Source != lang.Default && len(suite.Targets) == 0 &&
			(suite.Runner == "vitest" || suite.Runner == "jest") {
			part.Suites[i].Packages = part.Packages
			rootRunsAll = true
		}
	}
	rootSuites := slices.Clone(part.Suites)
	var untested []manifest
	for i, m := range members {
		if lang.Aside(m.dir) && len(f.tests[m.dir]) == 0 {
			continue
		}
		suites := f.suites(m, root, true)
		if len(suites) == 0 {
			untested = append(untested, m)
		}
		for _, suite := range suites {
			suite.Reserve = suite.Reserve || rootRunsAll
			suite.Packages = part.Packages[i : i+1]
			needed := builds.before(m.dir)
			for one := &suite; one != nil; one = one.Else {
				one.Build = slices.Concat(needed, one.Build)
			}
			part.Suites = append(part.Suites, preferRoot(suite, rootSuites))
		}
	}
	for _, m := range untested {
		f.checkWithWhatItUses(part, m, builds.uses[m.dir])
	}
}

// preferRoot puts the root's call of a runner before a guess at the member's, which would lack the root's settings.
func preferRoot(suite lang.Suite, rootSuites []lang.Suite) lang.Suite {
	if suite.Runner == generic.Exit && suite.Else != nil {
		root := declaredAtRoot(*suite.Else, rootSuites)
		suite.Else = cmp.Or(root, suite.Else)
		return suite
	}
	if declaredAtRoot(suite, rootSuites) != nil {
		suite.Reserve = true
	}
	return suite
}

// declaredAtRoot gives the root's own call of the runner that is only guessed for a member, or nil.
func declaredAtRoot(member lang.Suite, rootSuites []lang.Suite) *lang.Suite {
	if member.Source != lang.Default {
		return nil
	}
	for _, root := range rootSuites {
		if root.Runner == member.Runner && root.Source != lang.Default && !root.Reserve && len(root.Targets) == 0 {
			return &root
		}
	}
	return nil
}

// checkWithWhatItUses gives the checks of a member that has no tests to the suites of the members that it uses.
func (f finder) checkWithWhatItUses(part *lang.Part, m manifest, uses []string) {
	for i, suite := range part.Suites {
		if slices.Contains(uses, suite.Dir) {
			f.addChecks(&part.Suites[i], m, typeCheckScriptName)
		}
	}
}

// buildOrder knows what must be built before a member can import the others.
type buildOrder struct {
	uses  map[string][]string
	steps map[string][]lang.Step
}

func newBuildOrder(f finder, root manifest, members []manifest, packages []lang.Package) buildOrder {
	order := buildOrder{uses: map[string][]string{}, steps: map[string][]lang.Step{}}
	for i, m := range members {
		order.uses[m.dir] = packages[i].Uses
		switch {
		case !m.needsBuild(f.tree):
		case m.Scripts["build"] != "":
			order.steps[m.dir] = f.build(m)
		default:
			order.steps[m.dir] = f.build(root)
		}
	}
	return order
}

// before lists the builds of all that a member depends on, each after those that it needs itself.
func (o buildOrder) before(member string) []lang.Step {
	seen := map[string]bool{member: true}
	var done [][]lang.Step
	var visit func(dir string)
	visit = func(dir string) {
		for _, used := range o.uses[dir] {
			if !seen[used] {
				seen[used] = true
				visit(used)
				// Several members may be built by the root's script.
				isSame := func(other []lang.Step) bool { return reflect.DeepEqual(other, o.steps[used]) }
				if !slices.ContainsFunc(done, isSame) {
					done = append(done, o.steps[used])
				}
			}
		}
	}
	visit(member)
	return slices.Concat(done...)
}

// linkProjects treats many projects that no workspace lists as the members of one, so that a change runs only those
// that it can affect. A project can import another by its path without saying so, so a few are always all run.
func linkProjects(tree *lang.Tree, parts []lang.Part) []lang.Part {
	const few = 8
	var projects []manifest
	for _, part := range parts {
		projects = append(projects, readManifest(tree, part.Dir))
	}
	if len(parts) <= few {
		return parts
	}
	packages := packagesOf(projects)
	for i, part := range parts {
		for j := range part.Suites {
			if part.Dir != "." && len(part.Packages) == 0 {
				part.Suites[j].Packages = packages[i : i+1]
			}
		}
	}
	return append(parts, lang.Part{Dir: ".", Packages: packages})
}
