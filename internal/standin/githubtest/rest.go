package githubtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/huginn-bot/huginn/internal/standin"
)

// operation is one method on one path of the REST API.
type operation struct {
	// name is such as "GET /repos/{owner}/{repo}".
	name       string
	parameters []parameter
	request    body
	// replies are by status.
	replies map[string]json.RawMessage
}

type parameter struct {
	Name, In string
	Required bool
	Schema   json.RawMessage
	// Slashes is set for a parameter of the path that may hold them, such as a branch.
	Slashes bool `json:"x-multi-segment"`
}

// operations holds those that have been decoded, by name.
var operations sync.Map

// operation gives nil if the path has no such method.
func (d *description) operation(method, template string) (*operation, error) {
	name := method + " " + template
	known, ok := operations.Load(name)
	if ok {
		return known.(*operation), nil
	}
	data := members(d.items[template], 3)[strings.ToLower(method)]
	if data == nil {
		return nil, nil
	}
	var written struct {
		Parameters  []json.RawMessage
		RequestBody body
		Responses   map[string]json.RawMessage
	}
	err := json.Unmarshal(data, &written)
	op := &operation{name, make([]parameter, len(written.Parameters)), written.RequestBody, written.Responses}
	for i, part := range written.Parameters {
		err = errors.Join(err, d.decode(part, &op.parameters[i]))
	}
	if err != nil {
		return nil, fmt.Errorf("read the description of %s: %w", name, err)
	}
	operations.Store(name, op)
	return op, nil
}

// byID starts the addresses to which GitHub redirects once a repository is renamed. The description leaves them out.
var byID = regexp.MustCompile(`^/repositories/\d+`)

// find gives the operation that serves a path, and the values of the path's parameters. Of several that fit, it is the
// one with the most fixed segments.
func (d *description) find(method, path string) (found *operation, values map[string]string, err error) {
	segments := strings.Split(byID.ReplaceAllString(path, "/repos/owner/repo"), "/")
	mostFixed := 0
	for template := range d.items {
		fixed := strings.Count(template, "/") - strings.Count(template, "{")
		if fixed <= mostFixed || !hasFixedEnd(template, path) {
			continue
		}
		matched := match(strings.Split(template, "/"), segments)
		if matched == nil {
			continue
		}
		op, err := d.operation(method, template)
		if err != nil {
			return nil, nil, err
		}
		if op != nil && op.takes(matched) {
			found = op
			values = matched
			mostFixed = fixed
		}
	}
	if found == nil {
		return nil, nil, fmt.Errorf("GitHub has no %s %s", method, path)
	}
	return found, values, nil
}

// hasFixedEnd rules out most templates cheaply.
func hasFixedEnd(template, path string) bool {
	return strings.HasSuffix(path, template[strings.LastIndex(template, "}")+1:])
}

// match gives the values of a template's parameters, or nil. Each takes as few segments as it can.
func match(template, segments []string) map[string]string {
	if len(template) == 0 || len(segments) == 0 {
		if len(template) == len(segments) {
			return map[string]string{}
		}
		return nil
	}
	if !strings.HasPrefix(template[0], "{") {
		if template[0] != segments[0] {
			return nil
		}
		return match(template[1:], segments[1:])
	}
	for taken := 1; taken <= len(segments); taken++ {
		values := match(template[1:], segments[taken:])
		if values != nil {
			values[strings.Trim(template[0], "{}")] = strings.Join(segments[:taken], "/")
			return values
		}
	}
	return nil
}

// takes reports whether only those values hold a slash that may.
func (op *operation) takes(values map[string]string) bool {
	return !slices.ContainsFunc(op.parameters, func(p parameter) bool {
		return p.In == "path" && !p.Slashes && strings.Contains(values[p.Name], "/")
	})
}

func (e exchange) checkREST() error {
	d, err := restDescription()
	if err != nil {
		return err
	}
	op, pathValues, err := d.find(e.method, e.path)
	if err != nil {
		return err
	}
	return errors.Join(
		e.checkPermission(op.name),
		within(op.name, d.checkParameters(op, pathValues, e.query)),
		within(op.name+", the request's body", d.checkRequest(op, e.body)),
		within(fmt.Sprintf("%s, the reply %d", op.name, e.status), d.checkReply(op, e)),
	)
}

// within says where an error was found, if there is one.
func within(place string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", place, err)
}

func (d *description) checkParameters(op *operation, pathValues map[string]string, rawQuery string) error {
	query, err := url.ParseQuery(rawQuery)
	faults := []error{err}
	for _, p := range op.parameters {
		switch {
		case p.In == "path":
			faults = append(faults, d.checkParameter(p, pathValues[p.Name]))
		case query.Has(p.Name):
			faults = append(faults, d.checkParameter(p, query.Get(p.Name)))
			query.Del(p.Name)
		case p.In == "query" && p.Required:
			faults = append(faults, fmt.Errorf("the parameter %s is missing", p.Name))
		}
	}
	for name := range query {
		faults = append(faults, fmt.Errorf("GitHub declares no parameter %s", name))
	}
	return errors.Join(faults...)
}

// checkParameter takes a value as a string, or else as a number or a boolean.
func (d *description) checkParameter(p parameter, value string) error {
	quoted, _ := json.Marshal(value) // a string cannot fail
	err := d.schemas.check(p.Schema, whole, string(quoted))
	if err != nil && json.Valid([]byte(value)) {
		err = d.schemas.check(p.Schema, whole, value)
	}
	return within("the parameter "+p.Name, err)
}

func (d *description) checkRequest(op *operation, sent string) error {
	content, described := op.request.Content[jsonType]
	switch {
	case sent == "" && op.request.Required:
		return errors.New("it is missing")
	case sent == "":
		return nil
	case !described:
		return errors.New("GitHub takes none")
	}
	return d.schemas.check(content.Schema, whole, sent)
}

func (d *description) checkReply(op *operation, e exchange) error {
	part, described := op.replies[strconv.Itoa(e.status)]
	succeeded := e.status/100 == 2
	switch {
	case e.status == http.StatusNotFound && strings.Contains(e.reply, standin.NoRoute):
		return errors.New("the stand-in has no route for it")
	case succeeded && !described:
		return errors.New("GitHub does not answer with that status")
	case !succeeded && (!described || e.mediaType != jsonType):
		// The description lists only some of the failures, and a test may play one that comes from a proxy.
		return nil
	}
	var reply body
	err := d.decode(part, &reply)
	if err != nil {
		return err
	}
	content, described := reply.Content[e.mediaType]
	switch {
	case len(reply.Content) == 0 && (e.reply == "" || !succeeded):
		return nil
	case !described:
		return fmt.Errorf("GitHub does not answer with the type %q", e.mediaType)
	case e.mediaType != jsonType:
		return nil
	}
	return d.schemas.check(content.Schema, partial, e.reply)
}
