package githubtest

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// libraryCalls maps each method of go-github, such as Issues.Get, to the operations that its comment names.
var libraryCalls = sync.OnceValues(func() (map[string][]string, error) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/google/go-github/v62/github").Output()
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "*.go"))
	method := regexp.MustCompile(`^func \(\w+ \*(\w+)Service\) (\w+)`)
	calls := map[string][]string{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var named []string
		for _, part := range strings.Split(string(source), "//meta:operation ")[1:] {
			name, rest, _ := strings.Cut(part, "\n")
			named = append(named, name)
			declaration, _, _ := strings.Cut(rest, "\n")
			found := method.FindStringSubmatch(declaration)
			if found != nil {
				calls[found[1]+"."+found[2]], named = named, nil
			}
		}
	}
	return calls, err
})

// otherUses are operations that a method of go-github also serves, when it is given arguments that Huginn never gives.
var otherUses = []string{
	"GET /apps/{app_slug}",
	"GET /repos/{owner}/{repo}/issues/comments",
	"GET /repos/{owner}/{repo}/pulls/comments",
}

// callsInSource lists the calls that the Go files below a folder make: through go-github's methods, by a path that they
// write out, or by a GraphQL document.
func callsInSource(t *testing.T, dir string) (calls []string) {
	t.Helper()
	library, err := libraryCalls()
	must(t, err)
	walkSource(t, dir, func(path string, file *ast.File) {
		if strings.HasSuffix(path, "_test.go") {
			return
		}
		ast.PreorderStack(file, nil, func(node ast.Node, outer []ast.Node) bool {
			for _, call := range library[serviceMethod(node)] {
				if !slices.Contains(otherUses, call) {
					calls = append(calls, call)
				}
			}
			text := written(node)
			if text == "" {
				return true
			}
			found, err := callsInText(text, methodNear(outer))
			expect(t, path, err, "")
			calls = append(calls, found...)
			return found == nil
		})
	})
	slices.Sort(calls)
	return slices.Compact(calls)
}

func walkSource(t *testing.T, dir string, visit func(path string, file *ast.File)) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			visit(path, file)
		}
		return err
	}))
}

// serviceMethod gives Issues.Get for repo.Issues.Get.
func serviceMethod(node ast.Node) string {
	method, ok := node.(*ast.SelectorExpr)
	if !ok {
		return ""
	}
	service, ok := method.X.(*ast.SelectorExpr)
	if !ok {
		return ""
	}
	return service.Sel.Name + "." + method.Sel.Name
}

// written is the text of a string, or of a sum of strings with %s for what is not written out.
func written(node ast.Node) string {
	switch node := node.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(node.Value) // a number gives none
		return text
	case *ast.BinaryExpr:
		if node.Op != token.ADD {
			return ""
		}
		var text string
		for _, part := range []ast.Expr{node.X, node.Y} {
			text += cmp.Or(written(part), "%s")
		}
		return text
	}
	return ""
}

// methodNear is that of an http.Method constant in the calls around a path, or else GET.
func methodNear(outer []ast.Node) string {
	for _, node := range slices.Backward(outer) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			break
		}
		for _, argument := range call.Args {
			name, ok := argument.(*ast.SelectorExpr)
			if ok && strings.HasPrefix(name.Sel.Name, "Method") {
				return strings.ToUpper(strings.TrimPrefix(name.Sel.Name, "Method"))
			}
		}
	}
	return "GET"
}

var (
	graphDocument = regexp.MustCompile(`^\s*(query|mutation)\s*\w*\s*[({]`)
	apiPath       = regexp.MustCompile(`^(app$|(app|installation|orgs|repos|repositories|search|users)/\S)`)
	// repoName is a repository's owner and name, as one verb or as two.
	repoName = regexp.MustCompile(`^repos/%[sv](/%[sv])?`)
	verb     = regexp.MustCompile(`%[sdv]`)
)

func callsInText(text, method string) ([]string, error) {
	if graphDocument.MatchString(text) {
		op, err := parseGraphQL(text)
		if err != nil {
			return nil, err
		}
		return op.calls(), nil
	}
	if !apiPath.MatchString(text) {
		return nil, nil
	}
	d, err := restDescription()
	if err != nil {
		return nil, err
	}
	path, _, _ := strings.Cut(repoName.ReplaceAllString(text, "repos/owner/name"), "?")
	op, _, err := d.find(method, "/"+verb.ReplaceAllString(path, "1"))
	if err != nil {
		return nil, err
	}
	return []string{op.name}, nil
}

func TestEachWayToWriteACallIsFound(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "calls.go"), []byte(`package calls
func all() {
	c.repo.PullRequests.Merge(ctx, owner, name, 1)
	get(ctx, "app/hook/config")
	getAll(ctx, fmt.Sprintf("repos/%s/%s/tags?per_page=%d", owner, name, 1))
	r.NewRequest(http.MethodDelete, "repos/"+fullName+"/git/refs/"+ref, nil)
	query("mutation($id: ID!) { deleteRef(input: {refId: $id}) { clientMutationId } }")
}`), 0o600))
	want := []string{
		"DELETE /repos/{owner}/{repo}/git/refs/{ref}", "GET /app/hook/config", "GET /repos/{owner}/{repo}/tags",
		"PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge", "mutation deleteRef",
	}
	got := callsInSource(t, dir)
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
