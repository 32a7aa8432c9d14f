package webhook

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const schemaFile = "../.tools/node_modules/@octokit/openapi-webhooks/generated/api.github.com.json"

type object = map[string]any

// published is GitHub's description of its webhooks. It has few examples, so payloads are built from its schemas.
type published struct {
	schemas, hooks object
	compiler       *jsonschema.Compiler
}

func loadPublished(t *testing.T) published {
	t.Helper()
	data, err := os.ReadFile(schemaFile)
	if err != nil {
		t.Fatalf("GitHub's webhook schemas are not installed; run `make deps`: %v", err)
	}
	var document struct {
		Components struct{ Schemas object }
		Webhooks   object
	}
	err = json.Unmarshal(data, &document)
	if err != nil {
		t.Fatal(err)
	}
	p := published{document.Components.Schemas, document.Webhooks, jsonschema.NewCompiler()}
	p.compiler.AssertFormat()
	err = p.compiler.AddResource("github.json", object{"components": object{"schemas": p.schemas}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// actions maps each action of an event to the name of its schema.
func (p published) actions(event string) map[string]string {
	actions := map[string]string{}
	for name, hook := range p.hooks {
		id := hook.(object)["post"].(object)["operationId"].(string)
		kind, action, _ := strings.Cut(strings.ReplaceAll(id, "-", "_"), "/")
		if kind == event {
			actions[action] = "webhook-" + name
		}
	}
	return actions
}

// flatten follows references, joins the parts of an allOf, and takes the first of several choices.
func (p published) flatten(schema object) object {
	ref, ok := schema["$ref"].(string)
	if ok {
		return p.flatten(p.schemas[strings.TrimPrefix(ref, "#/components/schemas/")].(object))
	}
	parts := slices.Clone(as[[]any](schema["allOf"]))
	for _, key := range []string{"oneOf", "anyOf"} {
		choices := as[[]any](schema[key])
		i := slices.IndexFunc(choices, func(c any) bool { return c.(object)["type"] != "null" })
		if i >= 0 {
			parts = append(parts, choices[i])
		}
	}
	flat, properties := maps.Clone(schema), object{}
	maps.Copy(properties, as[object](schema["properties"]))
	for _, part := range parts {
		part := p.flatten(part.(object))
		for name, property := range as[object](part["properties"]) {
			earlier, ok := properties[name]
			if ok {
				property = object{"allOf": []any{earlier, property}}
			}
			properties[name] = property
		}
		required := slices.Concat(as[[]any](flat["required"]), as[[]any](part["required"]))
		maps.Copy(flat, part)
		flat["required"] = required
	}
	flat["properties"] = properties
	delete(flat, "allOf")
	delete(flat, "oneOf")
	delete(flat, "anyOf")
	return flat
}

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// build gives the smallest value that fits the schema and holds what is wanted. Wanted fields that the schema
// does not declare are left out, so that reading a field that GitHub never sends cannot pass.
func (p published) build(schema object, want any) any {
	schema = p.flatten(schema)
	kind, _ := schema["type"].(string)
	kinds := as[[]any](schema["type"])
	if kinds != nil {
		kind = kinds[max(slices.IndexFunc(kinds, func(k any) bool { return k != "null" }), 0)].(string)
	}
	enum := as[[]any](schema["enum"])
	switch {
	case want == null{}:
		return nil
	case kind == "object":
		built, wanted := object{}, as[object](want)
		for _, name := range as[[]any](schema["required"]) {
			built[name.(string)] = nil
		}
		for name, property := range as[object](schema["properties"]) {
			_, required := built[name]
			if required || wanted[name] != nil {
				built[name] = p.build(property.(object), wanted[name])
			}
		}
		return built
	case kind == "array":
		built := []any{}
		for _, item := range as[[]any](want) {
			built = append(built, p.build(schema["items"].(object), item))
		}
		return built
	case want != nil && (enum == nil || slices.Contains(enum, want)):
		return want
	case enum != nil:
		return enum[0]
	case kind == "string":
		return map[any]string{"uri": "https://example.com", "date-time": "2020-01-01T00:00:00Z", "date": "2020-01-01", "email": "a@example.com"}[schema["format"]]
	}
	return object{"integer": 0, "number": 0, "boolean": false}[kind]
}

// null asks build for JSON's null.
type null struct{}

// parse builds an event's payload, checks it against the schema, and parses it.
func (p published) parse(t *testing.T, event, action string, want object) Event {
	t.Helper()
	name := p.actions(event)[action]
	schema, err := p.compiler.Compile("github.json#/components/schemas/" + name)
	if err != nil {
		t.Fatal(err)
	}
	built := p.build(p.schemas[name].(object), want)
	err = schema.Validate(built)
	if err != nil {
		t.Fatal(err)
	}
	payload, err := json.Marshal(built)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := Delivery{"d-1", event, payload}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}
