package shape

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
)

// Flavour picks between stubs that give opposite answers, since either may be right by chance.
type Flavour int

// The flavours: zero, false and empty; or true and something.
const (
	Nothing Flavour = iota
	Something
)

// Stub returns after with the functions and constants that before lacks made wrong. A function whose body
// is in moved is an old one under a new name, and stays. A stub returns normally and reports no error,
// so only a test that looks at results can fail on it.
func Stub(path string, before, after []byte, moved map[string]bool, flavour Flavour) []byte {
	f := parse(path, after)
	now, then := counterparts(parse(path, before), f)
	var splices []splice
	for i, d := range now {
		switch {
		case then[i] != nil:
		case d.function == nil:
			splices = append(splices, f.wrongLiteral(d.body)...)
		case !moved[f.meaning(d.body)]:
			splices = append(splices, f.stub(d, flavour)...)
		}
	}
	return apply(after, splices...)
}

func (f file) wrongLiteral(value *syntax.Node) []splice {
	for n := range value.Walk() {
		if isString(n) && strings.ContainsAny(f.text(n), "\"'`") {
			at := n.Start + strings.LastIndexFunc(f.text(n), func(r rune) bool { return !strings.ContainsRune("\"'`#", r) }) + 1
			at = max(at, n.Start+strings.IndexAny(f.text(n), "\"'`")+1)
			return []splice{{at, at, "wrong"}}
		}
		if text := f.mutation(n, nil); text != "" {
			return []splice{replace(n, text)}
		}
	}
	return nil
}

func (f file) stub(d declaration, flavour Flavour) []splice {
	// Compiled languages keep the old body below the stub, or its imports would be unused.
	first := func(statement string) []splice { return []splice{{d.body.Start + 1, d.body.Start + 1, statement}} }
	switch f.language {
	case syntax.Go:
		return first(" if true { return " + f.goResults(d.function.Child("result"), flavour) + " };")
	case syntax.Rust:
		if value, known := f.rustValue(d.function.Child("return_type"), flavour); known {
			return first(" if true { return " + value + "; }")
		}
	case syntax.JavaScript:
		if d.name != "constructor" {
			return []splice{replace(d.body, "{ return "+[]string{"false", `"wrong"`}[flavour]+"; }")}
		}
	case syntax.Python:
		// A mock can be indexed, called and measured, so the test gets as far as its assertion.
		if !strings.HasPrefix(d.name, "__") || !strings.HasSuffix(d.name, "init__") {
			return []splice{replace(d.body, "return "+[]string{"False", `__import__("unittest.mock").mock.MagicMock()`}[flavour])}
		}
	}
	return nil
}

func (f file) goResults(result *syntax.Node, flavour Flavour) string {
	if result == nil {
		return ""
	}
	if result.Kind != "parameter_list" {
		return f.goValue(result, flavour)
	}
	var values []string
	for _, declared := range parts(result) {
		for range max(1, len(parts(declared))-1) {
			values = append(values, f.goValue(declared.Child("type"), flavour))
		}
	}
	return strings.Join(values, ", ")
}

func (f file) goValue(kind *syntax.Node, flavour Flavour) string {
	name := f.text(kind)
	switch {
	case strings.HasPrefix(name, "*") && flavour == Something:
		return "new(" + name[1:] + ")"
	case strings.HasPrefix(name, "[]") && flavour == Something:
		return "make(" + name + ", 97)"
	case flavour == Nothing:
	case name == "bool":
		return "true"
	case name == "string":
		return `"wrong"`
	case isNumberType(name):
		return "97"
	}
	return "*new(" + name + ")"
}

func isNumberType(name string) bool {
	switch strings.TrimRight(name, "0123456789") {
	case "int", "uint", "float", "byte", "rune", "i", "u", "f", "isize", "usize":
		return true
	}
	return false
}

func (f file) rustValue(kind *syntax.Node, flavour Flavour) (value string, known bool) {
	name := f.text(kind)
	if kind == nil || name == "()" {
		return "()", true
	}
	if arguments := parts(kind.Child("type_arguments")); len(arguments) > 0 {
		inner, known := f.rustValue(arguments[0], flavour)
		switch outer := f.text(kind.Child("type")); {
		case strings.HasSuffix(outer, "Result"):
			return "Ok(" + inner + ")", known
		case outer == "Option" && known && flavour == Something:
			return "Some(" + inner + ")", true
		case outer == "Vec" && known && flavour == Something:
			return "vec![" + inner + "]", true
		case outer == "Option" || outer == "Vec" || strings.HasSuffix(outer, "Map") || strings.HasSuffix(outer, "Set"):
			return "Default::default()", true
		}
	}
	switch {
	case name == "bool":
		return []string{"false", "true"}[flavour], true
	case isNumberType(name):
		return []string{"0", "97"}[flavour] + " as " + name, true
	case name == "String" || strings.HasPrefix(name, "&") && strings.HasSuffix(name, "str"):
		return []string{`""`, `"wrong"`}[flavour] + ".into()", true
	}
	return "", false
}
