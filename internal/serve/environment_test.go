package serve_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestAFixMayNeedLFSAndASubmodule(t *testing.T) {
	t.Parallel()
	const needs = "\n\nassert open('limit.bin').read() == 'five' and open('lib/units.txt').read() == 'metres'\n"
	w := servetest.New(t, servetest.Sample(files{
		".gitattributes": "*.bin filter=lfs\n", "limit.bin": standin.Pointer("five"), "lost.bin": standin.Pointer("lost"), "conftest.py": needs,
	}), servetest.Honest(script{"implement": {
		servetest.Shell("echo seen $(cat limit.bin) $(cat lib/units.txt); echo x | tee -a limit.bin lib/units.txt"),
		servetest.Write("ranges.py", servetest.Fixed()), servetest.Finish(),
	}}), nil)
	w.StoreLFS("five")
	public := w.Hub.NewRepo("units", "main", files{"units.txt": "metres"})
	public.Publish()
	w.AddSubmodule("lib", "../units.git", public)
	w.AddSubmodule("theme", "../theme.git", w.Hub.NewRepo("theme", "main", files{"a.css": ""}))
	w.Service = w.Serve(nil)

	w.Ask("@huginn fix")
	pull := w.Proven(1)
	holds(t, lastShown(t, w, "implement"), "seen five metres")
	same(t, "files", w.Git("diff", "--name-only", "trunk", pull.Head.SHA), "ranges.py\ntest_upper.py")
	holds(t, pull.Body, "lost.bin (the LFS server answered 404", "theme (it is private or gone")
}

func TestATestThatFailsOnAnObjectThatIsGoneReproducesNothing(t *testing.T) {
	t.Parallel()
	w := servetest.Start(t, servetest.Sample(files{".gitattributes": "*.bin filter=lfs\n", "lost.bin": standin.Pointer("lost")}), script{"reproduce": {
		servetest.Write("test_upper.py", "def test_upper():\n    assert open('lost.bin').read() == 'lost'\n"),
		servetest.Call("submit_repro", `{"files": ["test_upper.py"], "tests": ["test_upper.py::test_upper"]}`), servetest.With("give_up", "reason", "It cannot be shown."),
	}}, nil)
	issue := w.Ask("@huginn fix")
	w.Ends(1, run.Failed)
	holds(t, w.Shown(issue).Text(), "Unverified: environment", "lost.bin")
	holds(t, lastShown(t, w, "reproduce"), "the LFS server answered 404")
}
