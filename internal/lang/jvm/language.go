package jvm

import (
	"github.com/huginn-bot/huginn/internal/lang"
)

const javaPitfalls = "Java: == on strings or boxed numbers; a null that is unboxed; equals without hashCode; " +
	"a resource that some path does not close; a catch that swallows an error or an interrupt; " +
	"a collection changed while it is iterated; integer overflow and truncating division; " +
	"the default locale, charset or time zone."

const kotlinPitfalls = "Kotlin: !! or a platform type that can be null; a lateinit read too early; " +
	"a catch that swallows a coroutine's cancellation; blocking calls in a coroutine; " +
	"a copy of a data class that shares mutable state."

func languages() []lang.Language {
	java := lang.Language{
		Name:       "Java",
		Extensions: []string{".java"},
		Grammar:    javaGrammar(),
		Structure:  javaStructure(),
		Pitfalls:   javaPitfalls,
		SkipSigns:  `@(Disabled|Ignore)\b|\bassume(True|False|That)\(`,
		Policy: lang.CommandPolicy{
			Safe: []string{"mvn compile", "mvn test", "mvn -q compile", "mvn -q test", "gradle test"},
			UnsafeFlags: map[string][]string{
				"mvn":    {"exec:", "-Dexec.", "-Djvm=", "-Dmaven.ext.class.path"},
				"gradle": {"-I", "--init-script"},
			},
		},
	}
	kotlin := lang.Language{
		Name:       "Kotlin",
		Family:     java.Name,
		Extensions: []string{".kt", ".kts"},
		Grammar:    kotlinGrammar(),
		Structure:  kotlinStructure(),
		Pitfalls:   kotlinPitfalls,
	}
	return []lang.Language{java, kotlin}
}
