package shape

import (
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
)

// declaration is a function, or a constant or variable, that is not local to a function.
type declaration struct {
	// owner is the type or module that holds it.
	owner, name string
	// function is nil for a constant or variable.
	function *syntax.Node
	// body is a function's body, or else the value.
	body *syntax.Node
}

func (d declaration) key() string { return d.owner + "." + d.name }

var (
	functionKinds = []string{
		"function_declaration", "method_declaration", "function_definition", "function_item", "method_definition",
		"generator_function_declaration", "arrow_function", "function_expression", "function", "func_literal",
	}
	ownerKinds = []string{"class_definition", "class_declaration", "class", "impl_item", "trait_item", "mod_item"}

	// bindings name the fields that hold a name and its value.
	bindings = map[string][2]string{
		"const_spec": {"name", "value"}, "var_spec": {"name", "value"}, "const_item": {"name", "value"}, "static_item": {"name", "value"},
		"variable_declarator": {"name", "value"}, "field_definition": {"property", "value"}, "public_field_definition": {"name", "value"},
		"assignment": {"left", "right"}, "assignment_expression": {"left", "right"}, "pair": {"key", "value"},
	}
)

func isFunction(n *syntax.Node) bool {
	return slices.Contains(functionKinds, n.Kind) && n.Child("body") != nil
}

func (f file) declarations() []declaration { return f.declaredIn(f.root, "") }

func (f file) declaredIn(n *syntax.Node, owner string) []declaration {
	if isFunction(n) {
		if receiver := parts(n.Child("receiver")); len(receiver) > 0 {
			owner = strings.TrimPrefix(f.text(receiver[0].Child("type")), "*")
		}
		return []declaration{{owner, f.text(n.Child("name")), n, n.Child("body")}}
	}
	if fields, binds := bindings[n.Kind]; binds && n.Child(fields[1]) != nil {
		name, value := f.text(n.Child(fields[0])), n.Child(fields[1])
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			owner, name = owner+"."+name[:dot], name[dot+1:]
		}
		if isFunction(value) {
			return []declaration{{owner, name, value, value.Child("body")}}
		}
		if inner := f.declaredIn(value, owner+"."+name); slices.ContainsFunc(inner, func(d declaration) bool { return d.function != nil }) {
			return inner
		}
		return []declaration{{owner, name, nil, value}}
	}
	if slices.Contains(ownerKinds, n.Kind) {
		owner += "." + f.text(n.Child("name")) + f.text(n.Child("trait")) + f.text(n.Child("type"))
	}
	var found []declaration
	for _, child := range n.Children {
		found = append(found, f.declaredIn(child, owner)...)
	}
	return found
}

// counterparts pairs each declaration of after with the one of the same name in before, in order. A new one has none.
func counterparts(before, after file) (now []declaration, then []*declaration) {
	old := map[string][]declaration{}
	for _, d := range before.declarations() {
		old[d.key()] = append(old[d.key()], d)
	}
	now = after.declarations()
	then = make([]*declaration, len(now))
	for i, d := range now {
		if same := old[d.key()]; len(same) > 0 {
			then[i], old[d.key()] = &same[0], same[1:]
		}
	}
	return now, then
}

// NewNames lists the functions, constants and variables that only after declares, and their types.
func NewNames(path string, before, after []byte) []string {
	var names []string
	old := parse(path, before)
	now, then := counterparts(old, parse(path, after))
	for i, d := range now {
		if then[i] != nil || d.name == "" {
			continue
		}
		names = append(names, d.name)
		if owner := d.owner[strings.LastIndexByte(d.owner, '.')+1:]; owner != "" && !strings.Contains(string(before), owner) {
			names = append(names, owner)
		}
	}
	return names
}

// Bodies gives the meaning of each function's body, by the function's bare name. In JavaScript that
// includes the tests, by their titles.
func Bodies(path string, src []byte) map[string]string {
	f := parse(path, src)
	bodies := map[string]string{}
	for _, d := range f.declarations() {
		if d.function != nil && d.name != "" {
			bodies[d.name] += f.meaning(d.body)
		}
	}
	for n := range f.root.Walk() {
		if title, body := f.testCall(n); body != nil {
			bodies[title] += f.meaning(body)
		}
	}
	return bodies
}

// testCall reads a JavaScript call that takes a title and a function.
func (f file) testCall(n *syntax.Node) (title string, body *syntax.Node) {
	if f.language != syntax.JavaScript || n.Kind != "call_expression" {
		return "", nil
	}
	arguments := parts(n.Child("arguments"))
	function := slices.IndexFunc(arguments, isFunction)
	if function < 1 || !isString(arguments[0]) {
		return "", nil
	}
	return strings.Trim(f.text(arguments[0]), "'\"`"), arguments[function].Child("body")
}

// OldBodies returns after with its old functions and values as they were before. What it adds stays,
// so that tests which use a new name can run against the old behaviour.
func OldBodies(path string, before, after []byte) []byte {
	old, f := parse(path, before), parse(path, after)
	now, then := counterparts(old, f)
	var splices []splice
	for i, d := range now {
		if then[i] != nil && (d.function == nil) == (then[i].function == nil) && f.meaning(d.body) != old.meaning(then[i].body) {
			splices = append(splices, replace(d.body, old.text(then[i].body)))
		}
	}
	if len(splices) == 0 {
		return after
	}
	return withImportsOf(path, apply(after, splices...), before)
}
