// Package welcome is `huginn setup`: a few pages that register the GitHub App and choose the model.
//
// Each step is saved as it ends, so a set-up that was interrupted goes on where it was. A form only changes the
// wizard's state, and one address shows that state, so any page can be loaded again.
package welcome

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/browser"
	"github.com/huginn-bot/huginn/internal/ui/console/web"
)

const (
	// patience is how long the pages stay up. GitHub's code lasts an hour.
	patience = 2 * time.Hour
	// linger is how long a finished set-up waits for its last page to be loaded again.
	linger = 3 * time.Second
)

// wizard is one set-up.
type wizard struct {
	url browser.SecretURL
	out io.Writer
	// lifetime ends with the command, which end brings about.
	lifetime context.Context
	end      func()
	tasks    sync.WaitGroup

	mu       sync.Mutex
	settings config.Operator
	app      appAnswers
	model    modelAnswers
	// problems are those of the last answers.
	problems problems
	// departure is set once the App's answers are sound.
	departure *departure
	// sent holds the answers with which the browser has left for GitHub, by their state.
	sent map[string]appAnswers
	// install is the address at which the App is installed, once that is known.
	install string
	// task is under way, or nil. Retry begins the last one again, if that was GitHub's and has failed.
	task  *task
	retry func()
	// finished is set once the model is saved, and tried says what its trial found.
	finished bool
	tried    string
	// requests counts those that are being answered, and idle ends a finished set-up while there are none.
	requests int
	idle     *time.Timer
}

// Run serves the pages until the last has been left. Show is given their address.
func Run(ctx context.Context, settings config.Operator, listen string, out io.Writer, show func(address string)) error {
	if settings.File == "" {
		return errors.New("there is no home folder to keep the settings in; name a file with --config")
	}
	// GitHub shows the key only once, so first see that it could be kept.
	err := config.Amend(settings.File)
	if err != nil {
		return fmt.Errorf(
			"the settings cannot be written: %w; run this as their owner, or name another file with --config",
			err,
		)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; give --listen a free host:port", err)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	w := &wizard{
		url:      browser.NewSecretURL(listener.Addr()),
		out:      out,
		lifetime: ctx,
		end:      cancel,
		settings: settings,
		app:      appAnswers{Host: string(api.DotCom), Name: suggestedName(), Console: settings.ConsoleURL},
		model:    modelAnswers{URL: settings.Model.URL, Name: settings.Model.Name},
		sent:     map[string]appAnswers{},
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	w.say(
		"Open this address in your browser:\n\n  %s\n\nFrom another machine, first run: ssh -L %s:127.0.0.1:%[2]s THIS-HOST\n",
		w.url.Home(),
		port,
	)
	if settings.GitHub.AppID != 0 {
		w.locked(w.findApp)
	}
	show(w.url.Home())
	err = browser.Serve(ctx, listener, w.url.Guard(w.routes()))
	cancel()
	w.tasks.Wait()
	if err == nil && !w.finished {
		err = errors.New("the set-up is not finished; `huginn setup` goes on with it")
	}
	return err
}

func (w *wizard) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", w.show)
	routes.HandleFunc("GET /news", w.news)
	routes.Handle("GET /web/", http.StripPrefix("/web", http.FileServerFS(web.Files)))
	routes.Handle("POST /app", w.action(w.confirm))
	routes.Handle("POST /back", w.action(w.back))
	routes.Handle("GET /registered", w.action(w.registered))
	routes.Handle("POST /model", w.action(w.chooseModel))
	routes.Handle("POST /retry", w.action(w.tryAgain))
	routes.HandleFunc("POST /cancel", w.cancel)
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.locked(func() { w.count(1) })
		defer w.locked(func() { w.count(-1) })
		routes.ServeHTTP(out, r)
	})
}

func (w *wizard) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

// count notes that requests have come or gone, and has a finished set-up end once none has come for a while.
func (w *wizard) count(requests int) {
	w.requests += requests
	if w.idle != nil {
		w.idle.Stop()
	}
	if w.finished && w.requests == 0 {
		w.idle = time.AfterFunc(linger, w.end)
	}
}

// action changes the state, and sends the browser to the page that shows it. A form that is sent twice finds its task
// under way or done, and changes nothing.
func (w *wizard) action(act func(*http.Request)) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		w.locked(func() {
			if w.task == nil && !w.finished {
				w.problems = problems{}
				act(r)
			}
		})
		goHome(out)
	}
}

// goHome is relative, since the router does not see the start of the path.
func goHome(out http.ResponseWriter) {
	out.Header().Set("Location", "./")
	out.WriteHeader(http.StatusSeeOther)
}

func (w *wizard) say(format string, args ...any) {
	fmt.Fprintln(w.out, text.Terminal(fmt.Sprintf(format, args...)))
}

// save writes changes, and reads the settings as the next command will.
func (w *wizard) save(changes ...config.Change) error {
	err := config.Amend(w.settings.File, changes...)
	if err != nil {
		return err
	}
	settings, err := config.Load(w.settings.File, os.Getenv)
	if err == nil {
		w.settings = settings
	}
	return err
}

func (w *wizard) finish(tried string) {
	w.finished = true
	w.tried = tried
	w.say("Huginn is set up, in %s.\n\n  1. Start it:    huginn serve\n  2. Install it:  %s\n\n"+
		"This command ends when you leave its page, or press Ctrl-C.", w.settings.File, w.install)
	w.count(0)
}
