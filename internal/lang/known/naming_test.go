package known

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
)

func TestANameSelectsItsOwnTestsOnly(t *testing.T) {
	for _, test := range []struct{ runner, file, name, yes, no string }{
		{"go", "", "TestTotal/two_items", "TestTotal/two items", "TestTot"},
		{"pytest", "t.py", "t.py::test_total[1]", "./t.py::test_total", "t.py::test_tot"},
		{"unittest", "t.py", "t.Cart.test_total", "t.py::Cart::test_total", "Cart.test_tot"},
		{"cargo", "", "a::subtotal", "subtotal", "total"},
		{"junit", "", "a.B.total(int)", "a.B.total", "a.B.tot"},
		{"vitest", "a.js", "a.js > cart > adds up", "cart adds up", "adds"},
		{"ava", "a.js", "a.js > cart › adds", "cart > adds", "add"},
	} {
		c := lang.Case{Name: test.name, File: test.file, Naming: &Runner(test.runner).Naming}
		if !c.Matches(test.yes) || c.Matches(test.no) {
			t.Errorf("%+v", test)
		}
	}
}
