// Package generic describes what belongs to no ecosystem of its own: further languages, and runners for any command.
package generic

import "github.com/huginn-bot/huginn/internal/lang"

// Ecosystem is this folder's line in the list.
func Ecosystem() lang.Ecosystem {
	return lang.Ecosystem{Languages: languages(), Toolchains: toolchains()}
}
