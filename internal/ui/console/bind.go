package console

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/huginn-bot/huginn/internal/text"
)

// maxSearch is how many characters a search may have, since each of its words is looked for in every row.
const maxSearch = 200

// bind fills a route's input from a request.
func bind(r *http.Request, in reflect.Value) error {
	for field, value := range in.Fields() {
		var err error
		inPath, inQuery := field.Tag.Get("path"), field.Tag.Get("query")
		if inPath != "" {
			err = bindText(inPath, r.PathValue(inPath), field.Tag, value)
		} else if inQuery != "" {
			err = bindText(inQuery, r.URL.Query().Get(inQuery), field.Tag, value)
		} else {
			err = bindJSON(r.Body, value.Addr().Interface())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bindText reads a string or a count, within what the tags oneof, max and search allow.
func bindText(name, given string, tag reflect.StructTag, value reflect.Value) error {
	if given == "" {
		given = tag.Get("default")
	}
	choices := strings.Fields(tag.Get("oneof"))
	switch {
	case given == "":
	case tag.Get("search") != "" && utf8.RuneCountInString(given) > maxSearch:
		return problem(http.StatusBadRequest, "%s is over the limit of %d characters.", name, maxSearch)
	case given != text.Clean(given):
		return problem(http.StatusBadRequest, "%s is not text.", name)
	case value.CanInt():
		most, _ := strconv.Atoi(tag.Get("max"))
		number, err := strconv.Atoi(given)
		if err != nil || number < 0 || number > most {
			return problem(http.StatusBadRequest, "%s takes a number from 0 to %d.", name, most)
		}
		value.SetInt(int64(number))
	case len(choices) > 0 && !slices.Contains(choices, given):
		return problem(http.StatusBadRequest, "%s is one of %s.", name, strings.Join(choices, ", "))
	default:
		value.SetString(given)
	}
	return nil
}

func bindJSON(body io.Reader, into any) error {
	data, err := io.ReadAll(body)
	_, large := errors.AsType[*http.MaxBytesError](err)
	if large {
		return problem(http.StatusRequestEntityTooLarge, "The body is over the limit of %d bytes.", maxBody)
	}
	content := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	if err == nil && content != "" {
		decoder := json.NewDecoder(strings.NewReader(content))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(into)
		if err == nil && decoder.InputOffset() < int64(len(content)) {
			err = errors.New("more follows the object")
		}
	}
	if err != nil {
		return problem(
			http.StatusBadRequest,
			"The body cannot be read: %s.",
			text.Line(strings.TrimPrefix(err.Error(), "json: "), 200),
		)
	}
	return nil
}
