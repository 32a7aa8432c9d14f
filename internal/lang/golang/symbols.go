package golang

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// symbolPackageName guesses a package's name from the end of its import path, as in go-git/v5 and yaml.v3.
var symbolPackageName = regexp.MustCompile(`(\w+)(?:[-.]go)?(?:[./]v\d+)?$`)

type symbolScanner struct {
	lang.Symbols
	src  []byte
	file *token.File
	// own is the file's package, and imports the others by what the file calls them. Each ends in a dot.
	own     string
	imports map[string]string
	// locals are the names declared so far within the present declaration.
	locals map[string]bool
}

func scanSymbols(src []byte) lang.Symbols {
	files := token.NewFileSet()
	const mode = parser.SkipObjectResolution | parser.ParseComments | parser.AllErrors
	tree, _ := parser.ParseFile(files, "", src, mode) // a partial tree will do
	s := symbolScanner{
		src: src, file: files.File(tree.FileStart), own: tree.Name.Name + ".",
		imports: map[string]string{}, locals: map[string]bool{},
	}
	s.References = make([]lang.Reference, 0, len(src)/32)
	for _, spec := range tree.Imports {
		name := path.Base(strings.Trim(spec.Path.Value, "\"`"))
		match := symbolPackageName.FindStringSubmatch(strings.Trim(spec.Path.Value, "\"`"))
		if match != nil {
			name = match[1]
		}
		if spec.Name != nil {
			s.imports[spec.Name.Name] = name + "."
		} else {
			s.imports[name] = name + "."
		}
	}
	for _, declaration := range tree.Decls {
		clear(s.locals)
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			s.function(d)
		case *ast.GenDecl:
			s.group(d)
		}
	}
	return s.Symbols
}

// line does not follow //line directives.
func (s *symbolScanner) line(pos token.Pos) int { return s.file.PositionFor(pos, false).Line }

func (s *symbolScanner) code(from, to token.Pos) []byte {
	start := s.file.Offset(from)
	return s.src[start:max(start, s.file.Offset(to))]
}

func (s *symbolScanner) define(d lang.Definition, name *ast.Ident, whole ast.Node, doc *ast.CommentGroup) {
	if name.Name == "_" || len(name.Name) > lang.MaxSymbolName {
		return
	}
	d.Name, d.Key = name.Name, cmp.Or(d.Key, s.own+name.Name)
	d.Top, d.Line = s.line(whole.Pos()), s.line(name.Pos())
	if doc != nil {
		d.Top = s.line(doc.Pos())
	}
	d.EndLine = max(d.Line, s.line(whole.End()-1))
	s.Definitions = append(s.Definitions, d)
}

func (s *symbolScanner) function(f *ast.FuncDecl) {
	d := lang.Definition{Kind: lang.FunctionSymbol, Signature: lang.Signature(s.code(f.Pos(), f.Type.End()))}
	if f.Recv.NumFields() > 0 {
		d.Key = f.Name.Name
		d.Owner, _, _ = strings.Cut(strings.Trim(types.ExprString(f.Recv.List[0].Type), "(*)"), "[")
		ast.Walk(s, f.Recv)
	}
	s.define(d, f.Name, f, f.Doc)
	ast.Walk(s, f.Type)
	if f.Body != nil {
		ast.Walk(s, f.Body)
	}
}

func (s *symbolScanner) group(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		define := func(kind lang.SymbolKind, name *ast.Ident, doc *ast.CommentGroup) {
			var whole ast.Node = spec
			if !group.Lparen.IsValid() {
				whole, doc = group, group.Doc
			}
			signature := lang.Signature(lang.OpeningLine(s.code(name.Pos(), spec.End())))
			s.define(lang.Definition{Kind: kind, Signature: group.Tok.String() + " " + signature}, name, whole, doc)
		}
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			define(lang.TypeSymbol, spec.Name, spec.Doc)
			ast.Walk(s, spec.Type)
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				define(lang.ValueSymbol, name, spec.Doc)
			}
			ast.Walk(s, spec)
		}
		clear(s.locals)
	}
}

// Visit gathers references. A name that was declared anywhere earlier in the same declaration is taken to be local.
func (s *symbolScanner) Visit(node ast.Node) ast.Visitor {
	switch n := node.(type) {
	case *ast.Field:
		ast.Walk(s, n.Type)
		s.declare(n.Names...)
		return nil
	case *ast.ValueSpec:
		s.declare(n.Names...)
	case *ast.AssignStmt:
		s.assign(n.Tok, n.Lhs...)
	case *ast.RangeStmt:
		s.assign(n.Tok, n.Key, n.Value)
	case *ast.SelectorExpr:
		x, ok := n.X.(*ast.Ident)
		if ok && s.imports[x.Name] != "" && !s.locals[x.Name] {
			s.refer(s.imports[x.Name], n.Sel)
		} else {
			ast.Walk(s, n.X)
			s.refer("", n.Sel)
		}
		return nil
	case *ast.Ident:
		if !s.locals[n.Name] {
			s.refer(s.own, n)
		}
	}
	return s
}

func (s *symbolScanner) declare(names ...*ast.Ident) {
	for _, name := range names {
		s.locals[name.Name] = true
	}
}

func (s *symbolScanner) assign(operator token.Token, targets ...ast.Expr) {
	for _, target := range targets {
		name, ok := target.(*ast.Ident)
		if ok && operator == token.DEFINE {
			s.declare(name)
		}
	}
}

func (s *symbolScanner) refer(qualifier string, name *ast.Ident) {
	s.References = append(s.References, lang.Reference{Key: qualifier + name.Name, Line: s.line(name.Pos())})
}
