// Package browsertest drives headless Chromium.
package browsertest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// Browser is one window, which ends with its test.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// New starts Chromium, which can reach only this machine. That also goes by any name in .test, with any certificate.
func New(t testing.TB) Browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("this test needs Chromium; run `make deps`")
	}
	options := append(
		chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
		chromedp.NoSandbox,
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 860),
		chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.IgnoreCertErrors,
	)
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeWindow := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeWindow(); stop() })
	err = chromedp.Do(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return Browser{t, ctx}
}

// NewTab opens a further tab of the same browser.
func (b Browser) NewTab() Browser {
	b.t.Helper()
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	err := chromedp.Do(ctx)
	if err != nil {
		b.t.Fatal(err)
	}
	return Browser{b.t, ctx}
}

// patience only keeps a broken test from hanging.
const patience = 3 * time.Minute

// Do runs an action.
func Do[T any](b Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// Open goes to an address.
func (b Browser) Open(address string) { b.t.Helper(); Do(b, chromedp.Navigate(address)) }

// Visit changes the address's fragment.
func (b Browser) Visit(fragment string) {
	b.t.Helper()
	Do(b, chromedp.Evaluate[string](fmt.Sprintf("location.hash = %q", fragment)))
}

// Is checks a condition in JavaScript.
func (b Browser) Is(what, condition string) {
	b.t.Helper()
	if !Do(b, chromedp.Evaluate[bool](condition)) {
		b.t.Errorf("it is not true that %s", what)
	}
}

// Fill sets the fields of a form, given as names and values.
func (b Browser) Fill(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		Do(b, chromedp.SetValue(chromedp.CSS("[name="+pairs[i]+"]"), pairs[i+1]))
	}
}

// Follow clicks what leads to another page, and waits for that.
func (b Browser) Follow(selector chromedp.CSS) {
	b.t.Helper()
	Do(b, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, chromedp.Click(selector))
		return err
	}))
}

// Text is what an element shows, once it is there.
func (b Browser) Text(selector chromedp.CSS) string {
	b.t.Helper()
	return Do(b, chromedp.Text(selector))
}

// Sees waits until an element shows some text. It suits a page that replaces its elements.
func (b Browser) Sees(selector chromedp.CSS, text string) {
	b.t.Helper()
	b.Until(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))", selector, text))
}

// Press gives an element the focus, once it is there, and presses Enter.
func (b Browser) Press(selector chromedp.CSS) {
	b.t.Helper()
	b.Until(fmt.Sprintf("(e => (e?.focus(), e === document.activeElement))(document.querySelector(%q))", selector))
	Do(b, chromedp.KeyEvent("\r"))
}

// Until waits for a condition in JavaScript, also while one page gives way to another.
func (b Browser) Until(condition string) {
	b.t.Helper()
	for began := time.Now(); !b.holds(condition); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > patience {
			b.t.Fatalf("waited in vain for %s on a page that says:\n%.4000s", condition, b.Text("body"))
		}
	}
}

// holds is false for a page that is being left or is still loading.
func (b Browser) holds(condition string) bool {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && (`+condition+`)`))
	return holds && err == nil
}

// Download presses an element, and gives the name and the content of the file that the browser saves.
func (b Browser) Download(selector chromedp.CSS) (name, content string) {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(
		b.ctx,
		browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir},
	)
	if err != nil {
		b.t.Fatal(err)
	}
	b.Press(selector)
	for began := time.Now(); time.Since(began) < patience; time.Sleep(20 * time.Millisecond) {
		files, _ := os.ReadDir(dir)
		if len(files) == 1 && !strings.HasPrefix(files[0].Name(), ".") &&
			filepath.Ext(files[0].Name()) != ".crdownload" {
			data, _ := os.ReadFile(filepath.Join(dir, files[0].Name()))
			return files[0].Name(), string(data)
		}
	}
	b.t.Fatal("nothing was downloaded")
	return "", ""
}

// Picture saves the window, light and dark, in the test's artifacts. It does nothing unless `go test -artifacts` keeps
// them.
func (b Browser) Picture(name string) {
	b.t.Helper()
	if flag.Lookup("test.artifacts").Value.String() != "true" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		Do(b, chromedp.Evaluate[string](fmt.Sprintf("document.documentElement.dataset.theme = %q", theme)))
		file := filepath.Join(b.t.ArtifactDir(), name+"-"+theme+".png")
		err := os.WriteFile(file, Do(b, chromedp.CaptureScreenshot()), 0o644)
		if err != nil {
			b.t.Fatal(err)
		}
	}
}
