package welcome

import (
	_ "embed"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("").Parse(pageSource))

// problems says what is wrong, by the name of the field. What is about no single field is under general.
type problems map[string]string

const general = ""

// field is one of a form's.
type field struct {
	Name, Label, Hint, Placeholder string
	Value, Problem                 string
	Required, Secret               bool
	// List is the id of its suggestions.
	List string
}

func posted(r *http.Request, name string) string { return strings.TrimSpace(r.PostFormValue(name)) }

// The steps.
const (
	appStep     = "app"
	confirmStep = "confirm"
	modelStep   = "model"
	doneStep    = "done"
	waitStep    = "wait"
	troubleStep = "trouble"
)

// page is what the template shows.
type page struct {
	Step string
	// Number is that of the part of the set-up, from 1.
	Number  int
	Problem string
	Fields  []field

	Settings  config.Operator
	App       appAnswers
	Model     modelAnswers
	Departure *departure
	Task      *task
	Install   string
	Tried     string
}

// current is the first step that is not done.
func (w *wizard) current() page {
	p := page{
		Number:    1,
		Problem:   w.problems[general],
		Settings:  w.settings,
		App:       w.app,
		Model:     w.model,
		Departure: w.departure,
		Task:      w.task,
		Install:   w.install,
		Tried:     w.tried,
	}
	if w.install != "" {
		p.Number = 2
	}
	switch {
	case w.task != nil:
		p.Step = waitStep
	case w.retry != nil:
		p.Step = troubleStep
	case w.finished:
		p.Step = doneStep
		p.Number = 3
	case w.install != "":
		p.Step = modelStep
		p.Fields = w.model.fields(w.settings.Model)
	case w.departure != nil:
		p.Step = confirmStep
	default:
		p.Step, p.Fields = appStep, w.app.fields()
	}
	for i, f := range p.Fields {
		p.Fields[i].Problem = w.problems[f.Name]
	}
	return p
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; frame-ancestors 'none'"

// show gives a task a moment, so that a quick one needs no page of its own.
func (w *wizard) show(out http.ResponseWriter, r *http.Request) {
	select {
	case <-w.settled():
	case <-r.Context().Done():
	case <-time.After(time.Second):
	}
	w.mu.Lock()
	p, troubled := w.current(), len(w.problems) > 0
	w.mu.Unlock()
	out.Header().Set("Content-Security-Policy", policy)
	out.Header().Set("Content-Type", "text/html; charset=utf-8")
	if troubled {
		out.WriteHeader(http.StatusBadRequest)
	}
	_ = pageTemplate.Execute(out, p) // it only fails if the browser has left
}
