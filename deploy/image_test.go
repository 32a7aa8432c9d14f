package deploy_test

import (
	"os"
	"regexp"
	"testing"
)

// find gives a pattern's first group in a file.
func find(t *testing.T, file, pattern string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	match := regexp.MustCompile(pattern).FindSubmatch(content)
	if match == nil {
		t.Fatalf("%s does not hold %s: %v", file, pattern, err)
	}
	return string(match[1])
}

// A FROM line cannot read the list of versions, so it has to repeat one.
func TestTheImageHasTheGoOfTheTests(t *testing.T) {
	pinned := find(t, "../scripts/tools/versions.env", `go_version=(\S+)`)
	image, module := find(t, "Dockerfile", `golang:([\d.]+)`), find(t, "../go.mod", `\ngo (\d+\.\d+)`)
	if image != pinned || module != pinned {
		t.Errorf("the tests have Go %s, the image %s, and go.mod %s", pinned, image, module)
	}
}
