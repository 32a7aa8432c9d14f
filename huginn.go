// Package huginn holds the manifest of the GitHub App. The program is in cmd/huginn.
package huginn

import _ "embed"

//go:embed app.yml
var manifest string

// Manifest is app.yml: the permissions and events that the App needs.
func Manifest() string { return manifest }
