package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Verb is a command's first word. Most are also ordinary words, so each says what tells the command from a sentence
// that happens to start with it.
type Verb struct {
	Name     string
	Synonyms []string
	Form     Form
	// Objects are the phrases that say what the command acts on, such as "this branch", with commas between them.
	Objects string
	// Grants is set if only the exact command counts: not a question, nor one with a condition.
	Grants bool
	// InReply is set if it is a command even in a reply that does not mention Huginn.
	InReply bool
	// Rare is set if a word that is nearly the verb is more likely meant as it is, as "lint" is beside "link".
	Rare bool
}

// Form is what may follow a verb in its sentence.
type Form int

// The forms.
const (
	// Free takes any instructions: "fix the parser", but not "fix looks good" or "fix this later".
	Free Form = iota
	// Text takes any words at all, since they are a question, a fact or a reason.
	Text
	// Alone takes only its objects and options: "update this branch", but not "update the docs".
	Alone
	// Reasoned takes a reason after an object or a pause: "stop, wrong issue", but not "stop using tabs".
	Reasoned
	// Named takes a name: "run audit", but not "run the tests".
	Named
	// Described is Free, but among courtesies it needs a description: "please build a parser", not "please build this".
	Described
)

// verbAfter reads "@huginn please fix this". It reports false unless the sentence is a command or nearly one.
func (r reader) verbAfter(before, after tokens) (Reading, bool) {
	rest := withoutOpening(after)
	verb, found := r.lookUp(rest)
	if !found {
		return Reading{}, false
	}
	polite := len(after.words()) > len(rest.words())
	reading := r.command(verb, rest, polite)
	if reading.Kind == Sentence {
		return reading, false
	}
	lead := before.lastClause().without(courtesies, thanks, greetings)
	switch {
	case lead.has(hedges), len(lead) > 0 && after.isQuestion():
		return Reading{Kind: Sentence}, true
	case verb.Grants && (before.has(conditions) || before.words().endsWith(instructions)):
		reading.Kind = Inexact
	}
	return reading, true
}

// verbBefore reads "Please fix this, @huginn".
func (r reader) verbBefore(before tokens, name token, after tokens) (Reading, bool) {
	rest := withoutOpening(before)
	verb, found := r.lookUp(rest)
	if !found || !isCalled(before, after) || len(after.words().without(courtesies, thanks)) > 0 {
		return Reading{}, false
	}
	reading := r.command(verb, slices.Concat(rest, after), true)
	if reading.Kind == Command && verb.Grants {
		reading.Kind = Inexact
	}
	own := strings.TrimRight(trimPause(r.text[rest[0].end:name.start]), ", ")
	reading.Words = strings.TrimSpace(own + "\n" + trimPause(r.text[name.end:]))
	return reading, reading.Kind != Sentence
}

// withoutOpening takes greetings, courtesies and thanks off a sentence's start. Praise needs a pause after it, since
// "nice change" asks for none.
func withoutOpening(sentence tokens) tokens {
	for {
		sentence = sentence.without(courtesies, greetings)
		rest := sentence[sentence.match(thanks):]
		if len(rest) == len(sentence) || len(rest.without(courtesies)) == len(rest) {
			return sentence
		}
		sentence = rest
	}
}

// command weighs a sentence that starts with a verb.
func (r reader) command(verb Verb, sentence tokens, polite bool) Reading {
	rest := sentence[1:]
	next := rest.firstClause()
	objects := phrasesOf(verb.Objects)
	others := slices.DeleteFunc(rest.words(), isOption).without(objects, courtesies, thanks, fillers)
	bare := len(others) == 0 && !next.startsWith(aboutNoun)

	fits := true
	switch verb.Form {
	case Alone:
		fits = bare
	case Reasoned:
		fits = bare || len(next) == 0 || next.startsWith(objects) || next.startsWith(reasonStarts) || isID(next[0])
	case Named:
		fits = !next.startsWith(pointers) && !next.startsWith(articles) && (len(next) == 0 || !isOrdinal(next[0]))
	case Described:
		fits = !polite || !next.startsWith(pointers)
	}
	denied := next.startsWith(denials) &&
		len(next.without(denials, courtesies, fillers)) == 0 // unlike "fix None handling"
	if verb.Form != Text && (next.startsWith(aboutNoun) || denied || rest.words().endsWith(delays)) {
		fits = false
	}

	conditional := verb.Form != Text && startsClause(rest, conditions, objects, beforeCondition)
	reserved := verb.Form == Free && startsClause(rest, reservations, objects, contrast)
	switch {
	case !fits, verb.Grants && rest.isQuestion() && !polite && !bare:
		return Reading{Kind: Sentence}
	case verb.Grants && (rest.isQuestion() || conditional || reserved):
		return Reading{Kind: Inexact, Verb: verb.Name}
	}
	words := r.text[sentence[0].end:r.endOfCommand(sentence[0].end)]
	return Reading{Kind: Command, Verb: verb.Name, Words: trimPause(words), Bare: bare}
}

// startsClause reports whether a clause starts with a wanted phrase, after courtesies and those to skip. So "approve
// this once CI passes" has a condition, and "dismiss, it only happens when testing" has none.
func startsClause(rest tokens, wanted phrases, skip ...phrases) bool {
	skip = append(skip, courtesies)
	for i, t := range rest {
		isStart := i == 0 || t.kind == pause
		if isStart && rest[i:].without(skip...).startsWith(wanted) {
			return true
		}
	}
	return false
}

// endOfCommand is where the next command begins, or else the end of the message.
func (r reader) endOfCommand(from int) int {
	for i, t := range r.tokens {
		if t.kind != mention || t.start < from {
			continue
		}
		_, found := r.lookUp(r.tokens[i+1:])
		if found && r.tokens[i-1].kind != word {
			return t.start
		}
	}
	return len(r.text)
}

func (r reader) lookUp(sentence tokens) (Verb, bool) {
	for _, verb := range r.verbs {
		names := append([]string{verb.Name}, verb.Synonyms...)
		if len(sentence) > 0 && slices.Contains(names, sentence[0].text) {
			return verb, true
		}
	}
	return Verb{}, false
}

func (r reader) grants(name string) bool {
	return slices.ContainsFunc(r.verbs, func(v Verb) bool { return v.Name == name && v.Grants })
}

// nearVerb is the verb that is one slip of a finger away from a word, or empty. Two slips would turn "revise" into
// "review".
func (r reader) nearVerb(word string) string {
	for _, verb := range r.verbs {
		if verb.Rare || len(word) < 3 || len(word) > len(verb.Name)+1 || word == verb.Name {
			continue
		}
		swapped := slices.Equal(
			slices.Sorted(slices.Values([]byte(word))),
			slices.Sorted(slices.Values([]byte(verb.Name))),
		)
		if swapped || levenshtein.ComputeDistance(word, verb.Name) == 1 {
			return verb.Name
		}
	}
	return ""
}

var (
	id = regexp.MustCompile(`^(?:[0-9a-f]{3,}|\x7f+)$`)
	// pauseAtStart is the punctuation between a verb and its words. The dot of "./cmd" is none.
	pauseAtStart = regexp.MustCompile(`^[*,:;.!?)]+(?:\s|$)|^[,:]`)
)

func isID(t token) bool         { return id.MatchString(t.text) }
func isOrdinal(t token) bool    { return len(t.text) < 3 && isNumber(t.text) }
func isNumber(word string) bool { return strings.Trim(word, "0123456789") == "" }
func isOption(t token) bool     { return strings.Contains(t.text, "=") }
func isName(t token) bool       { return strings.HasPrefix(t.text, "@") }

func trimPause(words string) string {
	return strings.TrimSpace(pauseAtStart.ReplaceAllString(words, ""))
}
