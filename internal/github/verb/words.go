package verb

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
)

var option = regexp.MustCompile(`(?:^|\s)(base|repeat|candidates)=(\S+)`)

const maxRepeat = 200

// readOptions takes base=BRANCH, repeat=N and candidates=N out of the request's first line. Its error is a refusal.
func readOptions(task *run.Task) (err error) {
	line, rest, _ := strings.Cut(task.Request.Text, "\n")
	for _, match := range option.FindAllStringSubmatch(line, -1) {
		name, value := match[1], match[2]
		switch name {
		case "base":
			task.Base = strings.Trim(value, "`")
		case "repeat":
			task.Repeat, err = count(name, value, maxRepeat)
		case "candidates":
			task.Candidates, err = count(name, value, run.MaxCandidates)
		}
		if err != nil {
			return err
		}
	}
	task.Request.Text = strings.TrimSpace(option.ReplaceAllString(line, "") + "\n" + rest)
	return nil
}

func count(name, value string, most int) (int, error) {
	number, err := strconv.Atoi(value)
	if err != nil || number < 1 || number > most {
		return 0, permit.Refuse(fmt.Sprintf("`%s` takes a number from 1 to %d.", name, most))
	}
	return number, nil
}

// firstWord takes a name off the start of a writer's words.
func firstWord(words run.Post) (string, run.Post) {
	end := strings.IndexFunc(words.Text+" ", unicode.IsSpace)
	name := strings.ToLower(strings.Trim(words.Text[:end], "`.,:;"))
	words.Text = strings.TrimSpace(words.Text[end:])
	return name, words
}
