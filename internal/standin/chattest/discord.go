package chattest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

const (
	discordToken = "standin.3fa9c1.d07e52b8"
	discordGuild = "50"
	discordEpoch = 1420070400000
	// directPrefix starts the id of a person's direct channel.
	directPrefix = "77"
)

// The gateway's opcodes.
const (
	opDispatch = iota
	opHeartbeat
	opIdentify
	opResume         = 6
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

type discord struct {
	*Service
	sessions map[string]*session
	// threads maps each one that has been started to its channel, and nonces each to its message.
	threads, nonces map[string]string
	// presses are the tokens of the interactions that have yet to be answered.
	presses map[string]bool
	lastID  int64
}

// session keeps its events, so that it can be resumed. Its socket is nil meanwhile.
type session struct {
	socket *websocket.Conn
	events []object
}

// Discord starts a server with the gateway and the REST API.
func Discord(t testing.TB) *Service {
	d := &discord{
		Service:  &Service{Name: "Discord", Bugs: "100", Other: "200", Secrets: []string{discordToken}},
		sessions: map[string]*session{},
		threads:  map[string]string{},
		nonces:   map[string]string{},
		presses:  map[string]bool{},
	}
	d.protocol = d
	start(t, d.Service, d.routes())
	d.Env = map[string]string{"HUGINN_DISCORD_TOKEN": discordToken, "HUGINN_DISCORD_API_URL": d.url + "/api"}
	return d.Service
}

func (d *discord) newID() string {
	d.lastID = max(d.lastID+1, (time.Now().UnixMilli()-discordEpoch)<<22)
	return fmt.Sprint(d.lastID)
}

func (*discord) directChannel(person Person) string { return directPrefix + person.ID }

func (d *discord) listeners() (count int) {
	for _, s := range d.sessions {
		if s.socket != nil {
			count++
		}
	}
	return count
}

func (d *discord) drop() {
	for _, s := range d.sessions {
		if s.socket != nil {
			s.socket.Close()
			s.socket = nil
		}
	}
}

func (d *discord) forget() {
	clear(d.nonces)
	for id, s := range d.sessions {
		if s.socket == nil {
			delete(d.sessions, id)
		}
	}
}

func (s *session) dispatch(name string, data object) {
	event := object{"op": opDispatch, "t": name, "s": len(s.events) + 1, "d": data}
	s.events = append(s.events, event)
	if s.socket != nil {
		_ = s.socket.WriteJSON(event)
	}
}

// home is the channel or the thread that holds a message. Direct messages have no threads.
func (m Message) home() string {
	if strings.HasPrefix(m.Channel, directPrefix) {
		return m.Channel
	}
	return cmp.Or(m.Thread, m.Channel)
}

func discordUser(person Person) object {
	return object{"id": person.ID, "username": person.Name, "bot": person.ID == botID}
}

func discordMessage(m *Message) object {
	wire := object{
		"id": m.ID, "channel_id": m.home(), "type": 0, "author": discordUser(m.Author), "timestamp": m.At,
		"content": strings.ReplaceAll(m.source, Mention, "<@"+botID+">"),
	}
	if m.replyTo != nil && m.replyTo.home() == m.home() {
		wire["type"] = 19
		wire["referenced_message"] = discordMessage(m.replyTo)
	}
	return wire
}

// announce tells every session. A person's reply starts its thread.
func (d *discord) announce(m *Message) {
	if m.home() != m.Channel {
		d.threads[m.Thread] = m.Channel
		d.archived = false
	}
	for _, s := range d.sessions {
		s.dispatch("MESSAGE_CREATE", discordMessage(m))
	}
}

func (d *discord) press(by Person, on *Message, data string) {
	token := rand.Text()
	d.presses[token] = true
	interaction := object{
		"id": d.newID(), "application_id": botID, "type": 3, "token": token, "version": 1,
		"channel_id": on.home(), "message": discordMessage(on), "data": object{"custom_id": data, "component_type": 2},
	}
	if strings.HasPrefix(on.Channel, directPrefix) {
		interaction["user"] = discordUser(by)
	} else {
		interaction["guild_id"] = discordGuild
		interaction["member"] = object{"user": discordUser(by)}
	}
	for _, s := range d.sessions {
		s.dispatch("INTERACTION_CREATE", interaction)
	}
}

type discordFrame struct {
	Op int
	D  json.RawMessage
}

func (d *discord) serveGateway(w http.ResponseWriter, r *http.Request) {
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	_ = socket.WriteJSON(object{"op": opHello, "d": object{"heartbeat_interval": 41250}})
	for err == nil {
		var frame discordFrame
		err = socket.ReadJSON(&frame)
		if err == nil {
			d.locked(func() { d.takeFrame(socket, frame) })
		}
	}
	d.locked(func() {
		for id, s := range d.sessions {
			if s.socket == socket && websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway) {
				delete(d.sessions, id)
			}
			if s.socket == socket {
				s.socket = nil
			}
		}
	})
}

func (d *discord) takeFrame(socket *websocket.Conn, frame discordFrame) {
	// These are guild messages, direct messages, and their content.
	const needed = 1<<9 | 1<<12 | 1<<15
	var login struct {
		Token   string
		Intents int
		Session string `json:"session_id"`
		Seq     int
	}
	_ = json.Unmarshal(frame.D, &login) // a heartbeat has a number there
	switch {
	case frame.Op == opHeartbeat:
		_ = socket.WriteJSON(object{"op": opHeartbeatAck})
	case strings.TrimPrefix(login.Token, "Bot ") != discordToken:
		_ = socket.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(4004, "Authentication failed."))
	case frame.Op == opIdentify && login.Intents&needed == needed:
		id := rand.Text()
		d.sessions[id] = &session{socket: socket}
		d.sessions[id].dispatch("READY", object{
			"v": 9, "session_id": id, "resume_gateway_url": socketURL(d.url, "/gateway"), "guilds": []object{},
			"user": discordUser(Person{ID: botID, Name: "huginn"}),
		})
	case frame.Op == opResume && d.sessions[login.Session] == nil:
		_ = socket.WriteJSON(object{"op": opInvalidSession, "d": false})
	case frame.Op == opResume:
		resumed := d.sessions[login.Session]
		resumed.socket = socket
		for _, missed := range resumed.events[login.Seq:] {
			_ = socket.WriteJSON(missed)
		}
		resumed.dispatch("RESUMED", object{})
	default:
		d.wrong("the opcode %d with the intents %b is not expected", frame.Op, login.Intents)
	}
}
