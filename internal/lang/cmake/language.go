package cmake

import (
	"github.com/huginn-bot/huginn/internal/lang"
)

const pitfalls = "C and C++: reads and writes past a buffer's end; a pointer, reference, view or iterator that " +
	"outlives its target; memory that some path leaks or frees twice; values that are not initialised; " +
	"signed overflow, and signed compared with unsigned; return codes that are not checked."

func languages() []lang.Language {
	c := lang.Language{
		Name:       "C",
		Extensions: []string{".c"},
		Grammar:    grammar(),
		Structure:  structure(),
		Pitfalls:   pitfalls,
		SkipSigns:  `\bGTEST_SKIP\(|\bTEST(_[FP])?\([^)]*\bDISABLED_|\bTEST_IGNORE(_MESSAGE)?\(|doctest::skip\(`,
		Policy: lang.CommandPolicy{
			Safe: []string{"cmake --build", "ctest"},
			UnsafeFlags: map[string][]string{
				"ctest": {"-S", "--script", "-D", "--dashboard", "--build-and-test", "-O", "--output-log"},
			},
		},
	}
	c.Structure.Stub = stubWith(zeroInC)

	cpp := c
	cpp.Name = "C++"
	cpp.Family = c.Name
	cpp.Extensions = []string{".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"}
	cpp.Grammar.SharedExtensions = map[string]string{".h": c.Name}
	cpp.Structure.Stub = stubWith(zeroInCPlusPlus)

	return []lang.Language{c, cpp}
}
