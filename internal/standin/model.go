package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Reply is a tool call, plain text, or an error's status.
type Reply struct {
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Text      string          `json:"text,omitempty"`
	Status    int             `json:"status,omitempty"`
	// Fingerprint is given as the identity of the model.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Cached is how many of the prompt's tokens are said to come from a cache.
	Cached int `json:"cached,omitempty"`
}

// Turn is one request to the model.
type Turn struct {
	// Stage is as in the header: "implement/2".
	Run, Stage string
	Model      string
	Messages   []Message
	Tools      json.RawMessage
}

// Message is one of a request's, with its content as text.
type Message struct {
	Role, Content string
	// Images are data URLs.
	Images []string
}

// UnmarshalJSON reads content that is a string or a list of parts.
func (m *Message) UnmarshalJSON(data []byte) error {
	var sent struct {
		Role    string
		Content json.RawMessage
	}
	err := json.Unmarshal(data, &sent)
	if err != nil {
		return err
	}
	m.Role = sent.Role
	if json.Unmarshal(sent.Content, &m.Content) == nil {
		return nil
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	err = json.Unmarshal(sent.Content, &parts)
	for _, part := range parts {
		m.Content += part.Text
		if part.Image.URL != "" {
			m.Images = append(m.Images, part.Image.URL)
		}
	}
	return err
}

// afterResults is what the client makes the model say between a tool's result and a user's message.
const afterResults = "I have the results."

// Said lists the messages of one role.
func (t Turn) Said(role string) (said []string) {
	for _, message := range t.Messages {
		if message.Role == role || role == "" {
			said = append(said, message.Content)
		}
	}
	return said
}

// Text is everything that the model was shown.
func (t Turn) Text() string { return strings.Join(t.Said(""), "\n") }

// Script lists the replies of each stage, under "implement/2" or else "implement". The last one repeats.
type Script map[string][]Reply

// Play answers a turn by its place in the conversation, so that a resumed run gets the same replies.
// A call that was interrupted is made again, and a stage without a script has nothing to say.
func (s Script) Play(t Turn) Reply {
	name, _, _ := strings.Cut(t.Stage, "/")
	replies, found := s[t.Stage]
	if !found {
		replies = s[name]
	}
	step := len(t.Said("assistant")) - strings.Count(t.Text(), "This call was interrupted")
	switch {
	case len(replies) > 0:
		return replies[min(step, len(replies)-1)]
	case name == "review":
		return Reply{
			Tool:      "submit_findings",
			Arguments: json.RawMessage(`{"summary": "Nothing found.", "findings": []}`),
		}
	case name == "repair":
		return Reply{Tool: "finish", Arguments: json.RawMessage(`{"summary": "Nothing to repair."}`)}
	}
	return Reply{Text: "Nothing to say."}
}

// Model is an OpenAI-compatible server that answers as it is told.
type Model struct {
	server *httptest.Server

	mu     sync.Mutex
	answer func(Turn) Reply
	turns  []Turn
}

// ModelKey is the key that it wants.
const ModelKey = "sk-standin-0c41d7e95ab3"

// NewModel starts one.
func NewModel(answer func(Turn) Reply) *Model {
	m, mux := &Model{answer: answer}, http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", m.complete)
	m.server = httptest.NewServer(mux)
	return m
}

// Close stops it.
func (m *Model) Close() {
	m.server.CloseClientConnections()
	m.server.Close()
}

// Env points Huginn at it.
func (m *Model) Env() map[string]string {
	return map[string]string{
		"HUGINN_MODEL_URL":     m.server.URL + "/v1",
		"HUGINN_MODEL":         "scripted",
		"HUGINN_MODEL_API_KEY": ModelKey,
		"HUGINN_MODEL_CONTEXT": "128000",
	}
}

// Answer changes how it answers.
func (m *Model) Answer(answer func(Turn) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answer = answer
}

// Turns lists the requests whose stage starts with a prefix.
func (m *Model) Turns(prefix string) []Turn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.turns), func(t Turn) bool { return !strings.HasPrefix(t.Stage, prefix) })
}

func (m *Model) complete(w http.ResponseWriter, r *http.Request) {
	turn := Turn{Run: r.Header.Get("X-Huginn-Run"), Stage: r.Header.Get("X-Huginn-Stage")}
	if json.NewDecoder(r.Body).Decode(&turn) != nil || r.Header.Get("Authorization") != "Bearer "+ModelKey {
		http.Error(w, `{"error": {"message": "bad request or key"}}`, http.StatusUnauthorized)
		return
	}
	for i := 1; i < len(turn.Messages); i++ {
		before := turn.Messages[i-1].Role
		if turn.Messages[i].Role == "user" && (before == "user" || before == "tool") { // as Mistral's templates do
			http.Error(w, `{"error": {"message": "roles must alternate"}}`, http.StatusBadRequest)
			return
		}
	}
	// A script counts only its own replies.
	turn.Messages = slices.DeleteFunc(turn.Messages, func(m Message) bool { return m.Content == afterResults })
	m.mu.Lock()
	m.turns = append(m.turns, turn)
	answer := m.answer
	m.mu.Unlock()
	WriteReply(w, answer(turn), fmt.Sprint("call_", len(turn.Messages)), (len(turn.Text())+len(turn.Tools))/4)
}

// WriteReply answers a request that had so many prompt tokens.
func WriteReply(w http.ResponseWriter, reply Reply, callID string, prompt int) {
	if reply.Status != 0 {
		http.Error(w, `{"error": {"message": "the script says no"}}`, reply.Status)
		return
	}
	content, _ := json.Marshal(reply.Text)
	calls, reason := "", "stop"
	arguments, _ := json.Marshal(string(reply.Arguments))
	if reply.Tool != "" {
		calls = fmt.Sprintf(
			`,"tool_calls":[{"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]`,
			callID,
			reply.Tool,
			arguments,
		)
		reason = "tool_calls"
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(
		w,
		`{"id":"reply","object":"chat.completion","model":"scripted","system_fingerprint":%q,`+
			`"choices":[{"index":0,"finish_reason":%q,"message":{"role":"assistant","content":%s%s}}],`+
			`"usage":{"prompt_tokens":%d,"completion_tokens":30,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`,
		reply.Fingerprint,
		reason,
		content,
		calls,
		prompt,
		prompt+30,
		reply.Cached,
	)
}
