package python

import (
	"bytes"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var probes = lang.ProbeRules{
	Ambient: `\b(modules|argv|orig_argv|environ|getenv|inspect|traceback|_getframe|__main__|meta_path|psutil|cmdline)\b|attr\((sys|builtins)\b`,
	Words:   `(?i:py\.?test)|unittest|conftest|testing|tests?|CI`,
}

var assertions = lang.AssertionRules{
	Signs:       `(?i)assert|raises|warns|\bfail\b|expect|check|verify|>>>`,
	Compared:    compared,
	Other:       `"another value"`,
	Guards:      []string{"with_statement", "function_definition", "lambda"},
	ReadsSource: `getsource|inspect\.signature|__file__|__code__|__doc__|getdoc|\bdis\.|\bast\.parse|\.py["']`,
}

func compared(f lang.Parsed, n *lang.Node) []lang.Operand {
	if n.Kind == "call" {
		return lang.ComparedArguments(f.Text(n.Child("function")), n.Child("arguments"))
	}
	comparison := n.ChildOfKind("comparison_operator")
	// With nothing to go through, `all(one == "a" for one in found)` holds for any value.
	call := n.ChildOfKind("call")
	if f.Text(call.Child("function")) == "all" {
		comparison = call.Child("arguments").ChildOfKind("comparison_operator")
	}
	// In `got == "a" or "b"`, the literal was meant to be compared too.
	either := n.ChildOfKind("boolean_operator")
	if either.ChildOfKind("or") != nil && either.Child("right").Is("string", "integer", "float") {
		comparison = either.Child("left")
	}
	sides := comparison.Parts()
	if n.Kind != "assert_statement" || len(sides) != 2 || comparison.ChildOfKind("==") == nil {
		return nil
	}
	return []lang.Operand{sides[:1], sides[1:]}
}

// firstStatement is the first of a function that is not its docstring, or nil.
func firstStatement(r lang.Routine) *lang.Node {
	for _, statement := range r.Body.Parts() {
		if !isInert(statement) {
			return statement
		}
	}
	return nil
}

func stub(_ lang.Parsed, r lang.Routine, flavour lang.Flavour) []lang.Splice {
	first := firstStatement(r)
	if first == nil || strings.HasPrefix(r.Name, "__") && strings.HasSuffix(r.Name, "init__") {
		return nil
	}
	// A mock can be indexed, called and measured, so the test gets as far as its assertion.
	// It is the same object each time, or a test that compares two calls would seem to object to it.
	value := flavour.Pick("False", `globals().setdefault("_wrong", __import__("unittest.mock").mock.MagicMock())`)
	return []lang.Splice{{Start: first.Start, End: r.Body.End, Text: "return " + value}}
}

func trap(f lang.Parsed, r lang.Routine, trap lang.Trap) []lang.Splice {
	first := firstStatement(r)
	if first == nil {
		return nil
	}
	separator := "; "
	margin, startsLine := marginOf(f, first)
	if startsLine {
		separator = "\n" + margin
	}
	statement := trap.Pick("raise SystemError", `__import__("threading").Event().wait()`)
	return []lang.Splice{lang.InsertAt(first.Start, statement+separator)}
}

// unreachable leaves out a body that would make a generator of the function.
func unreachable(f lang.Parsed, r lang.Routine, body string) []lang.Splice {
	first := firstStatement(r)
	if first == nil || strings.Contains(body, "yield") {
		return nil
	}
	margin, startsLine := marginOf(f, first)
	if !startsLine {
		return nil
	}
	indented := margin + "    " + strings.ReplaceAll(body, "\n", "\n"+margin+"    ")
	// Under `if False`, an assignment or an import would still make its name a local one.
	return []lang.Splice{lang.InsertAt(first.Start, "async def never_called():\n"+indented+"\n"+margin)}
}

// marginOf gives what stands before a statement on its line.
func marginOf(f lang.Parsed, statement *lang.Node) (margin string, isBlank bool) {
	margin = string(f.Src[bytes.LastIndexByte(f.Src[:statement.Start], '\n')+1 : statement.Start])
	return margin, strings.TrimSpace(margin) == ""
}
