package rust

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

func stub(f lang.Parsed, r lang.Routine, flavour lang.Flavour) []lang.Splice {
	value, known := stubValue(f, r.Node.Child("return_type"), flavour)
	if !known {
		return nil
	}
	return r.Prepend("if true { return " + value + "; }")
}

func stubValue(f lang.Parsed, typ *lang.Node, flavour lang.Flavour) (value string, known bool) {
	name := f.Text(typ)
	if typ == nil || name == "()" {
		return "()", true
	}
	arguments := typ.Child("type_arguments").Parts()
	if len(arguments) > 0 {
		inner, known := stubValue(f, arguments[0], flavour)
		filled := known && flavour == lang.SomethingFlavour
		outer := f.Text(typ.Child("type"))
		switch {
		case strings.HasSuffix(outer, "Result"):
			return "Ok(" + inner + ")", known
		case outer == "Option" && filled:
			return "Some(" + inner + ")", true
		case outer == "Vec" && filled:
			return "vec![" + inner + "]", true
		case outer == "Option", outer == "Vec", strings.HasSuffix(outer, "Map"), strings.HasSuffix(outer, "Set"):
			return "Default::default()", true
		}
	}
	switch strings.TrimRight(name, "0123456789") {
	case "bool":
		return flavour.Pick("false", "true"), true
	case "i", "u", "f", "isize", "usize":
		return flavour.Pick("0", "97") + " as " + name, true
	}
	if name == "String" || strings.HasPrefix(name, "&") && strings.HasSuffix(name, "str") {
		return flavour.Pick(`""`, `"wrong"`) + ".into()", true
	}
	return "", false
}
