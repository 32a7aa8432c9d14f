package golang

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var probes = lang.ProbeRules{
	Ambient: `os\.(Args|Getenv|LookupEnv|Environ|Executable)|flag\.(Lookup|Visit|CommandLine)|runtime\.(Caller|Stack)|debug\.(Stack|ReadBuildInfo)`,
	Words:   `test|testing|tRunner|go-build|CI`,
	Questions: []lang.Replacement{
		{Pattern: `testing\.(Testing|Verbose)\(\)`, With: "(false && $0)"},
	},
}

var assertions = lang.AssertionRules{
	Signs:       `\.(Error|Errorf|Fatal|Fatalf|Fail|FailNow)\(|(?i:assert|require|expect|check|must|verify|equal)|\(t[,)]|// Output:`,
	Compared:    compared,
	Other:       `errors.New("another value")`,
	ReadsSource: `"go/(parser|ast)"|go:embed|\.go"`,
}

var reportsAtOnce = regexp.MustCompile(`^\{\s*\w+\.(Error|Fatal)f?\(`)

// compared knows errors.Is, and an if that reports a difference, also by a method such as Equal.
func compared(f lang.Parsed, n *lang.Node) []lang.Operand {
	condition := n.Child("condition")
	reports := reportsAtOnce.MatchString(f.Text(n.Child("consequence")))
	if strings.HasPrefix(f.Text(condition), "err != nil &&") { // a slip for ||
		condition = condition.Child("right")
	}
	if reports && condition.ChildOfKind("!=") != nil {
		return []lang.Operand{{condition.Child("left")}, {condition.Child("right")}}
	}
	callee, arguments := negatedCall(f, condition)
	if reports && len(arguments) == 1 && strings.HasPrefix(f.Text(callee.Child("field")), "Equal") {
		return []lang.Operand{{callee.Child("operand")}, arguments}
	}
	callee, arguments = negatedCall(f, n)
	if f.Text(callee) == "errors.Is" && len(arguments) == 2 {
		return []lang.Operand{arguments[:1], arguments[1:]}
	}
	return nil
}

// negatedCall gives the parts of an expression such as !f(x), or nothing.
func negatedCall(f lang.Parsed, n *lang.Node) (callee *lang.Node, arguments []*lang.Node) {
	if !strings.HasPrefix(f.Text(n), "!") {
		return nil, nil
	}
	call := n.Child("operand")
	return call.Child("function"), call.Child("arguments").Parts()
}

func trap(_ lang.Parsed, r lang.Routine, trap lang.Trap) []lang.Splice {
	return r.Prepend("if true { " + trap.Pick(`panic("trap")`, "for {}") + " };")
}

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
		OtherRows:   otherRows,
		Trap:        trap,
		Coverage:    coverage,
		Probes:      probes,
		Assertions:  assertions,
		CatchAll:    `(?m)(^|[{;]|_ =)\s*recover\(\)`,
	}
}

func isDirective(f lang.Parsed, comment *lang.Node) bool {
	text := f.Text(comment)
	forCompiler := strings.HasPrefix(text, "//go:") && !strings.HasPrefix(text, "//go:generate")
	forCgo := strings.HasPrefix(text, "//export ") || bytes.Contains(f.Src[comment.End:], []byte("\nimport \"C\""))
	return forCompiler || forCgo || isExampleOutput(f.Src, comment)
}

var outputHeading = regexp.MustCompile(`(?i)^\s+//\s*(unordered )?output:`)

// isExampleOutput reports whether a comment is part of what an example must print.
func isExampleOutput(src []byte, comment *lang.Node) bool {
	for end := comment.End; end > 0; {
		start := bytes.LastIndexByte(src[:end], '\n') + 1
		line := src[start:end]
		if outputHeading.Match(line) {
			return true
		} else if !bytes.HasPrefix(line, []byte("\t//")) {
			return false
		}
		end = start - 1
	}
	return false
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
