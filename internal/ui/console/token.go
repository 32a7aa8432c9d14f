package console

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// path is in the folder that holds the generated token, the tickets, and a lock for each address on which a console
// listens.
func (c *Console) path(name string) string { return filepath.Join(c.Settings.DataDir, "console", name) }

// token is the operator's, or else one that is generated once and kept in the data folder.
func (c *Console) token() (string, error) {
	if c.Settings.ConsoleToken != "" {
		return c.Settings.ConsoleToken, nil
	}
	file := c.path("token")
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = createOnce(file, rand.Text()+"\n")
		if err == nil {
			content, err = os.ReadFile(file)
		}
	}
	if err != nil {
		return "", fmt.Errorf("keep the console's token: %w; set HUGINN_CONSOLE_TOKEN to do without the file", err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	if token == "" {
		return "", fmt.Errorf("%s is empty; remove it for a new token", file)
	}
	c.Masker.Add(token)
	return token, nil
}

// createOnce makes a private file appear whole, unless another process is first.
func createOnce(file, content string) error {
	err := os.MkdirAll(filepath.Dir(file), 0o700)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err == nil {
		err = os.Link(draft.Name(), file)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// ticketTime is how long a browser has to start.
const ticketTime = 2 * time.Minute

func (c *Console) ticketFile(ticket string) string {
	return c.path(fmt.Sprintf("ticket-%x", sha256.Sum256([]byte(ticket))))
}

// ticket makes something that can be exchanged for the token once. It goes on a browser's command line, which every
// user of the machine can read.
func (c *Console) ticket() (string, error) {
	unused, _ := filepath.Glob(c.path("ticket-*"))
	for _, file := range unused {
		if !fresh(file) {
			_ = os.Remove(file) // it opens nothing
		}
	}
	ticket := rand.Text()
	return ticket, createOnce(c.ticketFile(ticket), "")
}

func fresh(file string) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) < ticketTime
}

func (c *Console) redeem(w http.ResponseWriter, r *http.Request, token string) {
	file := c.ticketFile(r.Header.Get("X-Ticket"))
	if !fresh(file) || os.Remove(file) != nil {
		refuse(
			w,
			problem(http.StatusUnauthorized, "That address has been used, or is too old. Run `huginn console` again."),
		)
		return
	}
	writeJSON(w, http.StatusOK, token)
}
