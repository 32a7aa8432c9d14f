package console

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
)

var update = flag.Bool("update", false, "write web/openapi.json and web/types.d.ts anew")

func TestTheDocumentsMatchTheRoutes(t *testing.T) {
	d := describer{t, openapi3.Schemas{}, map[string]reflect.Type{}, map[string]map[string]string{}}
	document := d.document(routes(nil))
	encoded, err := json.MarshalIndent(document, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{"web/openapi.json": string(encoded) + "\n", "web/types.d.ts": declarations(document)} {
		got, _ := os.ReadFile(file)
		if *update {
			err = os.WriteFile(file, []byte(want), 0o644)
		} else if string(got) != want {
			t.Errorf("%s is out of date; run go test ./internal/ui/console -run Documents -update", file)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := openapi3.NewLoader().LoadFromFile("web/openapi.json")
	if err == nil {
		err = loaded.Validate(t.Context())
	}
	if err != nil {
		t.Errorf("the document is not valid OpenAPI: %v", err)
	}
}

// describer writes OpenAPI from Go's types and their comments.
type describer struct {
	t        *testing.T
	schemas  openapi3.Schemas
	types    map[string]reflect.Type
	comments map[string]map[string]string
}

func (d describer) document(routes []route) *openapi3.T {
	document := &openapi3.T{
		OpenAPI: "3.0.3", Paths: openapi3.NewPaths(), Servers: openapi3.Servers{{URL: apiRoot}}, Security: openapi3.SecurityRequirements{{"token": {}}},
		Info: &openapi3.Info{Title: "Huginn's console", Version: "1", Description: "Text in answers may be a repository's or a model's, and is plain. Answers may gain fields."},
		Components: &openapi3.Components{
			Schemas: d.schemas, SecuritySchemes: openapi3.SecuritySchemes{"token": {Value: openapi3.NewSecurityScheme().WithType("http").WithScheme("bearer")}},
		},
	}
	for _, route := range routes {
		method, path, _ := strings.Cut(route.pattern, " ")
		document.AddOperation(path, method, d.operation(route))
	}
	return document
}

func (d describer) operation(route route) *openapi3.Operation {
	answer := openapi3.NewResponse().WithDescription("The answer.")
	switch route.out {
	case reflect.TypeFor[download]():
		answer.WithContent(openapi3.NewContentWithSchema(openapi3.NewStringSchema().WithFormat("binary"), []string{"application/octet-stream"}))
	case reflect.TypeFor[stream]():
		answer.WithContent(openapi3.NewContentWithSchema(openapi3.NewStringSchema(), []string{"text/event-stream"}))
	default:
		answer.WithJSONSchemaRef(d.schema(route.out, ""))
	}
	refusal := openapi3.NewResponse().WithJSONSchemaRef(d.schema(reflect.TypeFor[Problem](), "")).WithDescription(
		"400 bad input, 401 no token or an ended session, 403 no write access or a wrong Host or Origin, 404 no such thing or no access, 409 it does not fit the run as it stands, 413 too large, 422 no run can be made of it, 429 too many sign-ins, 503 not in this process or GitHub cannot be asked.")
	operation := &openapi3.Operation{Summary: route.summary, Responses: openapi3.NewResponses(openapi3.WithName("200", answer), openapi3.WithName("default", refusal))}
	if route.access == anyone {
		operation.Security = openapi3.NewSecurityRequirements()
	}
	for field := range route.in.Fields() {
		schema := d.schema(field.Type, field.Tag)
		name, query := field.Tag.Get("path"), field.Tag.Get("query")
		if name != "" {
			operation.AddParameter(openapi3.NewPathParameter(name).WithSchema(schema.Value))
		} else if query != "" {
			operation.AddParameter(openapi3.NewQueryParameter(query).WithSchema(schema.Value).WithDescription(field.Tag.Get("doc")))
		} else {
			operation.RequestBody = &openapi3.RequestBodyRef{Value: openapi3.NewRequestBody().WithRequired(true).WithJSONSchemaRef(schema)}
		}
	}
	return operation
}

func (d describer) schema(t reflect.Type, tag reflect.StructTag) *openapi3.SchemaRef {
	var schema *openapi3.Schema
	kind := t.Kind()
	switch {
	case t == reflect.TypeFor[time.Time]():
		schema = openapi3.NewDateTimeSchema()
	case t == reflect.TypeFor[json.RawMessage]():
		schema = openapi3.NewObjectSchema()
	case kind == reflect.Pointer:
		return d.schema(t.Elem(), tag)
	case kind == reflect.Struct:
		return d.component(t)
	case kind == reflect.Slice:
		schema = openapi3.NewArraySchema()
		schema.Items = d.schema(t.Elem(), "")
	case kind == reflect.Map:
		schema = openapi3.NewObjectSchema()
		schema.AdditionalProperties.Schema = d.schema(t.Elem(), "")
	case kind == reflect.Bool:
		schema = openapi3.NewBoolSchema()
	case kind == reflect.Float64:
		schema = openapi3.NewFloat64Schema()
	case kind == reflect.Int, kind == reflect.Int64:
		schema = openapi3.NewIntegerSchema()
	case kind == reflect.String:
		schema = openapi3.NewStringSchema()
	default:
		d.t.Fatalf("%s has no schema", t)
	}
	for choice := range strings.FieldsSeq(tag.Get("oneof")) {
		schema.Enum = append(schema.Enum, choice)
	}
	most, err := strconv.Atoi(tag.Get("max"))
	if err == nil {
		schema.WithMin(0).WithMax(float64(most))
	}
	word := tag.Get("default")
	number, err := strconv.Atoi(word)
	if err == nil {
		schema.Default = number
	} else if word != "" {
		schema.Default = word
	}
	return schema.NewRef()
}

var clearerNames = map[string]string{"proof.Run": "TestRun", "score.Stage": "StageFigures", "score.Review": "ReviewFigures"}

func (d describer) component(t reflect.Type) *openapi3.SchemaRef {
	name := cmp.Or(clearerNames[t.String()], t.Name())
	known := d.types[name]
	if known == nil {
		schema := openapi3.NewObjectSchema()
		d.types[name], d.schemas[name], schema.Description = t, schema.NewRef(), d.comment(t, "")
		d.addFields(schema, t)
	} else if known != t {
		d.t.Fatalf("%s and %s have the same name", known, t)
	}
	return openapi3.NewSchemaRef("#/components/schemas/"+name, d.schemas[name].Value)
}

func (d describer) addFields(object *openapi3.Schema, t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			d.addFields(object, field.Type)
		} else if field.IsExported() && name != "-" {
			schema := d.schema(field.Type, field.Tag)
			object.Properties[name] = schema
			if schema.Ref == "" {
				schema.Value.Description = d.comment(t, field.Name)
			}
			if options == "" {
				object.Required = append(object.Required, name)
			}
		}
	}
}

// comment is that of a type, or of one of its fields.
func (d describer) comment(t reflect.Type, field string) string {
	dir := strings.Replace(t.PkgPath(), "github.com/huginn-bot/huginn", "../../..", 1)
	if d.comments[dir] == nil {
		d.comments[dir] = d.readComments(dir)
	}
	return strings.Join(strings.Fields(d.comments[dir][t.Name()+"."+field]), " ")
}

func (d describer) readComments(dir string) map[string]string {
	comments := map[string]string{}
	names, _ := filepath.Glob(dir + "/*.go")
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			d.t.Fatal(err)
		}
		var above *ast.CommentGroup
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.GenDecl:
				above = node.Doc
			case *ast.TypeSpec:
				object, ok := node.Type.(*ast.StructType)
				if ok {
					comments[node.Name.Name+"."] = above.Text()
					for _, field := range object.Fields.List {
						for _, name := range field.Names {
							comments[node.Name.Name+"."+name.Name] = field.Doc.Text()
						}
					}
				}
			}
		}
	}
	return comments
}

// declarations is the document as the types against which the pages are checked.
func declarations(document *openapi3.T) string {
	var out strings.Builder
	out.WriteString("// Code generated by go test -run Documents -update. DO NOT EDIT.\n\ndeclare namespace Api {\n")
	for _, name := range slices.Sorted(maps.Keys(document.Components.Schemas)) {
		fmt.Fprintf(&out, "  type %s = %s;\n", name, typeScript(document.Components.Schemas[name]))
	}
	out.WriteString("  type Routes = {\n")
	for _, path := range slices.Sorted(maps.Keys(document.Paths.Map())) {
		operations := document.Paths.Value(path).Operations()
		for _, method := range slices.Sorted(maps.Keys(operations)) {
			operation, in, answer := operations[method], openapi3.NewObjectSchema(), "never"
			for _, parameter := range operation.Parameters {
				in.Properties[parameter.Value.Name] = parameter.Value.Schema
				if parameter.Value.Required {
					in.Required = append(in.Required, parameter.Value.Name)
				}
			}
			if operation.RequestBody != nil {
				in.Properties["body"], in.Required = operation.RequestBody.Value.Content.Get("application/json").Schema, append(in.Required, "body")
			}
			content := operation.Responses.Status(200).Value.Content.Get("application/json")
			if content != nil {
				answer = typeScript(content.Schema)
			}
			fmt.Fprintf(&out, "    %q: { in: %s; out: %s };\n", method+" "+path, typeScript(in.NewRef()), answer)
		}
	}
	return out.String() + "  };\n}\n"
}

func typeScript(ref *openapi3.SchemaRef) string {
	schema := ref.Value
	switch {
	case ref.Ref != "":
		return filepath.Base(ref.Ref)
	case schema.Type.Is("array"):
		return typeScript(schema.Items) + "[]"
	case schema.AdditionalProperties.Schema != nil:
		return "Record<string, " + typeScript(schema.AdditionalProperties.Schema) + ">"
	case schema.Type.Is("integer"):
		return "number"
	case schema.Type.Is("object"):
		fields := ""
		for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
			mark := map[bool]string{false: "?"}[slices.Contains(schema.Required, name)]
			fields += fmt.Sprintf(" %s%s: %s;", name, mark, typeScript(schema.Properties[name]))
		}
		return "{" + fields + " }"
	}
	return ref.Value.Type.Slice()[0]
}
