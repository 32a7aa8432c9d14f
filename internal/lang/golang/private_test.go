package golang

import (
	"path"
	"strings"
	"testing"
)

func TestAPrivateModuleIsFoundInAnyLetterCase(t *testing.T) {
	for _, variable := range privateModules([]string{"github.com/acme/lib-*"}, func(string) string { return "" }) {
		pattern := variable[strings.LastIndex(variable, ",")+1:]
		for module, want := range map[string]bool{"github.com/Acme/Lib-core": true, "github.com/acme/shop": false} {
			got, _ := path.Match(pattern, module)
			if got != want {
				t.Errorf("%s matches %s: %t", variable, module, got)
			}
		}
	}
}
