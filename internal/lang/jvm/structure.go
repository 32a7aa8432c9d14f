package jvm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	// annotationName skips the package that may come before the name.
	annotationName = regexp.MustCompile(`@(?:\w+[.:])*(\w+)`)

	// Libraries and projects name their own annotations like JUnit's. TestNG's BeforeTest and AfterTest are set-up.
	testAnnotationName  = regexp.MustCompile(`Test$|^(TestFactory|TestTemplate|Theory|Property)$`)
	setUpAnnotationName = regexp.MustCompile(`^(Before|After)`)
	// inertAnnotations make nothing run that no test asks for.
	inertAnnotations = strings.Fields("Nested DisplayName SuppressWarnings SafeVarargs Deprecated JvmStatic Throws")
)

// annotations names those among a declaration's modifiers.
func annotations(f lang.Parsed, declaration *lang.Node) []string {
	var names []string
	for _, modifier := range declaration.ChildOfKind("modifiers").Parts() {
		match := annotationName.FindStringSubmatch(f.Text(modifier))
		if match != nil {
			names = append(names, match[1])
		}
	}
	return names
}

// isAnnotatedTest is false for a class, whose annotation, such as SpringBootTest, only says how its tests run.
func isAnnotatedTest(f lang.Parsed, declaration *lang.Node) bool {
	if declaration.Is("class_declaration") && !slices.Contains(annotations(f, declaration), "Test") {
		return false
	}
	return slices.ContainsFunc(annotations(f, declaration), func(name string) bool {
		return testAnnotationName.MatchString(name) && !setUpAnnotationName.MatchString(name)
	})
}

// mayRunUnasked is true of a member with @BeforeEach, @Rule, @Override or any other annotation that is not known
// to be harmless.
func mayRunUnasked(f lang.Parsed, declaration *lang.Node) bool {
	if isAnnotatedTest(f, declaration) {
		return false
	}
	return slices.ContainsFunc(annotations(f, declaration), func(name string) bool {
		return !slices.Contains(inertAnnotations, name)
	})
}

var lastImportedWord = regexp.MustCompile(`(\w+)[\s;]*(//.*\s*)?$`)

// importedName is the name that an import brings into the file. It is empty for a wildcard.
func importedName(statement string) string {
	match := lastImportedWord.FindStringSubmatch(statement)
	if match != nil {
		return match[1]
	}
	return ""
}

// mendImports gives a file those imports of the other version whose names it uses and no longer imports.
func mendImports(mixed, other lang.Parsed) []lang.Splice {
	used, imported := map[string]bool{}, map[string]bool{}
	offset := 0
	for _, statement := range mixed.Root.Parts() {
		switch statement.Kind {
		case "package_declaration", "package_header":
			offset = statement.End
		case "import_declaration", "import_header":
			imported[importedName(mixed.Text(statement))] = true
		default:
			for n := range statement.Walk() {
				if strings.HasSuffix(n.Kind, "identifier") {
					used[mixed.Text(n)] = true
				}
			}
		}
	}
	var splices []lang.Splice
	for _, statement := range other.Root.Parts() {
		name := importedName(other.Text(statement))
		needed := name == "" || used[name] && !imported[name]
		if statement.Is("import_declaration", "import_header") && needed {
			splices = append(splices, lang.InsertAt(offset, "\n"+other.Text(statement)+"\n"))
		}
	}
	return splices
}
