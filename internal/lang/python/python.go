// Package python describes Python.
package python

import "github.com/huginn-bot/huginn/internal/lang"

// Ecosystem is this folder's line in the list.
func Ecosystem() lang.Ecosystem {
	return lang.Ecosystem{Languages: languages(), Toolchains: toolchains()}
}
