package golang

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

func stub(f lang.Parsed, r lang.Routine, flavour lang.Flavour) []lang.Splice {
	return r.Prepend("if true { return " + stubResults(f, r.Node.Child("result"), flavour) + " };")
}

func stubResults(f lang.Parsed, result *lang.Node, flavour lang.Flavour) string {
	if result == nil {
		return ""
	}
	if result.Kind != "parameter_list" {
		return stubValue(f.Text(result), flavour)
	}
	var values []string
	for _, declared := range result.Parts() {
		names := len(declared.Parts()) - 1
		for range max(1, names) {
			values = append(values, stubValue(f.Text(declared.Child("type")), flavour))
		}
	}
	return strings.Join(values, ", ")
}

func stubValue(typeName string, flavour lang.Flavour) string {
	zero := "*new(" + typeName + ")"
	switch {
	case flavour == lang.NothingFlavour:
		return zero
	case strings.HasPrefix(typeName, "*"):
		return "new(" + typeName[1:] + ")"
	case strings.HasPrefix(typeName, "[]"):
		return "make(" + typeName + ", 97)"
	}
	switch strings.TrimRight(typeName, "0123456789") {
	case "bool":
		return "true"
	case "string":
		return `"wrong"`
	case "int", "uint", "float", "byte", "rune", "time.Duration":
		return "97"
	}
	return zero
}
