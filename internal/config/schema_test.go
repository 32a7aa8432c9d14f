package config

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/lang/known"
)

var update = flag.Bool("update", false, "write the schemas anew, from the settings and their documentation")

var link = regexp.MustCompile(`\[([^]]*)]\([^)]*\)`)

// schemaOf takes the types from the code and the words from the documentation.
func schemaOf(s setting, rows map[string][]string) *jsonschema.Schema {
	schema := &jsonschema.Schema{}
	inner := func(path string) *jsonschema.Schema {
		return schemaOf(setting{path, s.tags, reflect.New(s.value.Type().Elem()).Elem()}, rows)
	}
	bound := func(tag string) *float64 {
		n, err := strconv.ParseFloat(s.tags.Get(tag), 64)
		if err == nil {
			return &n
		}
		return nil
	}
	kind := s.value.Kind()
	switch {
	case kind == reflect.Struct:
		schema.Types, schema.Properties, schema.AdditionalProperties = []string{"object", "null"}, map[string]*jsonschema.Schema{}, &jsonschema.Schema{Not: &jsonschema.Schema{}}
		for _, field := range s.fields() {
			schema.Properties[field.key()] = schemaOf(field, rows)
			if field.tags.Get("required") != "" {
				schema.Required = append(schema.Required, field.key())
			}
		}
	case kind == reflect.Slice: // one item needs no dash
		schema.AnyOf = []*jsonschema.Schema{{Types: []string{"array", "null"}, Items: inner(s.path + "[]")}, inner(s.path + "[]")}
	case kind == reflect.Map:
		schema.Types, schema.AdditionalProperties = []string{"object", "null"}, &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
	case s.isDuration():
		schema.Types, schema.Pattern = []string{"string", "integer"}, `^(0|([0-9.]+ ?(ms|s|m|h) ?)+)$`
	case kind == reflect.Bool:
		schema.Type = "boolean"
	case kind == reflect.String:
		schema.Type = "string"
		for _, choice := range s.withRunners(known.RunnerNames()).choices() {
			schema.Enum = append(schema.Enum, choice)
		}
	case s.value.CanFloat():
		schema.Type, schema.Minimum, schema.Maximum = "number", bound("min"), bound("max")
	default: // 500_000 is a string to YAML 1.2
		schema.Types, schema.Pattern, schema.Minimum, schema.Maximum = []string{"integer", "string"}, `^[0-9][0-9_,]*$`, bound("min"), bound("max")
	}
	row := rows[s.path]
	if len(row) > 2 {
		schema.Description = strings.ReplaceAll(link.ReplaceAllString(row[len(row)-2], "$1")+" Default: "+row[len(row)-3]+".", "`", "")
	}
	return schema
}

func TestTheSchemasAreInStep(t *testing.T) {
	for kind, file := range map[string]struct {
		heading string
		value   any
	}{"operator": {"The operator's settings", new(Operator)}, "repository": {"A repository's settings", new(Repository)}} {
		example, rows := documented(t, file.heading)
		schema := schemaOf(setting{value: reflect.ValueOf(file.value).Elem()}, rows)
		schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", "Huginn: "+strings.ToLower(file.heading)
		want, err := json.MarshalIndent(schema, "", " ")
		want = append(want, '\n')
		got, _ := Schema(kind)
		if err == nil && *update {
			err = os.WriteFile("schemas/"+kind+".json", want, 0o644)
		} else if !bytes.Equal(got, want) {
			t.Errorf("the %s schema is out of date; run go test ./internal/config -update", kind)
		}
		if err != nil {
			t.Fatal(err)
		}
		resolved, err := schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		for content, valid := range map[string]bool{example: true, "run: {max_steps: 0}": false, "run: {max_step: 9}": false, "run: {max_time: soon}": false} {
			var value any
			err := yaml.Unmarshal([]byte(content), &value)
			if err != nil {
				t.Fatal(err)
			}
			err = resolved.Validate(value)
			if (err == nil) != valid {
				t.Errorf("the %s schema says %v of %s", kind, err, content)
			}
		}
	}
}
