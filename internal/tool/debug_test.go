package tool

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

var goToDebug = files{
	"app/go.mod": "module shop\n\ngo 1.22\n",
	"app/order/order.go": `package order

type Item struct {
	Name  string
	Cents int
}

// Total adds up.
func Total(items []Item) int {
	sum := 0
	for _, item := range items {
		sum += 100 / item.Cents
	}
	return sum
}
`,
	"app/shop_test.go": `package shop

import (
	"shop/order"
	"testing"
)

func TestTotal(t *testing.T) {
	t.Run("no items", func(t *testing.T) { t.Errorf("got %d", order.Total(nil)) })
	t.Run("two items", func(t *testing.T) { order.Total([]order.Item{{"tea", 5}, {"jam", 20}}) })
}

func TestFree(t *testing.T) { order.Total([]order.Item{{"air", 0}}) }
`,
}

func TestDebuggingGo(t *testing.T) {
	d := open(t, goToDebug)
	at := args{"test": "TestTotal/two items", "path": "app/order/order.go", "anchor": d.anchorOf("app/order/order.go", "sum +=")}
	said := d.does("debug", with(with(at, "when", `item.Name == "jam"`), "expressions", []string{"len(items) * 21", "nothing"}),
		"Stopped before", "order.Total in app/order/order.go", "sum = 20", `"jam"`, "len(items) * 21 = 42", "nothing = error: ")
	if !d.Touched() {
		t.Error("the tree does not count as touched")
	}
	d.does("debug", with(at, "test", "app/shop_test.go::TestTotal/no_items"), "ended without stopping", "got 0")
	d.does("debug", with(with(at, "test", "TestFree"), "anchor", d.anchorOf("app/order/order.go", "return sum")), "another reason", "divide by zero", `"air"`)
	d.refuses("debug", with(at, "anchor", d.anchorOf("app/order/order.go", "// Total")), "cannot stop there")
	d.does("debug", with(at, "when", "nothing > 1"), "could not find symbol")
	d.refuses("debug", with(at, "test", "TestNone"), "no such test")

	d.does("edit_file", replacing("app/shop_test.go", d.anchorIn(said, "two items"), "\tundeclared()"))
	d.refuses("debug", at, "does not build", "undeclared")
}

var pythonToDebug = files{
	"pyproject.toml": "[tool.pytest.ini_options]\n", "src/shop/__init__.py": "",
	"src/shop/order.py": `class Item:
    def __init__(self, name, cents):
        self.name, self.cents = name, cents


def total(items):
    result = 0
    for item in items:
        result += item.cents
    return result
`,
	"tests/test_order.py": `from shop.order import Item, total


class TestTotal:
    def test_two(self):
        print("adding")
        assert total([Item("tea", 5), Item("jam  jar", 20)]) == 25


def test_none():
    assert total([]) == 1
`,
}

func TestDebuggingPython(t *testing.T) {
	d := open(t, pythonToDebug)
	at := args{"test": "tests/test_order.py::TestTotal::test_two", "path": "src/shop/order.py", "anchor": d.anchorOf("src/shop/order.py", "result +=")}
	said := d.does("debug", with(with(at, "when", "item.cents > 5"), "expressions", []string{"len(items) * 21", "nothing"}),
		"Stopped before", "total in src/shop/order.py", "result = 5", "item = Item(cents=20, name='jam  jar')", "len(items) * 21 = 42", "NameError")
	d.anchorIn(said, "assert total(")
	d.does("debug", with(at, "test", "test_none"), "ended without stopping", "assert 0 == 1")
	d.does("debug", with(at, "when", "nothing > 1"), "Stopped before", "NameError")
	d.refuses("debug", with(at, "anchor", d.anchors("src/shop/order.py")[4]), "cannot stop there")
	changes, err := d.Changes(t.Context())
	if len(changes) > 0 || err != nil {
		t.Errorf("it left %v (%v)", changes, err)
	}
}

func TestDebuggingIsACommand(t *testing.T) {
	d := open(t, pythonToDebug)
	at := args{"test": "test_none", "path": "src/shop/order.py", "anchor": d.anchorOf("src/shop/order.py", "return result")}
	d.options.Permit = func(_ context.Context, command string) error { return agent.Refuse("not %s", command) }
	d.refuses("debug", with(at, "expressions", []string{`open("made", "w")`}), "tests/test_order.py::test_none", "src/shop/order.py:10", `open("made", "w")`)
	d.holds("made", sandboxtest.Deleted)
	d.options.Permit = nil
	d.refuses("debug", with(at, "expressions", strings.Fields(strings.Repeat("x ", maxExpressions+1))), "at most")
	d.refuses("debug", args{"test": "test_none", "path": "pyproject.toml", "anchor": d.anchors("pyproject.toml")[1]}, "no debugger")
	d.does("write_file", args{"path": "A.java", "content": "class A {}\n"})
	d.refuses("debug", args{"test": "a", "path": "A.java", "anchor": d.anchorOf("A.java", "class")}, "none for Java")

	d.reopen(sandbox.Bubblewrap, files{"debugpy-adapter": "echo out of luck >&2; exit 7"})
	d.refuses("debug", at, "debugpy-adapter stopped: exit code 7", "out of luck")
	d.reopen(sandbox.Bubblewrap, files{"debugpy-adapter": "exec sleep 600"})
	d.options.CommandTimeout = 200 * time.Millisecond
	d.refuses("debug", at, "killed after 0.2 seconds")
	d.options.CommandTimeout = 0
	d.does("run_command", args{"command": "true"}, "Exit code 0")
}
