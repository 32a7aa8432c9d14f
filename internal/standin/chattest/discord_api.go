package chattest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// discordError is an answer other than success.
type discordError struct {
	status  int
	Code    int    `json:"code"`
	Message string `json:"message"`
}

var (
	unknownChannel = discordError{http.StatusNotFound, 10003, "Unknown Channel"}
	unknownMessage = discordError{http.StatusNotFound, 10008, "Unknown Message"}
)

func (d *discord) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /gateway/", d.serveGateway)
	serve := func(pattern string, handle func(*http.Request) any) {
		routes.HandleFunc(strings.Replace(pattern, " ", " /api/v9", 1), func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bot "+discordToken {
				answer(w, http.StatusUnauthorized, discordError{Message: "401: Unauthorized"})
				return
			}
			if r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, "/messages") && d.tooFast(r.PathValue("id")) {
				answer(w, http.StatusTooManyRequests, object{"message": "You are being rate limited.", "retry_after": 0.6})
				return
			}
			result := handle(r)
			refused, _ := result.(discordError)
			answer(w, cmp.Or(refused.status, http.StatusOK), result)
		})
	}
	serveLocked := func(pattern string, handle func(*http.Request) any) {
		serve(pattern, func(r *http.Request) (result any) {
			d.locked(func() { result = handle(r) })
			return result
		})
	}
	serve("GET /gateway", func(*http.Request) any { return object{"url": socketURL(d.url, "/gateway")} })
	serve("GET /users/@me", func(*http.Request) any { return discordUser(Person{ID: botID, Name: "huginn"}) })
	serve("GET /oauth2/applications/@me", func(*http.Request) any {
		return object{"id": botID, "name": "huginn", "flags": 1 << 19}
	})
	serveLocked("GET /channels/{id}", func(r *http.Request) any { return d.channel(r.PathValue("id")) })
	serveLocked("PATCH /channels/{id}", func(r *http.Request) any {
		change := struct{ Archived bool }{d.archived}
		_ = json.NewDecoder(r.Body).Decode(&change) // what is missing stays as it is
		d.archived = change.Archived
		return d.channel(r.PathValue("id"))
	})
	serveLocked("GET /channels/{id}/messages", d.listMessages)
	serveLocked("GET /channels/{id}/messages/{message}", d.getMessage)
	serveLocked("GET /guilds/"+discordGuild+"/threads/active", d.activeThreads)
	serveLocked("POST /channels/{id}/messages/{message}/threads", d.startThread)
	serveLocked("POST /interactions/{interaction}/{token}/callback", d.answerPress)
	serve("POST /channels/{id}/messages", d.write)
	serve("PATCH /channels/{id}/messages/{message}", d.write)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		d.wrong("there is no route %s %s", r.Method, r.URL.Path)
		answer(w, http.StatusNotFound, discordError{Message: "404: Not Found"})
	})
	return routes
}

func (d *discord) channel(id string) any {
	switch {
	case id == d.Bugs, id == d.Other:
		return object{"id": id, "type": 0, "guild_id": discordGuild, "name": "channel-" + id}
	case strings.HasPrefix(id, directPrefix):
		return object{"id": id, "type": 1}
	case d.threads[id] == "":
		return unknownChannel
	}
	thread := object{"id": id, "type": 11, "guild_id": discordGuild, "parent_id": d.threads[id]}
	for _, m := range d.messages {
		if m.home() == id {
			thread["last_message_id"] = m.ID
		}
	}
	return thread
}

// listMessages gives the first ones after an id, and the newest of those first.
func (d *discord) listMessages(r *http.Request) any {
	if d.isUnknown(r.PathValue("id")) {
		return unknownChannel
	}
	after, _ := strconv.ParseInt(r.FormValue("after"), 10, 64)
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	if limit < 1 || limit > 100 {
		d.wrong("a page cannot have %d messages", limit)
	}
	listed := []object{}
	for _, m := range d.messages {
		id, _ := strconv.ParseInt(m.ID, 10, 64)
		if m.home() == r.PathValue("id") && id > after && len(listed) < limit {
			listed = slices.Insert(listed, 0, discordMessage(m))
		}
	}
	return listed
}

func (d *discord) isUnknown(channel string) bool {
	_, unknown := d.channel(channel).(discordError)
	return unknown
}

func (d *discord) getMessage(r *http.Request) any {
	m := d.find(r.PathValue("id"), r.PathValue("message"))
	if m == nil || m.home() != m.Channel {
		return unknownMessage
	}
	return discordMessage(m)
}

func (d *discord) activeThreads(*http.Request) any {
	threads := []any{}
	for id := range d.threads {
		threads = append(threads, d.channel(id))
	}
	return object{"threads": threads, "members": []object{}}
}

func (d *discord) startThread(r *http.Request) any {
	id := r.PathValue("message")
	switch {
	case d.find(r.PathValue("id"), id) == nil:
		return unknownMessage
	case d.threads[id] != "":
		return discordError{http.StatusBadRequest, 160004, "A thread has already been created for this message"}
	}
	d.threads[id] = r.PathValue("id")
	return d.channel(id)
}

func (d *discord) answerPress(r *http.Request) any {
	if !d.presses[r.PathValue("token")] {
		return discordError{http.StatusBadRequest, 40060, "Interaction has already been acknowledged."}
	}
	delete(d.presses, r.PathValue("token"))
	return object{}
}

type discordBody struct {
	Content      string
	Nonce        string
	EnforceNonce bool `json:"enforce_nonce"`
	Flags        int
	Mentions     *struct{ Parse, Users []string } `json:"allowed_mentions"`
	Components   []struct {
		Components []struct {
			Label    string
			CustomID string `json:"custom_id"`
		}
	}
}

var (
	discordPing   = regexp.MustCompile(`@everyone|@here|<@[!&]?(\d+)>`)
	discordMarkup = regexp.MustCompile("\\\\(.)|\\*\\*|```\n?|``|\u200b|^<@\\d+>|\\]\\(<[^>]*>\\)")
)

// read gives the message that a body makes, or why it is invalid.
func (b discordBody) read() (m Message, invalid string) {
	const suppressEmbeds = 1 << 2
	m.source = b.Content
	m.Text = discordMarkup.ReplaceAllString(b.Content, "$1")
	m.Unfurls = b.Flags&suppressEmbeds == 0 && webAddress.MatchString(b.Content)
	for _, ping := range discordPing.FindAllStringSubmatch(b.Content, -1) {
		if b.Mentions == nil || len(b.Mentions.Parse) > 0 || slices.Contains(b.Mentions.Users, ping[1]) {
			m.Pings = append(m.Pings, cmp.Or(ping[1], ping[0]))
		}
	}
	for _, row := range b.Components {
		for _, button := range row.Components {
			if len(row.Components) > 5 || len(button.Label) > 80 || len(button.CustomID) > 100 {
				return m, "a button is beyond a limit"
			}
			m.addButton(button.Label, button.CustomID)
		}
	}
	if strings.TrimSpace(b.Content) == "" || len([]rune(b.Content)) > 2000 || len(b.Nonce) > 25 {
		return m, fmt.Sprintf("the content has %d characters, and the nonce %d", len([]rune(b.Content)), len(b.Nonce))
	}
	return m, ""
}

func (d *discord) write(r *http.Request) any {
	var body discordBody
	_ = json.NewDecoder(r.Body).Decode(&body) // what is missing is refused below
	m, invalid := body.read()
	if invalid != "" {
		d.wrong("%s", invalid)
		return discordError{http.StatusBadRequest, 50035, "Invalid Form Body"}
	}
	m.Channel = r.PathValue("id")
	var unknown, archived bool
	var earlier string
	d.locked(func() {
		unknown = d.isUnknown(m.Channel)
		earlier = d.nonces[body.Nonce]
		if d.threads[m.Channel] != "" {
			archived = d.archived
			m.Thread = m.Channel
			m.Channel = d.threads[m.Thread]
		}
	})
	switch {
	case unknown:
		return unknownChannel
	case r.Method == http.MethodPatch && archived:
		return discordError{http.StatusBadRequest, 50083, "Thread is archived"}
	case r.Method == http.MethodPatch && !d.edit(m.Channel, r.PathValue("message"), m):
		return unknownMessage
	case r.Method == http.MethodPatch:
		return object{"id": r.PathValue("message")}
	case body.EnforceNonce && earlier != "":
		return object{"id": earlier}
	}
	posted := d.post(m)
	d.locked(func() { d.nonces[body.Nonce] = posted.ID })
	return discordMessage(&posted)
}
