package prover

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// findVanished looks for tests that the change does not touch, and that its source or its manifests keep from running.
// asked is what has run at the base so far. The whole suite only runs there if that is cheap, or if there is a doubt.
func (h *harm) findVanished(ctx context.Context, asked results) error {
	if len(h.proof.Blocking()) > 0 {
		return nil
	}
	isDoubted, err := h.change.mayChooseTests(ctx)
	if err != nil {
		return err
	}
	atBase := asked
	if h.wholeTime < quickSuite || h.knownBaseline() != nil || isDoubted {
		atBase, err = h.eachSuite(
			ctx,
			h.runAtBase,
		) // a fallback could name its tests in another way than the head's run
		_, broken := asEnvironment(err)
		if broken { // the change may be what mends the set-up
			return nil
		} else if err != nil {
			return err
		}
	}
	passed, live := atBase.cases().with(lang.Passed), h.atHead.cases().live()
	absent := passed.without(h.atHead.cases()).without(h.old.cases().live())
	absent = absent.without(absent.titled(h.change.editedTests()))
	oldFiles := h.old.cases().live().files()
	absent = absent.where(
		func(c lang.Case) bool { return !h.change.touchesFileOf(c) || slices.Contains(oldFiles, c.File) },
	)

	silenced := h.silenced(absent)
	fewer := absent.without(silenced).among(passed.goneFrom(live))
	replaced := absent.without(silenced).without(fewer)
	h.warn(
		"replaced",
		"These tests have other names now. If source has lost the inputs from which they were made, check why.",
		replaced.ids(),
		"",
	)
	liveFiles, liveTitles := live.files(), live.titles()
	rows := fewer.where(func(c lang.Case) bool { return liveTitles[c.Title()] || slices.Contains(liveFiles, c.File) })
	h.block(
		"vanished",
		"Tests that passed at the base no longer run.",
		append(silenced, fewer.without(rows)...).ids(),
		"",
	)

	const summary = "These old tests are gone, since the change has removed the inputs from which they were made."
	h.warnOfExpectations("vanished", summary, rows.ids(), "-"+strings.Join(rows.ids()[:min(len(rows), proof.MaxItems)], "\n-"))
	return nil
}

// touchesFileOf reports whether a test lies in a changed file. Some runners only give the file in the test's name.
func (c *change) touchesFileOf(test lang.Case) bool {
	return slices.ContainsFunc(c.files, func(f file) bool {
		return f.path == test.File || test.File == "" && strings.Contains(test.Name, path.Base(f.path)+" ")
	})
}

// silenced keeps the tests that the head still declares in their file, and that it does not run.
func (h *harm) silenced(absent cases) cases {
	running := map[function]bool{}
	for _, c := range h.atHead.cases().live() {
		running[function{c.File, c.Title()}] = true
	}
	contents := map[string][]byte{}
	for _, file := range absent.files() {
		contents[file], _ = h.change.head.ReadFile(file) // a file that is gone declares nothing
	}
	return absent.where(func(c lang.Case) bool {
		return !running[function{c.File, c.Title()}] && holdsTitle(contents[c.File], c.Title())
	})
}

func holdsTitle(content []byte, title string) bool {
	return bytes.Contains(content, []byte(title)) &&
		regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(title, ""))+`(\W|$)`).Match(content)
}

// choosesTests matches the lines of a manifest that may decide which tests are found.
var choosesTests = regexp.MustCompile(`(?i)test|skip|exclude|ignore|member|module|subdirector|default|workspace`)

// mayChooseTests reports whether the change edits something on which it may depend which tests there are: a manifest, a
// statement that runs as its file is loaded, or a table that an old test reads.
func (c *change) mayChooseTests(ctx context.Context) (bool, error) {
	losesStatement := slices.ContainsFunc(
		c.sources(),
		func(f file) bool { return shape.LosesStatement(f.path, f.oldSource(), f.after) },
	)
	if losesStatement || c.editsChoiceOfTests() {
		return true, nil
	}
	difference := c.difference()
	tables := slices.DeleteFunc(
		difference.Values,
		func(name string) bool { return slices.Contains(difference.Constants, name) },
	)
	if len(tables) == 0 {
		return false, nil
	}
	readers, err := c.mirror.Grep(ctx, c.from, tables, true)
	return slices.ContainsFunc(
		readers,
		func(reader string) bool { return project.Classify(reader) == project.TestCode },
	), err
}

func (c *change) editsChoiceOfTests() bool {
	return slices.ContainsFunc(c.files, func(f file) bool {
		if f.class != project.Manifest || !f.changesSource || project.IsLockfile(f.path) {
			return false
		}
		return slices.ContainsFunc(shape.Hunks(f.before, f.after), func(hunk shape.Hunk) bool {
			return choosesTests.MatchString(hunk.Old + hunk.New)
		})
	})
}

// goneFrom lists the cases that another run lacks. One whose name holds the time or a random word is not gone, so
// there must also be fewer in its file.
func (c cases) goneFrom(others cases) cases {
	group := func(one lang.Case) [2]string { return [2]string{one.Package, one.File} }
	arrived := map[[2]string]int{}
	for _, one := range others.without(c) {
		arrived[group(one)]++
	}
	absent := c.without(others)
	left := map[[2]string]int{}
	for _, one := range absent {
		left[group(one)]++
	}
	return absent.where(func(one lang.Case) bool { return left[group(one)] > arrived[group(one)] })
}
