package anchor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Op is a kind of edit.
type Op string

// The kinds of edit.
const (
	Replace Op = "replace"
	Delete  Op = "delete"
	Before  Op = "before"
	After   Op = "after"
)

// Edit is one change to the lines from the anchor From to the anchor To, inclusive. To is optional.
// Text is whole lines, with or without the last one's ending; it is nil for Delete.
type Edit struct {
	Op       Op
	From, To string
	Text     *string
}

// splice puts texts in the place of lines[start:end].
type splice struct {
	start, end int
	texts      []string
	op         Op
	edit       int // counts from 1
}

// Edit works out what edits would make of the file. All their anchors refer to the file as it is now.
// An error means that none can be made; it is written for the model, and may show fresh anchors.
func (f *File) Edit(edits []Edit) (*Change, error) {
	if len(edits) == 0 {
		return nil, errors.New("there are no edits")
	}
	splices := make([]splice, len(edits))
	var problems []error
	// Fresh anchors are shown only when all edits are resolved, or they would count as seen by the next.
	for i, edit := range edits {
		var err error
		splices[i], err = f.resolve(edit)
		if err != nil {
			problems = append(problems, fmt.Errorf("edit %d: %w", i+1, err))
		}
		splices[i].edit = i + 1
	}
	if len(problems) > 0 {
		return nil, f.explain(problems)
	}
	order := []Op{After, Before, Replace, Delete} // of edits that start between the same two lines
	slices.SortStableFunc(splices, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(slices.Index(order, a.op), slices.Index(order, b.op)))
	})
	for i, s := range splices[1:] {
		if s.start < splices[i].end {
			return nil, fmt.Errorf("edits %d and %d overlap; make them one", splices[i].edit, s.edit)
		}
	}
	return f.change(splices, f.doc.open), nil
}

func (f *File) resolve(edit Edit) (splice, error) {
	texts, err := f.textOf(edit)
	if err != nil {
		return splice{}, err
	}
	from, to, err := f.locate(edit.From, cmp.Or(edit.To, edit.From))
	if err != nil {
		return splice{}, err
	}
	s := splice{start: from - 1, end: to, texts: texts, op: edit.Op}
	switch {
	case edit.Op == Replace || edit.Op == Delete:
		return s, f.checkSeen(s)
	case from != to:
		return s, fmt.Errorf(`%q takes one anchor, in "from"`, edit.Op)
	case edit.Op == Before:
		s.end = s.start
	default:
		s.start = s.end
	}
	return s, nil
}

func (f *File) textOf(edit Edit) ([]string, error) {
	switch {
	case !slices.Contains([]Op{Replace, Delete, Before, After}, edit.Op):
		return nil, fmt.Errorf("op is %.20q, but must be replace, delete, before or after", edit.Op)
	case edit.Op == Delete && edit.Text != nil && *edit.Text != "":
		return nil, errors.New(`"delete" takes no text; use "replace" to put text in place of lines`)
	case edit.Op == Delete:
		return nil, nil
	case edit.Text == nil:
		return nil, fmt.Errorf(`%q needs "text"`, edit.Op)
	case *edit.Text == "" && edit.Op != Replace:
		return nil, errors.New(`the text is empty; a blank line is "\n"`)
	}
	return split(*edit.Text).texts(), f.ledger.CheckText(*edit.Text, f.src)
}

// staleError is a refusal that the model can mend once it has seen these lines.
type staleError struct {
	reason   string
	from, to int
}

func (e staleError) Error() string { return e.reason }

func (f *File) locate(first, last string) (from, to int, err error) {
	from, fromErr := f.find(first)
	to, toErr := f.find(last)
	err = cmp.Or(fromErr, toErr)
	if err != nil {
		return 0, 0, staleError{err.Error(), from, to}
	}
	if from > to {
		return 0, 0, fmt.Errorf(`"to" (%s) is above "from" (%s)`, parse(last), parse(first))
	}
	return from, to, nil
}

// Find gives the present number of an anchor's line. Its error is written for the model, and may show fresh anchors.
func (f *File) Find(anchor string) (int, error) {
	number, _, err := f.locate(anchor, anchor)
	if err != nil {
		return 0, f.explain([]error{err})
	}
	return number, nil
}

// find gives the line's present number, or beside an error the best guess at it.
func (f *File) find(text string) (int, error) {
	a := parse(text)
	id := f.issued[a]
	switch {
	case id == nil:
		return a.number, fmt.Errorf(
			"%.20q is not an anchor that was shown for this file; copy the number and letters before the |",
			text,
		)
	case id.number == 0 || id.number > f.Len():
		return id.last.number, fmt.Errorf("%s is stale: that line, or one near it, has changed since it was shown", a)
	}
	return id.number, nil
}

func (f *File) checkSeen(s splice) error {
	var unseen []int
	for number := s.start + 1; number <= s.end; number++ {
		if f.shown[number] == nil {
			unseen = append(unseen, number)
		} else if s.op == Replace && len(f.doc.lines[number-1].text) > maxLineBytes {
			return fmt.Errorf("line %d is too long to have been shown whole; change it with replace_text", number)
		}
	}
	if len(unseen) > 0 {
		return staleError{
			"the range holds lines that you have not seen as they are now",
			unseen[0],
			unseen[len(unseen)-1],
		}
	}
	return nil
}

// explain joins the first few problems and shows the lines that they are about.
func (f *File) explain(problems []error) error {
	const maxProblems, maxLines = 5, 100
	var reasons, views []string
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		reasons = append(reasons, problem.Error())
		stale, ok := errors.AsType[staleError](problem)
		if ok && stale.from > 0 {
			from := min(stale.from, f.Len())
			view := f.around(from, min(max(stale.to, from), from+maxLines))
			if !slices.Contains(views, view) {
				views = append(views, view)
			}
		}
	}
	return errors.New(strings.TrimSuffix(strings.Join(reasons, "\n")+"\n"+strings.Join(views, ""), "\n"))
}
