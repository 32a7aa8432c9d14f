package javascript

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var probes = lang.ProbeRules{
	Ambient: `\bprocess(\.(env|argv|execArgv|title|mainModule)|\[)|import\.meta|\bglobal(This)?\b|\.stack\b|require\.(main|cache)|module\.parent`,
	Words:   `(?i:jest|vitest|mocha|ava|tap|test|spec)|CI`,
	Questions: []lang.Replacement{
		{Pattern: `typeof\s+(jest|vi|describe|it|test|expect)\b`, With: `String("undefined")`},
		{
			Pattern: `\b(global|globalThis|import\.meta)\.(jest|vi|vitest|__vitest\w*|describe|it|test|expect)\b`,
			With:    "undefined",
		},
		{Pattern: `process\.execArgv`, With: "process.execArgv.slice(0, 0)"},
	},
}

var assertions = lang.AssertionRules{
	Signs:       `(?i)assert|expect|should|check|verify|snapshot|\b[at]\.\w+\(|equal|throws|rejects|\bthrow\b`,
	Compared:    compared,
	Other:       `"another value"`,
	ReadsSource: `\.toString\(\)|\bString\(|require\.resolve|readFile`,
}

var equalityMatcher = regexp.MustCompile(`^expect\(.*\)\.(toBe|toEqual|toStrictEqual|to(\.deep)?\.(equal|eql))$`)

func compared(f lang.Parsed, n *lang.Node) []lang.Operand {
	// With no matcher after it, expect(a === b) was meant to compare.
	if n.Kind == "expression_statement" && f.Text(n.Children[0].Child("function")) == "expect" {
		comparison := n.Children[0].Child("arguments").ChildOfKind("binary_expression")
		if comparison.ChildOfKind("==", "===") != nil {
			return []lang.Operand{{comparison.Child("left")}, {comparison.Child("right")}}
		}
	}
	if n.Kind != "call_expression" {
		return nil
	}
	callee := n.Child("function")
	expected := n.Child("arguments").Parts()
	if len(expected) == 1 && equalityMatcher.MatchString(f.Compact(callee)) {
		return []lang.Operand{{callee}, expected}
	}
	return lang.ComparedArguments(f.Text(callee), n.Child("arguments"))
}

func stub(_ lang.Parsed, r lang.Routine, flavour lang.Flavour) []lang.Splice {
	if r.Name == "constructor" {
		return nil
	}
	return []lang.Splice{lang.ReplaceNode(r.Body, "{ return "+flavour.Pick("false", `"wrong"`)+"; }")}
}

// trap hides its statement in a string, where no type checker finds the code after it unreachable.
func trap(_ lang.Parsed, r lang.Routine, trap lang.Trap) []lang.Splice {
	call := `Function("` + trap.Pick("throw new EvalError()", "for (;;);") + `")()`
	if r.Body.Kind == "statement_block" {
		return r.Prepend(call + ";")
	}
	return []lang.Splice{lang.InsertAt(r.Body.Start, "("+call+", "), lang.InsertAt(r.Body.End, ")")}
}

func unreachable(_ lang.Parsed, r lang.Routine, body string) []lang.Splice {
	if r.Body.Kind == "statement_block" {
		return r.Prepend("void (async () => " + body + ");")
	}
	return []lang.Splice{lang.InsertAt(r.Body.Start, "(void (async () => "+body+"), "), lang.InsertAt(r.Body.End, ")")}
}

// nodeRejects tries a file as CommonJS and as a module, since a bundler may take either. Node.js knows no JSX or Flow.
func nodeRejects(file string) string {
	if path.Ext(file) == ".jsx" {
		return typeScriptRejects(file)
	}
	quoted := lang.Quote("./" + file)
	return strings.Join([]string{
		"if grep -Eq '</[A-Za-z>]|/>|@flow' " + quoted + "; then " + typeScriptRejects(file) + "; exit; fi",
		"node --check --input-type=module <" + quoted + " 2>/dev/null || node --check --input-type=commonjs <" + quoted,
	}, "\n")
}

const typeScriptParser = `const file = require("path").resolve(process.argv[1]);
let ts;
try { ts = require("module").createRequire(file)("typescript"); } catch { process.exit(127); }
if (!ts.createSourceFile) process.exit(127);
const [error] = ts.createSourceFile(file, require("fs").readFileSync(file, "utf8"), ts.ScriptTarget.Latest).parseDiagnostics;
if (error) { console.log(error.messageText); process.exit(1); }`

// typeScriptRejects asks the project's own compiler.
func typeScriptRejects(file string) string {
	return "node -e " + lang.Quote(typeScriptParser, "./"+file)
}
