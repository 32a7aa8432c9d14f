package generic

import "github.com/huginn-bot/huginn/internal/lang"

// languages are those that have a grammar, but no toolchain of their own.
func languages() []lang.Language { return []lang.Language{ruby()} }
