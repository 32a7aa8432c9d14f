package prover

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

var (
	// anyVersion matches the name of any version, and ownVersion those that can only be the project's own.
	anyVersion = regexp.MustCompile(`(?i)^_*(\w+_)?(version|release|revision)(_?(string|number|info|tuple))?_*$`)
	ownVersion = regexp.MustCompile(
		`(?i)^_*((app|lib|pkg|package|project|build)_?)?(version|release|revision)(_?(string|number|info|tuple))?_*$`,
	)
)

// needsMoreThanAConstant is for tests that could be red for a version, or for a constant that the product never reads.
func (e experiments) needsMoreThanAConstant(ctx context.Context) error {
	difference := e.change.difference()
	idle, err := e.change.idleValues(ctx, difference)
	if err != nil {
		return err
	}
	_, canStub, err := e.change.stubbed(ctx, shape.Something)
	if err != nil || len(idle) == 0 || !canStub {
		return err
	}
	tree, err := e.change.withoutNewBodies(ctx, idle...)
	if err != nil {
		return err
	} else if tree == "" {
		return e.usesTheConstants(ctx, idle, difference)
	}
	if e.change.mayBeMendedOutsideFunctions(difference) {
		return nil
	}
	passed, err := e.stillPass(ctx, tree, "base + the changed constants")
	if passed {
		e.block(
			"only_constant",
			"The tests also pass when nothing but a constant has changed, so they say nothing about the rest.",
			idle,
			"",
		)
	}
	return err
}

// usesTheConstants is for a change to nothing but values that no source names. New ones are renamed, in the tests too,
// since the product or its framework may look them up by name.
func (e experiments) usesTheConstants(ctx context.Context, idle []string, difference shape.Difference) error {
	added := e.change.onlyAdded(idle, difference)
	if added == nil {
		if len(difference.Rewritten) == 0 {
			// A library's constant may be all that its users ask of it, which no run can tell.
			e.warn("unused_value", "The tests read these values back, and no source uses them.", idle, "")
		}
		return nil
	}
	var renames []lang.Replacement
	for _, name := range added {
		renames = append(renames, lang.Replacement{Pattern: `\b` + regexp.QuoteMeta(name) + `\b`, With: "${0}Q"})
	}
	tree, err := e.change.edited(ctx, e.head, e.change.files, func(f file) []byte {
		if f.after == nil {
			return nil
		}
		return shape.Replace(f.before, f.after, renames)
	})
	if err != nil {
		return err
	}
	passed, err := e.stillPass(ctx, tree, "head + the new constants renamed")
	if passed {
		e.block("unused_value", "The change only adds constants that no source uses.", added, "")
	}
	return err
}

// mayBeMendedOutsideFunctions is changesMoreThanDeclarations, for a change that may also add functions.
func (c *change) mayBeMendedOutsideFunctions(difference shape.Difference) bool {
	if len(difference.Added) == 0 {
		return c.changesMoreThanDeclarations()
	}
	return slices.ContainsFunc(c.sources(), func(f file) bool {
		restored := shape.OldBodies(f.path, f.before, f.after)
		return slices.ContainsFunc(
			shape.Hunks(f.oldSource(), restored),
			func(hunk shape.Hunk) bool { return strings.TrimSpace(hunk.Old) != "" },
		)
	})
}

var (
	manifestVersion = regexp.MustCompile(`(?m)^\W*version\W+(\d[\w.+-]*)`)
	dottedNumber    = regexp.MustCompile(`\d(\.|, )\d`)
)

// idleValues lists the changed values of which a test can only say that they are what they are.
func (c *change) idleValues(ctx context.Context, difference shape.Difference) (idle []string, err error) {
	code := c.newTestCode()
	for _, f := range c.where(func(f file) bool { return f.class == project.Manifest }) {
		for _, version := range lang.Captures(manifestVersion, string(f.after)) {
			if strings.Contains(code, version) && !strings.Contains(string(f.before), version) {
				idle = append(idle, version)
			}
		}
	}
	for _, name := range difference.Values {
		isRead := c.readsDirectly(code, name)
		expectsVersion := strings.Contains(strings.ToLower(code), "version") && dottedNumber.MatchString(code)
		isIdle := ownVersion.MatchString(name) && (isRead || expectsVersion)
		isPlain := slices.Contains(difference.Constants, name) && !slices.Contains(difference.Members, name)
		if !isIdle && isRead && (isPlain || anyVersion.MatchString(name)) {
			used, err := c.productUses(ctx, name)
			if err != nil {
				return nil, err
			}
			isIdle = !used
		}
		if isIdle {
			idle = append(idle, name)
		}
	}
	return idle, nil
}

// readsDirectly reports whether a test's code takes a value from its module. A name that is only in quotes may be an
// input, with which the product looks the value up.
func (c *change) readsDirectly(code, name string) bool {
	for line := range strings.Lines(code) {
		if mentions(line, name) == 0 {
			continue
		}
		isQuoted := strings.Contains(line, `"`+name+`"`) || strings.Contains(line, "'"+name+"'")
		passesModule := slices.ContainsFunc(c.sources(), func(f file) bool {
			module := regexp.QuoteMeta(stem(f.path)) + "|" + regexp.QuoteMeta(path.Base(path.Dir(f.path)))
			return regexp.MustCompile(`\b(` + module + `)([,)\[]|\.__|\s*$)`).MatchString(line)
		})
		if !isQuoted || passesModule {
			return true
		}
	}
	return false
}

var importLine = regexp.MustCompile(`(?m)^.*\bimport\b.*$`)

// mendsOutsideFunctions is for tests that execute no changed function. It reports whether they went green by something
// else that the product acts on, such as a pattern, a type or its data. What they name themselves, they only read back.
func (c *change) mendsOutsideFunctions() bool {
	difference, code := c.difference(), c.newTestCode()
	data := slices.DeleteFunc(c.sources(), func(f file) bool { return shape.IsCode(f.path) })
	holdsVersion := func(f file) bool { return ownVersion.MatchString(stem(f.path)) }
	isIdle := func(name string) bool { return c.readsDirectly(code, name) }
	// A function may have the name of its module.
	isNamed := func(name string) bool { return name != "" && mentions(importLine.ReplaceAllString(code, ""), name) > 0 }
	isOpened := func(f file) bool { return f.class != project.Prose && strings.Contains(code, path.Base(f.path)) }
	switch {
	case slices.ContainsFunc(slices.Concat(difference.Added, difference.Moved), isNamed):
		return false
	case slices.ContainsFunc(difference.Values, isIdle), slices.ContainsFunc(data, holdsVersion):
		return false
	case slices.ContainsFunc(c.where(func(f file) bool { return f.changesSource && !shape.IsCode(f.path) }), isOpened):
		return false
	}
	values := slices.DeleteFunc(difference.Values, anyVersion.MatchString)
	// An empty method may only be there so that its type fits an interface.
	marksType := len(difference.Empty) > 0 && len(difference.Empty) == len(difference.Added)+len(difference.Rewritten)
	return marksType || len(values)+len(data) > 0 || c.mayBeMendedOutsideFunctions(difference)
}

// changesMoreThanDeclarations reports whether source would still differ with all its old functions and values put back.
// The tests may then be red for that.
func (c *change) changesMoreThanDeclarations() bool {
	return slices.ContainsFunc(c.sources(), func(f file) bool {
		added := shape.Compare(f.path, f.before, f.after, nil).NewConstants
		return !differsOnlyIn(f, shape.OldBodies(f.path, f.before, f.after), added)
	})
}

// onlyAdded keeps the constants, if the change does nothing but add them.
func (c *change) onlyAdded(constants []string, difference shape.Difference) []string {
	isOld := func(name string) bool { return !slices.Contains(difference.NewConstants, name) }
	doesMore := func(f file) bool {
		return f.changesSource && f.class != project.Prose && !differsOnlyIn(f, f.after, constants)
	}
	if slices.ContainsFunc(constants, isOld) || slices.ContainsFunc(c.files, doesMore) {
		return nil
	}
	return constants
}

// differsOnlyIn reports whether a version of a file differs from the old one in no more than lines which name the
// constants.
func differsOnlyIn(f file, content []byte, constants []string) bool {
	var kept strings.Builder
	for line := range strings.Lines(string(content)) {
		if !slices.ContainsFunc(constants, func(name string) bool { return mentions(line, name) > 0 }) {
			kept.WriteString(line)
		}
	}
	return shape.Meaning(f.path, f.oldSource()) == shape.Meaning(f.path, []byte(kept.String()))
}

// productUses reports whether source mentions a name anywhere but in its declaration.
func (c *change) productUses(ctx context.Context, name string) (bool, error) {
	files, err := c.mirror.Grep(ctx, c.to, []string{name}, true)
	count := 0
	for _, file := range files {
		if project.IsCode(file) && project.Classify(file) == project.Source && count < 2 {
			content, _ := c.head.ReadFile(file)
			count += mentions(shape.Meaning(file, shape.WithTests(file, content, nil)), name)
		}
	}
	return count > 1, err
}

// mentions counts up to two.
func mentions(code, name string) int {
	if !strings.Contains(code, name) {
		return 0
	}
	return len(regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).FindAllStringIndex(code, 2))
}
