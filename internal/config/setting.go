package config

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"math"
	"net"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/huginn-bot/huginn/internal/text"
)

// setting is a place that a file or a variable can fill.
type setting struct {
	path  string // such as model.url; empty for the whole file
	tags  reflect.StructTag
	value reflect.Value
}

func (s setting) name() string { return cmp.Or(s.path, "the file") }

func (s setting) key() string { return s.path[strings.LastIndex(s.path, ".")+1:] }

func (s setting) variable() string {
	return cmp.Or(s.tags.Get("env"), "HUGINN_"+strings.ToUpper(strings.ReplaceAll(s.path, ".", "_")))
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

// fields lists the settings directly inside a struct.
func (s setting) fields() (fields []setting) {
	if s.value.Kind() != reflect.Struct {
		return nil
	}
	for field, value := range s.value.Fields() {
		key, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case option == "inline":
			fields = append(fields, setting{s.path, field.Tag, value}.fields()...)
		case field.IsExported() && key != "-":
			fields = append(fields, setting{join(s.path, cmp.Or(key, strings.ToLower(field.Name))), field.Tag, value})
		}
	}
	return fields
}

func (s setting) keys() (keys []string) {
	for _, field := range s.fields() {
		keys = append(keys, field.key())
	}
	return keys
}

// leaves lists the settings inside a struct at any depth, without the structs that group them.
func (s setting) leaves() (leaves []setting) {
	for _, field := range s.fields() {
		inner := field.leaves()
		if inner != nil {
			leaves = append(leaves, inner...)
		} else {
			leaves = append(leaves, field)
		}
	}
	return leaves
}

func (s setting) isScalar() bool {
	_, fromText := s.value.Addr().Interface().(encoding.TextUnmarshaler)
	return fromText || !slices.Contains([]reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice}, s.value.Kind())
}

func (s setting) isDuration() bool { return s.value.Type() == reflect.TypeFor[time.Duration]() }

// set stores a scalar, written the same way in a file and in a variable. Its error reads on from the setting's name.
func (s setting) set(written string) error {
	own, readsItself := s.value.Addr().Interface().(encoding.TextUnmarshaler)
	if readsItself {
		err := own.UnmarshalText([]byte(written))
		if err != nil {
			return fmt.Errorf("is wrong: %w", err)
		}
		return nil
	}
	var ok bool
	switch s.value.Kind() {
	case reflect.String:
		ok = s.setText(written)
	case reflect.Bool:
		ok = s.setBool(strings.ToLower(strings.TrimSpace(written)))
	default:
		ok = s.setNumber(strings.TrimSpace(written))
	}
	if ok {
		return nil
	}
	near := text.Suggest(written, s.choices())
	if near != "" {
		return fmt.Errorf("must be %s; did you mean %q?", s.expected(), near)
	}
	return errors.New("must be " + s.expected())
}

// setFromVariable also takes a list, with commas between its items.
func (s setting) setFromVariable(written string) error {
	if s.isScalar() {
		return s.set(written)
	}
	s.value.SetZero()
	for item := range strings.SplitSeq(written, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		value := reflect.New(s.value.Type().Elem()).Elem()
		err := (setting{s.path, s.tags, value}).set(item)
		if err != nil {
			return err
		}
		s.value.Set(reflect.Append(s.value, value))
	}
	return nil
}

func (s setting) choices() []string { return strings.Fields(s.tags.Get("oneof")) }

// withRunners gives a setting that names a test runner its choices, which this package does not know.
func (s setting) withRunners(names []string) setting {
	if s.tags.Get("runner") != "" {
		s.tags += reflect.StructTag(fmt.Sprintf(" oneof:%q", strings.Join(names, " ")))
	}
	return s
}

func (s setting) setText(written string) bool {
	choices := s.choices()
	if len(choices) > 0 {
		i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, written) })
		if i < 0 {
			return false
		}
		written = choices[i]
	}
	s.value.SetString(written)
	form, known := forms[s.tags.Get("form")]
	return !strings.Contains(written, "\x00") && (!known || form.allows(written))
}

func (s setting) setBool(word string) bool {
	s.value.SetBool(slices.Contains([]string{"true", "yes", "on", "1"}, word))
	return s.value.Bool() || slices.Contains([]string{"false", "no", "off", "0"}, word)
}

func (s setting) setNumber(written string) bool {
	n, err := s.number(written)
	if err != nil {
		return false
	}
	least, err := s.number(s.tags.Get("min"))
	if err == nil && n < least {
		return false
	}
	most, err := s.number(s.tags.Get("max"))
	if err == nil && n > most {
		return false
	}
	const exact = 1 << 53 // beyond it, a float64 skips whole numbers
	isWhole := n == math.Trunc(n) && math.Abs(n) < exact
	switch {
	case s.value.CanFloat() && !math.IsNaN(n) && !math.IsInf(n, 0):
		s.value.SetFloat(n)
	case s.value.CanInt() && isWhole && !s.value.OverflowInt(int64(n)):
		s.value.SetInt(int64(n))
	case s.value.CanUint() && isWhole && n >= 0 && !s.value.OverflowUint(uint64(n)):
		s.value.SetUint(uint64(n))
	default:
		return false
	}
	return true
}

var (
	thousands = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+$`)
	// 200.000 is two hundred thousand in much of the world, so it is not taken for 200.
	ambiguous = regexp.MustCompile(`\.\d{3}$`)
)

func (s setting) number(written string) (float64, error) {
	switch {
	case s.isDuration():
		duration, err := time.ParseDuration(strings.ReplaceAll(written, " ", ""))
		return float64(duration), err
	case s.value.CanFloat():
	case ambiguous.MatchString(written):
		return 0, strconv.ErrSyntax
	case thousands.MatchString(written):
		written = strings.ReplaceAll(written, ",", "")
	}
	return strconv.ParseFloat(written, 64)
}

// expected describes the values that a setting takes.
func (s setting) expected() string {
	form, known := forms[s.tags.Get("form")]
	switch {
	case s.value.Kind() == reflect.Slice:
		return "a list"
	case s.value.Kind() == reflect.Bool:
		return "true or false"
	case len(s.choices()) > 0:
		return "one of " + strings.Join(s.choices(), ", ")
	case known:
		return form.description
	case s.isDuration():
		return "a duration" + s.bounds() + ", with its unit, such as 90s or 5m"
	case s.value.CanFloat():
		return "a number" + s.bounds() + ", such as 2.5"
	case s.value.CanInt(), s.value.CanUint():
		return "a whole number" + s.bounds()
	case s.isScalar():
		return "one piece of text"
	}
	return "`key: value` lines"
}

func (s setting) bounds() string {
	least, most := s.tags.Get("min"), s.tags.Get("max")
	switch {
	case least != "" && most != "":
		return " from " + least + " to " + most
	case least != "":
		return " of at least " + least
	case most != "":
		return " of at most " + most
	}
	return ""
}

// forms are the kinds of text that a form tag can ask for.
var forms = map[string]struct {
	description string
	allows      func(string) bool
}{
	"address": {"host:port, such as 127.0.0.1:8080", isAddress},
	"handle": {
		"a GitHub name without its @, such as huginn",
		regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,38}$`).MatchString,
	},
	"account": {
		"a GitHub name without its @, or * for anyone",
		regexp.MustCompile(`^(?:\*|[A-Za-z0-9][A-Za-z0-9_-]{0,38})$`).MatchString,
	},
	"url":  {"an http or https URL, such as http://127.0.0.1:11434/v1", isWebURL},
	"site": {"an http or https URL with no password, ? or #, such as https://huginn.example.com", IsSite},
	"image": {
		"the name of a container image, such as golang:1.26",
		regexp.MustCompile(`^[a-z0-9][\w./:@-]*$`).MatchString,
	},
	"label": {
		"a lower-case word of up to 24 letters and digits, which hyphens may part, such as gpu",
		regexp.MustCompile(`^[a-z0-9](?:-?[a-z0-9]){0,23}$`).MatchString,
	},
	"tie":        {"CHANNEL=OWNER/NAME with the channel's id, such as C024BE91L=acme/shop", tieForm.MatchString},
	"repository": {"OWNER/NAME, such as acme/settings", regexp.MustCompile(`^[\w-]+/[\w.-]+$`).MatchString},
	"repositories": {
		"OWNER/NAME, with * only in the name, such as acme/lib-*",
		regexp.MustCompile(`^[\w-]+/[\w.*-]+$`).MatchString,
	},
	"lock":    {"a key of a repository's settings, such as push or review.block, or else loops or roles", isLockable},
	"glob":    {"a pattern of paths, such as deploy/** or *.sql", doublestar.ValidatePattern},
	"pattern": {"a regular expression in Go's syntax", isPattern},
	"inside":  {"a relative path inside the repository, written with /, and not starting with -", isInside},
}

func isPattern(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil
}

func isAddress(address string) bool {
	_, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && !strings.ContainsAny(address, "/@ ")
}

// isInside also refuses what a test runner would take for an option.
func isInside(path string) bool {
	return path == "" ||
		filepath.IsLocal(path) && !strings.ContainsAny(path, "\\\r\n") && !strings.HasPrefix(filepath.Clean(path), "-")
}
