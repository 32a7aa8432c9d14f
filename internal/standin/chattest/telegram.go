package chattest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	telegramToken = botID + ":standin_8e41c7d09b"
	telegramBot   = "huginn_bot"
)

type telegram struct {
	*Service
	// updates are kept until a poll's offset has passed them.
	updates    []object
	lastUpdate int
	lastID     int
	// poll is the one that waits, or nil. It is told the status with which to end.
	poll chan int
}

// Telegram starts a Bot API server with two supergroups.
func Telegram(t testing.TB) *Service {
	g := &telegram{Service: &Service{
		Name: "Telegram", Bugs: "-1000000000100", Other: "-1000000000200",
		Secrets: []string{strings.TrimPrefix(telegramToken, botID+":")},
	}}
	g.protocol = g
	routes := http.NewServeMux()
	routes.HandleFunc("/{bot}/{method}", g.serve)
	start(t, g.Service, routes)
	g.Env = map[string]string{"HUGINN_TELEGRAM_TOKEN": telegramToken, "HUGINN_TELEGRAM_API_URL": g.url}
	return g.Service
}

func (g *telegram) newID() string {
	g.lastID++
	return fmt.Sprint(g.lastID)
}

func (*telegram) directChannel(person Person) string { return person.ID }
func (*telegram) forget()                            {} // it keeps updates for a day
func (g *telegram) drop()                            { g.endPoll(http.StatusBadGateway) }

func (g *telegram) listeners() int {
	if g.poll == nil {
		return 0
	}
	return 1
}

func (g *telegram) endPoll(status int) {
	if g.poll != nil {
		g.poll <- status
		g.poll = nil
	}
}

func telegramUser(person Person) object {
	user := object{"id": json.Number(person.ID), "is_bot": person.ID == botID, "first_name": person.Name}
	if person.ID == botID {
		user["username"] = telegramBot
	}
	return user
}

func telegramChat(id string) object {
	if strings.HasPrefix(id, "-") {
		return object{"id": json.Number(id), "type": "supergroup", "title": "group " + id}
	}
	return object{"id": json.Number(id), "type": "private"}
}

// telegramMessage holds the message that it answers, but not the one before that.
func telegramMessage(m Message) object {
	before, _, mentions := strings.Cut(m.source, Mention)
	wire := object{
		"message_id": json.Number(m.ID), "from": telegramUser(m.Author), "chat": telegramChat(m.Channel),
		"date": m.At.Unix(), "text": strings.Replace(m.source, Mention, "@"+telegramBot, 1),
	}
	if mentions {
		wire["entities"] = []object{{"type": "mention", "offset": len(units(before)), "length": 1 + len(telegramBot)}}
	}
	if m.replyTo != nil {
		answered := *m.replyTo
		answered.replyTo = nil
		wire["reply_to_message"] = telegramMessage(answered)
	}
	return wire
}

// announce leaves the bot's own messages out.
func (g *telegram) announce(m *Message) {
	if m.Author.ID != botID {
		g.update("message", telegramMessage(*m))
	}
}

func (g *telegram) press(by Person, on *Message, data string) {
	g.update("callback_query", object{
		"id": rand.Text(), "from": telegramUser(by), "message": telegramMessage(*on), "chat_instance": "1", "data": data,
	})
}

func (g *telegram) update(kind string, content object) {
	g.lastUpdate++
	g.updates = append(g.updates, object{"update_id": g.lastUpdate, kind: content})
	g.endPoll(http.StatusOK)
}

// telegramError is an answer other than success.
type telegramError struct {
	OK          bool   `json:"ok"`
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  object `json:"parameters,omitempty"`
}

func badRequest(why string) telegramError {
	return telegramError{Code: http.StatusBadRequest, Description: "Bad Request: " + why}
}

func (g *telegram) serve(w http.ResponseWriter, r *http.Request) {
	result := g.call(r)
	refused, isRefused := result.(telegramError)
	if isRefused {
		answer(w, refused.Code, refused)
		return
	}
	answer(w, http.StatusOK, object{"ok": true, "result": result})
}

func (g *telegram) call(r *http.Request) any {
	chat := r.FormValue("chat_id")
	switch method := r.PathValue("method"); {
	case r.PathValue("bot") != "bot"+telegramToken:
		return telegramError{Code: http.StatusUnauthorized, Description: "Unauthorized"}
	case strings.HasPrefix(chat, "-") && chat != g.Bugs && chat != g.Other:
		return badRequest("chat not found")
	case method == "getMe":
		me := telegramUser(Person{ID: botID, Name: "huginn"})
		me["can_read_all_group_messages"] = true
		return me
	case method == "getWebhookInfo":
		return object{"url": "", "has_custom_certificate": false, "pending_update_count": 0}
	case method == "getChat":
		return telegramChat(chat)
	case method == "getUpdates":
		return g.getUpdates(r)
	case method == "answerCallbackQuery":
		return true
	case method != "sendMessage" && method != "editMessageText":
		g.wrong("there is no method %s", method)
		return telegramError{Code: http.StatusNotFound, Description: "Not Found"}
	case g.tooFast(chat):
		const description = "Too Many Requests: retry after 1"
		return telegramError{Code: http.StatusTooManyRequests, Description: description, Parameters: object{"retry_after": 1}}
	}
	return g.write(r)
}

// getUpdates ends any other poll with a conflict, which also fails the test.
func (g *telegram) getUpdates(r *http.Request) any {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	seconds, _ := strconv.Atoi(r.FormValue("timeout"))
	poll := make(chan int, 1)
	g.locked(func() {
		g.endPoll(http.StatusConflict)
		g.poll = poll
		g.updates = slices.DeleteFunc(g.updates, func(update object) bool { return update["update_id"].(int) < offset })
		if len(g.updates) > 0 {
			g.endPoll(http.StatusOK)
		}
	})
	status := http.StatusOK
	select {
	case status = <-poll:
	case <-r.Context().Done():
	case <-time.After(time.Duration(seconds) * time.Second):
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.poll == poll {
		g.poll = nil
	}
	if status == http.StatusConflict {
		g.wrong("two clients poll at once")
	}
	if status != http.StatusOK {
		return telegramError{Code: status, Description: http.StatusText(status)}
	}
	return append([]object{}, g.updates...)
}

type telegramEntity struct {
	Type           string
	Offset, Length int
	URL            string
}

var telegramPing = regexp.MustCompile(`\B@\w{4,}`)

func (g *telegram) write(r *http.Request) any {
	m, invalid := readTelegramMessage(r)
	if invalid != "" {
		g.wrong("%s", invalid)
		return badRequest(invalid)
	}
	if r.PathValue("method") == "editMessageText" {
		m.ID = r.FormValue("message_id")
		m.Author = Person{ID: botID}
		if !g.edit(m.Channel, m.ID, m) {
			return badRequest("message to edit not found")
		}
		return telegramMessage(m)
	}
	var reply struct {
		ID json.Number `json:"message_id"`
	}
	_ = json.Unmarshal([]byte(r.FormValue("reply_parameters")), &reply) // it is optional
	m.Thread = reply.ID.String()
	return telegramMessage(g.post(m))
}

// readTelegramMessage gives the message that a request makes, or why it is invalid.
func readTelegramMessage(r *http.Request) (m Message, invalid string) {
	var entities []telegramEntity
	var preview struct {
		Disabled bool `json:"is_disabled"`
	}
	var keyboard struct {
		Rows [][]struct {
			Text string
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	}
	for name, value := range (object{"entities": &entities, "link_preview_options": &preview, "reply_markup": &keyboard}) {
		if r.FormValue(name) != "" && json.Unmarshal([]byte(r.FormValue(name)), value) != nil {
			return m, "can't parse " + name
		}
	}
	m = Message{Channel: r.FormValue("chat_id"), Text: r.FormValue("text"), source: r.FormValue("text")}
	m.Unfurls = !preview.Disabled
	length := len(units(m.Text))
	if strings.TrimSpace(m.Text) == "" || length > 4096 || len(entities) > 100 || r.FormValue("parse_mode") != "" {
		return m, fmt.Sprintf("the text has %d characters and %d entities, or is markup", length, len(entities))
	}
	for _, button := range slices.Concat(keyboard.Rows...) {
		if button.Data == "" || len(button.Data) > 64 {
			return m, "BUTTON_DATA_INVALID"
		}
		m.addButton(button.Text, button.Data)
	}
	for _, entity := range entities {
		if entity.Length < 1 || entity.Offset+entity.Length > length {
			return m, "an entity lies outside the text"
		}
		id, isMention := strings.CutPrefix(entity.URL, "tg://user?id=")
		if isMention {
			m.Pings = append(m.Pings, id)
		}
	}
	// Telegram finds mentions by itself, anywhere outside code.
	for _, place := range telegramPing.FindAllStringIndex(m.Text, -1) {
		offset := len(units(m.Text[:place[0]]))
		inCode := slices.ContainsFunc(entities, func(e telegramEntity) bool {
			return (e.Type == "code" || e.Type == "pre") && e.Offset <= offset && offset < e.Offset+e.Length
		})
		if !inCode {
			m.Pings = append(m.Pings, m.Text[place[0]:place[1]])
		}
	}
	return m, ""
}
