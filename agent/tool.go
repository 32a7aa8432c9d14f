package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Tool is something that a model can do.
type Tool interface {
	Spec() ToolSpec
	// Call carries out one call. An error made by Refuse goes back to the model; any other ends the loop.
	Call(ctx context.Context, arguments string) (Result, error)
}

// ToolSpec describes a tool to the model.
type ToolSpec struct {
	Name        string
	Description string
	// Parameters is the JSON Schema of the arguments.
	Parameters json.RawMessage
}

// Result is what a call produced.
type Result struct {
	Text string
	// Final ends the loop.
	Final bool
	// Note is kept in the history but not shown to the model, so that a tool can rebuild its state from it.
	// It is kept beside a refusal too.
	Note json.RawMessage
}

type refusal struct{ error }

// Refuse makes the error with which a tool tells the model why it did not carry out a call.
func Refuse(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...)}
}

// Refused reports whether err was made by Refuse.
func Refused(err error) bool { return errors.As(err, new(refusal)) }

// NewTool makes a tool whose arguments are the struct A. Fields are named by their json tags, described
// by their jsonschema tags, and required unless omitempty. It panics if A has no JSON Schema.
func NewTool[A any](name, description string, run func(context.Context, A) (Result, error)) Tool {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		panic(fmt.Sprintf("agent: arguments of tool %s: %v", name, err))
	}
	simplify(schema)
	parameters, err := json.Marshal(schema)
	if err != nil {
		panic(fmt.Sprintf("agent: schema of tool %s: %v", name, err))
	}
	return typedTool[A]{ToolSpec{name, description, parameters}, schema, run}
}

// simplify drops what several servers refuse, and what only costs tokens.
func simplify(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Types) > 0 {
		schema.Type, schema.Types = schema.Types[len(schema.Types)-1], nil // from ["null", T]
	}
	schema.AdditionalProperties = nil
	simplify(schema.Items)
	for _, property := range schema.Properties {
		simplify(property)
	}
}

type typedTool[A any] struct {
	spec   ToolSpec
	schema *jsonschema.Schema
	run    func(context.Context, A) (Result, error)
}

func (t typedTool[A]) Spec() ToolSpec { return t.spec }

func (t typedTool[A]) Call(ctx context.Context, arguments string) (Result, error) {
	decoded, err := t.decode(cmp.Or(strings.TrimSpace(arguments), "{}"))
	if err != nil {
		return Result{}, Refuse("%s was not called: %w. Its arguments are a JSON object with: %s.",
			t.spec.Name, err, strings.Join(t.schema.PropertyOrder, ", "))
	}
	return t.run(ctx, decoded)
}

func (t typedTool[A]) decode(arguments string) (decoded A, err error) {
	var given map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &given) != nil {
		return decoded, errors.New("the arguments are not a valid JSON object")
	}
	for _, name := range t.schema.Required {
		value, found := given[name]
		if !found || string(value) == "null" {
			return decoded, fmt.Errorf("%q is missing", name)
		}
	}
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&decoded)
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if ok {
		return decoded, fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if err != nil {
		return decoded, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return decoded, nil
}
