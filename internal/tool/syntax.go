package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/code/anchor"
	"github.com/huginn-bot/huginn/internal/code/syntax"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

const parseTimeout = 20 * time.Second

// doubt is a refusal that may be wrong, so that the model may insist.
type doubt struct{ error }

// hasExactParser is false where the grammar lags behind the language.
func hasExactParser(file place) bool {
	language := known.LanguageOf(file.name)
	return language != nil && language.Grammar.Exact()
}

// checkSyntax refuses a version of a file that parses worse than the one before, and warns of one that still does not
// parse.
func checkSyntax(ctx context.Context, box *sandbox.Box, file place, before, after []byte) (string, error) {
	problems, err := syntaxErrors(ctx, box, file, after)
	if err != nil || len(problems) == 0 {
		return "", err
	}
	earlier, err := syntaxErrors(ctx, box, file, before)
	if err != nil {
		return "", err
	}
	exact := hasExactParser(file)
	if exact && len(earlier) > 0 {
		// One error hides the next, so a repair may take several edits.
		return fmt.Sprintf(
			"Warning: the file still does not parse: line %d: %.200s\n",
			problems[0].Line,
			problems[0].Message,
		), nil
	}
	problems = syntax.Introduced(earlier, problems)
	if len(problems) == 0 {
		return "", nil
	}
	reason := fmt.Sprintf(
		"nothing was changed, because %s would not parse: line %d: %.200s\nIt would read:\n%sCorrect the text and send it again.",
		file,
		problems[0].Line,
		problems[0].Message,
		anchor.Excerpt(after, problems[0].Line),
	)
	if !exact || before == nil { // a new file may be a fixture that is broken on purpose
		return "", doubt{errors.New(reason)}
	}
	return "", errors.New(reason)
}

func syntaxErrors(ctx context.Context, box *sandbox.Box, file place, content []byte) ([]lang.SyntaxError, error) {
	language := known.LanguageOf(file.name)
	switch {
	case content == nil || language == nil:
		return nil, nil
	case language.Grammar.ErrorsCommand == nil:
		return syntax.Check(file.name, content), nil
	}
	// If the command does not work here, nothing is found.
	var said text.Ends
	result, err := box.Run(ctx, sandbox.Command{
		Args:  language.Grammar.ErrorsCommand,
		Stdin: bytes.NewReader(content), Stdout: &said, Timeout: parseTimeout,
	})
	number, message, _ := strings.Cut(strings.TrimSpace(said.String()), " ")
	line, notNumber := strconv.Atoi(number)
	if notNumber == nil && result.ExitCode == 0 {
		return []lang.SyntaxError{{Line: line, Message: message}}, err
	}
	return nil, err
}
