package webhook

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// commentLimit is the most bytes that GitHub allows a comment.
const commentLimit = 4 * 65536

// Command is one address to the bot in a comment.
type Command struct {
	// Verb is the word after the handle on the same line, in lower case. It is empty for a bare
	// mention, and may be any word at all: "@huginn is great" has the verb "is".
	Verb string
	// Text is what follows, as written, up to the next command or the end of the comment.
	Text string
	// StartsLine tells a command from a mention in passing, which deserves no complaint about its verb.
	StartsLine bool
}

var (
	// address takes in a whole name, so that "@huginn-dev" and "/huginn/docs" are not "huginn".
	address = regexp.MustCompile(`[@/]([\w-]+(?:[./@][\w-]+)*/?)(?i:\[bot\])?`)
	verb    = regexp.MustCompile(`^[*,:]*(?:[\t\pZ]+[-–—:,]?|[,:])[\t\pZ*]*(\pL[\pL\pN_'’-]*)`)
	// pause is the punctuation between a command and its text. The dot of "./cmd" is none.
	pause = regexp.MustCompile(`^[*,:;.!?)]+(?:\s|$)|^[,:]`)
)

// Commands finds, in order, each "@handle VERB", "@handle[bot] VERB" and "/handle VERB" in a
// comment, in any letter case. Quotes, code, HTML comments and addresses hold none, and nor does
// text longer than any comment (256 KiB). Handles are given without the @.
//
// A bare mention in passing within another command's text does not end that text.
func Commands(markdown string, handles ...string) []Command {
	said, mentions := findMentions(markdown, handles)
	var commands []Command
	textStart := 0
	endText := func(end int) {
		if len(commands) > 0 {
			commands[len(commands)-1].Text = strings.TrimSpace(pause.ReplaceAllString(markdown[textStart:end], ""))
		}
	}
	for _, mention := range mentions {
		start, end := mention[0], mention[1]
		before := bytes.TrimRightFunc(
			said[:start],
			func(r rune) bool { return r == '*' || r != '\n' && unicode.IsSpace(r) },
		)
		command := Command{StartsLine: len(before) == 0 || before[len(before)-1] == '\n'}
		found := verb.FindSubmatch(said[end:])
		if found != nil {
			command.Verb = strings.ToLower(string(found[1]))
			end += len(found[0])
		} else if len(commands) > 0 && !command.StartsLine {
			continue
		}
		endText(start)
		commands = append(commands, command)
		textStart = end
	}
	endText(len(markdown))
	return commands
}

// Mentions is for a program with a grammar of its own. It gives the start and the end of each address that Commands
// would look at, and the author's own words: a copy of the comment, byte for byte as long, in which spaces stand for
// quotes and HTML, and "\x7f" for code and addresses. Both are empty for text longer than any comment.
func Mentions(markdown string, handles ...string) (own string, mentions [][2]int) {
	if len(markdown) > commentLimit {
		return "", nil
	}
	said := spoken(markdown)
	return string(said), mentionsIn(said, handles)
}

// findMentions does not parse a comment that cannot hold any.
func findMentions(markdown string, handles []string) (said []byte, mentions [][2]int) {
	lower := strings.ToLower(markdown)
	named := slices.ContainsFunc(handles, func(h string) bool { return strings.Contains(lower, bare(h)) })
	if len(markdown) > commentLimit || !named {
		return nil, nil
	}
	said = spoken(markdown)
	return said, mentionsIn(said, handles)
}

func mentionsIn(said []byte, handles []string) (mentions [][2]int) {
	for _, place := range address.FindAllSubmatchIndex(said, -1) {
		name := strings.ToLower(string(said[place[2]:place[3]]))
		isHandle := slices.ContainsFunc(handles, func(h string) bool { return bare(h) == name })
		if isHandle && standsAlone(said, place[0]) {
			mentions = append(mentions, [2]int{place[0], place[1]})
		}
	}
	return mentions
}

func bare(handle string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(handle), "@"), "[bot]")
}

// standsAlone reports whether the @ or / at start begins a word, unlike in an e-mail address or a path.
func standsAlone(said []byte, start int) bool {
	before, _ := utf8.DecodeLastRune(said[:start])
	switch {
	case start == 0, unicode.IsSpace(before), before == '(':
		return true
	case said[start] == '/':
		return before == '*' && len(bytes.TrimRight(said[max(start-3, 0):start], "* \n")) == 0
	}
	return strings.ContainsRune("*,;:!?.", before) ||
		before >= utf8.RuneSelf && !unicode.In(before, unicode.Latin, unicode.Quotation_Mark)
}
