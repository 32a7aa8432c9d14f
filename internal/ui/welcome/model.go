package welcome

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/text"
)

type modelAnswers struct {
	URL, Name, Key string
	// NoKey is the operator's word that the stored key is to go.
	NoKey bool
	// Skippable is set once they have failed their trial.
	Skippable bool
}

func (a modelAnswers) fields(stored config.Model) []field {
	server := field{
		Name: "url", Label: "Server", Value: a.URL, Required: true, Placeholder: "127.0.0.1:11434/v1", List: "servers",
	}
	if stored.Peers != nil {
		server.Hint = "Changing it removes the peers that are stored."
	}
	name := field{Name: "name", Label: "Model", Value: a.Name, Required: true, Hint: "As the server names it."}
	key := field{Name: "key", Label: "API key", Value: a.Key, Secret: true, Hint: "If the server needs one."}
	if stored.APIKey != "" {
		key.Hint = "Leave it empty to keep the stored one, unless you change the server."
	}
	return []field{server, name, key}
}

// serverURL takes a server's address as people type it. A bare host gets /v1, where nearly all have their API.
// What cannot be read is left for the settings' own check.
func serverURL(written string) string {
	written = strings.TrimSuffix(strings.TrimRight(written, "/"), "/chat/completions")
	address, err := webAddress(written, isPrivate)
	if err != nil || strings.Contains(written, "://") {
		return written
	}
	address.Path = cmp.Or(address.Path, "/v1")
	return address.String()
}

// chooseModel tries the model, and keeps it if it can call a tool or if the operator insists.
func (w *wizard) chooseModel(r *http.Request) {
	if w.install == "" {
		return
	}
	w.model = modelAnswers{
		URL:   serverURL(posted(r, "url")),
		Name:  posted(r, "name"),
		Key:   posted(r, "key"),
		NoKey: posted(r, "no_key") != "",
	}
	wanted, own := w.settings, w.settings.Model
	wanted.Model = config.Model{
		URL:      w.model.URL,
		Name:     w.model.Name,
		APIKey:   w.model.Key,
		Timeout:  own.Timeout,
		Stall:    own.Stall,
		Profiles: own.Profiles,
	}
	if own.Name == w.model.Name {
		wanted.Model.Context = own.Context
	}
	// A stored key is not shown, goes to no other server, and is only removed when the operator says so.
	if w.model.Key == "" && !w.model.NoKey {
		if !sameServer(wanted.Model, own) && own.APIKey != "" {
			w.problems["key"] = "The stored key is for another server, so it was not sent. " +
				"Enter this server's key under “API key”, or tick that it needs none."
			return
		}
		wanted.Model.APIKey = own.APIKey
	}
	err := wanted.CheckModel()
	switch {
	case err != nil:
		for line := range strings.Lines(err.Error()) {
			w.complain(wanted, line)
		}
	case posted(r, "untried") != "":
		w.keepModel(wanted, "")
	default:
		w.tryModel(wanted)
	}
}

func sameServer(wanted, own config.Model) bool { return wanted.URL == strings.TrimRight(own.URL, "/") }

func (w *wizard) tryModel(wanted config.Operator) {
	trial := task{
		Title:       "Trying " + wanted.Model.Name,
		Note:        "Huginn has asked it for one tool call. That can take a minute while a model loads.",
		Cancellable: true,
	}
	w.begin(trial, func(ctx context.Context) func() {
		found, err := try(ctx, wanted.Model)
		return func() {
			w.model.Skippable = true
			switch {
			case ctx.Err() != nil:
				w.problems = problems{"url": "“Server” had not answered when you stopped waiting."}
			case err != nil:
				w.complain(wanted, err.Error())
			default:
				w.keepModel(wanted, found)
			}
		}
	})
}

// try says what it found out about the model.
func try(ctx context.Context, settings config.Model) (found string, err error) {
	client, err := model.New(settings, slog.New(slog.DiscardHandler))
	if err != nil {
		return "", err
	}
	for _, trial := range client.Try(ctx) {
		if trial.Err != nil {
			return "", fmt.Errorf("%s failed its trial: %w\n%s", trial.Model, trial.Err, trial.Remedy())
		}
		found = fmt.Sprintf("%s called a tool; %s.", trial.Model, trial.WindowText())
	}
	return found, nil
}

func (w *wizard) keepModel(settings config.Operator, tried string) {
	wanted, own := settings.Model, w.settings.Model
	changes := []config.Change{{Key: "model.url", Value: wanted.URL}, {Key: "model.name", Value: wanted.Name}}
	if wanted.APIKey != own.APIKey {
		changes = append(changes, config.Change{Key: "model.api_key", Value: wanted.APIKey})
	}
	// What described the last server or model goes with it. Its peers would be sent the new key.
	if !sameServer(wanted, own) {
		changes = append(changes, config.Change{Key: "model.peers"}, config.Change{Key: "model.roles"})
	}
	if own.Name != "" && own.Name != wanted.Name {
		for _, key := range []string{"model.context", "model.input_price", "model.output_price"} {
			changes = append(changes, config.Change{Key: key})
		}
	}
	err := w.save(changes...)
	if err != nil {
		w.problems[general] = text.NewMasker(settings.Secrets()...).Mask(err.Error())
		return
	}
	if w.settings.Model.URL != wanted.URL || w.settings.Model.Name != wanted.Name {
		w.say("HUGINN_MODEL_URL or HUGINN_MODEL is set, and wins over the file. Unset them to use this model.")
	}
	w.finish(tried)
}

// setting matches the name that other packages' errors have for one of the form's fields.
var setting = regexp.MustCompile(`\b(HUGINN_MODEL(?:_URL|_API_KEY)?)\b(?: \(\S+ in huginn\.yml\))?`)

var fieldOfVariable = map[string]string{
	"HUGINN_MODEL_URL":     "url",
	"HUGINN_MODEL":         "name",
	"HUGINN_MODEL_API_KEY": "key",
}

// complain shows an error with the fields' labels in place of the settings' names, at the first field that it names.
func (w *wizard) complain(wanted config.Operator, message string) {
	labels := map[string]string{}
	for _, f := range w.model.fields(wanted.Model) {
		labels[f.Name] = f.Label
	}
	at := general
	message = text.NewMasker(wanted.Secrets()...).Mask(strings.TrimSpace(message))
	message = setting.ReplaceAllStringFunc(message, func(found string) string {
		name := fieldOfVariable[setting.FindStringSubmatch(found)[1]]
		at = cmp.Or(at, name)
		return "“" + labels[name] + "”"
	})
	w.problems[at] = message
}
