package chattest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

const (
	slackBotToken = "xoxb-standin-51c7e09a"
	slackAppToken = "xapp-standin-7be2d4f1"
	// An event is sent once, and retried three times.
	slackTries = 4
)

type slack struct {
	*Service
	sockets []*websocket.Conn
	tickets map[string]bool
	// unacknowledged are sent again on the next connection.
	unacknowledged []*envelope
	names          map[string]string
	lastID         int64
}

type envelope struct {
	id      string
	payload object
	tries   int
}

// Slack starts a workspace with Socket Mode and the Web API. A person's id there is "U" and their number.
func Slack(t testing.TB) *Service {
	s := &slack{
		Service: &Service{Name: "Slack", Bugs: "C100", Other: "C200", Secrets: []string{slackBotToken, slackAppToken}},
		tickets: map[string]bool{},
		names:   map[string]string{},
	}
	s.protocol = s
	routes := http.NewServeMux()
	routes.HandleFunc("GET /link", s.serveSocket)
	routes.HandleFunc("/api/{method}", s.serveAPI)
	start(t, s.Service, routes)
	s.Env = map[string]string{
		"HUGINN_SLACK_TOKEN":     slackBotToken,
		"HUGINN_SLACK_APP_TOKEN": slackAppToken,
		"HUGINN_SLACK_API_URL":   s.url + "/api",
	}
	return s.Service
}

func (s *slack) newID() string {
	s.lastID = max(s.lastID+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastID/1e6, s.lastID%1e6)
}

func (*slack) directChannel(person Person) string { return "D" + person.ID }
func (s *slack) listeners() int                   { return len(s.sockets) }
func (s *slack) forget()                          { s.unacknowledged = nil }

func (s *slack) drop() {
	for _, socket := range s.sockets {
		_ = socket.WriteJSON(object{"type": "disconnect", "reason": "refresh_requested"})
		socket.Close()
	}
	s.sockets = nil
}

func (s *slack) wire(m *Message) object {
	s.names["U"+m.Author.ID] = m.Author.Name
	wire := object{"type": "message", "user": "U" + m.Author.ID, "ts": m.ID, "text": m.source}
	if m.Author.ID == botID {
		wire["bot_id"] = "B" + botID
	} else {
		wire["text"] = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", Mention, "<@U"+botID+">").Replace(m.source)
	}
	if m.Thread != "" {
		wire["thread_ts"] = m.Thread
	}
	return wire
}

func (s *slack) announce(m *Message) {
	event := s.wire(m)
	event["channel"] = m.Channel
	event["event_ts"] = m.ID
	event["channel_type"] = "channel"
	if strings.HasPrefix(m.Channel, "D") {
		event["channel_type"] = "im"
	}
	payload := object{"type": "event_callback", "team_id": "T1", "event_id": "Ev" + rand.Text(), "event": event}
	waiting := &envelope{id: rand.Text(), payload: payload}
	s.unacknowledged = append(s.unacknowledged, waiting)
	s.send("events_api", waiting)
}

// press is sent once, since Slack retries no interaction.
func (s *slack) press(by Person, on *Message, data string) {
	s.send("interactive", &envelope{id: rand.Text(), payload: object{
		"type":      "block_actions",
		"user":      object{"id": "U" + by.ID, "username": by.Name, "name": by.Name, "team_id": "T1"},
		"container": object{"type": "message", "message_ts": on.ID, "channel_id": on.Channel},
		"channel":   object{"id": on.Channel},
		"actions": []object{
			{"type": "button", "block_id": "b1", "action_id": data, "value": data, "action_ts": s.newID()},
		},
	}})
}

// send picks any one of the connections.
func (s *slack) send(kind string, e *envelope) {
	if len(s.sockets) == 0 || e.tries == slackTries {
		return
	}
	_ = s.sockets[int(s.lastID)%len(s.sockets)].WriteJSON(object{
		"type": kind, "envelope_id": e.id, "payload": e.payload, "retry_attempt": e.tries,
		"accepts_response_payload": false,
	})
	e.tries++
}

func (s *slack) serveSocket(w http.ResponseWriter, r *http.Request) {
	valid := false
	s.locked(func() {
		valid = s.tickets[r.FormValue("ticket")]
		delete(s.tickets, r.FormValue("ticket"))
	})
	if !valid {
		s.wrong("a socket's address works once")
		http.Error(w, "", http.StatusUnauthorized)
		return
	}
	socket, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	s.locked(func() {
		s.sockets = append(s.sockets, socket)
		_ = socket.WriteJSON(object{"type": "hello", "num_connections": len(s.sockets)})
		for _, waiting := range s.unacknowledged {
			s.send("events_api", waiting)
		}
	})
	defer s.locked(func() {
		s.sockets = slices.DeleteFunc(s.sockets, func(other *websocket.Conn) bool { return other == socket })
	})
	go func() {
		for socket.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Minute)) == nil {
			time.Sleep(5 * time.Second)
		}
	}()
	for {
		var ack struct {
			ID string `json:"envelope_id"`
		}
		if socket.ReadJSON(&ack) != nil {
			return
		}
		s.locked(func() {
			s.unacknowledged = slices.DeleteFunc(s.unacknowledged, func(e *envelope) bool { return e.id == ack.ID })
		})
	}
}

func (s *slack) serveAPI(w http.ResponseWriter, r *http.Request) {
	method := r.PathValue("method")
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostFormValue("token"))
	wanted := slackBotToken
	if method == "apps.connections.open" {
		wanted = slackAppToken
	}
	channel := r.FormValue("channel")
	var result object
	var err error
	switch {
	case token != wanted:
		err = errors.New("invalid_auth")
	case channel != "" && channel != s.Bugs && channel != s.Other && !strings.HasPrefix(channel, "D"):
		err = errors.New("channel_not_found")
	case strings.HasPrefix(method, "chat.") && s.tooFast(channel):
		w.Header().Set("Retry-After", "1")
		answer(w, http.StatusTooManyRequests, object{"ok": false, "error": "ratelimited"})
		return
	case strings.HasPrefix(method, "chat."):
		result, err = s.write(method, r)
	default:
		s.locked(func() { result, err = s.read(method, r) })
	}
	if err != nil {
		result = object{"error": err.Error()}
	}
	result["ok"] = err == nil
	w.Header().Set("X-OAuth-Scopes", "channels:history,groups:history,im:history,chat:write,users:read")
	answer(w, http.StatusOK, result)
}

func (s *slack) read(method string, r *http.Request) (object, error) {
	switch method {
	case "auth.test":
		return object{
			"url": "https://acme.slack.com/", "team": "Acme", "team_id": "T1",
			"user": "huginn", "user_id": "U" + botID, "bot_id": "B" + botID,
		}, nil
	case "apps.connections.open":
		ticket := rand.Text()
		s.tickets[ticket] = true
		return object{"url": socketURL(s.url, "/link?ticket="+ticket)}, nil
	case "users.info":
		return object{"user": object{"id": r.FormValue("user"), "name": s.names[r.FormValue("user")]}}, nil
	case "conversations.history":
		return object{"messages": s.history(r.FormValue("channel")), "has_more": false}, nil
	case "conversations.replies":
		return s.replies(r)
	}
	s.wrong("there is no method %s", method)
	return nil, errors.New("unknown_method")
}

// history has no replies, and the newest message first.
func (s *slack) history(channel string) (listed []object) {
	latest := map[string]string{}
	for _, m := range slices.Backward(s.messages) {
		switch {
		case m.Channel != channel:
		case m.Thread != "":
			latest[m.Thread] = cmp.Or(latest[m.Thread], m.ID)
		default:
			wire := s.wire(m)
			if latest[m.ID] != "" {
				wire["thread_ts"] = m.ID
				wire["latest_reply"] = latest[m.ID]
			}
			listed = append(listed, wire)
		}
	}
	return listed
}

// replies come oldest first, in pages that may be shorter than was asked for. The first message is always there.
func (s *slack) replies(r *http.Request) (object, error) {
	const pageSize = 3
	first := s.find(r.FormValue("channel"), r.FormValue("ts"))
	if first == nil {
		return nil, errors.New("thread_not_found")
	}
	listed := []object{s.wire(first)}
	for _, m := range s.messages {
		if m.Channel == first.Channel && m.Thread == first.ID && m.ID > r.FormValue("oldest") {
			listed = append(listed, s.wire(m))
		}
	}
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	to := min(from+pageSize, len(listed))
	page := object{"messages": listed[from:to], "has_more": to < len(listed)}
	if to < len(listed) {
		page["response_metadata"] = object{"next_cursor": fmt.Sprint(to)}
	}
	return page, nil
}

var slackPing = regexp.MustCompile(`<[@!][^>]*>`)

func (s *slack) write(method string, r *http.Request) (object, error) {
	source := r.FormValue("text")
	m := Message{Channel: r.FormValue("channel"), Thread: r.FormValue("thread_ts"), source: source}
	m.Pings = slackPing.FindAllString(source, -1)
	var blocks []slackBlock
	err := json.Unmarshal([]byte(r.FormValue("blocks")), &blocks)
	if err == nil {
		err = readSlackBlocks(blocks, &m)
	}
	switch {
	case err != nil:
		s.wrong("the blocks are invalid: %v", err)
		return nil, errors.New("invalid_blocks")
	case len(units(source)) > 4000:
		s.wrong("a text has %d characters", len(units(source)))
		return nil, errors.New("msg_too_long")
	case r.FormValue("link_names") != "" || r.FormValue("parse") != "none":
		s.wrong("names in the text would become mentions")
	}
	if method == "chat.update" {
		if !s.edit(m.Channel, r.FormValue("ts"), m) {
			return nil, errors.New("message_not_found")
		}
		return object{"channel": m.Channel, "ts": r.FormValue("ts")}, nil
	}
	m.Unfurls = r.FormValue("unfurl_links") != "false" || r.FormValue("unfurl_media") != "false"
	return object{"channel": m.Channel, "ts": s.post(m).ID}, nil
}

type slackBlock struct {
	Type     string
	Elements []slackBlock
	// Text is a string in rich text, and an object in a button.
	Text     json.RawMessage
	UserID   string `json:"user_id"`
	ActionID string `json:"action_id"`
	Value    string
}

func readSlackBlocks(blocks []slackBlock, m *Message) error {
	if len(blocks) == 0 {
		return errors.New("a list of blocks or elements is empty")
	}
	for _, block := range blocks {
		var text string
		var label struct{ Type, Text string }
		switch block.Type {
		case "rich_text", "rich_text_section", "rich_text_preformatted", "actions":
			err := readSlackBlocks(block.Elements, m)
			if err != nil {
				return err
			}
		case "text", "link":
			if json.Unmarshal(block.Text, &text) != nil || text == "" {
				return errors.New("an element has no text")
			}
			m.Text += text
		case "user":
			m.Pings = append(m.Pings, strings.TrimPrefix(block.UserID, "U"))
		case "button":
			err := json.Unmarshal(block.Text, &label)
			if err != nil || label.Type != "plain_text" || len(label.Text) > 75 || len(block.ActionID) > 255 ||
				len(block.Value) > 2000 {
				return fmt.Errorf("the button %s is beyond a limit", block.Text)
			}
			m.addButton(label.Text, block.Value)
		default:
			return fmt.Errorf("%q may notify people, or is unknown", block.Type)
		}
	}
	return nil
}
