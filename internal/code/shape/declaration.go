package shape

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// declaration is a function, or a constant or variable, that is not local to a function.
// A constant or variable has no Node, and its Body is its value.
type declaration = lang.Routine

func (f file) isFunction(n *lang.Node) bool {
	return n.Is(f.rules.Declarations.Functions...) && n.Child("body") != nil
}

func (f file) declarations() []declaration { return f.declaredIn(f.Root, "") }

func (f file) declaredIn(n *lang.Node, owner string) []declaration {
	rules := &f.rules.Declarations
	if f.isFunction(n) {
		d := declaration{Owner: owner, Name: f.Text(n.Child("name")), Node: n, Body: n.Child("body")}
		if rules.Describe != nil {
			rules.Describe(f.Parsed, &d)
		}
		return []declaration{d}
	}
	binding, binds := rules.Bindings[n.Kind]
	if binds && n.Child(binding.Value) != nil {
		return f.boundTo(owner, f.Text(n.Child(binding.Name)), n.Child(binding.Value))
	}
	if n.Is(rules.Owners...) {
		owner += "." + f.Text(n.Child("name")) + f.Text(n.Child("trait")) + f.Text(n.Child("type"))
	}
	var found []declaration
	for _, child := range n.Children {
		found = append(found, f.declaredIn(child, owner)...)
	}
	return found
}

// boundTo gives what a name stands for: a function, the members of an object that has functions, or a plain value.
func (f file) boundTo(owner, name string, value *lang.Node) []declaration {
	dot := strings.LastIndexByte(name, '.')
	if dot >= 0 {
		owner += "." + name[:dot]
		name = name[dot+1:]
	}
	if f.isFunction(value) {
		return []declaration{{Owner: owner, Name: name, Node: value, Body: value.Child("body")}}
	}
	members := f.declaredIn(value, owner+"."+name)
	if slices.ContainsFunc(members, func(d declaration) bool { return d.Node != nil }) {
		return members
	}
	return []declaration{{Owner: owner, Name: name, Body: value}}
}

// counterparts pairs each declaration of after with the one of the same name in before. A new one has none.
// Overloads with the same parameters are paired first, and the rest in their order.
func counterparts(before, after file) (now []declaration, then []*declaration) {
	type key struct{ owner, name string }
	unpaired := map[key][]declaration{}
	for _, d := range before.declarations() {
		unpaired[key{d.Owner, d.Name}] = append(unpaired[key{d.Owner, d.Name}], d)
	}
	now = after.declarations()
	then = make([]*declaration, len(now))
	for _, exact := range []bool{true, false} {
		for i, d := range now {
			named := unpaired[key{d.Owner, d.Name}]
			at := slices.IndexFunc(named, func(old declaration) bool { return !exact || old.Overload == d.Overload })
			if then[i] == nil && at >= 0 {
				then[i] = new(named[at])
				copy(named[1:], named[:at]) // takes it out, at no cost if it is the first
				unpaired[key{d.Owner, d.Name}] = named[1:]
			}
		}
	}
	return now, then
}

// Bodies gives the meaning of each function's body, by the function's bare name. That includes
// the tests that have a title in place of a name.
func Bodies(path string, src []byte) map[string]string {
	f := parse(path, src)
	bodies := map[string]string{}
	for _, one := range f.tests() {
		bodies[one.name] += f.meaning(one.body)
	}
	return bodies
}

// LostBodies gives the logic of each function of before that is gone in after, or has another body.
func LostBodies(path string, before, after []byte) (lost []string) {
	old, f := parse(path, before), parse(path, after)
	kept := map[[3]string]bool{}
	for _, d := range f.declarations() {
		kept[[3]string{d.Owner, d.Name, f.meaning(d.Body)}] = true
	}
	for _, d := range old.declarations() {
		if d.Node != nil && !kept[[3]string{d.Owner, d.Name, old.meaning(d.Body)}] {
			lost = append(lost, old.logic(d))
		}
	}
	return lost
}

// logic is the meaning of a function's body with its parameters and variables numbered, so that it outlasts their
// renaming.
func (f file) logic(d declaration) string {
	numbers := map[string]string{}
	for _, list := range slices.Concat([]*lang.Node{d.Node.Child("parameters")}, boundIn(d.Body)) {
		if list == nil {
			continue
		}
		for n := range list.Walk() {
			if n.Kind == "identifier" && numbers[f.Text(n)] == "" {
				numbers[f.Text(n)] = "#" + strconv.Itoa(len(numbers))
			}
		}
	}
	tokens := strings.Split(f.meaning(d.Body), " ")
	for i, token := range tokens {
		tokens[i] = cmp.Or(numbers[token], token)
	}
	return strings.Join(tokens, " ")
}

var bindsVariables = regexp.MustCompile(`declara(tion|tor)$|^(var_spec|assignment|range_clause|for_\w+)$`)

// boundIn lists the parts of a body that give new variables their names.
func boundIn(body *lang.Node) (names []*lang.Node) {
	for n := range body.Walk() {
		name := cmp.Or(n.Child("left"), n.Child("pattern"), n.Child("name"))
		if name != nil && bindsVariables.MatchString(n.Kind) && !name.Is("attribute", "subscript") {
			names = append(names, name)
		}
	}
	return names
}

// OldBodies returns after with its old functions and values as they were before, but for the spared ones. What it
// adds stays, so that tests which use a new name can run against the old behaviour.
func OldBodies(path string, before, after []byte, spared ...string) []byte {
	old, f := parse(path, before), parse(path, after)
	now, then := counterparts(old, f)
	var splices []lang.Splice
	for i, d := range now {
		sameSort := then[i] != nil && (d.Node == nil) == (then[i].Node == nil)
		if sameSort && !slices.Contains(spared, d.Name) && f.meaning(d.Body) != old.meaning(then[i].Body) {
			splices = append(splices, lang.ReplaceNode(d.Body, old.Text(then[i].Body)))
		}
	}
	if len(splices) == 0 {
		return after
	}
	mixed := apply(after, splices...)
	if f.rules.MendImports == nil {
		return mixed
	}
	return apply(mixed, f.rules.MendImports(parse(path, mixed).Parsed, old.Parsed)...)
}

// Without returns a file with the bodies and values of the named declarations cut out. Compared with that, they count
// as new lines. It does not have to parse.
func Without(path string, src []byte, names []string) []byte {
	var splices []lang.Splice
	for _, d := range parse(path, src).declarations() {
		if slices.Contains(names, d.Name) {
			splices = append(splices, lang.ReplaceNode(d.Body, ""))
		}
	}
	return apply(src, splices...)
}

// test is a function, or a block with a title, that may be a test.
type test struct {
	name       string
	node, body *lang.Node
}

// tests lists the functions of a file by their bare names, and the blocks that have a title in place of a name.
func (f file) tests() (found []test) {
	for _, d := range f.declarations() {
		if d.Node != nil && d.Name != "" {
			found = append(found, test{d.Name, d.Node, d.Body})
		}
	}
	titledTest := f.rules.Declarations.TitledTest
	if titledTest == nil {
		return found
	}
	for n := range f.Root.Walk() {
		title, body := titledTest(f.Parsed, n)
		if body != nil {
			found = append(found, test{title, n, body})
		}
	}
	return found
}

// Lines gives the first and the last line of each function and titled block that has one of the names.
func Lines(path string, src []byte, names map[string]bool) (spans [][2]int) {
	for _, one := range parse(path, src).tests() {
		if names[one.name] {
			spans = append(spans, [2]int{one.node.Line, one.node.EndLine})
		}
	}
	return spans
}

// HasFunctions is false for data, also where that is written as code.
func HasFunctions(path string, src []byte) bool {
	f := parse(path, src)
	for n := range f.Root.Walk() {
		if f.isFunction(n) {
			return true
		}
	}
	return false
}
