package golang

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

func linter() *lang.Linter {
	return &lang.Linter{
		Name:               "go vet",
		Program:            "go",
		Folder:             lang.FolderWith("go.mod"),
		Line:               vetLine,
		Parse:              parseVet,
		CachesDependencies: true,
	}
}

func vetLine(files []string) string {
	var packages []string
	for _, file := range files {
		packages = append(packages, strings.TrimSuffix("./"+path.Dir(file), "/."))
	}
	slices.Sort(packages)
	return "go vet -json " + text.Shell(slices.Compact(packages)...)
}

var (
	vetHeading  = regexp.MustCompile(`(?m)^#.*$`)
	vetPosition = regexp.MustCompile(`^(.*?):(\d+)(?::\d+)?$`)
)

// vettedByGoTest are the rules for which a plain `go test` fails.
var vettedByGoTest = strings.Fields(
	"atomic bools buildtag directive errorsas ifaceassert nilfunc printf slog stringintconv tests",
)

// mayBeStyle matches the complaints that working code may get: a method called Seek need be no io.Seeker, and a
// constructor may return a lock that was never taken. A library may give tags a syntax of its own.
var mayBeStyle = regexp.MustCompile(
	`^composites|^stdmethods: method (?:[^MU]|Unread|Unwrap)|^copylocks: return copies|^structtag: .* tag (pair|key)$`,
)

// isBug spares a test, which may need faulty code as its input.
func isBug(rule, message, file string) bool {
	if strings.HasSuffix(file, "_test.go") {
		// Parallel subtests that capture their loop's variable all test its last value.
		return slices.Contains(vettedByGoTest, rule) || rule == "loopclosure"
	}
	return !mayBeStyle.MatchString(rule + ": " + message)
}

// parseVet reads both streams, since Go releases differ in which one they use.
func parseVet(stdout, stderr []byte) (found []lang.Complaint, err error) {
	decoder := json.NewDecoder(bytes.NewReader(vetHeading.ReplaceAll(append(stdout, stderr...), nil)))
	for {
		var packages map[string]map[string][]struct{ Posn, Message string }
		err := decoder.Decode(&packages)
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, err
		}
		for _, name := range slices.Sorted(maps.Keys(packages)) {
			for _, rule := range slices.Sorted(maps.Keys(packages[name])) {
				for _, said := range packages[name][rule] {
					at := vetPosition.FindStringSubmatch(said.Posn)
					if at != nil {
						line, _ := strconv.Atoi(at[2])
						found = append(found, lang.Complaint{
							Rule: rule, Path: at[1], Line: line, Message: said.Message,
							Bug: isBug(rule, said.Message, at[1]),
						})
					}
				}
			}
		}
	}
}
