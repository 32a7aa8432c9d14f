package cmake

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var stubNumberType = regexp.MustCompile(`^(std::)?(u?int\d+_t|s?size_t|ptrdiff_t|int|char|float|double)$`)

// answer is the value that a stub returns, with the declaration that it needs, if any.
type answer struct{ declaration, value string }

// zeroInC needs no compound literal, which C89 lacks.
func zeroInC(typeName string) answer { return answer{"static " + typeName + " stubbed; ", "stubbed"} }

func zeroInCPlusPlus(string) answer { return answer{value: "{}"} }

// stubWith makes stubs that return zeroOf(type) for a type of the project's own. Many projects make errors of all
// warnings, so a stub must cause none.
func stubWith(zeroOf func(typeName string) answer) func(lang.Parsed, lang.Routine, lang.Flavour) []lang.Splice {
	return func(f lang.Parsed, r lang.Routine, flavour lang.Flavour) []lang.Splice {
		result := r.Node.Child("type")
		declarator := r.Node.Child("declarator")
		// A constructor has no result, and one that is inferred or a reference cannot be made up.
		if result == nil || result.Is("placeholder_type_specifier") || declarator.Is("reference_declarator") {
			return nil
		}
		if r.Body.Kind != "compound_statement" {
			return nil
		}
		var wrong answer
		name := f.Text(result)
		switch {
		case declarator.Is("pointer_declarator"):
			wrong = wrongPointer(f, r.Node, flavour)
		case name == "void":
		case name == "bool" || name == "_Bool":
			wrong.value = flavour.Pick("0", "1")
		case result.Kind == "sized_type_specifier" || stubNumberType.MatchString(name):
			wrong.value = flavour.Pick("0", "97")
		case strings.HasSuffix(name, "::string") || strings.HasSuffix(name, "::string_view"):
			wrong.value = flavour.Pick(`""`, `"wrong"`)
		default:
			wrong = zeroOf(name)
		}
		// The old body stays a block of its own, since C89 allows no statement before a declaration.
		return []lang.Splice{
			lang.InsertAt(r.Body.Start, "{ "+wrong.declaration+"if (1) { return "+wrong.value+"; } "),
			lang.InsertAt(r.Body.End, " }"),
		}
	}
}

// wrongPointer is a string for a function that returns one, and else null.
func wrongPointer(f lang.Parsed, function *lang.Node, flavour lang.Flavour) answer {
	pointsToPointer := function.Child("declarator").Child("declarator").Is("pointer_declarator")
	if f.Text(function.Child("type")) != "char" || pointsToPointer {
		return answer{value: "0"}
	}
	literal := flavour.Pick(`""`, `"wrong"`)
	if slices.ContainsFunc(function.Parts(), func(part *lang.Node) bool { return f.Text(part) == "const" }) {
		return answer{value: literal}
	}
	return answer{"static char stubbed[] = " + literal + "; ", "stubbed"}
}
