// Package lang says what Huginn needs to know of an ecosystem. Each folder below it describes one, and the
// package known lists them. No other package names a language, a manifest or a runner.
package lang

// Ecosystem is what one folder describes.
type Ecosystem struct {
	Languages  []Language
	Toolchains []Toolchain
}
