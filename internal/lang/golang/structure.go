package golang

import (
	"bytes"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

const runnerSigns = `testing\.(Testing|Verbose|Short|CoverMode)|(\w|\.)"testing"|` +
	`["\x60]-{0,2}test\.(v|run|timeout|count|paniconexit0|\w*")|` +
	`"[./]test(\.exe)?"|_test(\.go)?"|"testing\.|tRunner|--- (PASS|FAIL)|"go-build`

func structure() lang.Structure {
	value := lang.Binding{Name: "name", Value: "value"}
	return lang.Structure{
		Tokens: lang.TokenRules{LineComment: "//", CommentedFiles: []string{"go.mod"}, IsDirective: isDirective},
		Declarations: lang.DeclarationRules{
			Functions: []string{"function_declaration", "method_declaration", "func_literal"},
			Describe:  describeReceiver,
			Bindings:  map[string]lang.Binding{"const_spec": value, "var_spec": value},
		},
		Mutations: lang.MutationRules{
			Operations: []string{"binary_expression", "assignment_statement"},
			Numbers:    []string{"int_literal", "float_literal"},
		},
		Additions:   lang.AdditionRules{IsImport: isImport, Defines: definedName, Effect: variableEffect},
		Stub:        stub,
		MendImports: mendImports,
		RunnerSigns: runnerSigns,
	}
}

func isDirective(f lang.Parsed, comment *lang.Node) bool {
	text := f.Text(comment)
	forCompiler := strings.HasPrefix(text, "//go:") && !strings.HasPrefix(text, "//go:generate")
	forCgo := strings.HasPrefix(text, "//export ") || bytes.Contains(f.Src[comment.End:], []byte("\nimport \"C\""))
	return forCompiler || forCgo
}

func describeReceiver(f lang.Parsed, r *lang.Routine) {
	receiver := r.Node.Child("receiver").Parts()
	if len(receiver) > 0 {
		r.Owner = strings.TrimPrefix(f.Text(receiver[0].Child("type")), "*")
	}
}

func isImport(_ lang.Parsed, n *lang.Node) bool { return n.Is("import_declaration", "package_clause") }

func definedName(f lang.Parsed, n *lang.Node) string {
	name := n.Child("name")
	switch n.Kind {
	case "method_declaration":
		return f.Compact(n.Child("receiver")) + f.Text(name)
	case "type_declaration", "const_declaration":
		return f.Text(n)
	case "var_declaration":
		declared := n.Parts()
		if len(declared) == 1 {
			name = declared[0].Child("name")
		}
	}
	if f.Text(name) == "TestMain" {
		return ""
	}
	return lang.UnlessSetUp(f.Text(name))
}

func variableEffect(_ lang.Parsed, n *lang.Node) lang.Effect {
	switch n.Kind {
	case "assignment_statement":
		return lang.Effect{Assigns: n.Child("left")}
	case "short_var_declaration", "range_clause":
		return lang.Effect{Declares: n.Child("left")}
	case "var_spec", "parameter_declaration":
		return lang.Effect{Declares: n.Child("name")}
	}
	return lang.Effect{}
}
